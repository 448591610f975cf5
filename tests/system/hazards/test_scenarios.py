"""Runs every scenario in programs/, bare and then profiled, and judges the host and its profile.

The host must end as it does bare, and print nothing. The profiles must show the time that it spent
in work(), no less and no more, with whole stacks and no frame of the library's. Traits:

    UNDER(function)   that function is among the callers of work
    DIES_OF(SIGNAL)   it ends so, unannounced, which may cost 50 ms of samples
    PROFILES(N)       there are N files
    CUT, TOO_DEEP     stacks are cut, and reports say so
    COMPLAINS         the library writes a line on stderr
    NO_PROFILE        the time cannot be recorded; whatever was written must still open
    ROUGHLY           threads are too brief for close figures
    ORPHANS           the CPU time of some processes is not known
    X86_64            for that processor alone

To run them under other settings, or many times:

    make check TESTS_TO_RUN=tests/system/hazards HAZARD_REPEAT=20 \\
        HAZARD_SETTINGS='CPUPROFILE_FREQUENCY=10000 CPUPROFILE_REALTIME=1 HEAPPROFILE=heap'
"""

import contextlib
import os
import platform
import re
import select
import signal
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.build import LIBRARY, compile_program, nprof, run

PROGRAMS = Path(__file__).with_name("programs")
MODES = {
    "cpu": "CPUPROFILE_FREQUENCY=1000",
    "wall_and_heap": "CPUPROFILE_FREQUENCY=10000 CPUPROFILE_REALTIME=1 HEAPPROFILE=heap",
}
if "HAZARD_SETTINGS" in os.environ:
    MODES = {"custom": os.environ["HAZARD_SETTINGS"]}
REPEAT = int(os.environ.get("HAZARD_REPEAT", 1))
TALLY = struct.Struct("qqq")
SKIPPED = 77
OUTERMOST = re.compile(r"_start|_*clone3?|thread_start|__start_?context|libc\.so\.6\+0x\w+")


def scenarios():
    for source in sorted(PROGRAMS.glob("*.c*")):
        for name, words in re.findall(r"^SCENARIO\((\w+)([^{]*)\{", source.read_text(), re.M):
            traits = dict(re.findall(r"(\w+)(?:\((\w+)\))?", words))
            if "X86_64" not in traits or platform.machine() == "x86_64":
                yield pytest.param(source, name, traits, id=f"{source.stem}-{name}")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name, size in ("small.so", 64), ("large.so", 96):
        flags = "-shared", "-fPIC", f"-DFRAME_SIZE={size}"
        compile_program(PROGRAMS / "plugin.c", folder / name, *flags)

    def program(source):
        path = folder / source.stem
        # The lazy binder needs more stack than some scenarios have.
        return path if path.exists() else compile_program(source, path, "-Wl,-z,now")

    return program


@dataclass
class Outcome:
    status: int
    output: str
    worked: float
    cpu: float
    in_kernel: float


