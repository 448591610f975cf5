"""Finds the nprof program, and runs it."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from nprof._library import NATIVE, Error

# With these, a preloaded library would profile the tool, perhaps over the profile that it reads.
SETTINGS = ("CPUPROFILE", "HEAPPROFILE", "NPROF_")


def find_tool() -> str:
    tool = shutil.which(NATIVE / "bin" / "nprof") or shutil.which("nprof")
    if not tool:
        raise Error("cannot find the nprof program, beside the package or on the PATH")
    return str(tool)


def run_tool(*arguments: str | Path) -> bytes:
    """Returns what it prints, which must be something."""
    result = subprocess.run(
        [find_tool(), *arguments],
        env={name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    # The status reads 0 in a host that ignores SIGCHLD, or that reaps all its children.
    if result.returncode != 0 or not result.stdout:
        complaint = result.stderr.decode(errors="replace").strip().removeprefix("nprof: ")
        raise Error(complaint or f"the nprof program ended with status {result.returncode}")
    return result.stdout
