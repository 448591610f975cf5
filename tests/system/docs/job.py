"""The reader's Python program, with each function that a page's code calls."""

import itertools

import nprof


def parse():
    for _ in itertools.repeat(None, 10**7):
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
