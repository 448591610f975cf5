"""Real programs with a spike, each found from the page alone, as doc/guides/latency.md tells."""

import contextlib
import http.client
import os
import socket
import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest
from system.web.test_page import number

from support.build import NPROF, compile_program, nprof, run
from support.pythons import DEBIAN, WITH_PACKAGE

HERE = Path(__file__).parent


@contextlib.contextmanager
def recording(profile, command, ready, **settings):
    """Runs a server under nprof record, from when it prints `ready`."""
    words = [NPROF, "record", "-o", profile, "--", *map(str, command)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "cwd": profile.parent}
    with subprocess.Popen(words, env=os.environ | settings, text=True, **options) as server:
        try:
            assert any(ready in line.lower() for line in server.stdout)
            yield
        finally:
            server.terminate()
            server.communicate()


def clock_at(reader, across):
    """The Unix time of a place in the timeline, from the tooltip of an empty part of a track."""
    day, clock = reader.gesture("#tracks canvas", (across, 28))[2:4]
    return datetime.fromisoformat(f"{day} {clock}+00:00").timestamp()


def visit_stall(reader, name):
    """Clicks on it in the strip. Returns the Unix times of the ends of what is then shown."""
    reader.find(f".chip.stall[title^='{name}']").click()
    return clock_at(reader, 0.14), clock_at(reader, 0.995)


def test_an_occasional_keys_command_in_a_busy_redis(reader, tmp_path):
    address = tmp_path / "redis"
    server = ["redis-server", "--port", 0, "--unixsocket", address, "--save", ""]
    load = ["redis-benchmark", "-s", address, "-q", "-c", 4, "-P", 16, "-n", 100_000, "-r", 1000]
    client, times = ["redis-cli", "-s", address], []
    with recording(tmp_path / "profile", [*server, "--enable-debug-command", "yes"], "ready to"):
        run([*client, "debug", "populate", 200_000, "a-long-name-that-takes-time-to-match" * 3])
        for _ in range(3):
            run([*load, "-t", "set,get,incr"])
            start = time.time()
            run([*client, "keys", "*a*z"])
            times.append((start, time.time()))
        run([*load, "-t", "set,get,incr"])

    reader.open(tmp_path / "profile")
    assert reader.stalls()["keysCommand"].startswith("3 × ")
    first, last = visit_stall(reader, "keysCommand")
    assert any(start < (first + last) / 2 < end for start, end in times)
    assert number(reader.costs()["keysCommand"][1]) > 0.6 * number(reader.text("#total").split()[0])


def test_a_stall_that_is_spent_blocked(reader, tmp_path):
    program = compile_program(HERE / "blocking_writer.c", tmp_path / "writer")
    printed = nprof("record", "-wall", "-o", tmp_path / "profile", "--", program).stdout

    reader.open(tmp_path / "profile")
    assert reader.stalls()["flush_journal"].startswith("3 × ")
    first, last = visit_stall(reader, "flush_journal")
    assert any(first < start < start + 0.25 < last for start in map(float, printed.split()))
    assert "waiting" in reader.gesture("#tracks canvas", (0.57, 28))


def test_a_fastapi_route_that_is_slow_one_time_in_a_hundred(reader, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = [DEBIAN, "-m", "uvicorn", "--app-dir", HERE, "slow_route:app", "--no-access-log"]
    command = [*server, "--host", "127.0.0.1", "--port", port]
    with recording(tmp_path / "profile", command, "running on", **WITH_PACKAGE):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for path in ["/search", "/item"] * 320:
                connection.request("GET", path)
                assert connection.getresponse().read().isdigit()

    reader.open(tmp_path / "profile")
    reader.find("#slow-tab").click()
    rows = reader.rows("#slow-list")
    assert [(row[0], row[4]) for row in rows[:3]] == [("/search", "rebuild_index")] * 3
    assert "rebuild_index" not in [row[4] for row in rows[3:]]
    reader.find("#slow-list td").click()
    assert number(reader.costs()["rebuild_index"][1]) == pytest.approx(0.27, abs=0.06)
