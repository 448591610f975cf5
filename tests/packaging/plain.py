"""Profiles a Python function into python.out."""

import time

import nprof


def in_python():
    end = time.process_time() + 0.3
    while time.process_time() < end:
        sum(range(1000))


if __name__ == "__main__":
    with nprof.profile("python.out"):
        in_python()
