"""Every mode works under the seccomp filters that services inherit, and which we cannot read."""

import re
import signal
import sys

import pytest
from support.build import LIBRARY, SOURCE, compile_program, run
from support.modes import MODES, Mode
from support.pythons import WITH_PACKAGE, seconds_in, stacks
from system.live.scraper import scrape
from system.live.services import TOKEN, Service, free_port

CONFINE = [sys.executable, "-S", SOURCE / "tests/support/confine.py"]
FILTERS = ["@system-service", "docker", "linux-3.10"]


def confined(name, settings, *command):
    return [*CONFINE, name, *(f"{key}={value}" for key, value in settings.items()), *command]


@pytest.mark.parametrize("mode_name", MODES)
@pytest.mark.parametrize("name", FILTERS)
def test_each_mode_works(name, mode_name, faulty, tmp_path, assert_was_profiled):
    mode = Mode(MODES[mode_name])
    result = run(confined(name, {**mode.settings, "LD_PRELOAD": LIBRARY}, faulty), cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("done\n", "")
    assert_was_profiled(faulty, tmp_path, mode)


def test_a_watcher_with_no_descriptors_of_its_own_reads_no_unmapped_fiber(tmp_path):
    source = SOURCE / "tests/system/systems/programs/brief_fibers.c"
    program = compile_program(source, tmp_path / "host")
    settings = {**Mode(MODES["wall"]).environment(tmp_path), "CPUPROFILE_FREQUENCY": 10000}
    result = run(confined("linux-3.10", settings, program))
    assert (result.stdout, result.stderr) == ("done\n", "")


def test_systemds_filter_kills_for_a_call_outside_it():
    code = "import ctypes; ctypes.CDLL(None).mincore(0, 0, 0)"
    result = run(confined("@system-service", {}, sys.executable, "-c", code), check=False)
    assert result.returncode == -signal.SIGSYS


@pytest.mark.parametrize("name", FILTERS)
def test_python_can_start_a_profile(name, tmp_path):
    code = """import nprof, time
def compute():
    end = time.thread_time() + 0.2
    while time.thread_time() < end: sum(range(50000))
with nprof.profile("profile"): compute()"""
    result = run(confined(name, WITH_PACKAGE, sys.executable, "-c", code), cwd=tmp_path)
    assert result.stderr == ""
    assert seconds_in(stacks(tmp_path / "profile"), "compute") == pytest.approx(0.2, abs=0.04)


def test_the_manual_has_the_librarys_lists_of_calls():
    made = run([SOURCE / "build-aux/update_system_calls.py"]).stdout
    assert made == (SOURCE / "doc/reference/systems.md").read_text(), "run make update-manual"


@pytest.fixture(scope="module")
def hosts_own_calls(faulty):
    trace = run(["strace", "-f", "-qq", faulty]).stderr
    return set(re.findall(r"^(?:\[pid +\d+\] )?(\w+)\(", trace, re.M))


@pytest.mark.parametrize("name, rows", [("cpu", 1), ("heap", 1), ("wall", 2), ("always_on", 3)])
def test_the_calls_in_the_manual_are_enough(
    name, rows, faulty, hosts_own_calls, tmp_path, assert_was_profiled
):
    page = (SOURCE / "doc/reference/systems.md").read_text()
    table = page.split("| For | Allow |")[1].split("\n\n")[0]
    listed = " ".join(re.findall("`(.*)`", table)[:rows]).split()
    mode, allowed = Mode(MODES[name]), ",".join({*listed, *hosts_own_calls})
    result = run(confined(allowed, {**mode.settings, "LD_PRELOAD": LIBRARY}, faulty), cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("done\n", "")
    assert_was_profiled(faulty, tmp_path, mode)


def test_the_endpoint_answers_a_scraper_under_systemds_filter(tmp_path):
    port = free_port()
    settings = {**WITH_PACKAGE, "NPROF_LISTEN": port, "NPROF_TOKEN": TOKEN, "NPROF_DIR": "stored"}
    code = "import nprof; kept = bytearray(16 << 20); print(flush=True); input()"
    command = confined("@system-service", settings, sys.executable, "-c", code)
    service = Service(command, tmp_path / "errors", {}, port, cwd=tmp_path)
    try:
        service.read()
        assert scrape(service, "allocs").total("inuse_space") >= 16 << 20
    finally:
        service.kill()
