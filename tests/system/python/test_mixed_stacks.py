"""Python's frames among the native ones, on every build of Python."""

import json
import re

import pytest

from support.build import LIBRARY, compile_program, nprof, run
from support.peers import go_pprof, perl_pprof
from support.pythons import DEBIAN, PROGRAMS, VERSIONS, find_python, preloaded, seconds_in, stacks
from support.top import parse_top, top

BUILDS = ["debian", "debian-shared", *VERSIONS, "3.9-shared", "3.14-shared"]
PART = 0.1  # as in mixed.py
ORDER = ["first", "native_outer", "second", "third", "fourth", "native_inner", "fifth"]
on_each_version = pytest.mark.parametrize("version", ["debian", *VERSIONS])


def record_mixed(build, folder, environment, **settings):
    profile = folder / "mixed.prof"
    settings = preloaded(profile, CPUPROFILE_FREQUENCY=2000, **settings)
    result = run([find_python(build), PROGRAMS / "mixed.py"], env={**environment, **settings})
    return profile, result.stderr


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, environment):
    return record_mixed("debian", tmp_path_factory.mktemp("mixed"), environment)[0]


def test_a_shared_python_is_not_asked_for_its_thread_local_state(tmp_path, environment):
    """That can call malloc, from 3.15 on. conda-forge has no such library, so 3.14 poses as one."""
    source = PROGRAMS / "thread_local_state.c"
    posing = compile_program(source, tmp_path / "posing.so", "-shared", "-fPIC", "-D_GNU_SOURCE")
    profile, messages = record_mixed(
        "3.14-shared", tmp_path, environment, LD_PRELOAD=f"{LIBRARY}:{posing}"
    )
    assert messages == ""
    found = stacks("-tagroot=thread", profile)
    assert seconds_in(found, "MainThread", "<module>", "repeat") == pytest.approx(4 * PART, rel=0.2)
    assert seconds_in(found, *ORDER[:-1]) > 0


@pytest.mark.parametrize("build", [*BUILDS, "debian-debug"])
def test_preloading_gives_both_languages_in_their_true_order(build, tmp_path, environment):
    profile, messages = record_mixed(build, tmp_path, environment)
    assert messages == ""
    found = stacks("-tagroot=thread", profile)
    for stack in found:
        known = [name for name in stack if name in ORDER]
        # No table describes the stub that ctypes makes for a callback, so it has no native callers.
        order = ORDER if "__libc_start_main" in stack else [n for n in ORDER if "native" not in n]
        assert known == order[: len(known)] or "<module>" not in stack, stack
    without_python = seconds_in(found, "native_outer") - seconds_in(found, "first", "native_outer")
    assert without_python <= 0.03 * 4 * PART
    assert seconds_in(found, "MainThread", "<module>", "repeat") == pytest.approx(4 * PART, rel=0.2)
    assert seconds_in(found, *ORDER[:-1]) > 0
    for path in [
        ["<module>", "outer_generator", "inner_generator", "spin"],
        ["<module>", "outer_coroutine", "inner_coroutine", "spin"],
        ["wörker 🧵", "größe_計算", "spin_without_gil", "native_spin"],
        ["a subclass with a name longer than the kernel's", "spin"],
        ["renamed", "rename", "spin"],
    ]:
        assert seconds_in(found, *path) == pytest.approx(PART, rel=0.3), path


@on_each_version
def test_heap_samples_have_the_lines_that_python_reports(version, tmp_path, environment):
    command = [find_python(version), PROGRAMS / "lines.py", tmp_path / "lines.heap"]
    expected = {tuple(stack) for stack in json.loads(run(command, env=environment).stdout)}
    found = stacks("-lines", "-alloc_space", "-focus=^native_allocate$", tmp_path / "lines.heap")
    python_frames = [[name for name in stack if re.search(r"\.py:\d+$", name)] for stack in found]
    assert len(expected) > 100
    assert {tuple(stack[:-1]) for stack in python_frames} == expected


