"""A signal ends a sleep as it would with no profiler, also when a sample comes with it.

For the long run: make check TESTS_TO_RUN=tests/system/sampling/test_wakeups.py WAKEUPS=500000
"""

import os
import platform

import pytest

from support.build import run

ROUNDS = int(os.environ.get("WAKEUPS", 3000))
CAN_REPEAT_CALLS = platform.machine() == "x86_64" and platform.libc_ver()[1] < "2.41"


@pytest.mark.parametrize(
    "call, company, frequency",
    [
        *((call, "idle", 100) for call in ("read", "splice", "open", "ppoll", "sigsuspend")),
        ("stopped_poll", "idle", 100),
        ("read", "idle", 1000),
        ("read", "busy", 100),
        ("read", "busy", 1000),
        ("read", "sigaction", 100),
    ],
)
def test_every_signal_ends_the_call_and_nothing_else_does(
    program, profile, call, company, frequency
):
    if call == "stopped_poll" and not CAN_REPEAT_CALLS:
        pytest.skip("a call can be repeated only on x86-64, with glibc before 2.41")
    # A busy thread takes a processor, and so makes each round slow on a small machine.
    rounds = ROUNDS // 6 if company == "busy" else ROUNDS
    settings = {"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": frequency}
    command = [program("wakeups.c"), call, company, rounds]
    result = run(command, env=settings, cwd=profile.parent, timeout=3600)
    assert result.stdout == "0 lost, 0 early, 0 off the stack\n"
