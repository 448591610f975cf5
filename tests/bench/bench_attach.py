"""The longest pause of a busy Python thread while a tool attaches, beside py-spy and memray."""

import shutil
import signal
import statistics
import subprocess
import tempfile
from pathlib import Path

from support.build import NPROF, run
from support.measure import print_table, sized
from support.peers import conda_environment
from support.pythons import find_python

RUNS = sized(5, 1)

# The main thread reads the clock in a loop, and prints the longest gap when it gets SIGUSR1.
PROGRAM = """
import signal, sys, threading, time
asked = []
signal.signal(signal.SIGUSR1, lambda *_: asked.append(1))
for _ in range(int(sys.argv[1]) - 1):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("ready", flush=True)
longest, last = 0, time.perf_counter()
while not asked:
    now = time.perf_counter()
    longest, last = max(longest, now - last), now
print(longest, flush=True)
"""


def longest_pause(python, threads, command):
    with subprocess.Popen([python, "-c", PROGRAM, str(threads)], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        try:
            run([*command, process.pid] if command else ["sleep", sized(0.3, 0)])
        finally:
            process.send_signal(signal.SIGUSR1)
        return 1000 * float(process.stdout.readline())


def gdb_can_call_functions():
    """memray needs that, and gdb 13 cannot on a processor with AMX."""
    steps = ["set breakpoint pending on", "break exit", "run", "call (int) getpid()"]
    command = ["gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "true"]
    return shutil.which("gdb") and run(command, check=False).returncode == 0


def main():
    python = conda_environment("memray", "memray", "python=3.11") / "bin" / "python"
    py_spy = find_python("dask").with_name("py-spy")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        tools = {
            "nothing": None,
            "nprof dump": [NPROF, "dump", "-p"],
            "py-spy dump --native": [py_spy, "dump", "--native", "-p"],
            "nprof record -p": [NPROF, "record", "-seconds=0.2", "-o", out, "-p"],
            "py-spy record --native": [py_spy, "record", "-n", "-d1", "-fraw", "-o", out, "-p"],
            "nprof record -p -heap": [NPROF, "record", "-heap", "-seconds=0.2", "-o", out, "-p"],
        }
        if gdb_can_call_functions():
            tools["memray attach"] = [python, "-m", "memray", "attach", "-f", "-o", out]
        rows = []
        for name, command in tools.items():
            rows.append([name])
            for threads in sized([1, 4], [1]):
                pauses = [longest_pause(python, threads, command) for _ in range(RUNS)]
                rows[-1].append(f"{statistics.median(pauses):.1f} ms ({max(pauses):.1f})")
    print_table(["Longest pause: median (worst)", *sized(["1 thread", "4 threads"], ["1"])], rows)