@on_each_version
def test_wall_samples_find_blocked_threads_from_outside(version, script, tmp_path):
    script(
        """
        import threading
        reader, writer = os.pipe()
        ready = threading.Barrier(21)
        def inner():
            with nprof.labels(job=threading.current_thread().name):
                ready.wait()
                bridge.native_wait(reader)
        def outer():
            bridge.native_outer(Callback(inner))
        for index in range(20):
            threading.Thread(target=outer, name=f"idle {index}").start()
        ready.wait()
        while sum(open(f"/proc/self/task/{thread.native_id}/syscall").read().split()[1:2]
                  == [hex(reader)] for thread in threading.enumerate()) < 20:
            time.sleep(0.01)
        with nprof.profile("wall.prof", "wall"):
            spin(0.1)
            time.sleep(0.3)
        os.write(writer, bytes(20))
        """,
        find_python(version),
    )
    found = stacks("-tagroot=thread,job", tmp_path / "wall.prof")
    for name in (f"idle {index}" for index in range(20)):
        assert seconds_in(found, name, name, "outer", "native_outer", "inner", "native_wait") > 0.3


def test_reports_hide_the_interpreter_unless_asked(mixed):
    assert not any("_PyEval_EvalFrameDefault" in each for each in stacks("-focus=^spin$", mixed))
    shown = stacks("-show_interpreter", mixed)
    assert seconds_in(shown, "_PyEval_EvalFrameDefault", "spin") == seconds_in(shown, "spin") > 0
    assert sum(shown.values()) == sum(stacks(mixed).values())
    assert top(mixed).flat["spin"] > 3 * PART


def test_an_interpreter_with_no_symbol_for_its_loop_is_hidden_too(script, tmp_path):
    """Debian's 3.13 runs in a part of that function that has none."""
    python = tmp_path / "python3"
    run(["objcopy", "--strip-all", "--remove-section=.note.gnu.build-id", DEBIAN, python])
    script('with nprof.profile("out", frequency=1000): repeat(lambda: [0] * 99, 0.2)', python)
    python.write_bytes(python.read_bytes().replace(b"_PyEval_EvalFrameD", b"_PyEval_EvalFrame_"))
    nprof(
        "-proto",
        "-show_interpreter",
        "-symbolize=force",
        f"-output={tmp_path}/pb",
        tmp_path / "out",
    )
    for profile in "out", "pb":
        report = nprof("-top", "-symbolize=force", "-focus=^repeat$", tmp_path / profile)
        assert "repeat" in report.stdout and "python3+0x" not in report.stdout
        assert "stripped" not in report.stderr
    assert "python3+0x" in nprof("-top", "-show_interpreter", tmp_path / "pb").stdout


def test_hiding_survives_an_export(mixed, tmp_path):
    nprof("-proto", f"-output={tmp_path}/hidden.pb.gz", mixed)
    nprof("-proto", "-show_interpreter", f"-output={tmp_path}/shown.pb.gz", mixed)
    assert stacks(tmp_path / "hidden.pb.gz") == stacks(tmp_path / "shown.pb.gz") == stacks(mixed)


def test_list_annotates_python_source(mixed):
    listing = nprof("-list=^inner_generator$", mixed).stdout
    line = (PROGRAMS / "mixed.py").read_text().splitlines().index("    yield spin(PART)") + 1
    assert re.search(rf"\dms +{line}: +yield spin\(PART\)", listing), listing


def test_both_pprofs_open_the_file(mixed):
    python = find_python("debian").resolve()
    ours = top(mixed)
    theirs = parse_top(go_pprof("-top", "-unit=us", "-symbolize=none", mixed).stdout)
    assert theirs.total == pytest.approx(ours.total)
    samples = re.search(r"Total: (\d+) samples", perl_pprof("--text", python, mixed).stdout)
    assert int(samples[1]) / 2000 == pytest.approx(ours.total)


