"""Measures what a profiler adds to the CPU time of a job, of which there are two like sides.

Each side has `processes`, `work(units)` and a context manager `recording()`.
"""

import math
import os
import signal
import statistics
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

# The seconds are of CPU time, for each side in each race.
PAIRS, SECONDS = (2, 0.02) if "NPROF_TEST_BRIEF" in os.environ else (48, 0.7)


def cpu_time(processes):
    """The clock ids are those of clock_getcpuclockid."""
    return sum(time.clock_gettime(~process << 3 | 2) for process in processes)


def cost(side, units, others=()):
    processes = [*side.processes, *others]
    start = cpu_time(processes)
    side.work(units)
    return cpu_time(processes) - start


def race(profiled, plain, units):
    """The ratio of their CPU times. They take turns on one processor, and so share its moods."""
    with profiled.recording(), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(cost, [profiled, plain], [units] * 2)
    return first / second


def share_a_processor(sides):
    processor = {max(os.sched_getaffinity(0))}
    for side in sides:
        for process in side.processes:
            for thread in os.listdir(f"/proc/{process}/task"):
                os.sched_setaffinity(int(thread), processor)


def in_handler(side, units):
    """The signal handler's seconds and its two kinds of call, for each second of CPU time."""

    def totals():
        return struct.unpack("3q", Path(os.environ["HANDLER_TIMES"]).read_bytes())

    start = totals()
    with side.recording():
        seconds = cost(side, units)
        nanoseconds, *calls = ((after - before) / seconds for after, before in zip(totals(), start))
    return nanoseconds / 1e9, *calls


@contextmanager
def py_spy(program, processes):
    command = [program, "record", "--native", "-r", "100", "-f", "raw", "-o", os.devnull, "-p"]
    spies = [subprocess.Popen([*command, str(each)], stdout=subprocess.PIPE) for each in processes]
    try:
        assert all(b"Sampling" in spy.stdout.readline() for spy in spies)
        yield [spy.pid for spy in spies]
    finally:
        for spy in spies:
            spy.send_signal(signal.SIGINT)
            spy.communicate()


def under_py_spy(program, side, units):
    """The ratios of wall time, and of CPU time with py-spy's own."""

    def times(others):
        start = time.perf_counter()
        cpu = cost(side, units, others)
        return time.perf_counter() - start, cpu

    plain = times([])
    with py_spy(program, side.processes) as spies:
        side.work(units // 4)  # it reads symbols at first
        return [spied / usual for spied, usual in zip(times(spies), plain)]


def races(left, right, units):
    """The median ratio, since a stall of the machine lands on one side alone; and its error."""
    share_a_processor([left, right])
    # Each side is profiled once in a pair, so that a difference between them cancels.
    pairs = [math.sqrt(race(left, right, units) * race(right, left, units)) for _ in range(PAIRS)]
    low, median, high = statistics.quantiles(pairs)
    return median, 0.93 * (high - low) / PAIRS**0.5


def compare(sides, py_spy_program):
    """Timing the handler adds system calls to each sample, so the races get a run of their own."""
    left, right = sides
    for side in sides:
        side.work(10)
    units = math.ceil(SECONDS / cost(left, 10) * 10)
    if "HANDLER_TIMES" not in os.environ:
        return races(left, right, units)
    return {
        "py-spy": under_py_spy(py_spy_program, left, units),
        "handler": in_handler(left, 8 * units),
    }
