"""The markers that limit a test's memory."""

from __future__ import annotations

import gc
import re
import tempfile
from collections.abc import Callable
from ctypes import byref, c_char, c_uint64
from pathlib import Path

from nprof._library import SizedStruct, call
from nprof._recording import Recording, Settings
from nprof._tool import run_tool

UNITS = "BKMGT"
SIZE = re.compile(rf"\s*(\d+\.?\d*|\.\d+)\s*(?:([{UNITS[1:]}])I?)?B?\s*", re.IGNORECASE)

# An amount at the limit then has a standard error of at most 0.5%.
SAMPLES_AT_LIMIT = 40_000

HOLDERS_SHOWN = 5
PYTHON_FRAME = re.compile(r"(\.pyx?|>):\d+$")


class HeapStatistics(SizedStruct):
    _fields_ = [
        ("sample_bytes", c_uint64),
        ("samples", c_uint64),
        ("in_use_bytes", c_uint64),
        ("in_use_objects", c_uint64),
        ("allocated_bytes", c_uint64),
        ("allocated_objects", c_uint64),
        ("peak_bytes", c_uint64),
        ("lost_bytes", c_uint64),
        ("path", c_char * 4096),
    ]


def parse_size(size: object) -> int:
    """As in nprof's reports, a kB is 1,024 bytes."""
    found = SIZE.fullmatch(str(size))
    if not found:
        raise ValueError(f'a limit is a size such as "50MB", or a number of bytes, not {size!r}')
    return int(float(found[1]) * 1024 ** UNITS.index((found[2] or "B").upper()))


def format_size(size: float) -> str:
    power = sum(size >= 1024**each for each in range(1, len(UNITS)))
    return f"{size / 1024**power:.4g}{UNITS[power].replace('K', 'k')}{'B' if power else ''}"


def heap_statistics(recording: Recording) -> HeapStatistics:
    statistics = HeapStatistics()
    call("nprof_heap_get_statistics", recording.heap_id, byref(statistics))
    return statistics


def _describe_holders(dump: Path, sample_type: str) -> str:
    """The largest stacks, each from the allocating line out to the test. Only a stack that has no
    Python frames shows its native ones."""
    flags = "-collapsed", "-lines", f"-sample_index={sample_type}"
    held: dict[str, int] = {}
    for line in run_tool(*flags, dump).decode(errors="replace").splitlines():
        stack, _, size = line.rpartition(" ")
        frames = stack.split(";")
        frames = list(filter(PYTHON_FRAME.search, frames)) or frames
        # pytest's own frames lie between ours and the test's.
        outer = [at for at, frame in enumerate(frames) if re.search(r"/(_pytest|pluggy)/", frame)]
        frames = frames[outer[-1] + 1 :] or frames[-1:] if outer else frames  # noqa: E203
        text = "\n          ".join(reversed(frames))
        held[text] = held.get(text, 0) + int(size)
    largest = sorted(held.items(), key=lambda item: -item[1])[:HOLDERS_SHOWN]
    return "".join(
        f"\n{format_size(size):>8}  {text}" for text, size in largest if size * 100 >= largest[0][1]
    )


def run_with_limits(test: Callable[[], None], peak: int | None, leak: int | None) -> str | None:
    """Returns a complaint if the test passes a limit. Its own exceptions go through."""
    least = min(limit for limit in (peak, leak) if limit is not None)
    settings = Settings("heap", sample_bytes=min(max(least // SAMPLES_AT_LIMIT, 1), 2**30))
    with tempfile.TemporaryDirectory(prefix="nprof-") as folder:
        dump = Path(folder, "test.heap")
        # When the collector runs would otherwise depend on the tests before this one.
        gc.collect()
        recording = Recording(dump, settings)
        try:
            test()
            if leak is not None:
                gc.collect()
            statistics = heap_statistics(recording)
        finally:
            recording.stop()
        if peak is not None and statistics.peak_bytes > peak:
            return (
                f"the test's memory peaked at {format_size(statistics.peak_bytes)}, above its "
                f"limit of {format_size(peak)}. It was held by:"
            ) + _describe_holders(dump, "peak_space")
        if leak is not None and statistics.in_use_bytes > leak:
            return (
                f"the test left {format_size(statistics.in_use_bytes)} allocated, above its "
                f"limit of {format_size(leak)}. It was allocated by:"
            ) + _describe_holders(dump, "inuse_space")
    return None
