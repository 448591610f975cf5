"""What live profiling costs: the example service under wrk, and requests that do not ask."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.build import run
from support.measure import print_table, verdict
from system.live.services import (
    EXAMPLES,
    PYTHON_PATH,
    TOKEN,
    Service,
    free_port,
    link_with_library,
    wait_until,
)

ROUTES = {"system calls": "/primes?10", "arithmetic": "/primes?2000", "malloc": "/words?200"}
ROUNDS, SECONDS = 3, 3
CAPTURES, WARM_UP = 1000, 100
CPUS = sorted(os.sched_getaffinity(0))


def start(stack, program, **settings):
    port = free_port()
    if settings:
        settings.update(NPROF_LISTEN=port, NPROF_TOKEN=TOKEN, NPROF_DIR=program.with_name("folder"))
    service = Service(["taskset", "-c", CPUS[0], program], program.with_name("log"), settings, port)
    stack.callback(service.kill)
    service.address = service.read()
    assert service.errors() == ""
    return service


def load(service, route, seconds):
    command = ["taskset", "-c", str(CPUS[-1]), "wrk", "-t1", "-c16", f"-d{seconds}"]
    return subprocess.Popen([*command, service.address + route], stdout=subprocess.PIPE, text=True)


def outcome(wrk):
    """The requests that were answered, and those that failed."""
    report = wrk.communicate()[0]
    failures = " ".join(re.findall(r"(?:Socket errors|responses):(.*)", report))
    answered = int(re.search(r"(\d+) requests in", report)[1])
    return answered, sum(map(int, re.findall(r"\d+", failures)))


def cpu_seconds(service):
    process_clock = (~service.pid << 3) | 2
    return time.clock_gettime(process_clock)


def throughputs(program, route):
    """Requests for each second of the server's CPU time. The three run at once on one processor,
    so that they meet the same noise; the second shows how much of it is left."""
    requests, seconds = [0] * 3, [0] * 3
    for turn in range(ROUNDS):
        with ExitStack() as stack:
            order = [(turn + step) % 3 for step in range(3)]
            on = {"NPROF_ENABLE": 1, "NPROF_ROTATE": "1s"}
            services = {i: start(stack, program, **(on if i == 2 else {})) for i in order}
            before = {i: cpu_seconds(services[i]) for i in order}
            loads = {i: load(services[i], route, SECONDS) for i in order}
            for i in order:
                requests[i] += outcome(loads[i])[0]
                seconds[i] += cpu_seconds(services[i]) - before[i]
    return [count / spent for count, spent in zip(requests, seconds)]


def measure_always_on(program):
    rows = []
    for name, route in ROUTES.items():
        plain, control, profiled = throughputs(program, route)
        lost = 1 - profiled / ((plain + control) / 2)
        noise = abs(1 - control / plain)
        rows.append(
            [name, f"{plain:.0f}", f"{lost:.1%}", f"{noise:.1%}", "2%", verdict(lost < 0.02)]
        )
    print_table(["Always on: work", "Requests/CPU s", "Lost", "Noise", "Target", ""], rows)


def footprint(service):
    """Once the endpoint has no connection left."""
    tasks = Path(f"/proc/{service.pid}/task")
    wait_until(lambda: len(list(tasks.iterdir())) == 3)
    time.sleep(0.3)
    memory = Path(f"/proc/{service.pid}/smaps_rollup").read_text()
    return int(re.search(r"Anonymous: +(\d+)", memory)[1]), len(list(tasks.glob("*/fd/*")))


def capture(service, count):
    """Returns how many failed."""
    paths = ["profile?seconds=0.01", "wall?seconds=0.01", "heap", "heap?seconds=0.01"]
    failed = 0
    for number in range(count):
        headers = {"Accept": "application/x-protobuf"} if number % 25 == 0 else {}
        failed += service.ask(f"/pprof/{paths[number % 4]}", headers=headers).status != 200
    return failed


def measure_captures(program):
    with ExitStack() as stack:
        service = start(stack, program, NPROF_ENABLE=1, NPROF_DIR_MAX_SIZE="1M")
        wrk = load(service, ROUTES["malloc"], 600)
        stack.callback(wrk.kill)
        capture(service, WARM_UP)
        before = footprint(service)
        failed_captures = capture(service, CAPTURES)
        after = footprint(service)
        wrk.send_signal(signal.SIGINT)
        answered, failed = outcome(wrk)
    memory, descriptors = (late - early for early, late in zip(before, after))
    # A kilobyte for each capture would be a leak; a few pages are tables that meet new stacks.
    rows = [
        ["failed captures", failed_captures, "0", verdict(failed_captures == 0)],
        [f"failed requests, of {answered}", failed, "0", verdict(failed == 0)],
        [f"memory added to {before[0]} kB", f"{memory} kB", "none", verdict(memory <= 64)],
        ["descriptors added", descriptors, "0", verdict(descriptors <= 0)],
    ]
    print_table([f"{CAPTURES} captures under wrk", "Measured", "Target", ""], rows)


MIDDLEWARE = """
import time, nprof.asgi

async def app(scope, receive, send):
    pass

def cost(app, count=100_000):
    headers = [(b"header-%d" % number, b"value") for number in range(8)]
    scope = {"type": "http", "path": "/a", "root_path": "", "query_string": b"", "headers": headers}
    start = time.process_time()
    for _ in range(count):
        for _ in app(scope, None, None).__await__():
            pass
    return (time.process_time() - start) / count

wrapped = nprof.asgi.ProfilerMiddleware(app, token="x")
print(min(cost(wrapped) for _ in range(3)) - min(cost(app) for _ in range(3)))
"""


def measure_middleware():
    added = float(run([sys.executable, "-c", MIDDLEWARE], env=PYTHON_PATH).stdout)
    row = ["added to a request with 8 headers", f"{added * 1e6:.1f} µs", "next to nothing"]
    print_table(["ASGI middleware", "Measured", "Target"], [row])


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = link_with_library(EXAMPLES / "epoll_service.cc", Path(folder, "epoll_service"))
        measure_always_on(program)
        measure_captures(program)
    measure_middleware()