def test_a_later_release_is_read_by_the_offsets_that_it_publishes(script, tmp_path):
    """This is 3.15, but for the version that it gives."""
    real, later = find_python("3.15"), tmp_path / "python"
    code, count = re.subn(rb"(?s)(?<=xdebugpy..)\x0f", b"\x10", real.read_bytes())
    assert count == 1
    later.write_bytes(re.sub(rb"3\.15(\.\d+\0)", rb"3.16\1", code))
    later.chmod(0o755)
    result = script(
        """
        import sys, threading
        def job():
            with nprof.labels(job="new"):
                spin(0.1)
        with nprof.profile("out", frequency=1000):
            thread = threading.Thread(target=job, name="worker")
            thread.start()
            thread.join()
        print(sys.version)
        """,
        later,
        {"PYTHONHOME": real.parents[1], "LD_LIBRARY_PATH": real.parents[1] / "lib"},
    )
    assert result.stdout.startswith("3.16.") and result.stderr == ""
    found = stacks("-tagroot=thread,job", tmp_path / "out")
    assert seconds_in(found, "worker", "new", "job", "spin") == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("version", ["3.13t", "3.14t"])
def test_free_threads_that_share_a_function_each_have_their_line(version, script, tmp_path):
    """From 3.14 on, each of them runs a copy of the instructions."""
    script(
        """
        import sys, threading
        together = threading.Barrier(3)
        def job(name):
            together.wait()
            if name == "a":
                spin(0.1)
            elif name == "b":
                spin(0.1)
            else:
                spin(0.1)
        threads = [threading.Thread(target=job, args=name, name=name) for name in "abc"]
        with nprof.profile("out", frequency=1000):
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        assert not sys._is_gil_enabled()
        """,
        find_python(version),
    )
    found = stacks("-lines", "-tagroot=thread", "-focus=^spin$", tmp_path / "out")
    for name, line in ("a", 9), ("b", 11), ("c", 13):
        at_line = seconds_in(found, f"{name} thread", f"job {tmp_path}/script.py:{line}")
        assert at_line == seconds_in(found, f"{name} thread") == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("version", ["2.7.18", "3.8.20", "3.15.0", "3.14.0rc1", "3.12.1", ""])
def test_an_unknown_version_gives_one_message(version, tmp_path):
    source = tmp_path / "host.c"
    source.write_text(
        f'const char *Py_GetVersion(void) {{ return "{version} (main)"; }} int main() {{ }}'
    )
    run(["cc", "-rdynamic", source, "-o", tmp_path / "host"])
    messages = run([tmp_path / "host"], env=preloaded(tmp_path / "out")).stderr
    assert messages.count("\n") == 1 and f"Python {version} is not" in messages


def test_python_frames_can_be_turned_off(script, tmp_path):
    script("spin(0.1)", env=preloaded(tmp_path / "out", NPROF_PYTHON="off"))
    found = stacks(tmp_path / "out")
    assert seconds_in(found, "_PyEval_EvalFrameDefault") > 0 == seconds_in(found, "spin")


@pytest.mark.parametrize("version", ["3.9", "debian", "3.15"])
def test_a_stack_that_is_too_deep_keeps_its_inner_frames_and_says_so(version, script, tmp_path):
    script(
        """
        import sys
        sys.setrecursionlimit(10000)
        def descend(depth):
            return descend(depth - 1) if depth else spin_without_gil(0.1)
        with nprof.profile("deep.prof"):
            descend(6000)
        """,
        find_python(version),
    )
    deep = [stack for stack in stacks(tmp_path / "deep.prof") if "native_spin" in stack]
    assert deep
    for stack in deep:
        assert stack[0].startswith("[cut") and stack[1] == "descend", stack[:3]
        assert stack.index("spin_without_gil") > 1000


@pytest.mark.parametrize("version", ["3.9", "3.12", "3.15", "3.14t"])
def test_names_stay_right_while_code_is_made_and_freed(version, tmp_path, environment):
    settings = preloaded(tmp_path / "out", CPUPROFILE_FREQUENCY=1000, CPUPROFILE_REALTIME=1)
    run([find_python(version), PROGRAMS / "churn.py", 1], env={**environment, **settings})
    frames = "\n".join({frame for stack in stacks("-lines", tmp_path / "out") for frame in stack})
    made = re.findall(r"^function_(\d+) /made/(\d+)\.py *:(\d+)$", frames, re.MULTILINE)
    assert made
    for function, file, line in made:
        assert function == file and 3 <= int(line) - int(file) <= 10
