from pathlib import Path

import pytest
from system.live.services import TOKEN, Service, free_port, link_with_library


@pytest.fixture(scope="session")
def host_program(tmp_path_factory):
    output = tmp_path_factory.mktemp("live") / "host"
    return link_with_library(Path(__file__).with_name("host.c"), output)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("PPROF_TMPDIR", str(tmp_path / "fetched"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my pröfiles"


@pytest.fixture
def launch(tmp_path):
    services = []

    def launch(command, port=None, **settings):
        log = tmp_path / f"stderr.{len(services)}"
        services.append(Service(command, log, settings, port, cwd=tmp_path))
        return services[-1]

    yield launch
    for service in services:
        service.kill()


@pytest.fixture
def host(launch, host_program):
    def host(port=None, program=host_program, **settings):
        service = launch([program, "an argument"], port, **settings)
        assert service.read() == "0"
        return service

    return host


@pytest.fixture
def always_on(host, folder):
    return lambda **more: host(**{"NPROF_ENABLE": "true", "NPROF_DIR": folder, **more})


@pytest.fixture
def endpoint(host, folder):
    def endpoint(**more):
        port = free_port()
        settings = {"NPROF_LISTEN": port, "NPROF_TOKEN": TOKEN, "NPROF_DIR": folder}
        service = host(port, **{**settings, "CPUPROFILE_FREQUENCY": 250, **more})
        assert service.errors() == ""
        return service

    return endpoint
