"""Debian's CPython for AArch64, as a large real program and as Python."""

import re

from support.build import SOURCE, nprof
from support.unwinders import Totals

PYTHON_WORK = """
import time
def inner(number):
    return sum(each * each for each in range(number))
def outer():
    end = time.process_time() + 1
    while time.process_time() < end:
        sorted(range(100), key=inner)
outer()
"""


def run_python(arm, **variables):
    arm.run(arm.root / "usr/bin/python3", "-IS", "-c", PYTHON_WORK, **variables)


def test_stacks_reach_the_entry_point(arm, tmp_path):
    """Not compared with unw_step's, since it sometimes crashes this program."""
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{SOURCE}/src", "-Wl,-z,now"]
    libraries = [arm.library.with_name("libhost.a"), "-Wl,--no-as-needed", "-lgcc_s", "-lunwind"]
    source, output = SOURCE / "tests/system/unwind/probe.c", tmp_path / "totals"
    probe = arm.compile(source, tmp_path / "probe.so", *flags, *libraries)
    run_python(arm, LD_PRELOAD=probe, UNWINDER="nprof", UNWINDER_TOTALS=output)
    totals = Totals(*map(int, output.read_text().split()))
    assert totals.samples >= 30 and totals.frames > 10 * totals.samples
    assert totals.whole >= 0.9 * totals.samples


def test_python_frames_stand_above_the_native_ones_that_started_them(arm, tmp_path):
    run_python(arm, CPUPROFILE=tmp_path / "p.out", LD_PRELOAD=arm.library)
    folded = nprof(
        "-collapsed", f"-sysroot={arm.root}", "-focus=^inner$", tmp_path / "p.out"
    ).stdout
    assert folded
    for stack in folded.splitlines():
        assert re.search("__libc_start_main;.*<module>;outer;.*inner", stack)
