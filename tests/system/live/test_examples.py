"""The services in doc/examples, used as their guides say."""

import re

from support.build import nprof, run
from support.top import top
from system.live.services import (
    EXAMPLES,
    PYTHON_PATH,
    TOKEN,
    free_port,
    is_listening,
    link_with_library,
    wait_until,
)


def test_the_epoll_service_shows_its_routes_and_its_leak(launch, folder, tmp_path):
    program = link_with_library(EXAMPLES / "epoll_service.cc", tmp_path / "epoll_service")
    port = free_port()
    settings = {"NPROF_ENABLE": "true", "NPROF_DIR": folder, "NPROF_TOKEN": TOKEN}
    service = launch([program], port, NPROF_LISTEN=port, **settings)
    address = service.read()
    assert run(["curl", "-sf", f"{address}/primes?1000000"]).stdout == "78498\n"
    run(["curl", "-sf", f"{address}/remember?[1-300]"])
    launch(["wrk", "-t1", "-c2", "-d60", f"{address}/words?5000"])

    assert service.errors() == ""
    assert "/words" in nprof("-tags", "-seconds=1", service.url("", TOKEN)).stdout
    primes = top(folder, "-tagfocus=route=/primes").cum
    assert "(anonymous namespace)::count_primes" in primes
    assert "(anonymous namespace)::count_words" not in primes
    heap = top(service.url("/pprof/heap", TOKEN), unit="B")
    assert heap.cum["(anonymous namespace)::remember"] > 0.7 * heap.total


def test_the_fastapi_service_profiles_what_curl_asks_for(launch, tmp_path):
    port = free_port()
    command = ["uvicorn", "fastapi_service:app", "--port", port, "--no-access-log"]
    service = launch(command, port, NPROF_TOKEN=TOKEN, **PYTHON_PATH)
    wait_until(lambda: is_listening(port))

    def profile(kind, path, *flags, **options):
        curl = ["curl", "-sf", "-H", f"X-Profile-Token: {TOKEN}"]
        answer = run([*curl, "-i", "-H", f"X-Profile: {kind}", service.url(path)]).stdout
        capture = re.search(r"x-profile-id: (\S+)", answer)[1]
        run([*curl, "-o", tmp_path / kind, service.url(f"/profiles/{capture}/capture")])
        return top(tmp_path / kind, *flags, **options)

    cpu = profile("cpu", "/sales")
    assert cpu.cum["median_prices"] > 0.5 * cpu.total
    # A million integers and a million floats, at the least.
    assert profile("heap", "/sales", "-alloc_space", unit="B").cum["load_sales"] > 15.9e6
    wall = profile("wall", "/stock").cum
    assert wall["ask_warehouse"] > 0.18 and "strongest_frequency" in wall
