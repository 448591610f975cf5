"""Where the endpoint listens, and in which of a service's processes."""

import os
import resource
import signal
import socket
import sys
import time
from pathlib import Path

import pytest
from support.build import LIBRARY, nprof, run
from support.targets import cpu_seconds
from support.top import parse_top, top
from system.live.services import TOKEN, free_port, is_listening, wait_until


def has_module(pid):
    return "microhttpd" in Path(f"/proc/{pid}/maps").read_text()


def members(service):
    return {entry["pid"] for entry in service.ask("/processes").json()}


def test_only_a_host_that_asks_loads_the_module(endpoint, always_on):
    assert not has_module(always_on().pid)
    service = endpoint()
    assert has_module(service.pid) and is_listening(service.port)


@pytest.mark.parametrize("spelling", ["{}", ":{}", "127.0.0.1:{}", " LocalHost:{}\r"])
def test_a_port_with_no_other_host_is_on_loopback(host, spelling):
    port = free_port()
    service = host(port, NPROF_LISTEN=spelling.format(port), NPROF_TOKEN=TOKEN + "\r")
    assert service.errors() == "" and is_listening(port)
    assert service.ask("/profiles").status == 200


def test_it_listens_on_ipv6(host):
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6) as listener:
            port = listener.getsockname()[1]
    except OSError:
        pytest.skip("turn on IPv6 for the loopback interface")
    service = host(NPROF_LISTEN=f"[::1]:{port}", NPROF_TOKEN=TOKEN)
    service.tell("fill 8")
    assert service.errors() == ""
    assert "fill_cache" in top(f"http://:{TOKEN}@[::1]:{port}/pprof/heap", unit="B").cum


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"NPROF_TOKEN": None}, "needs a token"),
        ({"NPROF_TOKEN": " "}, "NPROF_TOKEN is blank"),
        ({"NPROF_TOKEN": "x" * 2000}, "longer than 1024"),
        ({"NPROF_TOKEN": None, "NPROF_TOKEN_FILE": "missing"}, "cannot be read"),
        ({"NPROF_TOKEN": None, "NPROF_TOKEN_FILE": "/dev/null"}, "is empty"),
        ({"NPROF_TOKEN": None, "NPROF_TOKEN_FILE": "wide"}, "save it as UTF-8"),
        ({"NPROF_LISTEN": "yes"}, "expected PORT"),
        ({"NPROF_LISTEN": "http://127.0.0.1:1"}, "expected PORT"),
        ({"NPROF_LISTEN": "65536"}, "from 1 to 65535"),
        ({"NPROF_LISTEN": "./" + "x" * 200}, "107 bytes"),
    ],
)
def test_a_bad_setting_gets_one_line_and_no_listener(host, settings, complaint, tmp_path):
    (tmp_path / "wide").write_text(TOKEN, encoding="utf-16")
    port = free_port()
    service = host(**{"NPROF_LISTEN": port, "NPROF_TOKEN": TOKEN, **settings})
    assert not is_listening(port) and not has_module(service.pid)
    assert service.tell("exec") == 0 and service.end() == 0
    assert complaint in service.errors() and service.errors().count("\n") == 1
    assert TOKEN not in service.errors()


def test_a_port_in_use_gets_one_line(host):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        service = host(NPROF_LISTEN=port, NPROF_TOKEN=TOKEN)
        service.tell("fork 0"), service.tell("exec")
        assert service.end() == 0
    assert service.errors() == f"nprof: not listening on {port}: Address already in use\n"


def test_a_unix_socket_is_private_and_cleaned_up(host, tmp_path):
    path = tmp_path / "s"
    host(NPROF_LISTEN=path).kill()
    service = host(NPROF_LISTEN="unix:s")
    assert service.errors() == "" and path.stat().st_mode & 0o777 == 0o600
    assert "already in use" in host(NPROF_LISTEN=path).errors()
    service.tell("fill 8")
    url = f"http+unix://{str(path).replace('/', '%2F')}/pprof/heap"
    assert "fill_cache" in top(url, unit="B").cum
    assert service.end() == 0 and not path.exists()

    host(NPROF_LISTEN=path, NPROF_TOKEN=TOKEN)
    assert "401" in nprof("-top", url, check=False).stderr


def test_a_file_in_the_way_of_the_socket_is_kept(host, tmp_path):
    (tmp_path / "s").write_text("mine")
    service = host(NPROF_LISTEN="./s")
    assert service.end() == 0 and "already in use" in service.errors()
    assert (tmp_path / "s").read_text() == "mine"


def test_the_host_keeps_its_descriptors_and_cannot_close_ours(endpoint):
    service = endpoint(NPROF_ENABLE=1, NPROF_ROTATE="24h")
    service.tell("close-all")
    assert service.ask("/pprof/profile?seconds=0.3").status == 200
    assert service.tell("open") == 3


@pytest.mark.parametrize("command", ["exec", "unshare", f"setuid {os.getuid()}"])
def test_it_serves_after_calls_that_mind_threads(endpoint, command):
    service = endpoint()
    assert service.tell(command) == 0
    wait_until(lambda: is_listening(service.port))
    assert service.ask("/pprof/profile?seconds=0.01").status == 200 and service.errors() == ""


def test_an_address_that_cannot_be_taken_again_gets_one_line(host, folder):
    folder.mkdir()
    service = host(NPROF_LISTEN=folder / "socket")
    folder.rename(folder.with_name("out of reach"))
    service.tell("unshare")
    wait_until(lambda: "no longer listening" in service.errors())
    assert service.end() == 0 and service.errors().count("\n") == 1


