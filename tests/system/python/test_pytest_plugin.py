"""Asserting on a profile, and the pytest plugin in a pytest of its own."""

import re

import pytest

from support.build import nprof, run
from support.pages import page_data
from support.pythons import DEBIAN

TESTS = """
import ctypes, threading, time, unittest
import numpy, nprof, pytest

kept = []

def hold_array(megabytes):
    return numpy.ones(megabytes << 20, "b")

def hold_tuples(count):
    return [(number, None) for number in range(1000, 1000 + count)]

def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))

@pytest.mark.nprof_limit_memory("50MB")
@pytest.mark.parametrize("megabytes", [49, 51])
def test_native(megabytes):
    hold_array(megabytes), None
    hold_array(megabytes)

# Each takes 56 bytes for the tuple, 32 for the number and 8 or 9 in the list.
@pytest.mark.nprof_limit_memory("9.7 mb")
@pytest.mark.parametrize("count", [100_000, 110_000])
def test_small_objects(count):
    hold_tuples(count)

@pytest.mark.nprof_limit_leaks("1MB")
@pytest.mark.parametrize("keeps", [False, True])
def test_leak(keeps):
    cycle = [hold_array(3)]
    cycle.append(cycle)
    if keeps:
        ctypes.CDLL(None).malloc(2 << 20)

@pytest.mark.nprof_limit_memory("1MB")
class TestClass(unittest.TestCase):
    def test_method(self):
        hold_array(2)

    def test_own_failure(self):
        assert hold_array(2) is None, "its own"

@pytest.mark.nprof_limit_memory("lots")
def test_bad_limit():
    pass

def test_thread():
    thread = threading.Thread(target=burn, args=[0.6])
    thread.start()
    thread.join()

def test_own_profile(tmp_path):
    with nprof.profile(tmp_path / "own"):
        burn(0.02)
"""
PLUGIN = """
import time

def run_hook():
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        sum(range(2000))

def pytest_pyfunc_call():
    run_hook()
"""
FAILING = "test_native[51] test_small_objects[110000] test_leak[True] test_bad_limit".split()
FAILING += ["TestClass::test_method", "TestClass::test_own_failure"]


def run_pytest(folder, environment, *flags):
    (folder / "test_it.py").write_text(TESTS)
    (folder / "conftest.py").write_text(PLUGIN)
    command = [DEBIAN, "-m", "pytest", "-p", "no:hypothesispytest", "--strict-markers", *flags]
    return run(command, cwd=folder, env=environment, check=False).stdout


@pytest.mark.parametrize("flags", [[], ["-n2", "--nprof", "--nprof-output=all.pb.gz"]])
def test_markers_fail_the_tests_that_pass_their_limits(tmp_path, environment, flags):
    output = run_pytest(tmp_path, environment, *flags)
    assert sorted(re.findall(r"^FAILED test_it.py::(\S+)", output, re.M)) == sorted(FAILING), output
    assert "6 failed, 5 passed" in output
    assert re.search(r"peaked at 51(\.\d+)?MB, above its limit of 50MB", output)
    assert re.search(r"hold_array \S*test_it.py:8\n +test_native ", output)
    assert re.search(r"left 2(\.\d+)?MB allocated.*\n +2(\.\d+)?MB  test_leak ", output)
    assert "AssertionError: its own" in output and "not 'lots'" in output
    if flags:
        listed = output.partition("by CPU time")[2]
        rows = re.findall(r"^ *([\d.]+)s  test_it.py::(\S+)  \(most", listed, re.M)
        seconds = {name: float(amount) for amount, name in rows}
        assert seconds["test_thread"] == pytest.approx(0.6, abs=0.1)
        assert len(seconds) > 2 and list(seconds.values()) == sorted(seconds.values())[::-1]
        stacks = nprof("-collapsed", tmp_path / "all.pb.gz").stdout
        assert re.search(r"^test_it.py::test_thread;.*;burn", stacks, re.M)
        assert "hold_array" in stacks and "run_hook" in stacks
        assert "pytest_pyfunc_call" not in stacks


def test_the_page_can_be_of_the_heap(tmp_path, environment):
    output = run_pytest(tmp_path, environment, "--nprof", "--nprof-mode=heap", "-k", "native")
    assert re.search(r"by peak memory =+\n *51[.\d]*MB  test_it.py::test_native\[51\]", output)
    assert b"hold_array" in page_data((tmp_path / "nprof-tests.html").read_bytes())


NATIVE_THREAD = """
import ctypes, pytest

@pytest.mark.nprof_limit_leaks("1MB")
def test_leak():
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, libc.malloc, ctypes.c_size_t(50 << 20))
    libc.pthread_join(thread, None)
"""


def test_memory_of_a_thread_that_runs_no_python_is_listed(tmp_path, environment):
    (tmp_path / "test_native.py").write_text(NATIVE_THREAD)
    output = run_pytest(tmp_path, environment, "test_native.py")
    assert re.search(r"It was allocated by:\n +50MB  \S", output), output


MOCKING = """
import io, pathlib

def test_open(monkeypatch):
    def refuse(*arguments, **options):
        raise FileNotFoundError
    monkeypatch.setattr(io, "open", refuse)

def test_read(monkeypatch):
    monkeypatch.setattr(pathlib.Path, "read_bytes", lambda path: b"settings")
"""


@pytest.mark.parametrize("mode", ["cpu", "heap"])
def test_a_test_may_mock_the_file_system(mode, tmp_path, environment):
    (tmp_path / "test_mocking.py").write_text(MOCKING)
    output = run_pytest(tmp_path, environment, "--nprof", f"--nprof-mode={mode}", "test_mocking.py")
    assert "2 passed" in output and "The profile is in" in output, output
    listed = output.partition("the costliest tests")[2]
    assert "::test_open" in listed and "::test_read" in listed


@pytest.mark.parametrize("name", ["p.html", "p.prof"])
def test_a_result_can_be_asserted_on(script, name):
    script(
        f"""
        import time
        def inner():
            end = time.thread_time() + 0.2
            while time.thread_time() < end:
                for _ in range(20000): pass
        def outer():
            inner()
        def grow():
            return bytearray(30 << 20)
        with nprof.profile("{name}") as result:
            outer()
        assert 0.17 < result.cost("outer") <= result.total == result.totals["cpu"] < 0.26
        assert result.cost("outer", own=True) < 0.03 and result.cost("absent") == 0
        with nprof.profile("{name}", "heap", sample_bytes=4096) as result:
            grow(), None
            grow()
        assert 30 <= result.peak / 2**20 < 31
        assert 60 <= result.cost("grow", "alloc_space") / 2**20 < 61
        assert result.totals["inuse_space"] < 2**20
        """
    )
