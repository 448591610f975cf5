"""What profiling costs Python programs, beside py-spy; and the memory to merge a large cluster."""

import json
import tempfile
from pathlib import Path

from handler_cost import HandlerTimer, Handling
from support.build import LIBRARY, nprof, run
from support.measure import cost_of, print_table, sized, verdict
from support.pythons import DEBIAN, PROGRAMS, WITH_PACKAGE, find_python, stacks

JOBS = Path(__file__).with_name("python")
TARGET = 0.006
FEW, MANY = sized((100, 1000), (2, 4))
SETTINGS = {**WITH_PACKAGE, "PYTHONPATH": f"{WITH_PACKAGE['PYTHONPATH']}:{JOBS}"}


def slowdowns(folder):
    python = find_python("dask")
    py_spy = python.with_name("py-spy")
    jobs = {
        "NumPy and pandas under Dask": [python, JOBS / "dask_job.py", py_spy],
        "gunicorn, 200 idle threads a worker": [DEBIAN, JOBS / "gunicorn_job.py", py_spy],
    }
    timer = HandlerTimer(folder)
    rows = []
    for name, command in jobs.items():
        found, (ratio, error) = (
            json.loads(run(command, cwd=folder, env={**SETTINGS, **each}, timeout=900).stdout)
            for each in [timer.settings(LIBRARY), {"LD_PRELOAD": LIBRARY}]
        )
        handling = Handling(*found["handler"])
        met = verdict(ratio < 1 + TARGET)
        doubt = ", within the noise" if abs(ratio - 1 - TARGET) < 2 * error else ""
        rows.append(
            [
                name,
                f"{handling.seconds:.2%}",
                f"{timer.delivery(handling):.2%}",
                f"{ratio - 1:.2%} ± {error:.2%} ({TARGET:.1%} {met}{doubt})",
                *(f"{each - 1:.0%}" for each in found["py-spy"]),
            ]
        )
    header = ["At 100 Hz", "in the handler", "its signals", "slowdown in a race"]
    print_table([*header, "py-spy, wall", "py-spy, CPU"], rows)


def merging(folder):
    one = folder / "worker.pb.gz"
    nprof("-proto", "-taghide=^worker$", f"-output={one}", folder / "one.pb.gz")
    nprof("-proto", "-tagadd=worker=worker-0000", f"-output={one}", one)
    command = [DEBIAN, PROGRAMS / "many_workers.py", one]
    few, many = (cost_of([*command, count, folder / "all.html"], SETTINGS) for count in (FEW, MANY))
    rows = [
        [FEW, f"{few.memory >> 20} MB", f"{few.cpu:.1f} s", ""],
        [MANY, f"{many.memory >> 20} MB", f"{many.cpu:.1f} s", ""],
    ]
    rows[1][-1] = f"memory within 10% of that for {FEW}: {verdict(many.memory < 1.1 * few.memory)}"
    title = f"Workers merged, {len(stacks('-lines', one))} stacks each"
    print_table([title, "Largest process", "CPU", "Target"], rows)


def main():
    with tempfile.TemporaryDirectory() as folder:
        slowdowns(Path(folder))
        merging(Path(folder))
