"""What live profiling costs: the example service under wrk, and requests that do not ask."""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.build import compile_program, run
from support.measure import Estimate, print_table, sized, verdict
from system.live.services import (
    EXAMPLES,
    PYTHON_PATH,
    TOKEN,
    Service,
    free_port,
    link_with_library,
)

ROUTES = {"system calls": "/primes?10", "arithmetic": "/primes?2000", "malloc": "/words?200"}
ROUNDS, SECONDS = sized((64, 1), (1, 1))
MOST_ADDED = 0.03
CAPTURES, WARM_UP = sized((1000, 100), (4, 1))
NOISE = 64  # kB, between two services that are treated alike
CPUS = sorted(os.sched_getaffinity(0))

# Where its blocks fall can change the service's speed by 15%, and each way of profiling moves them.
# So every server starts its heap at a random place.
SHIFT_HEAP = """
#include <stdlib.h>
void *volatile padding;
__attribute__((constructor)) static void shift(void) { padding = malloc(atoi(getenv("PADDING"))); }
"""


def start(stack, program, port=None, **settings):
    if port:
        settings.update(NPROF_LISTEN=port, NPROF_TOKEN=TOKEN)
    settings["NPROF_DIR"] = tempfile.mkdtemp(dir=program.parent)
    log = Path(settings["NPROF_DIR"], "log")
    service = Service(["taskset", "-c", CPUS[0], program], log, settings, port)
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


def race(program, route, variants, turn):
    """Requests for each second of a server's CPU time. The servers run at once on one processor, so
    that they meet the same noise, and take turns to start first."""
    names = list(variants)
    order = names[turn % len(names) :] + names[: turn % len(names)]
    with ExitStack() as stack:
        services = {
            name: start(stack, program, **variants[name], PADDING=random.randrange(8192))
            for name in order
        }
        before = {name: cpu_seconds(services[name]) for name in order}
        loads = {name: load(services[name], route, SECONDS) for name in order}
        answered = {name: outcome(loads[name])[0] for name in order}
        return {
            name: answered[name] / (cpu_seconds(services[name]) - before[name]) for name in order
        }


def always_on_row(program, work):
    variants = {
        "plain": {},
        "profiles": {
            "CPUPROFILE": program.with_name("cpu"),
            "HEAPPROFILE": program.with_name("heap"),
        },
        "always on": {"NPROF_ENABLE": 1},
        "endpoint": {"NPROF_ENABLE": 1, "NPROF_LISTEN": program.with_name("socket")},
    }
    source = program.with_name("shift.c")
    source.write_text(SHIFT_HEAP)
    shift = compile_program(source, source.with_suffix(".so"), "-shared", "-fPIC")
    variants = {name: {**settings, "LD_PRELOAD": shift} for name, settings in variants.items()}
    rounds = [race(program, ROUTES[work], variants, turn) for turn in range(ROUNDS)]
    lost = {name: [1 - each[name] / each["plain"] for each in rounds] for name in variants}
    added = Estimate(ours - usual for ours, usual in zip(lost["always on"], lost["profiles"]))
    figures = [Estimate(lost[name]) for name in ("profiles", "always on", "endpoint")]
    return [work, *figures, added, f"{MOST_ADDED:.0%}", verdict(added.mean <= MOST_ADDED)]


def measure_always_on(program):
    """The service has one thread. That of the endpoint turns on glibc's locks."""
    header = ["Requests lost: work", "CPUPROFILE and HEAPPROFILE", "Always on", "With NPROF_LISTEN"]
    rows = [always_on_row(program, work) for work in [*ROUTES][: sized(None, 1)]]
    print_table([*header, "Always on adds", "Target", ""], rows)


def footprint(service):
    """Kilobytes and descriptors, once the endpoint has let go of its last connection."""
    time.sleep(0.5)
    memory = Path(f"/proc/{service.pid}/smaps_rollup").read_text()
    descriptors = list(Path(f"/proc/{service.pid}/task").glob("*/fd/*"))
    return int(re.search(r"Anonymous: +(\d+)", memory)[1]), len(descriptors)


def capture(service, count):
    """Returns how many failed."""
    paths = ["profile?seconds=0.01", "wall?seconds=0.01", "heap", "heap?seconds=0.01"]
    failed = 0
    for number in range(count):
        headers = {"Accept": "application/x-protobuf"} if number % 25 == 0 else {}
        failed += service.ask(f"/pprof/{paths[number % 4]}", headers=headers).status != 200
    return failed


def measure_captures(program):
    """Tables of fixed size fill up as samples meet new code, with or without captures. So a second
    service, which gets none after the first few, shows how much of the growth is theirs."""
    with ExitStack() as stack:
        settings = {"NPROF_ENABLE": 1, "NPROF_DIR_MAX_SIZE": "1M"}
        services = [start(stack, program, free_port(), **settings) for _ in range(2)]
        loads = [load(service, ROUTES["malloc"], 600) for service in services]
        for service, wrk in zip(services, loads):
            stack.callback(wrk.kill)
            capture(service, WARM_UP)
        before = [footprint(service) for service in services]
        failed_captures = capture(services[0], CAPTURES)
        after = [footprint(service) for service in services]
        loads[0].send_signal(signal.SIGINT)
        answered, failed = outcome(loads[0])
    memory, usual = (late[0] - early[0] for early, late in zip(before, after))
    descriptors = after[0][1] - before[0][1]
    rows = [
        ["failed captures", failed_captures, "0", verdict(failed_captures == 0)],
        [f"failed requests, of {answered}", failed, "0", verdict(failed == 0)],
        [
            "memory added",
            f"{memory} kB",
            f"{usual} kB, as with none",
            verdict(memory <= usual + NOISE),
        ],
        ["descriptors added", descriptors, "0", verdict(descriptors <= 0)],
    ]
    print_table([f"{CAPTURES} captures under wrk", "Measured", "Target", ""], rows)


MIDDLEWARE = """
import sys, time, nprof.asgi

async def app(scope, receive, send):
    pass

def cost(app, count=int(sys.argv[1])):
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
    added = float(
        run([sys.executable, "-c", MIDDLEWARE, sized(100_000, 100)], env=PYTHON_PATH).stdout
    )
    row = ["added to a request with 8 headers", f"{added * 1e6:.1f} µs", "next to nothing"]
    print_table(["ASGI middleware", "Measured", "Target"], [row])


def main():
    with tempfile.TemporaryDirectory() as folder:
        program = link_with_library(EXAMPLES / "epoll_service.cc", Path(folder, "epoll_service"))
        measure_always_on(program)
        measure_captures(program)
    measure_middleware()
