"""Follows a page as its reader would, in a folder of its own, with nprof installed.

Commands run as they are written, but for ports, process ids, /tmp and the length of a capture.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from support.build import BUILD, LIBRARY, SOURCE, compile_program, run, shared_in_run
from support.installed import make
from support.peers import go_pprof_path
from support.perf import require_perf
from system.live.services import TOKEN, Service, free_port, is_listening, wait_until

HERE = Path(__file__).parent
PORTS = re.compile(r"\b(?:6060|8000|8080)\b")
PROCESS_ID = re.compile(r"(?<=-p )(?:PID|4711)\b")
UNTIL_CTRL_C = re.compile(r"nprof (-http=|(top|record) (?!.*-seconds)(.*-p |http))")
SETS_VARIABLES = re.compile(r"export |\w+=\S*$")
COMPLAINT = re.compile(r"ignoring|cannot|matche[ds] no|Traceback")


def install(root):
    make(BUILD, "install", f"DESTDIR={root}")


def record_the_readers_files(folder, env):
    """What a page may name without making it first."""
    folder.mkdir()
    server = compile_program(HERE / "server.cc", folder / "server")
    for name in "benchmark", "server.old", "server.unstripped":
        shutil.copy(server, folder / name)
    for source in HERE / "server.cc", HERE / "job.py", SOURCE / "doc/examples/leaky.cc":
        shutil.copy(source, folder)
    (folder / "rootfs").symlink_to("/")
    (folder / "doc").symlink_to(SOURCE / "doc")
    script = """
        nprof record -o nprof.out -- ./server 4 &
        nprof record -o wall.out -wall -- ./server 4 &
        nprof record -o heap.out -heap -- ./server 4 &
        nprof record -o job.out -- python3 job.py
        NPROF_ENABLE=1 NPROF_DIR=profiles LD_PRELOAD=$(nprof -library) ./server
        wait
        cp nprof.out before.out; cp nprof.out after.out
    """
    run(["bash", "-ec", script], cwd=folder, env=env)


def settings_for(root):
    (lib,) = (path.parent for path in root.glob("**/libnprof.a"))
    (tool,) = (path for path in root.glob("**/bin/nprof") if not path.is_symlink())
    (package,) = (path.parent for path in root.glob("**/nprof/py.typed"))
    prefix = tool.parents[1]
    return {
        "PATH": f"{tool.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "CPATH": prefix / "include",
        "LIBRARY_PATH": lib,
        "LD_LIBRARY_PATH": lib,
        "PKG_CONFIG_PATH": lib / "pkgconfig",
        "CMAKE_PREFIX_PATH": prefix,
        "PYTHONPATH": package.parent,
        "BROWSER": "true",
        "MAKEFLAGS": "",
    }


class Reader:
    def __init__(self, folder):
        self.folder = folder
        self.env = settings_for(shared_in_run("docs-root", install))
        self._given = shared_in_run("docs-files", lambda to: record_the_readers_files(to, self.env))
        self.env |= {"HOME": folder, "TMPDIR": folder, "PATH": f"{self.env['PATH']}:{folder}/bin"}
        self._ports = {port: free_port() for port in ("6060", "8000", "8080")}
        self._variables = []
        self._started = []
        self._servers = []
        self._service = None
        for name in "bin", "tmp":
            (folder / name).mkdir()

    def close(self):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def type(self, command):
        self._provide(command)
        command = self._localized(command)
        if SETS_VARIABLES.match(command):
            self._variables.append(command)
        elif command.endswith(" &"):
            self._start_server(command.removesuffix(" &"))
        elif UNTIL_CTRL_C.match(command):
            self._interrupt(command)
        else:
            # Not into a pipe, where perf would send its recording.
            errors = self.run(self._shell(f"exec >tmp/stdout; {command}")).stderr
            assert not COMPLAINT.search(errors), f"{command}\n{errors}"
            for path in re.findall(r"\b(?:CPU|HEAP)PROFILE=(\S+)", command):
                assert any((self.folder / path).parent.glob(f"{Path(path).name}*")), command
        for server in self._servers:
            assert server.poll() is None, f"{server.args[-1]}\n{server.stdout.read()}"

    def run(self, words, **settings):
        return run(words, cwd=self.folder, env=self.env | settings)

    def run_python(self, code):
        self._provide("job.py")
        if "def test_" in code:
            (self.folder / "test_job.py").write_text(f"import pytest\nfrom job import load\n{code}")
            return self.type("pytest --strict-markers")
        (self.folder / "snippet.py").write_text(code)
        self.run([sys.executable, HERE / "run_snippet.py", "snippet.py"], NPROF_TOKEN="secret")

    def run_native(self, language, code):
        """A whole program, which may call the reader's `work`."""
        source = self.folder / f"snippet.{language}"
        source.write_text(f"void work(void);\n{code}\nvoid work(void) {{}}\n")
        compiler = ["cc", "-std=c99"] if language == "c" else ["c++", "-std=c++11"]
        self.run([*compiler, "-Wall", "-Werror", source, "-o", "snippet", "-lnprof"])
        assert self.run(["./snippet"]).stderr == ""

    def run_cmake(self, code):
        self._provide("server.cc")
        project = "cmake_minimum_required(VERSION 3.16)\nproject(server CXX)\n"
        (self.folder / "CMakeLists.txt").write_text(project + code)
        self.type("cmake -B build && cmake --build build && CPUPROFILE=cmake.out build/server")

    def run_unit(self, code):
        """Starts the reader's server with a systemd unit's settings, and asks it for its heap."""
        self._provide("server")
        port = free_port()
        code = re.sub(r"(0\.0\.0\.0:)?6060", f"127.0.0.1:{port}", code)
        code = re.sub(r"/var/lib/|/run/secrets/", f"{self.folder}/tmp/", code)
        (self.folder / "tmp/nprof").write_text(TOKEN)
        words = " ".join(re.findall(r"^Environment=(.*)", code, re.M)).split()
        settings = dict(word.split("=") for word in words) | {"LD_PRELOAD": LIBRARY}
        assert self.run(["./server"], **settings).stderr == ""
        log = self.folder / "tmp/log"
        service = Service(["./server", 600], log, self.env | settings, port, cwd=self.folder)
        try:
            wait_until(lambda: is_listening(port))
            assert service.ask("/debug/pprof/allocs").status == 200
        finally:
            service.kill()

    def _provide(self, command):
        """Brings in each of the reader's files that the command reads, unless the page made it."""
        inputs = re.sub(r"(-o |-output=|> |PROFILE=|NPROF_DIR=)\S+", "", command)
        names = set(re.findall(r"[\w.]+", inputs))
        for path in self._given.iterdir():
            name = re.sub(r"\.\d+\.heap$", "", path.name)
            if name in names and not os.path.lexists(self.folder / path.name):
                run(["cp", "-a", path, self.folder])
        if "perf record" in command:
            require_perf()
        if command.startswith("pprof "):
            (self.folder / "bin/pprof").symlink_to(go_pprof_path())

    def _localized(self, command):
        command = PORTS.sub(lambda port: str(self._ports[port[0]]), command)
        command = command.replace("/tmp/", f"{self.folder}/tmp/")
        command = PROCESS_ID.sub(lambda _: str(self._running_service().pid), command)
        return re.sub(r"\bseconds=\d+", "seconds=1", command)

    def _shell(self, command):
        return ["bash", "-e", "-o", "pipefail", "-c", "\n".join([*self._variables, command])]

    def _start(self, command):
        """bash executes its last command in its own place, so this is that command's process."""
        env = {name: str(value) for name, value in {**os.environ, **self.env}.items()}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        process = subprocess.Popen(
            self._shell(command),
            cwd=self.folder,
            env=env,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **streams,
        )
        self._started.append(process)
        return process

    def _running_service(self):
        if not self._service:
            self._provide("server")
            self._service = self._start("./server 600")
            program = Path(f"/proc/{self._service.pid}/exe")
            wait_until(lambda: program.resolve().name == "server")
        return self._service

    def _start_server(self, command):
        process = self._start(command)
        ports = [port for port in self._ports.values() if str(port) in command]
        wait_until(lambda: process.poll() is not None or all(map(is_listening, ports)))
        self._servers.append(process)

    def _interrupt(self, command):
        process = self._start(command)
        first = process.stdout.readline()
        time.sleep(1)
        assert process.poll() is None, f"{command}\n{first}{process.stdout.read()}"
        process.send_signal(signal.SIGINT)
        output = first + process.communicate(timeout=60)[0]
        assert process.returncode in (0, -signal.SIGINT), f"{command}\n{output}"
        assert not COMPLAINT.search(output), f"{command}\n{output}"
