import shutil

import pytest

from support.build import SOURCE, run


@pytest.fixture
def git_url(tmp_path):
    """Of the last commit: what is not committed is not tested."""
    run(["git", "clone", "-q", "--bare", SOURCE, tmp_path / "nprof.git"])
    return (tmp_path / "nprof.git").as_uri()


@pytest.fixture
def clone(git_url, tmp_path):
    run(["git", "clone", "-q", git_url, tmp_path / "nprof"])
    yield tmp_path / "nprof"
    shutil.rmtree(tmp_path / "nprof", ignore_errors=True)
