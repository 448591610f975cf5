from pathlib import Path

import pytest

from support.build import LIBRARY, SOURCE, compile_program, run

HERE = Path(__file__).parent
LINKED = [f"-I{SOURCE}/include", f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lnprof"]


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """program(NAME, FLAG...) builds a file of this folder, linked with the library."""
    built = {}

    def build(name, *flags, compiler=None):
        key = name, flags, compiler
        if key not in built:
            output = tmp_path_factory.mktemp("program") / Path(name).stem
            built[key] = compile_program(
                HERE / name, output, "-D_GNU_SOURCE", *flags, *LINKED, compiler=compiler
            )
        return built[key]

    return build


@pytest.fixture
def profile(tmp_path):
    return tmp_path / "p.out"


@pytest.fixture
def record(profile):
    """Runs a command with CPUPROFILE set, and returns the NAME NUMBER lines that it prints."""

    def run_it(*command, **settings):
        result = run(command, env={"CPUPROFILE": profile, **settings})
        assert result.stderr == ""
        return {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}

    return run_it
