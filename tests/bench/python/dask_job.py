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


class Worker:
    def __init__(self, address, process):
        self.workers, self.processes = [address], [process]

    @contextmanager
    def recording(self):
        client.run(start, workers=self.workers)
        yield
        client.run(stop, workers=self.workers)

    def work(self, units):
        client.gather(client.map(analyse, [1] * units, workers=self.workers, pure=False))


if __name__ == "__main__":
    with local_cluster(2) as cluster, distributed.Client(cluster) as client:
        sides = [Worker(*each) for each in client.run(os.getpid).items()]
        print(json.dumps(compare(sides, sys.argv[1])))
        with nprof.dask.profile(client, "one.pb.gz", workers=sides[0].workers, frequency=2000):
            sides[0].work(16)
