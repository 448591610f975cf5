"""The other profilers and readers that results are compared with."""

from pathlib import Path

from support.build import built_once, run

GPERFTOOLS = Path("/usr/lib", run(["cc", "-print-multiarch"]).stdout.strip(), "libprofiler.so.0")


def go_pprof_path():
    environment = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    return built_once(
        "go-pprof",
        lambda path: run(
            ["go", "build", "-o", path, "github.com/google/pprof"],
            env={**environment, "GOCACHE": path.with_name("go-cache")},
            timeout=600,
        ),
    )


def _existing(arguments):
    """Both pprofs take a missing file for a host, and try to fetch it: pass files as Path."""
    for argument in arguments:
        assert not isinstance(argument, Path) or argument.exists(), argument
    return arguments


def go_pprof(*arguments, **options):
    return run([go_pprof_path(), *_existing(arguments)], **options)


def perl_pprof(*arguments, **options):
    return run(["google-pprof", *_existing(arguments)], **options)


def conda_environment(name, *packages):
    """The prefix of an environment with packages from conda-forge."""
    command = ["micromamba", "create", "-q", "-y", "--override-channels", "-c", "conda-forge"]
    return built_once(name, lambda path: run([*command, "-p", path, *packages], timeout=900))