def run_scenario(program, name, folder, settings):
    folder.mkdir()
    (folder / "tally").write_bytes(TALLY.pack(0, not settings, 0))
    with subprocess.Popen(
        [program, name],
        cwd=folder,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as host:
        # The pipe stays open for as long as any descendant lives, unless the host closes it.
        output, ended = b"", os.pidfd_open(host.pid)
        while select.select([host.stdout], [], [], 60)[0] and (more := host.stdout.read1()):
            output += more
        if not select.select([ended], [], [], 60)[0]:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(host.pid, signal.SIGKILL)
            output += b"it hung\n"
        os.close(ended)
        _, status, usage = os.wait4(host.pid, 0)
        host.returncode = os.waitstatus_to_exitcode(status)
    worked, _, gave_up = TALLY.unpack((folder / "tally").read_bytes())
    cpu = usage.ru_utime + usage.ru_stime
    return Outcome(gave_up or host.returncode, output.decode(), worked / 1e9, cpu, usage.ru_stime)


def check_host(outcome, traits):
    death = traits.get("DIES_OF", "0")
    assert outcome.status == (0 if death == "0" else -signal.Signals[death]), outcome.output
    assert all(line.startswith("nprof: ") for line in outcome.output.splitlines()), outcome.output


@pytest.fixture(scope="module")
def our_functions():
    """Our stand-ins for libc's functions have libc's names, and are not among these."""
    symbols = run(["nm", "--defined-only", LIBRARY]).stdout
    names = set(re.findall(r" t ((?:thread|lifecycle|cpu|signals)_\w+|notify)", symbols))
    assert "thread_life_begin" in names
    return names


def running_stacks(program, profiles, is_wall):
    only_running = ["-tagfocus=state=running"] if is_wall else []
    report = nprof("-collapsed", "-sample_index=1", *only_running, program, *profiles)
    lines = (line.rsplit(" ", 1) for line in report.stdout.splitlines())
    return [(stack.split(";"), int(value) / 1e9) for stack, value in lines]


def is_interrupted(stack):
    """Whether a sample that belongs to work() was taken in a signal handler above it."""
    return "spin" in stack[:-1]


def check_amounts(stacks, outcome, traits, slack):
    shown = sum(time for stack, time in stacks if "work" in stack)
    share = 0.4 if "ROUGHLY" in traits else 0.15
    at_death = 0.05 if "DIES_OF" in traits else 0
    assert outcome.worked * (1 - share) - slack - at_death <= shown, stacks
    in_handlers = sum(time for stack, time in stacks if "work" in stack and is_interrupted(stack))
    assert in_handlers <= 0.1 * shown + slack / 2, stacks
    # Time in the kernel may wait this long for a tick, and so be charged to what comes next.
    late = min(outcome.in_kernel, 0.032)
    assert shown <= outcome.worked * (1 + share) + slack + late, stacks
    if "ORPHANS" not in traits:
        assert sum(time for _, time in stacks) <= outcome.cpu * 1.02 + slack


def check_callers(stacks, traits, our_functions):
    caller = traits.get("UNDER", "work")
    for stack in (stack for stack, _ in stacks if "spin" in stack and "work" in stack):
        assert stack[stack.index("spin") - 1] == "work"
        assert any(frame.startswith(caller) for frame in stack), stack
        assert not our_functions.intersection(stack), stack
        if "TOO_DEEP" in traits:
            assert stack[0] == "[cut: too deep]"
        elif "CUT" not in traits:
            assert OUTERMOST.fullmatch(stack[0]), stack


@pytest.mark.parametrize("attempt", range(REPEAT))
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source, name, traits", scenarios())
def test_scenario(source, name, traits, mode, attempt, build, our_functions, tmp_path):
    program = build(source)
    bare = run_scenario(program, name, tmp_path / "bare", {})
    if bare.status == SKIPPED:
        pytest.skip(f"this machine does not allow it: {bare.output}")
    check_host(bare, traits)

    settings = dict(word.split("=", 1) for word in MODES[mode].split())
    settings.update(LD_PRELOAD=str(LIBRARY), CPUPROFILE="profile")
    outcome = run_scenario(program, name, tmp_path / "profiled", settings)
    check_host(outcome, traits)
    if "COMPLAINS" in traits:
        assert outcome.output
    elif "NO_PROFILE" not in traits:
        # A confined host may leave no way to make a new file, or a new thread.
        assert not re.sub(r".*(heap dump|waiting time).*\n", "", outcome.output)

    profiles = [path for path in (tmp_path / "profiled").glob("profile*") if path.stat().st_size]
    if "NO_PROFILE" in traits:
        nprof("-raw", *profiles)
        return
    assert len(profiles) == int(traits.get("PROFILES", len(profiles)))
    stacks = running_stacks(program, profiles, "CPUPROFILE_REALTIME" in settings)
    period = 1 / int(settings.get("CPUPROFILE_FREQUENCY", 100))
    check_amounts(stacks, outcome, traits, slack=0.01 + 2 * period * len(profiles))
    check_callers(stacks, traits, our_functions)
    if traits.keys() & {"CUT", "TOO_DEEP"}:
        report = nprof("-top", program, *profiles)
        assert "has a stack" in report.stdout + report.stderr
