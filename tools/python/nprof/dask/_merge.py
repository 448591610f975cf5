"""Adds up the workers' profiles. Only the timeline takes more memory as their number grows."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from nprof._result import make_report, report_for, save

BATCH = 32  # profiles in memory, or on their way, at one time

# The workers have named all that can be named, and this machine's files may be different ones.
AS_THEY_ARE = "-symbolize=none"


def merge(
    files: Sequence[Path], path: Path, labelled_workers: int, flags: Sequence[str]
) -> list[Path]:
    """Only the first `labelled_workers` files keep their labels of worker and thread, since each
    such label makes a copy of every stack. Returns the files that the result was made from."""
    others = files[0].with_name("others.pb.gz")
    total: list[Path] = []
    for start in range(labelled_workers, len(files), BATCH):
        batch = files[slice(start, start + BATCH)]
        keep_all_but_labels = [AS_THEY_ARE, "-show_interpreter", "-taghide=^(worker|thread)$"]
        save(others, make_report("-proto", keep_all_but_labels, [*total, *batch]))
        total = [others]
    if total:
        label = [AS_THEY_ARE, "-show_interpreter", "-tagadd=worker=(other)"]
        save(others, make_report("-proto", label, total))
    parts = [*files[:labelled_workers], *total]
    save(path, make_report(report_for(path) or "-proto", [AS_THEY_ARE, *flags], parts))
    return parts
