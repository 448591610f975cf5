"""What `make install` leaves, and each way to link with it."""

import shlex
from types import SimpleNamespace

import pytest

from support.build import BUILD, SOURCE, compile_program, run
from support.installed import PROGRAM, assert_is_profiled, make


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Staged with DESTDIR, and so used away from the prefix that it was configured for."""
    root = tmp_path_factory.mktemp("root")
    make(BUILD, "install", f"DESTDIR={root}")
    (archive,) = root.glob("**/libnprof.a")
    (tool,) = (path for path in root.glob("**/bin/nprof") if not path.is_symlink())
    return SimpleNamespace(root=root, prefix=tool.parents[1], tool=tool, lib=archive.parent)


@pytest.mark.parametrize("name", ["libnprof.so", "libprofiler.so", "libprofiler.so.0"])
def test_each_name_of_the_library_can_be_preloaded(installed, tmp_path, name):
    program = compile_program(PROGRAM, tmp_path / "plain")
    loading = {"LD_PRELOAD": name, "LD_LIBRARY_PATH": installed.lib}
    assert_is_profiled(program, installed.tool, loading)


@pytest.mark.parametrize(
    "package, linker", [("nprof", "bfd"), ("libprofiler", "gold"), ("libprofiler", "lld")]
)
def test_pkg_config_links_a_program_that_calls_nothing(installed, tmp_path, package, linker):
    search = {
        "PKG_CONFIG_LIBDIR": installed.lib / "pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": installed.root,
    }
    flags = shlex.split(run(["pkg-config", "--cflags", "--libs", package], env=search).stdout)
    program = compile_program(
        PROGRAM, tmp_path / "plain", f"-fuse-ld={linker}", "-Wl,--as-needed", *flags
    )
    assert_is_profiled(program, installed.tool, {"LD_LIBRARY_PATH": installed.lib})


@pytest.mark.parametrize(
    "flags", ["-pie", "-no-pie -fuse-ld=gold", "-fuse-ld=lld -Wl,--gc-sections"]
)
def test_the_archive_profiles_a_program_that_calls_nothing(installed, tmp_path, flags):
    archive = installed.lib / "libnprof.a"
    program = compile_program(PROGRAM, tmp_path / "plain", *flags.split(), archive)
    assert "prof" not in run(["ldd", program]).stdout
    assert_is_profiled(program, installed.tool)


def test_a_program_with_two_build_ids_is_known_by_the_first(installed, tmp_path):
    part = compile_program(PROGRAM, tmp_path / "part.o", "-r", "-Wl,--build-id")
    archive = installed.lib / "libnprof.a"
    program = compile_program(part, tmp_path / "plain", "-fuse-ld=gold", archive)
    assert run(["readelf", "-n", program]).stdout.count("Build ID") == 2
    assert_is_profiled(program, installed.tool)


def test_a_build_that_asks_for_link_time_optimization_gives_plain_objects(tmp_path):
    run([SOURCE / "configure", "--enable-library-only", "CFLAGS=-O2 -flto=auto"], cwd=tmp_path)
    make(tmp_path, "src/base/libhost_la-text.lo")
    sections = run(["readelf", "-SW", tmp_path / "src/base/.libs/libhost_la-text.o"]).stdout
    assert ".text" in sections and ".gnu.lto" not in sections


def test_a_wholly_static_program_is_refused_by_the_linker(installed, tmp_path):
    command = ["cc", "-static", PROGRAM, installed.lib / "libnprof.a", "-o", tmp_path / "plain"]
    assert run(command, check=False).returncode != 0


def configure_with_cmake(installed, folder, version, rest=""):
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.10)\n"
        "project(plain C)\n"
        f"find_package(nprof {version} REQUIRED)\n{rest}"
    )
    command = ["cmake", "-S", folder, "-B", folder, f"-DCMAKE_PREFIX_PATH={installed.prefix}"]
    return run(command, check=False)


def test_cmake_finds_both_libraries_and_the_headers(installed, tmp_path):
    targets = "".join(
        f'add_executable(with_{name} "{PROGRAM}")\n'
        f"target_compile_options(with_{name} PRIVATE -include nprof.h)\n"
        f"target_link_libraries(with_{name} nprof::{name})\n"
        for name in ("nprof", "static")
    )
    result = configure_with_cmake(installed, tmp_path, "0.1", targets)
    assert result.returncode == 0, result.stderr
    make(tmp_path)
    assert_is_profiled(tmp_path / "with_nprof", installed.tool)
    assert_is_profiled(tmp_path / "with_static", installed.tool)


def test_cmake_refuses_a_request_for_a_later_release(installed, tmp_path):
    assert "requested version" in configure_with_cmake(installed, tmp_path, "999").stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c99", "c11", "c2x", "c++11", "c++17", "c++20"])
def test_every_header_compiles_cleanly_by_itself(installed, tmp_path, compiler, standard):
    names = [path.relative_to(SOURCE / "include") for path in SOURCE.glob("include/**/*.h")]
    sources = [tmp_path / f"{number}.c" for number in range(len(names))]
    for name, source in zip(names, sources):
        header = installed.prefix / "include" / name
        assert header.exists()
        # A macro is checked only where it is used.
        uses = "".join(
            f"struct {word[:-5].lower()} {word.lower()} = {word};\n"
            for word in set(header.read_text().split())
            if word.startswith("NPROF_") and word.endswith("_INIT") and word != "NPROF_INIT"
        )
        source.write_text(f"#include <{name}>\n#include <{name}>\n{uses}")
    language = "c++" if "++" in standard else "c"
    strict = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror".split()
    include = f"-I{installed.prefix}/include"
    run([compiler, "-x", language, f"-std={standard}", *strict, include, "-fsyntax-only", *sources])


def test_uninstall_removes_every_file(tmp_path):
    def files():
        return [path for path in tmp_path.rglob("*") if not path.is_dir()]

    make(BUILD, "install", f"DESTDIR={tmp_path}/my préfix")
    assert files()
    make(BUILD, "uninstall", f"DESTDIR={tmp_path}/my préfix")
    assert files() == []
