"""Recording and drawing on AArch64, and profiles that cross between the two architectures."""

import pytest

from support.build import LIBRARY, SOURCE, compile_program, nprof, run
from support.call_graph import draw
from support.installed import PROGRAM
from support.top import parse_top, top


@pytest.fixture(scope="module")
def plain(arm, tmp_path_factory):
    return arm.compile(PROGRAM, tmp_path_factory.mktemp("arm") / "plain")


def test_a_linked_service_is_drawn_by_the_tools_of_both_architectures(arm, tmp_path):
    flags = ["-mbranch-protection=standard", f"-L{arm.library.parent}", "-lprofiler"]
    server = arm.compile(SOURCE / "doc/examples/server.cc", tmp_path / "server", *flags)
    profile = tmp_path / "p.out"
    arm.run(
        server, CPUPROFILE=profile, CPUPROFILE_FREQUENCY=250, LD_LIBRARY_PATH=arm.library.parent
    )

    arguments = [f"-sysroot={arm.root}", server, profile]
    assert "Worker::run" in draw(*arguments).nodes
    assert "Worker::run" in arm.nprof("-svg", *arguments)
    assert arm.nprof("-collapsed", *arguments) == nprof("-collapsed", *arguments).stdout
    # It stops itself soon after two seconds of CPU time.
    assert 1.9 <= top(*arguments).total <= 2.6


def test_a_profile_from_this_machine_opens_on_aarch64(arm, tmp_path):
    program, profile = compile_program(PROGRAM, tmp_path / "plain"), tmp_path / "p.out"
    run([program], env={"CPUPROFILE": profile, "LD_PRELOAD": LIBRARY})
    table = parse_top(arm.nprof("-top", "-unit=us", profile))
    assert table.cum["on_second_thread"] == top(profile).cum["on_second_thread"] > 0.05


def test_aarch64_code_is_disassembled_here(arm, plain, tmp_path):
    arm.run(plain, CPUPROFILE=tmp_path / "p.out", LD_PRELOAD=arm.library)
    listing = nprof("-disasm=on_main_thread", plain, tmp_path / "p.out").stdout
    assert "stp" in listing and "x29" in listing


@pytest.mark.parametrize("page_size", [4096, 16384, 65536])
def test_time_and_memory_are_recorded_with_each_page_size(arm, plain, tmp_path, page_size):
    settings = {"CPUPROFILE": tmp_path / "p.out", "HEAPPROFILE": tmp_path / "p"}
    # qemu takes the end of the loader's last page for unmapped, but only checks SVE's accesses.
    emulation = ["-p", page_size, "-cpu", "cortex-a53"]
    arm.run(plain, emulation=emulation, LD_PRELOAD=arm.library, **settings)
    assert top(plain, tmp_path / "p.out").cum["on_second_thread"] > 0.05
    assert top(plain, tmp_path / "p.0001.heap", unit="B").flat["on_main_thread"] == 64 << 20
