import pytest
from system.heap.dumps import EXACT, LINK, PROGRAMS

from support.build import compile_program, run


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    program = tmp_path_factory.mktemp("heap") / "scenes"
    flags = ["-fno-optimize-sibling-calls", "-fno-builtin", "-fno-ipa-icf", "-lm"]
    return compile_program(PROGRAMS / "scenes.c", program, *LINK, *flags)


@pytest.fixture
def play(scenes):
    """Runs a scene, by default with every allocation recorded."""
    return lambda name, env=EXACT, **options: run([scenes, name], env=env, **options)
