"""Where the build's products are, and how to run and compile programs."""

import fcntl
import os
import shlex
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NPROF_BUILD", SOURCE / "build"))
NPROF = BUILD / "nprof"
LIBRARY = BUILD / ".libs" / "libnprof.so"
# Public test data that is not part of the project. Tests that need it skip without it.
SHARED = SOURCE.parent / "shared"


def run(command, *, env=None, check=True, timeout=120, text=True, **options):
    """Runs a command with `env` added to the environment, and captures its output."""
    command = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        command,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        errors="surrogateescape" if text else None,
        timeout=timeout,
        **options,
    )
    if check and result.returncode != 0:
        raise AssertionError(
            f"{shlex.join(command)} ended with {result.returncode}\n{result.stdout}{result.stderr}"
        )
    return result


def nprof(*arguments, **options):
    return run([NPROF, *arguments], **options)


def compile_program(source, output, *flags, compiler=None):
    """Builds one C or C++ file as users do: -O2, and no frame pointers."""
    compiler = compiler or ("c++" if Path(source).suffix == ".cc" else "cc")
    run([compiler, "-O2", "-g", "-pthread", source, "-o", output, *flags], timeout=600)
    return Path(output)


def built_once(name, make):
    """Returns a path in the build tree, calling make(path) if no earlier run has made it."""
    path = BUILD / "test-tools" / name
    path.parent.mkdir(exist_ok=True)
    done = path.with_name(f"{name}.done")
    with open(path.with_name(f"{name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            make(path)
            done.touch()
    return path
