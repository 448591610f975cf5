"""Runs programs under the heap profiler, and reads what they wrote."""

from pathlib import Path

from support.build import LIBRARY, SOURCE
from support.peers import GPERFTOOLS
from support.top import top

PROGRAMS = Path(__file__).with_name("programs")
MB = 2**20
EXACT = {"HEAPPROFILE": "h", "NPROF_HEAP_SAMPLE_BYTES": 1}
JEMALLOC = GPERFTOOLS.with_name("libjemalloc.so.2")
TCMALLOC = GPERFTOOLS.with_name("libtcmalloc.so.4")
INCLUDE = [f"-I{SOURCE / 'include'}", "-D_GNU_SOURCE"]
LINK = [*INCLUDE, f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lnprof"]


def dumps(pattern="h.*"):
    return sorted(Path().glob(pattern))


def amounts(dump=None, kind="inuse_space", *flags):
    """Bytes or objects by function, with callees, in a dump or else the newest."""
    table = top(f"-sample_index={kind}", *flags, dump or dumps()[-1], unit="B")
    return {name: amount for name, amount in table.cum.items() if amount}


def only(table, *names):
    return [table.get(name, 0) for name in names]
