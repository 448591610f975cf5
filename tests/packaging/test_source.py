"""Installing from a clone and from the tarball. The sources are gone before anything runs."""

import os
import shutil

from support.build import NPROF, compile_program, run
from support.installed import PROGRAM, assert_is_profiled, make

JOBS = f"-j{os.cpu_count()}"


def assert_prefix_works(prefix, folder, tool=None):
    loading = {"LD_LIBRARY_PATH": prefix / "lib"}
    tool = tool or prefix / "bin" / "nprof"
    plain = compile_program(PROGRAM, folder / "plain")
    assert_is_profiled(plain, tool, {**loading, "LD_PRELOAD": "libnprof.so"})
    linked = compile_program(PROGRAM, folder / "linked", f"-L{prefix}/lib", "-lprofiler")
    assert_is_profiled(linked, tool, loading)


def test_a_clone_installs_under_an_odd_prefix_and_with_destdir(clone, tmp_path):
    prefix, staged = tmp_path / "my préfix", tmp_path / "staged"
    run(["./bootstrap"], cwd=clone, timeout=1800)
    run(["./configure", f"--prefix={prefix}"], cwd=clone, timeout=600)
    make(clone, JOBS, "install")
    make(clone, "install", f"DESTDIR={staged}")
    assert run(["git", "status", "--short"], cwd=clone).stdout == ""
    shutil.rmtree(clone)
    assert_prefix_works(prefix, tmp_path)
    search = {"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"}
    run(
        ["sh", "-c", f'eval cc {PROGRAM} -include nprof.h "$(pkg-config --cflags --libs nprof)"'],
        env=search,
        cwd=tmp_path,
    )

    shutil.rmtree(prefix)
    moved = staged / prefix.relative_to("/")
    assert_prefix_works(moved, tmp_path)
    run([moved / "bin" / "nprof", "record", "-o", tmp_path / "r.out", "--", tmp_path / "plain"])
    assert "on_main_thread" in run([moved / "bin" / "nprof", "-top", tmp_path / "r.out"]).stdout


def test_the_tarball_passes_distcheck_and_needs_no_autotools(clone, tmp_path):
    run(["./bootstrap"], cwd=clone, timeout=1800)
    run(["./configure"], cwd=clone, timeout=600)
    make(clone, JOBS, "distcheck", "TESTS_TO_RUN=tests/unit tests/system/install")
    (tarball,) = clone.glob("nprof-*.tar.gz")
    run(["tar", "-xf", tarball, "-C", tmp_path])
    source = tmp_path / tarball.name.removesuffix(".tar.gz")
    tracked = run(["git", "ls-files", ":!.*", ":!*/.*", ":!debian"], cwd=clone).stdout.splitlines()
    assert [name for name in tracked if not (source / name).exists()] == []
    shutil.rmtree(clone)

    broken = {name: "false" for name in ("ACLOCAL", "AUTOCONF", "AUTOHEADER", "AUTOMAKE")}
    run(["./configure", f"--prefix={tmp_path}/prefix"], cwd=source, env=broken, timeout=600)
    make(source, JOBS, "install")
    shutil.rmtree(source)
    assert_prefix_works(tmp_path / "prefix", tmp_path)


def test_the_library_builds_alone_where_the_rest_cannot(clone, tmp_path):
    (tmp_path / "pkgconfig").mkdir()
    folder = run(["pkg-config", "--variable=pcfiledir", "libunwind"]).stdout.strip()
    for name in "libunwind", "libunwind-generic", "liblzma":
        shutil.copy(f"{folder}/{name}.pc", tmp_path / "pkgconfig")
    bare = {"PKG_CONFIG_LIBDIR": tmp_path / "pkgconfig", "CXX": "false"}
    run(["./bootstrap"], cwd=clone, timeout=1800)
    refusal = run(["./configure"], cwd=clone, env=bare, check=False, timeout=600).stderr
    assert "install libglib2.0-dev" in refusal and "install libdw-dev" in refusal

    prefix = tmp_path / "prefix"
    command = ["./configure", "--enable-library-only", f"--prefix={prefix}"]
    run(command, cwd=clone, env=bare, timeout=600)
    make(clone, JOBS, "install")
    shutil.rmtree(clone)
    assert not (prefix / "bin").exists()
    assert_prefix_works(prefix, tmp_path, NPROF)
