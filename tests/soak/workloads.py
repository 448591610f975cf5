"""The programs of the soak test. Each is a command, and a round of load that gives an answer."""

import gzip
import hashlib
import os
import select
import shutil
import socket
import sys
import time
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from support.build import SOURCE, run
from support.peers import go_program

HERE = Path(__file__).parent
HOST = "127.0.0.1"
PATIENCE = 600  # seconds for one round on a busy machine, after which it has hung


class Workload:
    most_growth = 2e6  # bytes, for the host's own heap as it settles
    is_all_profiled = True  # no part of it is killed, or started with a clean environment

    def __init__(self, folder):
        self.folder = folder


class Server(Workload):
    def __init__(self, folder):
        super().__init__(folder)
        with socket.create_server((HOST, 0)) as spare:
            self.port = spare.getsockname()[1]

    def answer(self, process):
        deadline = time.monotonic() + PATIENCE
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((HOST, self.port)) == 0:
                    return self.load()
            assert process.poll() is None and time.monotonic() < deadline, "it does not listen"
            time.sleep(0.05)

    def end(self, process):
        process.terminate()


class Redis(Server):
    def command(self):
        return ["redis-server", "--bind", HOST, "--port", self.port, "--logfile", "log"]

    def load(self):
        def ask(*words):
            return run(["redis-cli", "-h", HOST, "-p", self.port, *words], timeout=PATIENCE).stdout

        load = "-n", 20000, "-P", 16, "-t", "set,incr,lpush,lpop,sadd,zadd,lrange_100"
        run(["redis-benchmark", "-h", HOST, "-p", self.port, *load], timeout=PATIENCE)
        return ask("get", "counter:__rand_int__"), ask("dbsize"), ask("flushall")


class Nginx(Server):
    def command(self):
        shutil.copy(SOURCE / "doc" / "examples" / "server.cc", self.folder / "page.html")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (self.folder / "nginx.conf").write_text(
            f"""daemon off; worker_processes 2; pid pid; events {{}}
            http {{
                access_log off; gzip on; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{ listen {HOST}:{self.port}; root .; }}
            }}"""
        )
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        return [program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def load(self):
        url = f"http://{HOST}:{self.port}/page.html"
        load = "-t1", "-c16", "-d2", f"--timeout={PATIENCE}", "-HAccept-Encoding: gzip"
        report = run(["wrk", *load, url], timeout=PATIENCE).stdout
        assert "errors" not in report and "Non-2xx" not in report, report
        connection = HTTPConnection(HOST, self.port, timeout=PATIENCE)
        connection.request("GET", "/page.html", headers={"Accept-Encoding": "gzip"})
        page = gzip.decompress(connection.getresponse().read())
        connection.close()
        return hashlib.sha256(page).hexdigest()


class LineByLine(Workload):
    """A program that prints a line for each that it reads."""

    def answer(self, process):
        os.write(process.stdin.fileno(), b"\n")
        assert select.select([process.stdout], [], [], PATIENCE)[0], "it hung"
        line = process.stdout.readline()
        assert line, "it ended"
        return line

    def end(self, process):
        process.stdin.close()


class CPython(LineByLine):
    def command(self):
        return [sys.executable, HERE / "digest.py"]


class Node(LineByLine):
    def command(self):
        return ["node", HERE / "digest.js"]


class Build(LineByLine):
    def command(self):
        source = SOURCE / "doc" / "examples" / "server.cc"
        shutil.copy(source, self.folder)
        (self.folder / "Makefile").write_text(
            "all: program1 program2\nprogram%: server.cc\n\tc++ -O$* -pthread $< -o $@\n"
        )
        loop = "while read -r _; do make -sB -j2 || exit; cat program? | cksum; done"
        return ["env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "sh", "-c", loop]


class Go(LineByLine):
    most_growth = 10e6

    def command(self):
        return [go_program(HERE / "digest.go", "-ldflags=-linkmode=external", CGO_ENABLED=1)]


class GoWithoutLibc(Go):
    """It has a loader, which preloads the library, yet makes its own threads and system calls."""

    is_all_profiled = False  # it is never signalled, and does not end through libc

    def command(self):
        return [go_program(HERE / "digest.go", "-buildmode=pie", CGO_ENABLED=0)]


class Java(LineByLine):
    most_growth = 30e6  # its compilers'

    def command(self):
        heap = "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"
        return ["java", *heap, "-XX:+UseG1GC", "-XX:-UsePerfData", HERE / "Digest.java"]


class CPythonTests(LineByLine):
    is_all_profiled = False

    def __init__(self, names, folder):
        super().__init__(folder)
        self.names = names.split()

    def command(self):
        # The answer waits until Python has ended, or its memory would be taken for growth.
        loop = """while read -r _; do
            answer=$("$@" </dev/null 2>>errors) || { cat errors >&2; exit 1; }
            echo "$answer"
        done"""
        return ["sh", "-c", loop, "-", sys.executable, HERE / "cpython_tests.py", *self.names]


class Stress(LineByLine):
    """Only stressors that keep to their own processes: none uses the network, much memory,
    real-time priority, or the signal queue that a user's processes share."""

    is_all_profiled = False
    OPERATIONS = """
        context=2000 cpu=20 dynlib=20 fork=100 futex=2000 itimer=50 longjmp=100 malloc=20000 mmap=5
        mincore=2000 nanosleep=50 pipe=5000 poll=500 pthread=500 sigchld=100 sigfpe=10000
        signal=10000 sigpending=10000 sigpipe=1000 sigsegv=10000 sigsuspend=2000 switch=5000
        timer=2000 timerfd=2000 vfork=100 wait=100
    """
    LIMITS = "--malloc-bytes 16K --malloc-max 1024 --mmap-bytes 4M --pthread-max 32"

    def command(self):
        loop = f"""while read -r _; do
            for each; do
                name=${{each%=*}}
                timeout -k 10 120 stress-ng --"$name" 1 --"$name"-ops "${{each#*=}}" --verify \\
                    {self.LIMITS} </dev/null >>log 2>&1 || printf '%s ended with %s; ' "$name" $?
            done
            echo done
        done"""
        return ["sh", "-c", loop, "-", *self.OPERATIONS.split()]

    def answer(self, process):
        line = super().answer(process)
        assert line == b"done\n", line.decode()
        return line


WORKLOADS = {
    "redis": Redis,
    "nginx": Nginx,
    "cpython": CPython,
    "node": Node,
    "build": Build,
    "go": Go,
    "go-pie": GoWithoutLibc,
    "java": Java,
    "stress-ng": Stress,
    "cpython-signals": partial(CPythonTests, "test_signal test_threadsignals"),
    "cpython-threads": partial(CPythonTests, "test_thread test_threading test_threading_local"),
    "cpython-subprocesses": partial(CPythonTests, "test_subprocess"),
}
