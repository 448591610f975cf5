"""A process that nprof attaches to goes on as if it had not, or else is left untouched."""

import os
import platform
import random
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.build import LIBRARY, NPROF, SOURCE, compile_program, nprof, run
from support.pythons import seconds_in, stacks
from support.targets import (
    children,
    kill_group,
    let_run,
    recording,
    threads,
    traces,
    wait_until,
    wait_until_asleep,
)

CONFINE = [sys.executable, SOURCE / "tests/support/confine.py"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="run as root to read seccomp filters")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


def ask(process):
    """The count of its signals, and its imports, signal actions and mask."""
    process.send_signal(signal.SIGUSR1)
    count, state = process.stdout.readline().split(" ", 1)
    return int(count), state


def attach_briefly(process, output, *flags):
    nprof("record", "-p", process.pid, "-seconds=0.01", "-o", output, *flags)


def test_no_call_fails_or_changes_its_length(start, build, output):
    program = build("waits")
    calls = "nanosleep poll select epoll_wait sigtimedwait sigsuspend".split()
    processes = {call: start(program, call, 4) for call in calls}
    time.sleep(1)
    for process in processes.values():
        attach_briefly(process, output)
    for call, process in processes.items():
        result, seconds = process.stdout.readline().split()
        assert result == "0" and 3.99 < float(seconds) < 4.9, call


def test_a_sample_of_an_earlier_profile_does_not_end_the_call(start, build, output, tmp_path):
    program = build("waits", Path(__file__).with_name("slow_calloc.c"))
    profiling = [f"LD_PRELOAD={LIBRARY}", f"CPUPROFILE={tmp_path / 'own'}"]
    process = start("env", *profiling, program, "epoll_wait")
    wait_until_asleep(process.pid)
    attach_briefly(process, output)
    assert process.poll() is None


def test_a_timeout_outlasts_a_second_attach(start, build, output):
    process = start(build("waits"), "sigtimedwait", 6000)
    for _ in range(2):
        wait_until_asleep(process.pid)
        attach_briefly(process, output)
    wait_until_asleep(process.pid)
    third_argument = Path(f"/proc/{process.pid}/syscall").read_text().split()[3]
    with open(f"/proc/{process.pid}/mem", "rb") as memory:
        seconds, _ = struct.unpack("qq", os.pread(memory.fileno(), 16, int(third_argument, 16)))
    assert 5000 < seconds < 6000


@pytest.mark.parametrize(
    "works",
    ["compute", "malloc", "dlopen", "memcpy", "malloc+dlopen dlopen", "handler cramped"],
)
def test_a_thread_is_taken_only_where_that_is_safe(start, build, output, works):
    process = start(build("host"), *works.split())
    for flags in [], ["-heap"]:
        attach_briefly(process, output, *flags)
    assert process.poll() is None
    assert "handler" in works or ask(process)


@pytest.mark.parametrize("function", ["qsort", "fork"])
def test_a_thread_is_not_taken_while_libc_holds_a_lock_for_it(start, build, output, function):
    program = build("libc_locks")
    for _ in range(16):
        process = start(program, function)
        attach_briefly(process, output)
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.readline() == "alive\n"
        kill_group(process)
        process.wait()


@pytest.mark.skipif(
    not Path("/usr/include/x86_64-linux-gnu/sys/rseq.h").exists() or platform.machine() != "x86_64",
    reason="the program needs x86-64 and glibc 2.35",
)
def test_a_restartable_sequence_is_aborted(start, build, output):
    process = start(build("rseq"))
    attach_briefly(process, output)
    assert process.poll() is None


@pytest.mark.parametrize("flags", [[], ["-wall", "-heap"]], ids=str)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=str)
def test_nothing_of_ours_stays_active_and_attaching_works_again(
    start, build, output, flags, ending
):
    process = start(build("host"), "compute+leak")
    before = traces(process.pid), ask(process)
    for _ in range(2):
        with recording(process.pid, output, *flags) as recorder:
            assert traces(process.pid) != before[0] and ask(process) != before[1]
            let_run(process.pid, 0.05)
            recorder.send_signal(ending)
        if ending == signal.SIGKILL:
            wait_until(lambda: traces(process.pid) == before[0])
        assert (traces(process.pid), ask(process)) == before


def test_a_thread_keeps_an_alternate_stack_of_its_own(start, build, output):
    process = start(build("host"), "alternate+compute")
    ask(process)
    with recording(process.pid, output):
        let_run(process.pid, 0.1)
    assert ask(process) and seconds_in(stacks(output), "compute") > 0.05


