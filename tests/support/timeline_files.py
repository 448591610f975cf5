"""Looks into the timeline of a time profile, and builds the programs that make one."""

import struct

from support.build import LIBRARY, SOURCE, compile_program

PROGRAMS = SOURCE / "tests/system/timeline"
BLOCK_TAG = 0x6E70726F66000000 + 21


def compile_service(folder):
    flags = [f"-I{SOURCE}/include", f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}"]
    return compile_program(
        PROGRAMS / "service.c", folder / "service", "-D_GNU_SOURCE", *flags, "-lnprof"
    )


def compile_simulation(folder):
    names = "base/kernel/system base/memory record/record_table".split()
    names += [f"record/timeline/{name}" for name in ("blocks", "coarsen", "timeline")]
    sources = [SOURCE / f"src/{name}.c" for name in names]
    return compile_program(
        PROGRAMS / "simulated.c", folder / "simulated", "-D_GNU_SOURCE", f"-I{SOURCE}/src", *sources
    )


def records(data):
    """Each record's offset, count, first word and size in bytes."""
    offset = 40
    while (head := struct.unpack_from("<3Q", data, offset)) != (0, 1, 0):
        yield offset, head[0], head[2], 8 * (2 + head[1])
        offset += 8 * (2 + head[1])


def blocks(data):
    return [(offset, size) for offset, _, tag, size in records(data) if tag == BLOCK_TAG]


def timeline_bytes(path):
    """What the blocks take, up to the last byte that is in use."""
    data = path.read_bytes()
    *full, (offset, size) = blocks(data)
    return sum(size for _, size in full) + len(data[offset:][:size].rstrip(b"\0"))


def sample_count(path):
    return sum(count for _, count, _, _ in records(path.read_bytes()))
