"""Profiles a block of code in this process."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nprof._recording import Mode, Recording, Settings
from nprof._result import Profile, check_flags, consuming, finishing, make_work_folder, report_for
from nprof._tool import run_tool


@contextmanager
def _converted(path: Path, report: str, settings: Settings, flags: Sequence[str]) -> Iterator[None]:
    check_flags(flags)
    folder = make_work_folder(path)
    try:
        recording = Recording(folder / "profile", settings)
    except BaseException:
        folder.rmdir()
        raise
    process = os.getpid()

    def finish() -> None:
        # A forked child only ends its own file, which the parent takes in.
        if os.getpid() != process:
            return recording.stop()
        with consuming(folder):
            recording.stop()
            run_tool(report, *flags, f"-output={path}", *sorted(folder.iterdir()))

    with finishing(finish):
        yield


@contextmanager
def profile(
    path: str | os.PathLike[str],
    mode: Mode = "cpu",
    *,
    frequency: int | None = None,
    sample_bytes: int | None = None,
    threads: str | None = None,
    max_depth: int | None = None,
    max_size: int | None = None,
    python: bool | None = None,
    flags: Sequence[str] = (),
) -> Iterator[Profile]:
    """Profiles every thread of the process while the block runs.

    path: ends in .html (the viewer), .svg (a flame graph) or .pb.gz (profile.proto); any other
        name gets the raw profile.
    mode: "cpu", "wall" or "heap".
    frequency: samples a second, 100 by default.
    sample_bytes: mean bytes between heap samples, 512 KiB by default; 1 records everything.
    threads: a regular expression for the names of the threads to record.
    max_depth, max_size: limits on a stack, in frames, and on the raw profile, in bytes.
    python: False records native frames only.
    flags: for the nprof program, when it makes the report: ["-focus=parse"].
    """
    settings = Settings(mode, frequency, sample_bytes, threads, max_depth, max_size, python)
    result = Profile(path, flags)
    report = report_for(result.path)
    if report:
        with _converted(result.path, report, settings, flags):
            yield result
    else:
        recording = Recording(result.path, settings)
        result.path = recording.path
        with finishing(recording.stop):
            yield result
