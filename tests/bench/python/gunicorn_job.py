"""gunicorn_job.py PY_SPY: servers with two forked workers, which inherit the preloaded library."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from slowdown import compare

TOGGLE = signal.SIGRTMIN + 5


def wait_until(condition):
    while not condition():
        time.sleep(0.002)


class Server:
    def __init__(self, stack):
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        number = self.listener.fileno()
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", "-w2", f"-bfd://{number}", "service:application"],
            env={**os.environ, "CPUPROFILE": f"out{number}", "CPUPROFILESIGNAL": str(TOGGLE)},
            pass_fds=[number],
        )
        stack.enter_context(server)
        stack.callback(server.terminate)
        self.children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
        wait_until(
            lambda: sum(len(os.listdir(f"/proc/{each}/task")) > 200 for each in self.processes) == 2
        )

    @property
    def processes(self):
        return [*map(int, self.children.read_text().split())]

    def work(self, units):
        for _ in range(units):
            connection = HTTPConnection(*self.listener.getsockname())
            connection.request("GET", "/")
            assert connection.getresponse().read() == b"4890"
            connection.close()

    def toggle(self, is_on):
        def has_timers(worker):
            return len(Path(f"/proc/{worker}/timers").read_text().splitlines()) > 200

        for worker in self.processes:
            os.kill(worker, TOGGLE)
        wait_until(lambda: all(has_timers(worker) == is_on for worker in self.processes))
        time.sleep(0.01)

    @contextmanager
    def recording(self):
        self.toggle(True)
        yield
        self.toggle(False)


with ExitStack() as cleanup:
    print(json.dumps(compare([Server(cleanup), Server(cleanup)], sys.argv[1])))
