"""What heap profiling costs, beside jemalloc's sampling, heaptrack and memray, and its accuracy."""

import math
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from support.build import LIBRARY, compile_program, run
from support.measure import Estimate, print_table, sized, verdict
from support.peers import conda_environment
from system.heap.dumps import JEMALLOC, LINK, MB, PROGRAMS, amounts, dumps, only

WORKLOADS = Path(__file__).with_name("heap")
PYTHON = "/usr/bin/python3"
PYTHON_SETTINGS = {"PYTHONHASHSEED": "0"}
MEMRAY = ["-m", "memray", "run", "-f", "-o", "memray.bin"]
ROUNDS = sized(24, 1)
MOST_SLOWDOWN = 0.03
MOST_PYTHON_SLOWDOWN = 0.05
MOST_NANOSECONDS = 3
# What two runs of one command differ by, measured in this way.
NOISE = 0.01


def race(entries):
    """CPU seconds of each command. They take turns on one processor, and so share its moods."""
    processor = {max(os.sched_getaffinity(0))}
    children = {
        name: subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **PYTHON_SETTINGS, **settings},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: os.sched_setaffinity(0, processor),
        )
        for name, (command, settings) in entries.items()
    }
    seconds = {}
    for name, child in children.items():
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0, name
        seconds[name] = usage.ru_utime + usage.ru_stime
    return seconds


def slowdown(rounds, name):
    return Estimate(each[name] / each["plain"] - 1 for each in rounds)


def row(name, value, most=None):
    target = ("", "") if most is None else (f"under {most:.0%}", verdict(value.mean < most))
    return name, value, *target


def races(command, count, **variants):
    """The variants take turns to start first."""
    entries = [(name, (command, settings)) for name, settings in variants.items()]
    firsts = (turn % len(entries) for turn in range(count))
    return [race(dict(entries[first:] + entries[:first])) for first in firsts]


def without_samples(settings):
    return {**settings, "HEAPPROFILE": "hooks", "NPROF_HEAP_SAMPLE_BYTES": str(1 << 30)}


def nprof_rows(name, rounds, most):
    yield row(name, slowdown(rounds, "on"), most)
    yield row(f"{name}, its hooks and start-up alone", slowdown(rounds, "hooks"))


def sampler_rows(command):
    ours = {"LD_PRELOAD": str(LIBRARY)}
    on = {**ours, "HEAPPROFILE": "on"}
    rounds = races(command, ROUNDS, plain={}, off=ours, on=on, hooks=without_samples(on))
    seconds = statistics.median(each["plain"] for each in rounds)
    count = max(amounts(dumps("on.*.heap")[-1], "alloc_objects").values())
    millions = count / seconds / 1e6
    yield f"plain: {millions:.0f} million allocations a second", f"{seconds:.2f} s", "", ""
    yield row("nprof loaded, heap profiling off", slowdown(rounds, "off"), NOISE)
    yield from nprof_rows("nprof", rounds, MOST_SLOWDOWN)

    plain = {"LD_PRELOAD": str(JEMALLOC)}
    theirs = {**plain, "MALLOC_CONF": "prof:true,prof_final:true"}
    on = {"LD_PRELOAD": f"{LIBRARY} {JEMALLOC}", "HEAPPROFILE": "both"}
    rounds = races(command, ROUNDS, plain=plain, theirs=theirs, on=on, hooks=without_samples(on))
    yield from nprof_rows("under jemalloc: nprof", rounds, MOST_SLOWDOWN)
    yield row("under jemalloc: its own sampling", slowdown(rounds, "theirs"))


def memray_python():
    return conda_environment("memray", "memray", "python=3.11") / "bin" / "python"


def tracer_row(name, plain, traced):
    return row(name, slowdown([race({"plain": (plain, {}), name: (traced, {})})], name))


