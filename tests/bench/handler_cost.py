"""Times any profiler's signal handler, and what the kernel takes to deliver its signals."""

import struct
from dataclasses import dataclass
from pathlib import Path

from support.build import compile_program, run
from support.measure import sized

PROGRAMS = Path(__file__).with_name("sampling")


@dataclass
class Handling:
    """Each is for a second of the program's CPU time."""

    seconds: float
    from_timer: float  # signals
    from_perf: float


class HandlerTimer:
    def __init__(self, folder):
        self.times = folder / "times"
        self.library = compile_program(
            PROGRAMS / "handler_timer.c", folder / "timer.so", "-D_GNU_SOURCE", "-shared", "-fPIC"
        )
        program = compile_program(
            PROGRAMS / "signal_cost.c",
            folder / "signal_cost",
            "-D_GNU_SOURCE",
            *sized([], ["-DCOUNT=10"]),
        )
        self.timer_signal, self.perf_signal = map(float, run([program]).stdout.split())

    def settings(self, profiler):
        """Starts from 0, for all the processes that get these settings."""
        self.times.write_bytes(bytes(24))
        return {"LD_PRELOAD": f"{profiler} {self.library}", "HANDLER_TIMES": self.times}

    def handling(self, cpu_time):
        nanoseconds, *signals = struct.unpack("3q", self.times.read_bytes())
        return Handling(nanoseconds / 1e9 / cpu_time, *(count / cpu_time for count in signals))

    def delivery(self, handling):
        """The slowdown that the same signals would cause with an empty handler."""
        return handling.from_timer * self.timer_signal + handling.from_perf * self.perf_signal
