"""The reader's Python program, with each function that a page's code calls."""

import itertools
import time

import nprof


def parse():
    end = time.process_time() + 0.1
    while time.process_time() < end:
        for _ in itertools.repeat(None, 100000):
            pass
    return bytearray(2**21)


def job():
    with nprof.labels(route="/search"):
        return len(parse())


load = job


async def handle(request):
    parse()


if __name__ == "__main__":
    job()
