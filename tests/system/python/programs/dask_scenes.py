"""Profiles a cluster in several ways, and prints what happened in each."""

import asyncio
import json
import os
import sys
import time
import warnings
from contextlib import contextmanager

import distributed

import nprof
from cluster import local_cluster
from work import spin, spin_without_gil

facts = {}


def crunch(_):
    spin(0.1)
    spin_without_gil(0.1)


def hoard(_):
    return bytearray(20 << 20)


def nap(_):
    time.sleep(0.4)


def on_each(client, function, addresses):
    futures = [client.submit(function, each, workers=[each], pure=False) for each in addresses]
    distributed.wait(futures)
    return futures


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def workers_of(client):
    return client.run_on_scheduler(lambda dask_scheduler: sorted(dask_scheduler.workers))


def leftovers(client):
    """Anything of nprof's that is still in the cluster."""

    def find(dask_worker):
        wrapped = {"execute"} & set(vars(dask_worker))
        return [*wrapped, *(name for name in dask_worker.plugins if "nprof" in name)]

    return sum(client.run(find).values(), client.run_on_scheduler(find))


@contextmanager
def scene(client, name, *arguments, **options):
    facts[name] = {"workers": workers_of(client)}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        with nprof.dask.profile(client, name, *arguments, **options):
            yield facts[name]
    facts[name]["warnings"] = [str(w.message) for w in caught if "nprof:" in str(w.message)]


def refusal(*arguments, **options):
    try:
        with nprof.dask.profile(*arguments, **options):
            return "it ran"
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def remove_nprof():
    for name in [name for name in sys.modules if name.startswith("nprof")]:
        del sys.modules[name]
    sys.modules["nprof"] = None


def restore_nprof():
    del sys.modules["nprof"]


def in_processes(cluster, client):
    first = workers_of(client)
    on_each(client, crunch, first)
    with scene(client, "cpu.pb.gz") as fact:
        before = sum(client.run(time.process_time).values())
        on_each(client, crunch, first * 4)
        fact["cpu"] = sum(client.run(time.process_time).values()) - before
    chosen = [first[1].removeprefix("tcp://"), "nobody"]
    with scene(client, "chosen.pb.gz", workers=chosen, scheduler=True):
        on_each(client, crunch, first)
        client.run_on_scheduler(spin, 0.1)
    with scene(client, "heap.pb.gz", "heap"):
        kept = on_each(client, hoard, first)
    del kept
    with scene(client, "wall.pb.gz", "wall"):
        on_each(client, nap, first)
    try:
        with scene(client, "failed.svg"):
            on_each(client, crunch, first)
            raise KeyError
    except KeyError:
        facts["leftovers"] = leftovers(client)

    client.run(remove_nprof, workers=first[:1])
    with scene(client, "lacking.pb.gz"):
        on_each(client, crunch, first)
    client.run(restore_nprof, workers=first[:1])

    with scene(client, "changes.pb.gz") as fact:
        cluster.scale(3)
        wait_until(lambda: len(workers_of(client)) == 3)
        (fact["joined"],) = set(workers_of(client)) - set(first)
        on_each(client, crunch, workers_of(client))
        nannies = {nanny.worker_address: nanny for nanny in cluster.workers.values()}
        retiring, dying = (nannies[address] for address in first)
        client.sync(retiring.close)
        dying.status = distributed.Status.closing_gracefully  # so that it stays dead
        os.kill(dying.pid, 9)
        wait_until(lambda: workers_of(client) == [fact["joined"]])
    with scene(client, "leaving.pb.gz", workers="127.0.0.1") as fact:
        on_each(client, crunch, fact["workers"])
        client.retire_workers(fact["workers"])  # it starts to close only now


async def asynchronously(address):
    async def enter():
        async with nprof.dask.profile(client, "cancelled.html"):
            pass

    async with distributed.Client(address, asynchronous=True, set_as_default=False) as client:
        facts["refusals"].append(refusal(client, "no.html"))
        cancelled = asyncio.create_task(enter())
        await asyncio.sleep(0)
        cancelled.cancel()
        await asyncio.wait([cancelled])
        async with nprof.dask.profile(client, "async.pb.gz"):
            await client.submit(crunch, "async")


def in_threads(cluster, client):
    with scene(client, "shared.pb.gz", scheduler=True):
        on_each(client, crunch, workers_of(client))
    facts["refusals"] = [
        refusal(client, "no.html", workers="nobody"),
        refusal(client, "no.html", frequency=20000),
        refusal(cluster, "no.html"),
    ]
    asyncio.run(asynchronously(cluster.scheduler_address))
    # A client that goes away without ending its block.
    with distributed.Client(cluster, set_as_default=False) as other:
        abandoned = nprof.dask.profile(other, "abandoned.html")
        abandoned.__enter__()
    facts["refusals"].append(refusal(other, "no.html"))
    wait_until(lambda: not leftovers(client))
    with scene(client, "again.pb.gz"):
        on_each(client, crunch, workers_of(client)[:1])


if __name__ == "__main__":
    for scenes, options in (in_processes, {}), (in_threads, dict(processes=False, protocol="tcp")):
        with local_cluster(2, **options) as cluster, distributed.Client(cluster) as client:
            scenes(cluster, client)
    print(json.dumps(facts))
