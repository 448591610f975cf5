"""Makes and frees code objects, frames, threads and contexts without pause, for some seconds."""

import asyncio
import gc
import itertools
import os
import sys
import threading
import time
import zlib

import nprof
from work import Callback, bridge

TEMPLATE = """
{blank}
def function_{number}(depth):
    class Made_{number}:
        def __init__(self):
            self.items = [*generator_{number}(depth)]
        def __del__(self):
            sorted(self.items, key=lambda item: -item)
    Made_{number}()
    return function_{number}(depth - 1) if depth else bridge.native_outer(Callback(lambda: None))
def generator_{number}(depth):
    yield from (sum(range(30)) for _ in range(5))
async def coroutine_{number}():
    with labels(number={number}):
        await sleep(0)
        function_{number}(3)
"""
numbers = itertools.count()


def make():
    number = next(numbers) % 500
    space = {"bridge": bridge, "Callback": Callback, "labels": nprof.labels, "sleep": asyncio.sleep}
    # Long names get memory of their own, which goes back to the kernel when they are freed.
    file = f"/made/{number}.py" + " " * (300_000 * (number % 50 == 0))
    exec(compile(TEMPLATE.format(number=number, blank="\n" * number), file, "exec"), space)
    return space[f"function_{number}"], space[f"coroutine_{number}"]


def descend(depth):
    """Python maps and unmaps memory for frames as the stack grows and shrinks."""
    return descend(depth - 1) if depth else 0


async def tasks():
    await asyncio.gather(*(make()[1]() for _ in range(5)))


def work():
    for depth in range(0, 900, 90):
        threading.current_thread().name = f"worker {depth}"
        make()[0](depth // 30)
        descend(depth)
    zlib.compress(os.urandom(30_000))
    asyncio.run(tasks())


def forever():
    while True:
        make()[0](5)
        zlib.compress(os.urandom(30_000))


threading.Thread(target=forever, daemon=True).start()  # still running when Python shuts down
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.name = "renamed from outside"
        thread.join()
    gc.collect()
print(next(numbers))
