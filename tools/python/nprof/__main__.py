"""Runs a script or a module as Python would, and profiles it."""

from __future__ import annotations

import argparse
import atexit
import builtins
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import CodeType, ModuleType, TracebackType

import nprof
from nprof._program import check_module, load_module, load_script

# Each is imported when the first process is started in its way.
SPAWNERS = ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver")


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
    add_mode = parser.add_mutually_exclusive_group().add_argument
    for mode, text in ("wall", "wall-clock time"), ("heap", "allocations"):
        names, meaning = (f"-{mode}", f"--{mode}"), f"record {text}, not CPU time"
        add_mode(*names, dest="mode", action="store_const", const=mode, help=meaning)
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
    with suppress(OSError):
        if not options.is_module and os.path.samefile(options.output, options.command[0]):
            parser.error(f"the profile would replace {options.command[0]}; choose another -o")
    return options


def finish(block: ExitStack, path: Path, process: int) -> None:
    try:
        block.close()
    except nprof.Error as error:
        print(f"nprof: {error}", file=sys.stderr, flush=True)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(1)  # nothing else sets the status this late
    if os.getpid() != process:
        return
    print(f"nprof: wrote {path}", file=sys.stderr)
    if any(name in sys.modules for name in SPAWNERS):
        print(
            "nprof: it lacks the processes that multiprocessing spawned; "
            "nprof record -- python ... follows those too",
            file=sys.stderr,
        )


def start(options: argparse.Namespace) -> None:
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


def prepare(main: ModuleType) -> CodeType:
    options = parse_arguments()
    sys.argv = options.command
    name = sys.argv[0]
    try:
        if options.is_module:
            check_module(name)
            start(options)  # first, since loading a module runs its packages
            return load_module(name, main)
        code = load_script(name, main)
        start(options)
        return code
    except (OSError, ImportError) as error:
        sys.exit(f"nprof: cannot run {name}: {error}")


def hide_own_frames(trace: TracebackType | None) -> None:
    """Makes the coming traceback start in the program."""
    while trace and trace.tb_frame.f_globals.get("__package__") == "nprof":
        trace = trace.tb_next
    show = sys.excepthook
    sys.excepthook = lambda kind, error, _: show(kind, error.with_traceback(trace), trace)


if __name__ == "__main__":
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins)
    try:
        exec(prepare(module), vars(module))
    except BaseException as failure:
        hide_own_frames(failure.__traceback__)
        raise
