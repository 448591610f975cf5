import textwrap

import pytest

from support.build import run
from support.pythons import DEBIAN, WITH_PACKAGE, build_bridge


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Lets a script import nprof, and the workloads in programs/."""
    return {**WITH_PACKAGE, "BRIDGE": build_bridge(tmp_path_factory.mktemp("bridge"))}


@pytest.fixture
def script(tmp_path, environment):
    """Runs source text in the test's folder."""

    def run_script(source, python=DEBIAN, env=None, **options):
        path = tmp_path / "script.py"
        path.write_text("import nprof\nfrom work import *\n" + textwrap.dedent(source))
        return run([python, path], cwd=tmp_path, env={**environment, **(env or {})}, **options)

    return run_script
