"""Always-on profiling leaves glibc's locks off in a program with one thread, and only there."""

import os
import platform
from pathlib import Path

import pytest
from support.build import compile_program, run
from support.glibcs import VERSIONS, glibc
from support.modes import MODES, Mode, time_profiles

SOURCE = Path(__file__).with_name("programs") / "single_thread.c"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="run as root, to change user")


def flags_for(system):
    """Where the program finds the flag that this glibc's malloc reads."""
    if system.version == "2.34":
        return ["-DFLAG_IN_TCB"]
    if not system.is_old:
        return ["-DCOPIES_FLAG"]
    lines = run(["nm", system.libraries / "libc.so.6"]).stdout.splitlines()
    places = {line.split()[2]: int(line.split()[0], 16) for line in lines if line[0] != " "}
    return [f"-DFLAG_FROM_MALLOC_TRIM={places['__libc_multiple_threads'] - places['malloc_trim']}"]


@pytest.fixture(scope="module", params=["this", *VERSIONS])
def program(request, tmp_path_factory):
    output = tmp_path_factory.mktemp("bin") / "host"
    if request.param != "this":
        return glibc(request.param).compile(SOURCE, output, *flags_for(glibc(request.param)))
    if tuple(map(int, platform.libc_ver()[1].split("."))) < (2, 36):
        pytest.skip("run on glibc 2.36 or later; the older ones have cases of their own")
    return compile_program(SOURCE, output, "-DCOPIES_FLAG")


def states(program, folder, *steps, **settings):
    result = run(
        [program, *steps], env={**Mode(MODES["always_on"]).environment(folder), **settings}
    )
    return result.stdout.splitlines()


def test_they_stay_off_until_the_program_starts_a_thread(program, tmp_path):
    found = states(program, tmp_path, "unshare", "fork", "threads", "unshare", "fork")
    assert found[:3] == ["start: off", "unshare: off", "child: off"]
    assert found[3:] == ["threads: on", "unshare: on", "child: on"]
    assert time_profiles(tmp_path)


@needs_root
@pytest.mark.parametrize("way", ["linked", "looked_up"])
def test_each_change_of_ids_reaches_our_threads(program, tmp_path, way):
    found = states(program, tmp_path, "fork", way)
    assert found == ["start: off", "child: off", f"{way}: off"]


def test_exit_handlers_run_when_the_main_thread_ends(program, tmp_path):
    assert states(program, tmp_path, "pthread_exit") == ["start: off", "goodbye"]


@pytest.mark.parametrize("program", ["this"], indirect=True)
@pytest.mark.parametrize("setting", ["NPROF_LISTEN", "CPUPROFILE"])
def test_they_are_on_beside_a_thread_of_ours_that_needs_them(program, tmp_path, setting):
    settings = {setting: tmp_path / "f", "CPUPROFILE_REALTIME": 1}
    assert states(program, tmp_path, "unshare", **settings) == ["start: on", "unshare: on"]


ADDS_A_THREAD = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
static void *rest(void *unused) { for (;;) pause(); }
int pthread_create(pthread_t *id, const pthread_attr_t *how, void *(*run)(void *), void *argument)
{
    __typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
    return next(id, 0, rest, 0) ?: next(id, how, run, argument);
}
"""
WRAPS_SETGID = "int setgid(unsigned group) { return -1; }"


@pytest.mark.parametrize("program", ["this"], indirect=True)
@pytest.mark.parametrize("code", [ADDS_A_THREAD, WRAPS_SETGID], ids=["thread", "setgid"])
def test_they_are_on_beside_an_interposer_that_we_cannot_answer_for(program, tmp_path, code):
    (tmp_path / "other.c").write_text(code)
    other = compile_program(tmp_path / "other.c", tmp_path / "other.so", "-shared", "-fPIC")
    ours = Mode(MODES["always_on"]).environment(tmp_path)["LD_PRELOAD"]
    assert states(program, tmp_path, LD_PRELOAD=f"{ours} {other}") == ["start: on"]
