from pathlib import Path

import pytest
from support.build import compile_program

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    return compile_program(PROGRAMS / "subject.c", tmp_path_factory.mktemp("subject") / "subject")
