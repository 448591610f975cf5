"""A small profile whose figures can be checked by eye, and a terminal to run nprof on."""

import os
import pty
import select
import signal
import time
from pathlib import Path

import pytest

from support.build import NPROF
from support.profiles import Frame, proto_profile

MILLISECOND = 10**6
MAIN, SERVE = Frame("main", "/src/app/main.c", 10), Frame("serve", "/src/app/serve.c", 20)
PARSE, WAIT = Frame("parse", "/src/app/parse.c", 30), Frame("wait", "/src/libc/wait.c", 40)


@pytest.fixture
def service(tmp_path):
    """One second: parse 600 ms, wait 300 ms and main 100 ms."""

    def labels(thread, number, state, **more):
        return {"thread": thread, "thread_id": number, "state": state, **more}

    samples = [
        ([PARSE, SERVE, MAIN], 400, labels("worker-1", 11, "running", route="/api", status="404")),
        ([PARSE, SERVE, MAIN], 200, labels("worker-2", 12, "running", route="/home")),
        ([WAIT, SERVE, MAIN], 300, labels("worker-1", 11, "waiting")),
        ([MAIN], 100, labels("boss", 10, "running")),
    ]
    path = tmp_path / "service.pb.gz"
    path.write_bytes(
        proto_profile(
            [(stack, value * MILLISECOND, tags) for stack, value, tags in samples],
            types=[("wall", "nanoseconds")],
            comments=["a comment", "#not for headers"],
        )
    )
    return path


class Terminal:
    def __init__(self, arguments, folder):
        environment = {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(folder / "state")}
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(NPROF, [NPROF, *arguments], {**environment, "LC_ALL": "C.UTF-8"})
        self.unread = b""
        self.status = None

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def expect(self, text):
        """Returns what was printed up to and with `text`."""
        deadline = time.monotonic() + 60
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], deadline - time.monotonic())[0]
            try:
                self.unread += os.read(self.descriptor, 65536)
            except OSError:
                raise AssertionError(f"ended before {text!r}: {self.unread!r}")
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode() + text

    def wait_until_asleep(self):
        """Keys typed before libedit waits for them would be the terminal driver's to handle."""
        deadline = time.monotonic() + 60
        while Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[0] != "S":
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def prompt(self):
        printed = self.expect("(nprof) ")
        self.wait_until_asleep()
        return printed

    def wait(self):
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.status


@pytest.fixture
def terminal(tmp_path):
    started = []

    def start(*arguments):
        started.append(Terminal(arguments, tmp_path))
        return started[-1]

    yield start
    for each in started:
        if each.status is None:
            os.kill(each.pid, signal.SIGKILL)
            each.wait()
        os.close(each.descriptor)