def test_a_file_opened_while_the_library_loads_is_left_alone(start, build, output, tmp_path):
    log = tmp_path / "log"
    process = start(build("reopen"), log)
    command = [str(word) for word in (NPROF, "record", "-p", process.pid, "-o", output)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
        try:
            wait_until(lambda: "nprof-attach" in Path(f"/proc/{process.pid}/maps").read_text())
            wait_until_asleep(process.pid)
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "reopened\n"
            wait_until(lambda: threads(process.pid) == [process.pid])
        finally:
            recorder.kill()
    process.stdin.close()
    assert (process.wait(), log.read_bytes()) == (0, b"mine")


def test_no_signal_is_lost_whenever_nprof_is_killed(start, build, output):
    process = start(build("host"), "rest")
    before, sent = (traces(process.pid), ask(process)[1]), 0
    command = [str(word) for word in (NPROF, "record", "-p", process.pid, "-o", output)]
    chance = random.Random(1)
    for _ in range(12):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
            # The control file appears while the thread is borrowed.
            deadline = time.monotonic() + 30
            while not traces(process.pid)["memfds"] and time.monotonic() < deadline:
                process.send_signal(signal.SIGRTMIN + 1)
                sent += 1
            time.sleep(chance.choice([0, 0, 0.001, 0.01]))
            recorder.kill()
        wait_until(lambda: traces(process.pid) == before[0])
    assert ask(process) == (sent, before[1])


def signalled_at_step(process, output, step, name):
    """A command in which strace signals nprof at that call of ptrace."""
    strace = ["strace", "-f", "-e", "trace=ptrace"]
    strace += ["-e", f"inject=ptrace:signal={name}:when={step}"]
    command = [*strace, NPROF, "record", "-p", process.pid, "-seconds=0.01", "-o", output]
    return [str(word) for word in command]


def kill_at_step(process, output, step):
    command = signalled_at_step(process, output, step, "KILL")
    assert run(command, check=False).returncode == -signal.SIGKILL
    wait_until(lambda: not traces(process.pid)["memfds"])


# From the stop to the last call, which lets the thread go, in a process without the library.
STEPS = range(2, 13)


def test_a_running_thread_finds_its_way_back_without_nprof(start, build, output):
    program = build("host", "-march=native", "-O3")
    for step in STEPS:
        process = start(program, "compute")
        before = ask(process)
        kill_at_step(process, output, step)
        wait_until(lambda: ask(process) == before)
        kill_group(process)
        process.wait()


def test_a_sleep_keeps_its_length_without_nprof(start, build, output):
    program = build("waits")
    processes = {step: start(program, "nanosleep", 4) for step in STEPS[4::3]}
    time.sleep(1)
    for step, process in processes.items():
        kill_at_step(process, output, step)
    for process in processes.values():
        result, seconds = process.stdout.readline().split()
        assert result == "0" and 3.99 < float(seconds) < 4.9


@pytest.mark.parametrize("use, number", [("handle", signal.SIGURG), ("block", signal.SIGCHLD)])
def test_a_signal_that_the_stub_could_use_arrives_once(start, build, output, use, number):
    program = build("urgent")
    for step in STEPS:
        process = start(program, use)
        wait_until_asleep(process.pid)
        command, is_sent = signalled_at_step(process, output, step, "STOP"), False
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
            for _ in filter(lambda line: "stopped by SIGSTOP" in line, strace.stderr):
                if not is_sent:
                    process.send_signal(number)
                is_sent = True
                for recorder in children(strace.pid):
                    os.kill(recorder, signal.SIGCONT)
        assert (strace.returncode, process.communicate("\n")[0]) == (0, "1\n"), step


def refusal(process, output):
    maps = Path(f"/proc/{process.pid}/maps").read_text()
    result = nprof("record", "-p", process.pid, "-seconds=0.01", "-o", output, check=False)
    assert result.returncode == 1 and not output.exists()
    assert process.poll() is None and Path(f"/proc/{process.pid}/maps").read_text() == maps
    assert re.search(rf"nprof dump -p {process.pid}.*perf record .*-p {process.pid}", result.stderr)
    return result.stderr


def test_a_static_program_is_left_as_it_is(start, build, output):
    process = start(build("waits", "-static"), "poll")
    wait_until_asleep(process.pid)
    assert "statically linked" in refusal(process, output)


def test_a_program_with_musl_is_left_as_it_is(start, tmp_path, output):
    source = Path(__file__).with_name("waits.c")
    process = start(compile_program(source, tmp_path / "waits", compiler="musl-gcc"), "poll")
    wait_until_asleep(process.pid)
    assert "uses musl" in refusal(process, output)


@pytest.mark.parametrize(
    "program, argument, reason",
    [("host", "handler", "inside a signal handler"), ("waits", "write", "waiting in write")],
)
def test_a_process_with_no_safe_place_is_left_as_it_is(
    start, build, output, program, argument, reason
):
    process = start(build(program), argument)
    wait_until_asleep(process.pid)
    assert re.search(f"no safe place.*{reason}", refusal(process, output))


@as_root
@pytest.mark.parametrize("name", ["docker", "@system-service"])
def test_the_usual_filters_are_no_obstacle(start, build, output, name):
    process = start(*CONFINE, name, build("host"), "compute")
    with recording(process.pid, output, "-wall", "-heap"):
        let_run(process.pid, 0.1)
    assert seconds_in(stacks(output), "compute") > 0.05 and ask(process)


@as_root
def test_a_filter_that_would_kill_is_read_first(start, build, output):
    from support.confine import systemd_group

    allowed = set(systemd_group("@system-service")) - {"memfd_create"}
    process = start(*CONFINE, ",".join(allowed), build("waits"), "poll")
    wait_until_asleep(process.pid)
    assert "seccomp filter" in refusal(process, output)
