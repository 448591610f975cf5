"""gunicorn_job.py PY_SPY: two forked workers, profiled by the library that is preloaded here."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from slowdown import compare


def wait_until(condition):
    while not condition():
        time.sleep(0.002)


def children():
    return [*map(int, Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split())]


def burst():
    for _ in range(40):
        connection = HTTPConnection(*listener.getsockname())
        connection.request("GET", "/")
        assert connection.getresponse().read() == b"4890"
        connection.close()


def toggle(is_on):
    def has_timers(worker):
        return len(Path(f"/proc/{worker}/timers").read_text().splitlines()) > 200

    for worker in workers:
        os.kill(worker, signal.SIGRTMIN + 5)
    wait_until(lambda: all(has_timers(worker) == is_on for worker in workers))
    time.sleep(0.01)


@contextmanager
def recording():
    toggle(True)
    yield
    toggle(False)


listener = socket.create_server(("127.0.0.1", 0))
settings = dict(CPUPROFILE="out", CPUPROFILESIGNAL=str(signal.SIGRTMIN + 5))
server = subprocess.Popen(
    [sys.executable, "-m", "gunicorn", "-w2", f"-bfd://{listener.fileno()}", "service:application"],
    env={**os.environ, **settings},
    pass_fds=[listener.fileno()],
)
try:
    wait_until(lambda: sum(len(os.listdir(f"/proc/{each}/task")) > 200 for each in children()) == 2)
    workers = children()
    print(json.dumps(compare(burst, workers, recording, sys.argv[1])))
finally:
    server.terminate()
    server.wait()
