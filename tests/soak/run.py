"""Profiles real programs under load, side by side: run.py SECONDS [PROGRAM...] [MODE...].

Each must answer every round as it does with no profiler, say nothing on stderr and exit cleanly.
Its profiles must add up to its CPU time, and its descriptors and memory must not grow.
The modes take turns, each for that long, or for one round if that is longer.
"""

import contextlib
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from support.build import nprof
from support.measure import print_table
from support.modes import MODES, Mode, heap_dumps, time_profiles
from support.top import top
from workloads import PATIENCE, WORKLOADS

MOST_ERROR = 0.02
MOVED = r"nprof: this process may not write where it was told.*\n"  # as nginx's workers say
USUAL_MODES = ["cpu", "wall", "heap", "always_on", "cpu_1kHz"]


@dataclass
class Run:
    answers: list = field(default_factory=list)
    readings: list = field(default_factory=list)
    cpu: float = 0  # the host's own, without that of the library's threads


def family(process_id):
    try:
        children = Path(f"/proc/{process_id}/task/{process_id}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [process_id, *(each for child in children for each in family(child))]


def read_usage(process_id, folder):
    """Descriptors, bytes of private memory, and the bytes of these processes' profiles."""
    descriptors = memory = files = 0
    for member in family(process_id):
        try:
            descriptors += len(os.listdir(f"/proc/{member}/fd"))
            status = Path(f"/proc/{member}/status").read_text()
        except (FileNotFoundError, ProcessLookupError):
            continue
        memory += 1024 * sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status)))
        names = [f"profile_{member}", "profile" if member == process_id else ""]
        paths = [*(folder / each for each in names), *folder.glob(f"stored/*_{member}_*")]
        paths += folder.glob(f"stored/user-*/*_{member}_*")
        paths += sorted(
            folder.glob("heap.*.heap" if member == process_id else f"heap_{member}.*.heap")
        )[-1:]
        files += sum(path.stat().st_size for path in paths if path.is_file())
    return descriptors, memory, files


def watch_our_threads(process, seconds):
    """Notes the CPU time of each thread that the library adds, also in processes that soon end."""
    while process.returncode is None:
        for member in family(process.pid):
            with contextlib.suppress(OSError):
                for thread in Path(f"/proc/{member}/task").iterdir():
                    if (thread / "comm").read_text().startswith("nprof"):
                        seconds[thread] = int((thread / "schedstat").read_text().split()[0]) / 1e9
        time.sleep(0.1)


def drive(workload, seconds, settings):
    folder, result, ours = workload.folder, Run(), {}
    folder.mkdir()
    process = subprocess.Popen(
        list(map(str, workload.command())),
        cwd=folder,
        env={**os.environ, **settings},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=(folder / "stderr").open("w"),
        start_new_session=True,
    )
    watcher = threading.Thread(target=watch_our_threads, args=(process, ours), daemon=True)
    watcher.start()
    try:
        end = time.monotonic() + seconds
        while not result.answers or time.monotonic() < end:
            result.answers.append(workload.answer(process))
            result.readings.append(read_usage(process.pid, folder))
        workload.end(process)
        end = time.monotonic() + PATIENCE
        while not (ending := os.wait4(process.pid, os.WNOHANG))[0]:
            assert time.monotonic() < end, "it hung on its way out"
            time.sleep(0.1)
        process.returncode = os.waitstatus_to_exitcode(ending[1])
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        watcher.join()
    errors = re.sub(MOVED, "", (folder / "stderr").read_text())
    assert process.returncode == 0 and not errors, f"status {process.returncode}: {errors}"
    result.cpu = ending[2].ru_utime + ending[2].ru_stime - sum(ours.values())
    return result


def growth(readings):
    """From the least in the second quarter to the least in the last, as collectors make waves."""
    quarter = max(len(readings) // 4, 1)
    early, late = readings[-3 * quarter :][:quarter], readings[-quarter:]
    return [min(after) - min(before) for before, after in zip(zip(*early), zip(*late))]


def shown_time(profiles, mode):
    """The seconds of CPU time in the profiles, and how far chance can put that off."""
    flags = "-symbolize=none", "-nodecount=1", "-relative_percentages", *mode.only_running
    total = top(*flags, *profiles).total
    # What a process uses after its last whole period is counted as one, or as none.
    return total, 2 * mode.period * math.sqrt(len(profiles))


def judge(workload, mode, result, expected):
    """Returns the figures of a run, and its faults."""
    profiles, dumps = time_profiles(workload.folder), heap_dumps(workload.folder)
    faults = [f"answered {each!r}" for each in set(result.answers) - {expected}]
    error = ""
    if dumps:
        nprof("-top", "-symbolize=none", *dumps)
    if mode.has_time:
        assert profiles, "it left no profile"
        total, chance = shown_time(profiles, mode)
        excess, most = total - result.cpu, MOST_ERROR * result.cpu + chance
        error = f"{excess / result.cpu:+.2%}"
        if excess > most or (workload.is_all_profiled and -excess > most):
            faults.append("total")
    descriptors, memory, files = growth(result.readings)
    if descriptors > 0:
        faults.append("descriptors")
    # Each distinct stack is kept once in memory, as in the file, with an index.
    if memory > 1.25 * files + workload.most_growth:
        faults.append("memory")
    figures = len(result.answers), len(profiles + dumps), f"{result.cpu:.1f} s", error
    grown = f"{descriptors:+}", f"{memory / 1e6:+.1f} MB", f"{files / 1e6:+.1f} MB"
    return [*figures, *grown], faults


def soak(name, modes, seconds, root):
    """Yields the table's rows."""

    def row(mode, figures, faults):
        return [name, mode, *figures, f"FAILED: {', '.join(faults)}" if faults else "passed"]

    failures = AssertionError, OSError, subprocess.SubprocessError
    try:
        [expected] = drive(WORKLOADS[name](root / f"{name}-plain"), 0, {}).answers
    except failures as failure:
        yield row("plain", [""] * 7, [str(failure)])
        return
    for each in modes:
        workload, mode = WORKLOADS[name](root / f"{name}-{each}"), Mode(MODES[each])
        try:
            result = drive(workload, seconds, mode.environment(workload.folder))
            yield row(each, *judge(workload, mode, result, expected))
        except failures as failure:
            yield row(each, [""] * 7, [str(failure)])


def main(seconds, *words):
    known = [*WORKLOADS, *MODES]
    if unknown := set(words) - set(known):
        sys.exit(f"no program or mode {' '.join(unknown)}; there are: {' '.join(known)}")
    names = [word for word in words if word in WORKLOADS] or WORKLOADS
    modes = [word for word in words if word in MODES] or USUAL_MODES
    root = Path(tempfile.mkdtemp(prefix="nprof-soak-"))
    root.chmod(0o755)  # for workers that drop their privileges
    with ThreadPoolExecutor(len(names)) as pool:
        each_programs = pool.map(lambda name: [*soak(name, modes, float(seconds), root)], names)
        rows = [row for rows in each_programs for row in rows]
    grown = [f"growth of {what}" for what in ("descriptors", "memory", "distinct stacks")]
    header = ["Program", "mode", "rounds", "profiles", "CPU time", "error of total", *grown, ""]
    print_table(header, rows)
    if any(row[-1] != "passed" for row in rows):
        sys.exit(f"The logs and profiles are in {root}")
    shutil.rmtree(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
