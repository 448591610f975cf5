"""Times short bursts of work in the same processes, with and without a profiler, by turns."""

import os
import signal
import statistics
import struct
import subprocess
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

PAIRS = 60
PEER_BURSTS = 4
STEADY_SECONDS = 6


def cpu_time(processes):
    """The clock ids are those of clock_getcpuclockid."""
    return sum(time.clock_gettime(~process << 3 | 2) for process in processes)


def measure(burst, processes, profiler):
    """Returns the wall time, and the CPU time with that of a profiler's own processes."""
    with profiler as others:
        everyone = [*processes, *(others or [])]
        wall, cpu = time.perf_counter(), cpu_time(everyone)
        burst()
        return time.perf_counter() - wall, cpu_time(everyone) - cpu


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


def summary(pairs):
    """For wall and CPU time: the mean of the middle half of the ratios, and its standard error."""
    figures = []
    for kind in range(2):
        ratios = sorted(on[kind] / off[kind] for off, on in pairs)
        middle = ratios[slice(len(ratios) // 4, len(ratios) - len(ratios) // 4)]
        figures.append(
            (statistics.mean(middle), (middle[-1] - middle[0]) * 0.8 / len(ratios) ** 0.5)
        )
    return figures


def in_handler(burst, processes, recording):
    """The signal handler's calls and seconds in a longer profile, for each second of CPU time."""

    def totals():
        calls, nanoseconds = struct.unpack("2q", Path(os.environ["HANDLER_TIMES"]).read_bytes())
        return calls, nanoseconds / 1e9, cpu_time(processes)

    start = totals()
    with recording():
        while cpu_time(processes) - start[2] < STEADY_SECONDS:
            burst()
        calls, seconds, cpu = (after - before for after, before in zip(totals(), start))
    return calls / cpu, seconds / cpu


def compare(burst, processes, recording, py_spy_program):
    burst()
    pairs = []
    for index in range(PAIRS):
        order = 1 if index % 2 else -1
        profilers = [nullcontext, recording][::order]
        pairs.append([measure(burst, processes, profiler()) for profiler in profilers][::order])
    with py_spy(py_spy_program, processes) as spies:
        burst()  # it reads symbols at first
        spied = [measure(burst, processes, nullcontext(spies)) for _ in range(PEER_BURSTS)]
    usual = [statistics.median(off[kind] for off, _ in pairs) for kind in range(2)]
    return {
        "nprof": summary(pairs),
        "py-spy": summary([(usual, each) for each in spied]),
        "handler": in_handler(burst, processes, recording),
    }
