"""A program that cannot load the library runs unharmed when a profiled program starts it."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from support.build import LIBRARY, compile_program, nprof, run
from support.top import top

HERE = Path(__file__).parent
PRINT_PRELOAD = """#include <stdio.h>
#include <stdlib.h>
int main(void) { return puts(getenv("LD_PRELOAD") ?: "none") < 0; }"""
I386_LOADER = "/lib/ld-linux.so.2"

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="run as root, to change root and user")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("musl-gcc"):
        pytest.skip("install musl-tools")
    folder = tmp_path_factory.mktemp("loaders")
    (folder / "bin").mkdir()
    run(["musl-gcc", "-xc", "-", "-o", folder / "bin/with_musl"], input=PRINT_PRELOAD)
    (folder / "bin/script").write_text(f"#! {folder}/bin/with_musl -x\n")
    (folder / "bin/script").chmod(0o755)
    compile_program(HERE / "start_program.c", folder / "start", "-D_GNU_SOURCE")
    return folder


def profiled(command, folder, preload=LIBRARY):
    path = f"/nowhere::{folder}/bin:{os.environ['PATH']}"
    settings = {"LD_PRELOAD": preload, "CPUPROFILE": folder / "p", "PATH": path}
    result = run(command, env=settings, cwd=folder)
    assert "ld.so" not in result.stderr
    return result.stdout


@pytest.mark.parametrize("name", ["with_musl", "script"])
@pytest.mark.parametrize(
    "function", ["execv", "execlp", "fexecve", "execveat", "posix_spawn", "posix_spawnp"]
)
def test_a_musl_program_starts(folder, function, name):
    program = name if function in ("execlp", "execveat", "posix_spawnp") else f"bin/{name}"
    assert profiled(["./start", function, program], folder) == "none\n"


def test_a_musl_program_starts_in_the_folder_that_posix_spawn_enters(folder):
    assert profiled(["./start", "posix_spawn", "bin", "./with_musl"], folder) == "none\n"


def test_musls_loader_runs_as_a_command(folder):
    loader = f"/lib/ld-musl-{platform.machine()}.so.1"
    assert profiled(["env", loader, "bin/with_musl"], folder) == "none\n"


def test_only_our_library_is_removed_and_only_for_that_program(folder):
    preload = f"libm.so.6 {LIBRARY}:libdl.so.2"
    printed = profiled(["sh", "-c", "with_musl; printenv LD_PRELOAD"], folder, preload)
    assert printed.splitlines() == ["libm.so.6:libdl.so.2", preload]


def test_a_relative_preload_reaches_a_child_in_another_folder(tmp_path):
    compile_program(HERE / "spin.c", tmp_path / "spin")
    shutil.copy(LIBRARY, tmp_path / "libnprof.so")
    profiled(["sh", "-c", f"cd / && {tmp_path}/spin 100; :"], tmp_path, "./libnprof.so")
    assert top(tmp_path / "p").cum["main"] == pytest.approx(0.1, abs=0.03)


def test_record_shows_a_musl_child_as_not_profiled(folder, tmp_path):
    run(["musl-gcc", HERE / "spin.c", "-o", tmp_path / "spin"])
    nprof("record", "sh", "-c", "./spin 200 && exec ./spin 100", cwd=tmp_path)
    assert top(tmp_path / "nprof.out").flat["[not profiled]"] == pytest.approx(0.3, abs=0.05)


def test_record_runs_a_script_for_a_musl_interpreter(folder, tmp_path):
    result = nprof("record", folder / "bin/script", cwd=tmp_path)
    assert result.stdout == "none\n" and "uses musl" in result.stderr


@pytest.mark.skipif(not os.path.exists(I386_LOADER), reason="install libc6-i386, on x86-64")
@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_a_32_bit_program_prints_no_error(tmp_path, launcher):
    source = ".globl _start; _start: mov $1, %eax; mov $0, %ebx; int $0x80"
    flags = "-m32", "-nostdlib", "-pie", f"-Wl,--dynamic-linker={I386_LOADER}"
    run(["cc", *flags, "-xassembler", "-", "-o", tmp_path / "old"], input=source + "\n")
    assert "ld.so" not in nprof("record", *launcher, "./old", cwd=tmp_path).stderr


@needs_root
def test_a_program_in_a_chroot_prints_no_error(tmp_path):
    libraries = [word for word in run(["ldd", "/bin/echo"]).stdout.split() if word[0] == "/"]
    run(["cp", "--parents", "--dereference", "/bin/echo", *libraries, tmp_path])
    assert profiled(["chroot", ".", "/bin/echo", "inside"], tmp_path) == "inside\n"


@needs_root
def test_a_user_who_cannot_reach_the_library_sees_no_error(tmp_path):
    tmp_path.chmod(0o700)
    library = shutil.copy(LIBRARY, tmp_path / "libnprof.so")
    command = ["chroot", "--userspec=65534", "/", "id", "-u"]
    assert profiled(command, tmp_path, library) == "65534\n"


@needs_root
@pytest.mark.parametrize("others", ["", "libm.so.6"])
@pytest.mark.parametrize("call", ["system(command)", "pclose(popen(command, b'w'))"])
def test_nor_does_that_user_in_a_shell_from_libc(call, others, tmp_path):
    tmp_path.chmod(0o700)
    library = shutil.copy(LIBRARY, tmp_path / "libnprof.so")
    script = f"""if True:
        import ctypes, os
        libc = ctypes.CDLL(None)
        system, popen, pclose = libc.system, libc.popen, libc.pclose
        popen.restype, pclose.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        command = b'echo "[$LD_PRELOAD]"'
        {call}
        os.setuid(65534)
        {call}
    """
    preload = f"{library} {others}".strip()
    output = profiled(["/usr/bin/python3", "-c", script], tmp_path, preload)
    assert output == f"[{preload}]\n[{others}]\n"
