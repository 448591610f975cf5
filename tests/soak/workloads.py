"""The programs of the soak test. Each is a command, and a round of load that gives an answer."""

import gzip
import hashlib
import os
import select
import shutil
import socket
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

from support.build import SOURCE, run

HERE = Path(__file__).parent
HOST = "127.0.0.1"
PATIENCE = 600  # seconds for one round on a busy machine, after which it has hung


class Server:
    def __init__(self, folder):
        self.folder = folder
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


class LineByLine:
    """A program that prints a line for each that it reads."""

    def __init__(self, folder):
        self.folder = folder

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


WORKLOADS = {"redis": Redis, "nginx": Nginx, "cpython": CPython, "node": Node, "build": Build}
