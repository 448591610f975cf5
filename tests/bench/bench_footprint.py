"""What profiling costs apart from its samples: threads, forks, programs, memory and labels."""

import os
import tempfile
from pathlib import Path

from handler_cost import PROGRAMS
from support.build import LIBRARY, SOURCE, compile_program, run
from support.measure import Estimate, cost_of, print_table, sized, verdict
from support.peers import GPERFTOOLS

ROUNDS = sized(15, 2)
# The kind that lives.c knows, how many to make, and the target in microseconds.
LIVES = {
    "a thread": ("threads", 1000, None),
    "a switch between threads": ("switches", 20000, None),
    "a fork": ("forks", 200, 300),
    "a program that a profiled one starts": ("children", 60, 550),
    "the first program": ("programs", 60, 550),
}


def measure_lives(folder):
    program = compile_program(PROGRAMS / "lives.c", folder / "lives", "-D_GNU_SOURCE")
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]

    def cost(library, kind, count):
        with tempfile.TemporaryDirectory(dir=folder) as files:
            settings = [f"CPUPROFILE={files}/p", f"LD_PRELOAD={library}"] if library else []
            command = [program, kind, sized(count, 4)]
            words = [*command, *settings] if kind == "programs" else ["env", *settings, *command]
            return float(run([*pinned, *words]).stdout)

    rows = []
    for name, (kind, count, target) in LIVES.items():
        rounds = [
            [cost(each, kind, count) for each in (None, LIBRARY, GPERFTOOLS)] for _ in range(ROUNDS)
        ]
        ours, theirs = (Estimate([each[side] - each[0] for each in rounds]) for side in (1, 2))
        plain = Estimate([each[0] for each in rounds])
        met = f"{target} {verdict(ours.mean <= target)}" if target else ""
        rows.append([name, f"{plain:.1f}", f"{ours:.1f}", f"{theirs:.1f}", met])
    print_table(["CPU µs for", "plain", "nprof adds", "gperftools 2.10 adds", "Target"], rows)


def measure_the_rest(folder):
    workloads = compile_program(PROGRAMS / "workloads.c", folder / "workloads", "-D_GNU_SOURCE")
    ours = {"LD_PRELOAD": LIBRARY, "CPUPROFILE": folder / "profile"}

    def number(*arguments, **settings):
        return float(run([workloads, *arguments], env={**ours, **settings}).stdout)

    server = compile_program(SOURCE / "doc" / "examples" / "server.cc", folder / "server")
    service = [server, sized(2, 0.1)]
    memory = cost_of(service, ours).memory - cost_of(service).memory
    figures = [
        ("1,000 idle threads, of a core", 100 * number("idle", 1000, sized(3, 1)), 0.3, "%"),
        (
            "the same in wall mode",
            100 * number("idle", 1000, sized(10, 1), CPUPROFILE_REALTIME=1),
            1,
            "%",
        ),
        ("memory added to the example service", memory / 1e6, 8, " MB"),
        ("setting and clearing a label", 1e9 * number("labels", sized(5000000, 1000)), 80, " ns"),
    ]
    rows = [
        [name, f"{value:.2f}{unit}", f"{limit}{unit} {verdict(value < limit)}"]
        for name, value, limit, unit in figures
    ]
    print_table(["Measure", "nprof", "Target"], rows)


def main():
    with tempfile.TemporaryDirectory() as name:
        measure_lives(Path(name))
        measure_the_rest(Path(name))
