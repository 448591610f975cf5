"""Runs each googletest case as a test of its own, so that one count covers every test."""

import os

import pytest
from support.build import BUILD, run


def cases():
    for program in os.environ.get("NPROF_UNIT_TESTS", "").split():
        suite = ""
        for line in run([BUILD / program, "--gtest_list_tests"]).stdout.splitlines():
            if line.startswith(" "):
                name = suite + line.split()[0]
                yield pytest.param(program, name, id=name)
            else:
                suite = line.split()[0]


@pytest.mark.parametrize("program, name", cases())
def test_case(program, name):
    assert "[  PASSED  ] 1 test" in run([BUILD / program, f"--gtest_filter={name}"]).stdout
