"""nprof record -p: what it gives. test_harmless.py has what it must not do."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from support.build import LIBRARY, compile_program, nprof, run
from support.glibcs import OLD, glibc
from support.pythons import DEBIAN, seconds_in, stacks
from support.targets import children, container, cpu_seconds, let_run, recording
from support.targets import status, traces, wait_until
from support.top import top

HERE = Path(__file__).parent
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="run as root for other users and namespaces")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


def test_the_profile_has_the_time_that_the_process_used(start, build, output):
    process = start(build("host"), "rest", "compute")
    with recording(process.pid, output):
        before = cpu_seconds(process.pid)
        let_run(process.pid, 0.4)
        process.send_signal(signal.SIGSTOP)
        used = cpu_seconds(process.pid) - before
        process.send_signal(signal.SIGCONT)
    in_all = cpu_seconds(process.pid) - before
    assert used - 0.06 < seconds_in(stacks(output), "work", "compute") < in_all + 0.06
    assert "compute" in nprof("-threads", output).stdout
    assert nprof("-timeline", output).stdout


def test_wall_time_has_the_waiting_threads_and_ends_after_the_seconds(start, build, output):
    process = start(build("host"), "rest", "rest")
    nprof("record", "-p", process.pid, "-wall", "-seconds=0.5", "-o", output)
    assert 0.8 < seconds_in(stacks(output), "work", "usleep") < 4


def test_the_heap_has_what_was_allocated_meanwhile(start, build, output):
    process = start(build("host"), "leak")
    with recording(process.pid, output, "-heap"):
        size = int(status(process.pid)["VmSize"].split()[0])
        wait_until(lambda: int(status(process.pid)["VmSize"].split()[0]) > size + (40 << 10))
    found = stacks(f"{output}.0001.heap")
    assert sum(value for stack, value in found.items() if "leak" in stack) > 25 << 20


def test_the_librarys_own_time_goes_by_its_name(start, output, monkeypatch, tmp_path):
    # Our cache or perf's may have met this build, and would give the names of its functions.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    process = start(
        DEBIAN, "-c", "print('ready', flush=True)\nwhile True: [str(n) for n in range(999)]"
    )
    with recording(process.pid, output, "-heap", "-F=1000"):
        let_run(process.pid, 0.5)
    report = nprof("-traces", output)
    assert "[libnprof.so]" in report.stdout and "cannot find" not in report.stderr
    assert "libnprof" not in nprof("-traces", "-own_code", "-focus=<module>", output).stdout


def test_python_frames_and_the_names_of_its_threads(start, output):
    process = start(DEBIAN, HERE / "service.py")
    with recording(process.pid, output, "-threads=crunch"):
        let_run(process.pid, 0.3)
    assert seconds_in(stacks(output), "Thread.run", "compute") > 0.2
    assert "cruncher" in nprof("-threads", output).stdout


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_it_ends_with_the_process_and_keeps_its_profile(start, build, output, number):
    process = start(build("host"), "compute")
    with recording(process.pid, output) as recorder:
        let_run(process.pid, 0.25)
        process.send_signal(number)
        recorder.wait(30)
    assert seconds_in(stacks(output), "compute") > 0.15


def tell(process, line):
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline()


def test_children_that_were_there_that_are_forked_and_that_execute(start, build, output):
    process = start(build("host"), "spawn")
    tell(process, "execute")
    with recording(process.pid, output):
        assert tell(process, "fork") == "ended 0\n"
        tell(process, "execute")
        executed = children(process.pid)
        for child in executed:
            wait_until(lambda: traces(child)["timers"])
            let_run(child, 0.15)
    assert 0.12 < seconds_in(stacks(output), "in_forked_child") < 0.26
    for child in executed:
        found = stacks(f"-tagfocus=process_id={child}", output)
        assert seconds_in(found, "in_executed_child") > 0.1
        assert traces(child)["threads"] == [child]


def test_children_can_be_left_alone(start, build, output):
    process = start(build("host"), "spawn")
    tell(process, "execute")
    with recording(process.pid, output, "-children=false"):
        assert tell(process, "fork") == "ended 0\n"
    assert not seconds_in(stacks(output), "compute")
    assert "memfd" not in Path(f"/proc/{children(process.pid)[0]}/maps").read_text()


def test_a_process_that_has_the_library_keeps_its_own_profile(start, build, output, tmp_path):
    settings = {**os.environ, "LD_PRELOAD": str(LIBRARY), "CPUPROFILE": str(tmp_path / "own")}
    process = start(build("host"), "compute", env=settings)
    with recording(process.pid, output):
        let_run(process.pid, 0.2)
    let_run(process.pid, 0.3)
    assert "memfd" not in Path(f"/proc/{process.pid}/maps").read_text()
    attached = seconds_in(stacks(output), "compute")
    assert 0.15 < attached < seconds_in(stacks(tmp_path / "own"), "compute") - 0.2


@as_root
@pytest.mark.parametrize("version", OLD)
def test_a_read_only_container_with_another_user_and_an_old_glibc(start, tmp_path, output, version):
    old = glibc(version)
    program = old.compile(HERE / "host.c", tmp_path / "host")
    # Its folder of libraries is at a path that we have not, behind an absolute link.
    files = {"/app/host": program, "/opt/libraries": old.libraries}
    box = container(tmp_path / "root", files, links={"/app/lib": "/opt/libraries"})
    loader = ["/app/lib/ld-linux-x86-64.so.2", "--library-path", "/app/lib"]
    outer = start(*box, *loader, "/app/host", "compute+leak")
    (inner,) = children(outer.pid)
    with recording(inner, output, "-heap", "-cpu") as recorder:
        let_run(inner, 0.2)
        os.kill(inner, signal.SIGKILL)
        recorder.wait(30)
    program.unlink()
    assert seconds_in(stacks(output), "__libc_start_main", "work", "compute") > 0.08
    assert top(f"{output}.0001.heap").cum["leak"] > 0


@as_root
def test_a_root_folder_with_only_the_program_and_its_libc(start, build, tmp_path, output):
    root, program = tmp_path / "root", build("host")
    (root / "proc").mkdir(parents=True)
    shutil.copy(program, root)
    run(["cp", "--parents", *re.findall(r"(/\S+) \(", run(["ldd", program]).stdout), root])
    box = ["unshare", "--pid", "--fork", f"--root={root}"]
    (inner,) = children(start(*box, "--mount-proc", "/host", "compute").pid)
    with recording(inner, output):
        let_run(inner, 0.1)
    assert seconds_in(stacks(output), "compute") > 0.05
    (inner,) = children(start(*box, "/host", "rest").pid)
    assert "has no /proc" in nprof("record", "-p", inner, "-o", output, check=False).stderr


def test_a_program_that_has_been_upgraded_and_maps_its_libc_again(start, build, output):
    program = build("host", "-Wl,--build-id=uuid")
    process = start(program, "mirror+compute")
    wait_until(lambda: Path(f"/proc/{process.pid}/maps").read_text().count("r--s") > 0)
    program.unlink()
    with recording(process.pid, output):
        let_run(process.pid, 0.1)
    assert seconds_in(stacks(output), "compute") > 0.05


def test_an_old_program_without_libpthread_or_libdl(start, tmp_path, output):
    source = tmp_path / "plain.c"
    source.write_text('#include <unistd.h>\nint main() { write(1, "ready\\n", 6); for (;;); }')
    old, program = glibc("2.17"), tmp_path / "plain"
    link = [f"--sysroot={old.root}", f"-B{old.root}/usr/lib64", f"-L{old.root}/usr/lib64"]
    link += [f"-Wl,--disable-new-dtags,-rpath,{old.libraries},--dynamic-linker={old.loader}"]
    run(["cc", compile_program(source, tmp_path / "plain.o", "-c"), "-o", program, *link])
    process = start(program)
    assert "libpthread" not in Path(f"/proc/{process.pid}/maps").read_text()
    for _ in range(2):
        with recording(process.pid, output):
            let_run(process.pid, 0.1)
        assert seconds_in(stacks(output), "main") > 0.05


def test_a_second_nprof_is_told_of_the_first(start, build, output, tmp_path):
    process = start(build("host"), "rest")
    with recording(process.pid, output):
        began = time.monotonic()
        result = nprof("record", "-p", process.pid, "-o", tmp_path / "second", check=False)
    assert result.returncode == 1 and "another nprof" in result.stderr
    assert time.monotonic() - began < 30 and not (tmp_path / "second").exists()


@pytest.mark.parametrize(
    "words",
    [["-p", "2147483647", "true"], ["-p", "0"], ["-seconds=1", "true"], ["-p", "x"]],
    ids=str,
)
def test_a_wrong_command_line(words, output):
    assert nprof("record", "-o", output, *words, check=False).returncode == 2
