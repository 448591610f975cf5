"""Runs a script or a module as Python would, and profiles it."""

from __future__ import annotations

import argparse
import atexit
import builtins
import importlib.util
import os
import sys
from contextlib import ExitStack
from importlib.abc import InspectLoader
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

import nprof


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m nprof",
        usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description=__doc__,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "-o",
        "-output",
        "--output",
        metavar="FILE",
        help="*.html, *.svg, *.pb.gz or raw (nprof.out)",
    )
    for mode, text in ("wall", "wall-clock time"), ("heap", "allocations"):
        meaning = f"record {text}, not CPU time"
        add(f"-{mode}", f"--{mode}", dest="mode", action="store_const", const=mode, help=meaning)
    add("-F", "-frequency", "--frequency", type=int, metavar="HZ", help="samples a second (100)")
    add("-sample_bytes", "--sample_bytes", type=int, metavar="N", help="bytes between heap samples")
    add("-threads", "--threads", metavar="REGEX", help="record only threads with a matching name")
    add("-m", dest="is_module", action="store_true", help="run a module")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.set_defaults(mode="cpu", output="nprof.out")
    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("give a script, or -m and a module")
    return options


def load_script(path: str, main: ModuleType) -> CodeType:
    main.__file__ = os.path.abspath(path)
    main.__loader__ = SourceFileLoader("__main__", main.__file__)
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = str(Path(path).resolve().parent)
    code: CodeType = compile(Path(path).read_bytes(), main.__file__, "exec", dont_inherit=True)
    return code


def load_module(name: str, main: ModuleType) -> CodeType:
    spec = importlib.util.find_spec(name)
    if spec and spec.submodule_search_locations is not None:
        return load_module(f"{name}.__main__", main)
    loader = spec and spec.loader
    code = loader.get_code(name) if isinstance(loader, InspectLoader) else None
    if not spec or not code:
        raise ImportError(f"no module named {name}")
    vars(main).update(__spec__=spec, __loader__=loader, __package__=spec.parent)
    sys.argv[0] = main.__file__ = spec.origin or name
    return code


def finish(block: ExitStack, path: Path, process: int) -> None:
    try:
        block.close()
    except nprof.Error as error:
        print(f"nprof: {error}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(1)  # nothing else sets the status this late
    if os.getpid() == process:
        print(f"nprof: wrote {path}", file=sys.stderr)


def prepare() -> tuple[CodeType, ModuleType]:
    options = parse_arguments()
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    sys.argv = options.command
    try:
        code = (load_module if options.is_module else load_script)(sys.argv[0], main)
    except (OSError, ImportError) as error:
        sys.exit(f"nprof: cannot run {sys.argv[0]}: {error}")
    block = ExitStack()
    try:
        result = block.enter_context(
            nprof.profile(
                options.output,
                options.mode,
                frequency=options.frequency,
                sample_bytes=options.sample_bytes,
                threads=options.threads,
            )
        )
    except (OSError, ValueError) as error:
        sys.exit(f"nprof: {error}")
    # By then Python has waited for the program's threads, and run its exit handlers.
    atexit.register(finish, block, result.path, os.getpid())
    sys.modules["__main__"] = main
    return code, main


if __name__ == "__main__":
    program, module = prepare()
    exec(program, vars(module))
