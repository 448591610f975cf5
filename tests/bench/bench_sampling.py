"""What a sample costs the host, beside an empty handler, gperftools 2.10 and 2.18, and perf."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from handler_cost import PROGRAMS, HandlerTimer
from support.build import LIBRARY, SOURCE, compile_program, run
from support.measure import Estimate, cost_of, cpu_time_of, print_table, sized, verdict
from support.peers import GPERFTOOLS, conda_environment
from support.top import top
from support.unwinders import SMALL_UNIT

EMPTY, OURS, OLD = "an empty handler", "nprof", "gperftools 2.10"
ROUNDS, RATE = sized(10, 2), 100
TARGETS = {"100 frames": 10, "cc1plus": 5, "CPython": 5}


def profilers(folder):
    empty = compile_program(PROGRAMS / "empty_handler.c", folder / "empty.so", "-shared", "-fPIC")
    found = {
        EMPTY: {"LD_PRELOAD": empty},
        OURS: {"LD_PRELOAD": LIBRARY},
        # A device is written only at the end.
        "nprof, with no writes": {"LD_PRELOAD": LIBRARY, "CPUPROFILE": os.devnull},
        OLD: {"LD_PRELOAD": GPERFTOOLS},
    }
    if shutil.which("micromamba"):
        library = conda_environment("gperftools", "gperftools") / "lib" / "libprofiler.so.0"
        settings = {"LD_PRELOAD": library, "TCMALLOC_STACKTRACE_METHOD": "libgcc"}
        found["gperftools 2.18, libgcc"] = settings
    return found


def workloads(folder):
    deep = compile_program(PROGRAMS / "workloads.c", folder / "workloads", "-D_GNU_SOURCE")
    unit = folder / "unit.ii"
    run(["c++", "-E", sized(SOURCE / "doc" / "examples" / "server.cc", SMALL_UNIT), "-o", unit])
    compiler = run(["c++", "-print-prog-name=cc1plus"]).stdout.strip()
    commands = {
        "100 frames": [deep, "deep", 96, sized(2, 0.1)],
        "cc1plus": [compiler, "-quiet", "-O2", "-g", unit, "-o", folder / "unit.s"],
        "CPython": [sys.executable, PROGRAMS / "interpreter_work.py", sized(2, 0.1)],
    }
    return {name: [*map(str, command)] for name, command in commands.items()}


def time_handlers(timer, everyone, command, profile):
    """They take turns, so that each ratio is of runs that met the same noise."""
    runs = {name: [] for name in everyone}
    for _ in range(ROUNDS):
        for name, settings in everyone.items():
            settings = {"CPUPROFILE": profile, **settings, **timer.settings(settings["LD_PRELOAD"])}
            runs[name].append(timer.handling(cpu_time_of(command, settings)))
            if name != EMPTY and settings["CPUPROFILE"] == profile:
                report = top(profile)
                assert report.cum["__libc_start_call_main"] >= sized(0.9, 0.3) * report.total, name
    return runs


def added(runs, name):
    """Microseconds for each sample, beyond the empty handler's, in each round."""
    pairs = zip(runs[name], runs[EMPTY])
    return [(each.seconds - empty.seconds) / RATE * 1e6 for each, empty in pairs]


def print_samples(results, names):
    rows = [
        [name, *(f"{Estimate(added(runs, name)):.1f}" for runs in results.values())]
        for name in names
        if name != EMPTY
    ]
    cells = []
    for work, runs in results.items():
        ratios = [theirs / ours for theirs, ours in zip(added(runs, OLD), added(runs, OURS))]
        ratio = Estimate(ratios)
        met = verdict(ratio.mean >= TARGETS[work])
        cells.append(f"{ratio:.1f} (least {min(ratios):.1f}; {TARGETS[work]}× {met})")
    print_table(
        ["µs that a sample adds to an empty handler", *results], [*rows, ["2.10 ÷ nprof", *cells]]
    )


def print_slowdowns(timer, results):
    def percent(name, with_handler):
        return [
            Estimate(
                [100 * (timer.delivery(each) + with_handler * each.seconds) for each in runs[name]]
            )
            for runs in results.values()
        ]

    ours, floor = percent(OURS, True), percent(OURS, False)
    met = [each.mean <= max(0.3, 1.25 * least.mean) for each, least in zip(ours, floor)]
    rows = [
        [name, *(f"{each:.2f}" for each in row)]
        for name, row in [("nprof's signals alone", floor), (OURS, ours), (OLD, percent(OLD, True))]
    ]
    title = (
        f"Slowdown in %, at {timer.timer_signal * 1e6:.1f} µs for a timer's signal "
        f"and {timer.perf_signal * 1e6:.1f} for perf's"
    )
    print_table([title, *results], [*rows, ["0.3%, or a quarter more", *map(verdict, met)]])


def beside_perf(command, profile):
    """At 10 kHz the cost stands out from the noise, the kernel's part included."""
    record = ["perf", "record", "-q", "-N", "-e", "task-clock:u", "-F", 10000]
    record += ["--call-graph", "dwarf", "-o", profile]
    ours = {"LD_PRELOAD": LIBRARY, "CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": 10000}
    bare = cost_of(command, runs=3).cpu
    rows = []
    for name, prefix, settings in [
        (OURS, [], ours),
        ("perf record --call-graph dwarf", record, {}),
    ]:
        cpu = cost_of([*prefix, *command], settings, runs=3).cpu
        size = profile.stat().st_size
        rows.append([name, f"{(cpu - bare) / cpu * 100:.1f} µs", f"{size / 1e6:.1f} MB"])
    print_table(["cc1plus at 10 kHz", "added CPU time for each sample", "file"], rows)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timer, everyone, commands = HandlerTimer(folder), profilers(folder), workloads(folder)
        results = {
            work: time_handlers(timer, everyone, command, folder / "profile")
            for work, command in commands.items()
        }
        print_samples(results, everyone)
        print_slowdowns(timer, results)
        beside_perf(commands["cc1plus"], folder / "profile")
