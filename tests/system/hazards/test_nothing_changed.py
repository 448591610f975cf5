"""The library leaves alone what it was not asked to touch, and gets on with its neighbours."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support.build import LIBRARY, compile_program, run
from support.top import top

PROGRAMS = Path(__file__).with_name("programs")
LINKED = [f"-L{LIBRARY.parent}", "-lnprof", f"-Wl,-rpath,{LIBRARY.parent}"]


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    return compile_program(PROGRAMS / "describe.c", tmp_path_factory.mktemp("bin") / "describe")


@pytest.mark.parametrize("settings", [{}, {"CPUPROFILE": "", "CPUPROFILE_REALTIME": 1}])
def test_with_no_profile_asked_for_the_kernel_sees_no_change(describe, tmp_path, settings):
    loaded = run([describe], env={"LD_PRELOAD": LIBRARY, **settings}, cwd=tmp_path)
    assert (loaded.stdout, loaded.stderr) == (run([describe]).stdout, "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("variable", ["CPUPROFILE", "HEAPPROFILE"])
def test_a_child_keeps_the_room_for_its_title(variable, tmp_path):
    """Perl takes that room from the strings that follow its arguments with no gap."""
    perl = "perl", "-e", '$0 = "x" x 500; open my $file, "/proc/self/cmdline"; print <$file>'
    settings = f"{variable}={tmp_path}/p", f"LD_PRELOAD={LIBRARY}", f"ROOM={'-' * 500}"
    assert "x" * 500 in run(["env", "-i", *settings, "/usr/bin/env", *perl]).stdout


def test_a_cpu_profile_adds_one_high_descriptor_one_handler_and_no_thread(describe, tmp_path):
    bare = set(run([describe]).stdout.splitlines())
    profiled = run([describe], env={"LD_PRELOAD": LIBRARY, "CPUPROFILE": tmp_path / "profile"})
    added = set(profiled.stdout.splitlines()) - bare
    assert "Threads:\t1" in profiled.stdout and "alternate stack: 0" in profiled.stdout
    assert [line for line in added if line.startswith("Sig")] == ["SigCgt:\t0000000004000000"]
    assert [int(line) > 100 for line in added if line.isdigit()] == [True]


def test_the_library_brings_no_unwinder_into_the_hosts_sight():
    assert "_Unwind_" not in run(["nm", "-D", "--defined-only", LIBRARY]).stdout
    assert "unwind" not in run(["readelf", "-d", LIBRARY]).stdout


@pytest.mark.skipif(os.getuid() != 0, reason="run as root, to make a set-uid program")
def test_a_set_uid_program_ignores_the_settings():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("set TMPDIR to a folder that allows set-uid programs")
        folder.chmod(0o777)
        shutil.copy(LIBRARY, folder / "libnprof.so.0")
        program = folder / "describe"
        compile_program(PROGRAMS / "describe.c", program, f"-Wl,-rpath,{folder}", *LINKED)
        settings = {"CPUPROFILE": "out.cpu", "HEAPPROFILE": "out", "NPROF_ENABLE": 1}
        run([program], env={"CPUPROFILE": "plain"}, cwd=folder)
        assert (folder / "plain").exists()
        os.chown(program, 65534, 65534)
        program.chmod(0o4755)
        result = run([program], env={**settings, "NPROF_DIR": "out.d"}, cwd=folder)
        assert "SigCgt:\t0000000000000000" in result.stdout and "Threads:\t1" in result.stdout
        assert not result.stderr and not list(folder.glob("out*"))


def profiled(program, *arguments, frequency=1000):
    profile = program.with_name("profile")
    settings = {"LD_PRELOAD": LIBRARY, "CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": frequency}
    result = run([program, *arguments], env=settings, cwd=program.parent)
    assert result.stderr == ""
    return result.stdout, top(program, profile)


def test_gprof_keeps_its_own_ticks(tmp_path):
    program = compile_program(PROGRAMS / "subject.c", tmp_path / "subject", "-pg")
    _, report = profiled(program, "steady", 0.3)
    assert report.cum["steady"] == pytest.approx(0.3, rel=0.1)
    table = run(["gprof", "-b", "-p", program], cwd=tmp_path).stdout
    assert float(re.search(r"^ *\S+ +(\S+) .* steady$", table, re.M)[1]) < 0.45


def test_a_host_may_use_libunwind_itself(tmp_path):
    flags = run(["pkg-config", "--libs", "libunwind-generic"]).stdout.split()
    program = compile_program(PROGRAMS / "own_libunwind.c", tmp_path / "host", *flags)
    output, report = profiled(program, frequency=10000)
    assert output == "4\n" and report.cum["count_frames"] > 0.2


def test_a_sample_calls_none_of_the_hosts_replacements_for_libc(tmp_path):
    _, report = profiled(compile_program(PROGRAMS / "own_libc.c", tmp_path / "host", "-rdynamic"))
    assert report.cum["clock_gettime"] > 0.02


def test_a_library_may_define_libcs_functions_by_their_system_calls(tmp_path):
    source = PROGRAMS / "own_calls.c"
    flags = "-D_GNU_SOURCE", "-DAS_LIBRARY", "-shared", "-fPIC"
    library = compile_program(source, tmp_path / "calls.so", *flags)
    program = compile_program(source, tmp_path / "host", "-D_GNU_SOURCE", library)
    result = run([program], env={"LD_PRELOAD": LIBRARY, "CPUPROFILE": tmp_path / "p"}, timeout=60)
    assert (result.stdout, result.stderr) == ("done\n", "")


def test_a_program_keeps_its_lock_on_its_own_file(tmp_path):
    """The library reads that file for .debug_frame, and for the name of its loader."""
    flags = "-D_GNU_SOURCE", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer"
    program = compile_program(PROGRAMS / "own_lock.c", tmp_path / "host", *flags)
    result = run([program], env={"LD_PRELOAD": LIBRARY, "CPUPROFILE": tmp_path / "p"})
    assert result.stdout == "held\n" * 3
    assert top(tmp_path / "p").cum["main"] > 0.15


def test_a_thread_that_a_library_started_before_us_is_sampled(tmp_path):
    library = compile_program(PROGRAMS / "early_thread.c", tmp_path / "pool.so", "-shared", "-fPIC")
    flags = "-Wl,--no-as-needed", library
    _, report = profiled(compile_program(PROGRAMS / "subject.c", tmp_path / "subject", *flags))
    assert report.cum["pool_thread"] == pytest.approx(0.1, abs=0.02)


def test_thread_sanitizer_does_not_put_off_samples(tmp_path):
    program = compile_program(PROGRAMS / "sanitized.c", tmp_path / "host", "-fsanitize=thread")
    if run([program], check=False).returncode:
        pytest.skip("set vm.mmap_rnd_bits=28, without which ThreadSanitizer cannot start")
    _, profile = profiled(program)
    assert min(profile.cum.get(name, 0) for name in ("first", "second")) > 0.1 * profile.total


def test_thread_sanitizer_finds_no_leak_among_our_threads(tmp_path):
    program = compile_program(PROGRAMS / "sanitized.c", tmp_path / "host", "-fsanitize=thread")
    if run([program], check=False).returncode:
        pytest.skip("set vm.mmap_rnd_bits=28, without which ThreadSanitizer cannot start")
    settings = {"CPUPROFILE": "p", "CPUPROFILE_REALTIME": 1, "NPROF_ENABLE": 1, "NPROF_DIR": "d"}
    assert run([program], env={"LD_PRELOAD": LIBRARY, **settings}, cwd=tmp_path).stderr == ""
