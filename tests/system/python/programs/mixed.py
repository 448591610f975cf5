"""Every way in which Python and native frames meet."""

import asyncio
import threading

from work import Callback, bridge, repeat, spin, spin_without_gil

PART = 0.1


# Short calls, so that many samples find a frame being pushed or popped.
def first():
    bridge.native_outer(call_second)


def second():
    sorted([1, 2], key=third)


def third(number):
    for _ in fourth():
        pass
    return number


def fourth():
    yield bridge.native_inner(call_fifth)
    yield


def fifth():
    pass


call_second, call_fifth = Callback(second), Callback(fifth)


def inner_generator():
    yield spin(PART)


def outer_generator():
    yield from inner_generator()


async def inner_coroutine():
    await asyncio.sleep(0)
    spin(PART)


async def outer_coroutine():
    await inner_coroutine()


def größe_計算():
    spin_without_gil(PART)


class Worker(threading.Thread):
    def __init__(self):
        for index in range(40):  # too many attributes for Python to share their keys
            setattr(self, f"attribute_{index}", index)
        super().__init__(name="a subclass with a name longer than the kernel's")

    def run(self):
        spin(PART)


def rename():
    vars(threading.current_thread())  # makes Python give the object a real dict
    threading.current_thread().name = "renamed"
    spin(PART)


repeat(first, 4 * PART)
list(outer_generator())
asyncio.run(outer_coroutine())
for thread in threading.Thread(target=größe_計算, name="wörker 🧵"), Worker():
    thread.start()
    thread.join()
threading.Thread(target=rename).start()
