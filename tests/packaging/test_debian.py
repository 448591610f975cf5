"""The Debian packages, installed on a bare system beside Debian's gperftools."""

import shutil

from support.bare_system import BareSystem, needs_root
from support.build import compile_program, run
from support.installed import PROGRAM, PYTHON_PROGRAM


@needs_root
def test_the_packages_are_clean_and_work_beside_gperftools(clone, tmp_path):
    run(["dpkg-buildpackage", "--no-sign"], cwd=clone, env={"MAKEFLAGS": ""}, timeout=3600)
    shutil.rmtree(clone)
    (changes,) = tmp_path.glob("*.changes")
    assert run(["lintian", "--fail-on=error,warning", changes], timeout=1800).stdout == ""

    system = BareSystem(tmp_path / "root")
    for file in [*tmp_path.glob("*.deb"), PROGRAM, PYTHON_PROGRAM]:
        if "dbgsym" not in file.name:
            shutil.copy(file, system.root / "tmp")
    compile_program(PROGRAM, system.root / "tmp" / "plain")
    system.run(
        """apt-get update -qq
        apt-get install -qq --no-install-recommends ./*.deb \\
            libgoogle-perftools-dev gcc libc6-dev pkg-config
        cc plain.c -o theirs -Wl,--no-as-needed -lprofiler
        cc plain.c -o ours -include gperftools/profiler.h \\
            $(pkg-config --cflags --libs nprof-libprofiler)"""
    )
    assert "libprofiler" not in system.run("dpkg --verify libgoogle-perftools4").stdout
    assert "PROFILE: interrupts" in system.run("CPUPROFILE=p.out ./theirs").stderr

    for command in (
        "LD_PRELOAD=libnprof.so ./plain",
        "./ours",
        "LD_LIBRARY_PATH=/usr/lib/$(cc -print-multiarch)/nprof ./theirs",
    ):
        result = system.run(f"rm p.out; CPUPROFILE=p.out {command}; nprof -svg p.out")
        assert "on_second_thread" in result.stdout and "PROFILE:" not in result.stderr
    assert "in_python" in system.run("python3 plain.py; nprof -top python.out").stdout