def print_slowdowns(title, program, requests):
    rows = list(sampler_rows([*program, requests]))
    command = [*program, requests // 3]
    rows.append(tracer_row("heaptrack", command, ["heaptrack", "-o", "tracked", *command]))
    if program[0] == PYTHON and shutil.which("micromamba"):
        python = memray_python()
        memray = [python, *MEMRAY, "--native"]
        rows.append(tracer_row("memray --native", [python, *command[1:]], [*memray, *command[1:]]))
    print_table([title, "CPU time", "Target", ""], rows)


def print_python(command):
    """Python's own allocator. memray needs a flag to see small objects."""
    on = {"LD_PRELOAD": str(LIBRARY), "HEAPPROFILE": "python"}
    pythons = {"Debian's": PYTHON}
    if shutil.which("micromamba"):
        pythons["conda-forge's"] = memray_python()
    rows = []
    for name, python in pythons.items():
        rounds = races(
            [python, *command], ROUNDS // 2 or 1, plain={}, on=on, hooks=without_samples(on)
        )
        rows += nprof_rows(f"{name}: nprof", rounds, MOST_PYTHON_SLOWDOWN)
        plain = [python, command[0], command[1] // 3]
        tracers = {"tracemalloc, 1 frame": ["-X", "tracemalloc"]}
        if python != PYTHON:
            tracers["memray"] = MEMRAY
            tracers["memray, small objects too"] = [*MEMRAY, "--trace-python-allocators"]
        for tracer, flags in tracers.items():
            rows.append(tracer_row(f"{name}: {tracer}", plain, [python, *flags, *plain[1:]]))
    print_table(["CPython's own allocator", "CPU time", "Target", ""], rows)


def print_linked(requests):
    """Allocators inside the program, which take a slower path to call their hooks."""
    rows = []
    for archive in JEMALLOC.with_name("libjemalloc.a"), JEMALLOC.with_name("libtcmalloc_minimal.a"):
        program = compile_program(
            WORKLOADS / "threads.cc", Path("linked").resolve(), archive, *LINK
        )
        rounds = races(
            [program, requests], ROUNDS // 3 or 1, plain={}, on={"HEAPPROFILE": "linked"}
        )
        rows.append(row(f"{archive.name}: nprof", slowdown(rounds, "on")))
    print_table(["C++, four threads, linked with", "CPU time", "Target", ""], rows)


def print_calls():
    program = compile_program(WORKLOADS / "pairs.c", Path("pairs").resolve(), *LINK)
    runs = [list(map(float, run([program]).stdout.split())) for _ in range(sized(3, 1))]
    before, during, after, sampled = map(min, zip(*runs))
    added, left = during - before, after - before
    rows = [
        ("with no profile", f"{before:.1f} ns", "", ""),
        ("added, not sampled", f"{added:+.1f} ns", "under 3 ns", verdict(added < MOST_NANOSECONDS)),
        ("added, once stopped", f"{left:+.1f} ns", "none", verdict(left < 0.05 * before)),
        ("added, sampled", f"{sampled:+.0f} ns", "", ""),
    ]
    print_table(["A malloc and free", "Time", "Target", ""], rows)


def print_accuracy(runs=sized(20, 2)):
    flags = [*LINK, "-fno-optimize-sibling-calls", "-fno-builtin", "-fno-ipa-icf", "-lm"]
    program = compile_program(PROGRAMS / "scenes.c", Path("scenes").resolve(), *flags)
    errors = []
    for number in range(runs):
        run([program, "sizes"], env={"HEAPPROFILE": number, "HEAP_PROFILE_INUSE_INTERVAL": 0})
        found = only(amounts(f"{number}.0001.heap"), "tiny", "steady", "mixed")
        errors.append([amount / (128 * MB) - 1 for amount in found])
    stated = math.sqrt(0.5 / 128)
    rows = []
    for name, each in zip(["64 B", "256 KB", "1 KB and 1 MB"], zip(*errors)):
        bias, spread, worst = statistics.mean(each), statistics.stdev(each), max(map(abs, each))
        met = worst < 4 * stated and abs(bias) < 3.5 * stated / math.sqrt(runs)
        rows.append((name, f"{bias:+.1%}", f"{spread:.1%}", f"{stated:.1%}", verdict(met)))
    print_table(["128 MB in blocks of", "Mean error", "Deviation", "Stated at most", ""], rows)


def main():
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            print_python([WORKLOADS / "service.py", sized(900, 3)])
            os.environ["PYTHONMALLOC"] = "malloc"
            print_slowdowns(
                "CPython, PYTHONMALLOC=malloc", [PYTHON, WORKLOADS / "service.py"], sized(450, 3)
            )
            threads = compile_program(WORKLOADS / "threads.cc", Path("threads").resolve())
            print_slowdowns("C++, four threads", [threads], sized(220000, 3000))
            print_linked(sized(220000, 3000))
            print_calls()
            print_accuracy()
        finally:
            os.environ.pop("PYTHONMALLOC", None)
            os.chdir(home)
