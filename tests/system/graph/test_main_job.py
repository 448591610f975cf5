"""From a real program to its call graph, with the commands that the README opens with."""

import os
import signal
import socket
import subprocess
import time

import pytest

from support.build import LIBRARY, SOURCE, compile_program, run
from support.call_graph import draw
from support.top import top

SERVICE = SOURCE / "doc" / "examples" / "server.cc"
# epoll_wait takes a few percent of these programs' time, so only many samples are sure to hit it.
FREQUENCY = {"CPUPROFILE_FREQUENCY": "1000"}


def callers_of(picture, name):
    """Every function from which a path leads to `name`."""
    found = {name}
    while more := {caller for caller, callee in picture.edges if callee in found} - found:
        found |= more
    return found - {name}


@pytest.mark.parametrize("linked", [False, True], ids=["preloaded", "linked"])
def test_a_threaded_service_is_drawn_from_its_threads_down_to_epoll_wait(tmp_path, linked):
    flags = [f"-L{LIBRARY.parent}", "-lprofiler"] if linked else []
    loading = {"LD_LIBRARY_PATH": LIBRARY.parent} if linked else {"LD_PRELOAD": LIBRARY}
    server, profile = compile_program(SERVICE, tmp_path / "server", *flags), tmp_path / "p.out"
    assert "answered" in run([server], env={"CPUPROFILE": profile, **FREQUENCY, **loading}).stdout

    picture = draw("-focus=epoll_wait", server, profile)
    assert {"Worker::run", "start_thread"} <= callers_of(picture, "epoll_wait")
    assert "run_client" not in picture.nodes
    assert "focus=epoll_wait" in picture.legend
    # The service stops itself soon after two seconds of CPU time.
    assert 1.96 <= top(profile).total <= 2.3


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def cpu_seconds(process):
    with open(f"/proc/{process.pid}/stat") as status:
        user, system = status.read().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_stripped_redis_is_drawn_after_it_is_killed(tmp_path, ending):
    port, profile = str(free_port()), tmp_path / "p.out"
    address = ["-h", "127.0.0.1", "-p", port]
    redis = subprocess.Popen(
        ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", tmp_path],
        env={**os.environ, **FREQUENCY, "CPUPROFILE": str(profile), "LD_PRELOAD": str(LIBRARY)},
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        assert any("Ready to accept connections" in line for line in redis.stdout)
        deadline = time.monotonic() + 120
        while (used := cpu_seconds(redis)) < 1:
            assert time.monotonic() < deadline
            run(["redis-benchmark", *address, "-q", "-c", "2", "-n", "10000", "-t", "set,get"])
        redis.send_signal(ending)
        assert redis.wait(60) == (0 if ending == signal.SIGTERM else -ending)
    finally:
        redis.kill()
        redis.communicate()

    picture = draw("-focus=epoll_wait", "/usr/bin/redis-server", profile)
    assert {"main", "aeMain"} <= callers_of(picture, "epoll_wait")
    # SIGKILL may cost the last 50 ms, and /proc counts in steps of 10 ms.
    assert top(profile).total == pytest.approx(used, abs=0.1)
