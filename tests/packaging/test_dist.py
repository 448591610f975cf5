"""What `./bootstrap dist` leaves, on a system that has glibc 2.17 and nothing else."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import zipfile

import pytest

from support.bare_system import needs_root
from support.build import SOURCE, TOOLS, run
from support.glibcs import glibc
from support.installed import PROGRAM, PYTHON_PROGRAM, assert_is_profiled
from support.peers import conda_environment
from support.pythons import find_python
from support.top import parse_top

pytestmark = needs_root


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The tarball and the wheel of the last commit. The checkout is gone before they are used."""
    folder = tmp_path_factory.mktemp("dist")
    clone = folder / "my préfix"
    run(["git", "clone", "-q", SOURCE, clone])
    run(["./bootstrap", "dist"], cwd=clone, env={"MAKEFLAGS": ""}, timeout=3600)
    assert run(["git", "status", "--short"], cwd=clone).stdout == ""
    shutil.move(clone / "build/dist", folder)
    shutil.rmtree(clone)
    (tarball,), (wheel,) = folder.glob("dist/*.tar.gz"), folder.glob("dist/*.whl")
    return tarball, wheel


class OldSystem:
    """It sees the Pythons of the tests, whose libraries only they can find."""

    def __init__(self, root):
        self.root = root
        shutil.copytree(glibc("2.17").libraries, root / "lib64", symlinks=True)
        for folder in "proc", "dev", "tmp", TOOLS.resolve().relative_to("/"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        self.tmp = root / "tmp"
        glibc("2.17").compile(PROGRAM, self.tmp / "plain")
        shutil.copy(PYTHON_PROGRAM, self.tmp)

    def command(self, *words, **settings):
        """Runs as a user with no rights, in /tmp. The mounts end with it."""
        self.tmp.chmod(0o777)
        enter = """for each in /proc /dev "$1"; do mount --rbind "$each" "$0$each"; done
            shift; exec env -i HOME=/tmp unshare --root="$0" --wd=/tmp -S 65534 -G 65534 "$@" """
        variables = [f"{name}={value}" for name, value in settings.items()]
        launch = [find_python("3.9").resolve(), "-c", START, json.dumps(variables), *words]
        mounting = ["unshare", "--mount", "sh", "-ec", enter, self.root, TOOLS.resolve()]
        return [str(word) for word in [*mounting, *launch]]

    def run(self, *words, **settings):
        return run(self.command(*words, **settings), timeout=600)


# There is no env or sh in there.
START = """import contextlib
import json, os, sys
os.execve(sys.argv[2], sys.argv[2:], dict(each.split("=", 1) for each in json.loads(sys.argv[1])))
"""


@pytest.fixture
def system(tmp_path):
    system = OldSystem(tmp_path / "root")
    version = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert system.run(find_python("3.9").resolve(), "-c", version).stdout == "glibc 2.17\n"
    return system


def unpack(tarball, prefix):
    run(["tar", "-xf", tarball, "-C", prefix.parent])
    return (prefix.parent / tarball.name.removesuffix(".tar.gz")).rename(prefix)


def assert_main_job_works(system, tool):
    library = system.run(tool, "-library").stdout.rstrip("\n")
    assert system.run("./plain", LD_PRELOAD=library, CPUPROFILE="p.out").stderr == ""
    table = parse_top(system.run(tool, "-top", "./plain", "p.out").stdout)
    assert table.cum["main"] >= table.cum["on_main_thread"] > 0.05 < table.cum["on_second_thread"]
    for report in "-dot", "-flame", "-disasm=on_second_thread":
        assert "on_second_thread" in system.run(tool, report, "p.out").stdout
    system.run(tool, "record", "-wall", "-o", "wall.out", "--", "./plain")
    assert "on_second_thread" in system.run(tool, "-top", "wall.out").stdout


SERVICE = "import nprof, plain\nprint(flush=True)\nwhile True: plain.in_python()"


def endpoint_settings(prefix):
    """Those of a service, and the arguments that fetch its profile."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    settings = {"PYTHONPATH": f"{prefix}/python", "NPROF_LISTEN": address, "NPROF_TOKEN": "secret"}
    return settings, ["-top", "-seconds=1", f"http://{address}"]


@contextlib.contextmanager
def serving(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            assert server.stdout.readline() == b"\n"
            yield
        finally:
            server.kill()


def test_the_tarball_needs_nothing_else(dist, system):
    unpack(dist[0], system.root / "my préfix")
    tool = "/my préfix/bin/nprof"
    assert_main_job_works(system, tool)
    for page in "README.md", "doc/troubleshooting.md", "doc/images/viewer.png":
        assert (system.root / "my préfix" / page).exists()

    python = find_python("3.9").resolve()
    settings, fetching = endpoint_settings("/my préfix")
    with serving(system.command(python, "-c", SERVICE, **settings)):
        assert "in_python" in system.run(tool, *fetching, NPROF_TOKEN="secret").stdout


def test_the_tarball_draws_graphs_and_links_programs_on_this_system(dist, tmp_path):
    prefix = unpack(dist[0], tmp_path / "moved")
    search = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    link = f'eval cc -g -pthread {PROGRAM} -include nprof.h "$(pkg-config --cflags --libs nprof)"'
    run(["sh", "-c", link], env=search, cwd=tmp_path)
    assert_is_profiled(
        tmp_path / "a.out", prefix / "bin/nprof", {"LD_LIBRARY_PATH": prefix / "lib"}
    )


def test_the_tarballs_python_package_makes_a_page_with_a_call_graph(dist, tmp_path):
    prefix = unpack(dist[0], tmp_path / "moved")
    (tmp_path / "job.py").write_text("sum(range(10**7))")
    command = [sys.executable, "-m", "nprof", "-o", "job.html", "job.py"]
    assert "wrote" in run(command, env={"PYTHONPATH": prefix / "python"}, cwd=tmp_path).stderr


def test_the_tarball_fetches_with_the_libcurl_of_this_system(dist, tmp_path):
    prefix = unpack(dist[0], tmp_path / "moved")
    shutil.copy(PYTHON_PROGRAM, tmp_path)
    (prefix / "lib/nprof/bundled/nprof-libcurl.so.4").unlink()
    settings, fetching = endpoint_settings(prefix)
    with serving([sys.executable, "-c", SERVICE], cwd=tmp_path, env=settings):
        fetched = run([prefix / "bin/nprof", *fetching], env={"NPROF_TOKEN": "secret"})
    assert "in_python" in fetched.stdout


def test_pip_installs_the_wheel_and_it_works(dist, system):
    shutil.copy(dist[1], system.tmp)
    system.run(find_python("3.9").resolve(), "-m", "venv", "venv")
    python, tool = "/tmp/venv/bin/python", "/tmp/venv/bin/nprof"
    system.run(python, "-m", "pip", "install", "--no-index", dist[1].name)
    assert_main_job_works(system, tool)

    assert system.run(python, "plain.py").stderr == ""
    assert "in_python" in system.run(tool, "-top", "python.out").stdout
    (system.tmp / "job.py").write_text("def keep():\n    return bytearray(10**7)\nkept = keep()")
    system.run(python, "-m", "nprof", "--heap", "-o", "heap.pb.gz", "job.py")
    assert "keep" in system.run(tool, "-top", "-alloc_space", "heap.pb.gz").stdout
    always_on = {"NPROF_ENABLE": "true", "NPROF_DIR": "profiles"}
    assert system.run(python, "-c", "import plain; plain.in_python()", **always_on).stderr == ""
    assert "in_python" in system.run(tool, "-top", "profiles").stdout


def test_auditwheel_accepts_the_wheel_as_it_is(dist, tmp_path):
    tools = conda_environment("auditwheel", "auditwheel", "patchelf") / "bin"
    platform = re.search(r"manylinux_2_17_\w+", dist[1].name)[0]
    command = [tools / "auditwheel", "repair", f"--plat={platform}", "-w", tmp_path, dist[1]]
    run(command, env={"PATH": f"{tools}:/usr/bin"}, timeout=600)
    (repaired,) = tmp_path.glob("*.whl")
    assert not any("nprof.libs" in name for name in zipfile.ZipFile(repaired).namelist())


def test_each_bundled_library_has_its_licence_and_no_path_of_the_builder(dist):
    with tarfile.open(dist[0]) as archive:
        tarball = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    with zipfile.ZipFile(dist[1]) as archive:
        wheel = {name: archive.read(name) for name in archive.namelist()}
    for files in tarball, wheel:
        (index,) = (name for name in files if name.endswith("licenses/README"))
        packages = dict(re.findall(r"^(lib\S+): (\S+),", files[index].decode(), re.MULTILINE))
        bundled = [name.split("/bundled/")[1] for name in files if "/bundled/" in name]
        assert {name.removeprefix("nprof-") for name in bundled} == set(packages) != set()
        for package in packages.values():
            folder = index.replace("README", f"{package}/")
            assert any(
                name.startswith(folder) and len(files[name]) > 500 for name in files
            ), package
        assert [name for name, content in files.items() if b"nprof-dist-tools/" in content] == []
    (metadata,) = (content for name, content in wheel.items() if name.endswith("/METADATA"))
    assert b"python -m nprof" in metadata.partition(b"\n\n")[2]
