"""dask_job.py PY_SPY: NumPy and pandas on two workers. Leaves one worker's profile in one.pb.gz."""

import json
import os
import sys
from contextlib import contextmanager

import distributed
import numpy
import pandas

import nprof
from cluster import local_cluster
from slowdown import compare


def analyse(seed):
    random = numpy.random.default_rng(seed)
    size = 100_000
    table = pandas.DataFrame(
        {"key": random.integers(500, size=size), "x": random.normal(size=size)}
    )
    table["y"] = numpy.sin(numpy.sort(table.x))
    means = table.groupby("key").agg({"x": "mean", "y": "std"})
    return table.merge(means, on="key").describe().shape


# What nprof.dask.profile does in a worker, less the symbolizing once the block has ended.
def start(dask_worker):
    from nprof.dask._process import Membership

    dask_worker.membership = Membership("bench", dask_worker, {}, [])


def stop(dask_worker):
    dask_worker.membership.leave()


@contextmanager
def recording():
    client.run(start)
    yield
    client.run(stop)


def burst():
    client.gather(
        [client.submit(analyse, 1, workers=[each], pure=False) for each in [*workers] * 2]
    )


if __name__ == "__main__":
    with local_cluster(2) as cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)
        print(json.dumps(compare(burst, workers.values(), recording, sys.argv[1])))
        first = min(workers)
        with nprof.dask.profile(client, "one.pb.gz", workers=[first], frequency=2000):
            for _ in range(8):
                burst()
