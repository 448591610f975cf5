"""many_workers.py PROFILE COUNT OUTPUT [FLAG...]: the client of a cluster too large to start.

Each worker answers with PROFILE under its own address. The later ones were the busier.
"""

import asyncio
import gzip
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import nprof

PROFILE = gzip.decompress(Path(sys.argv[1]).read_bytes())
ADDRESSES = [f"worker-{index:04}" for index in range(int(sys.argv[2]))]


class Plugin:
    def __init__(self, address=None):
        self.address = address

    async def roster(self):
        return ADDRESSES, [], []

    async def check(self):
        return None

    async def wait_for_retiring(self, addresses):
        pass

    async def stop(self):
        return self.address, int(self.address[-4:])

    async def export(self):
        return gzip.compress(PROFILE.replace(b"worker-0000", self.address.encode()), 1)

    async def find_neighbours(self, silent):
        return {}

    async def take_retired(self):
        return None


class Client:
    id, asynchronous, status = "client", False, "running"
    loop = asyncio.new_event_loop()

    def register_plugin(self, plugin, name):
        pass

    def run_on_scheduler(self, function, address=None):
        server = SimpleNamespace(plugins=defaultdict(lambda: Plugin(address)))
        return self.loop.run_until_complete(function(server))

    def run(self, function, workers, on_error):
        return {address: self.run_on_scheduler(function, address) for address in workers}


with nprof.dask.profile(Client(), sys.argv[3], flags=sys.argv[4:]):
    pass