def test_a_descendant_that_never_listened_does_not_try_after_such_a_call(endpoint, host_program):
    service = endpoint()
    assert service.tell(f"system (echo unshare; sleep 1) | {host_program} >/dev/null") == 0
    assert service.errors() == ""


@pytest.mark.parametrize("limit", [0, 64])
def test_a_low_limit_on_descriptors_keeps_no_thread_busy(endpoint, limit):
    service = endpoint()
    assert members(service)
    resource.prlimit(service.pid, resource.RLIMIT_NOFILE, (limit, limit))
    before = cpu_seconds(service.pid)
    time.sleep(1)
    assert cpu_seconds(service.pid) - before < 0.1
    assert not limit or service.ask("/debug/pprof/heap").body.startswith(b"\x1f\x8b")


def test_the_module_opens_no_stream():
    """At exit, glibc would seek in whichever file of the host's has the same descriptor."""
    imports = run(["nm", "-D", "--undefined-only", LIBRARY.with_name("nprof-http.so")]).stdout
    assert "MHD_run" in imports and "fopen" not in imports and "fdopen" not in imports


def test_a_host_whose_last_thread_ends_exits(endpoint):
    service = endpoint(NPROF_ENABLE=1)
    service.send("thread-exit")
    assert service.process.wait(60) == 0


def test_a_filter_that_would_kill_our_threads_ends_them_first(endpoint, folder):
    service = endpoint(NPROF_ENABLE=1, NPROF_ROTATE="100ms")
    assert service.tell("seccomp") == 0
    service.tell("early 0.3")
    assert not is_listening(service.port)
    assert service.end() == 0 and "seccomp filter" in service.errors()
    assert top(folder).cum["early_work"] == pytest.approx(0.3, abs=0.02)


def test_a_daemon_takes_the_port_over(endpoint):
    service = endpoint()
    daemon = int(service.tell("daemon"))
    service.others.append(daemon)
    assert service.process.wait(60) == 0
    wait_until(lambda: is_listening(service.port))
    assert members(service) == {daemon} and service.errors() == ""


def test_workers_are_profiled_together_or_alone(endpoint, tmp_path):
    service = endpoint()
    busy, idle = int(service.tell("fork 1")), int(service.tell("fork 0"))
    wait_until(lambda: members(service) == {service.pid, busy, idle})
    service.tell("busy")

    def functions(prefix):
        return top(service.ask(f"{prefix}/pprof/profile?seconds=0.5").save(tmp_path / "p")).cum

    assert {"serve_requests", "work_in_child"} <= functions("").keys()
    assert {"serve_requests", "work_in_child"} & functions(f"/processes/{busy}").keys() == {
        "work_in_child"
    }

    os.kill(idle, signal.SIGSTOP)
    service.tell("cpu"), os.kill(busy, signal.SIGKILL)
    answer = service.ask("/pprof/heap")
    assert answer.status == 200 and answer.headers["X-Profile-Missing"] == str(idle)


def test_every_one_of_many_workers_is_listed(endpoint):
    service = endpoint()
    workers = {int(service.tell("fork 0")) for _ in range(120)}
    wait_until(lambda: members(service) == {service.pid, *workers})


@pytest.mark.skipif(os.getuid() != 0, reason="run as root, to change user")
def test_a_process_that_loses_the_right_to_write_says_so_and_loses_no_sample(endpoint, folder):
    service = endpoint(NPROF_ENABLE=1, NPROF_ROTATE="100ms")
    assert service.tell("setuid 65534") == 0
    answer = service.ask("/pprof/profile?seconds=1")
    assert answer.status == 500 and b"Permission denied" in answer.body
    service.tell("early 0.3"), service.end()
    assert service.errors().count("\n") == 1
    assert top(folder).cum["early_work"] == pytest.approx(0.3, abs=0.02)


APPLICATION = """
def crunch():
    return sum(n * n for n in range(100_000))

def wsgi(environment, start):
    start("200 OK", [])
    return [b"%d" % crunch()]

async def asgi(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"%d" % crunch()})
"""
SERVERS = {
    "forked": "gunicorn -w 2 -b 127.0.0.1:{} application:wsgi",
    "executed": "uvicorn --workers 2 --lifespan off --no-access-log --port {} application:asgi",
}


@pytest.mark.parametrize("workers", SERVERS)
def test_a_python_server_shares_one_port_among_its_workers(launch, workers, folder, tmp_path):
    (tmp_path / "application.py").write_text(APPLICATION)
    port, own_port = free_port(), free_port()
    service = launch(
        [sys.executable, "-m", *SERVERS[workers].format(own_port).split()],
        port,
        LD_PRELOAD=LIBRARY,
        NPROF_LISTEN=port,
        NPROF_TOKEN=TOKEN,
        NPROF_DIR=folder,
        NPROF_ENABLE=1,
    )
    wait_until(lambda: is_listening(own_port) and len(members(service)) >= 3)
    run(["curl", "-sf", f"http://127.0.0.1:{own_port}/"])
    launch(["wrk", "-t1", "-c2", "-d60", f"http://127.0.0.1:{own_port}/"])
    result = nprof("-top", "-seconds=1", service.url(""), env={"NPROF_TOKEN": TOKEN})
    assert "crunch" in parse_top(result.stdout).cum and "crunch" in top(folder).cum
    assert "nprof" not in service.errors()
