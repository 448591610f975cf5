"""nprof top, in a real terminal: tmux, which gives back what is on its screen."""

import os
import re
import shlex

import pytest

from support.build import LIBRARY, NPROF, nprof, run
from support.targets import traces, wait_until


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words, **options):
        return run(["tmux", "-u", "-f", os.devnull, "-S", self.socket, *words], **options).stdout

    def start(self, *command):
        line = shlex.join(map(str, command))
        script = f'trap : INT; before=$(stty -g); {line}; echo "status $?"; '
        script += "[ $before = $(stty -g) ] && echo same; cat"
        self.tmux("new-session", "-d", "-x", 80, "-y", 12, "sh", "-c", script)

    def press(self, key):
        self.tmux("send-keys", key)

    def wait_for(self, pattern):
        try:
            return wait_until(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.M))
        except AssertionError:
            pytest.fail(f"{pattern} is not in:\n{self.tmux('capture-pane', '-p')}")


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path / "tmux")
    yield terminal
    terminal.tmux("kill-server", check=False)


def test_the_keys_sort_show_threads_and_quit(start, build, terminal):
    process = start(build("host"), "rest", "rest+compute")
    before = traces(process.pid)
    terminal.start(NPROF, "top", "-p", process.pid)
    terminal.wait_for(r">flat% .*function\n.*%.*s  compute$")
    terminal.press("4")
    terminal.wait_for(r">cum  function\n.*s  (work|compute|start_thread|clone3?)$")
    terminal.press("o")
    own = r"work|compute|rest|answer|main|\[unsampled\]"
    terminal.wait_for(rf", own code\n.*\n(.*s  ({own})\n)+\n")
    terminal.press("t")
    terminal.wait_for(r"  rest\+compute: compute$")
    terminal.tmux("resize-window", "-x", 46, "-y", 8)
    terminal.wait_for(r"  rest\+com\n(.*\n)*s or 1-4: sort")
    terminal.press("q")
    terminal.wait_for("^status 0\nsame$")
    assert traces(process.pid) == before


def test_it_follows_an_endpoint(start, build, terminal, tmp_path):
    socket = tmp_path / "socket"
    settings = {
        "LD_PRELOAD": str(LIBRARY),
        "NPROF_LISTEN": str(socket),
        "NPROF_DIR": str(tmp_path / "d"),
    }
    start(build("host"), "rest+compute", env={**os.environ, **settings})
    wait_until(socket.exists)
    terminal.start(NPROF, "top", "http+unix://" + str(socket).replace("/", "%2F"))
    terminal.wait_for(r"function\n.*%.*s  compute$")
    terminal.press("C-c")
    terminal.wait_for("^status 0\nsame$")


def test_without_a_terminal_it_prints_plain_tables(start, build):
    process = start(build("host"), "rest+compute")
    text = nprof("top", "-p", process.pid, "-wall", "-seconds=2").stdout
    shares = re.findall(r"([\d.]+)% +\S+ +\S+  work$", text, re.M)
    assert "\033" not in text and 60 < float(shares[-1]) < 130


def test_own_code_leaves_out_the_systems_functions(start, build):
    process = start(build("host"), "rest+compute")
    text = nprof("top", "-p", process.pid, "-own_code", "-seconds=1").stdout
    assert re.search(r"s  compute$", text, re.M) and "start_thread" not in text
