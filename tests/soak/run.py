"""Profiles real programs under load at 1 kHz, side by side: run.py SECONDS [NAME...].

Each must answer every round as it does with no profiler, say nothing on stderr and exit cleanly.
Its profiles must add up to its CPU time, and its descriptors and memory must not grow.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from support.build import LIBRARY
from support.measure import print_table
from support.top import top
from workloads import PATIENCE, WORKLOADS

MOST_ERROR = 0.02
MOST_GROWTH = 2e6  # bytes, for the hosts' own heaps as they settle


@dataclass
class Run:
    answers: list = field(default_factory=list)
    readings: list = field(default_factory=list)
    cpu: float = 0


def family(process_id):
    children = Path(f"/proc/{process_id}/task/{process_id}/children").read_text().split()
    return [process_id, *(each for child in children for each in family(child))]


def read_usage(process_id, folder):
    """Descriptors, bytes of private memory, and the bytes of these processes' profiles."""
    descriptors = memory = files = 0
    for member in family(process_id):
        try:
            descriptors += len(os.listdir(f"/proc/{member}/fd"))
            status = Path(f"/proc/{member}/status").read_text()
        except FileNotFoundError:
            continue
        memory += 1024 * sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status)))
        names = [f"profile_{member}", "profile" if member == process_id else ""]
        files += sum((folder / each).stat().st_size for each in names if (folder / each).is_file())
    return descriptors, memory, files


def drive(kind, folder, seconds, settings):
    folder.mkdir()
    workload, result = kind(folder), Run()
    process = subprocess.Popen(
        list(map(str, workload.command())),
        cwd=folder,
        env={**os.environ, **settings},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=(folder / "stderr").open("w"),
        start_new_session=True,
    )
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
    errors = (folder / "stderr").read_text()
    assert process.returncode == 0 and not errors, f"status {process.returncode}: {errors}"
    result.cpu = ending[2].ru_utime + ending[2].ru_stime
    return result


def growth(readings):
    """From the least in the second quarter to the least in the last, as collectors make waves."""
    quarter = max(len(readings) // 4, 1)
    early, late = readings[-3 * quarter :][:quarter], readings[-quarter:]
    return [min(after) - min(before) for before, after in zip(zip(*early), zip(*late))]


def soak(name, seconds, root):
    """Returns the table's row."""
    folder = root / name
    settings = {"LD_PRELOAD": str(LIBRARY), "CPUPROFILE": "profile", "CPUPROFILE_FREQUENCY": "1000"}
    try:
        [expected] = drive(WORKLOADS[name], root / f"{name}-bare", 0, {}).answers
        result = drive(WORKLOADS[name], folder, seconds, settings)
        profiles = list(folder.glob("profile*"))
        total = top("-symbolize=none", "-nodecount=1", *profiles).total
    except (AssertionError, OSError, subprocess.SubprocessError) as failure:
        return [name, *[""] * 7, f"FAILED: {failure}"]
    error = total / result.cpu - 1
    descriptors, memory, files = growth(result.readings)
    faults = {
        "output": any(answer != expected for answer in result.answers),
        "total": abs(error) > MOST_ERROR,
        "descriptors": descriptors > 0,
        # Each distinct stack is kept once in memory, as in the file, with an index.
        "memory": memory > 1.25 * files + MOST_GROWTH,
    }
    failed = ", ".join(fault for fault, is_present in faults.items() if is_present)
    return [
        *(name, len(result.answers), len(profiles), f"{result.cpu:.1f} s", f"{error:+.2%}"),
        *(f"{descriptors:+}", f"{memory / 1e6:+.1f} MB", f"{files / 1e6:+.1f} MB"),
        f"FAILED: {failed}" if failed else "passed",
    ]


def main(seconds, *names):
    if unknown := set(names) - WORKLOADS.keys():
        sys.exit(f"no workload {' '.join(unknown)}; there are: {' '.join(WORKLOADS)}")
    with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor(len(WORKLOADS)) as pool:
        os.chmod(root, 0o755)  # for workers that drop their privileges
        rows = list(
            pool.map(lambda each: soak(each, float(seconds), Path(root)), names or WORKLOADS)
        )
    grown = [f"growth of {what}" for what in ("descriptors", "memory", "distinct stacks")]
    print_table(["Program", "rounds", "profiles", "CPU time", "error of total", *grown, ""], rows)
    return any(row[-1] != "passed" for row in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
