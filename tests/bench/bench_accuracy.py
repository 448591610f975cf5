"""How far shares and totals are from the truth, with perf allowed and forbidden, beside perf."""

import re
import tempfile
from pathlib import Path

from support.build import run
from support.measure import print_table, sized, verdict
from support.shares import KINDS, Outcome, compile_shares, compile_with_perf, record_shares

SECONDS = sized(4, 0.03)
RATES = sized([100, 1000, 10000], [1000])
TICK = 0.004  # most kernels'; a share from ticks can be no finer


def record_with_perf(program, folder, kind, seconds, rate):
    """With frame pointers, which `program` has, since DWARF stacks at 10 kHz fill a disk."""
    data = folder / "perf.data"
    options = ["-q", "-N", "-B", "-etask-clock", "-g", "-F", rate, "-o", data]
    output = run(["perf", "record", *options, program, kind, seconds]).stdout
    shown = dict.fromkeys(["first", "second", "all"], 0)
    for sample in run(["perf", "script", "-Fperiod,ip,sym", "-i", data]).stdout.split("\n\n"):
        if words := sample.split():
            for name in {"all", *re.findall(r"\b(?:first|second)$", sample, re.MULTILINE)}:
                shown[name] += int(words[0]) / 1e9
    truth = {name: float(value) for name, value in map(str.split, output.splitlines())}
    return Outcome(truth, shown, "")


def cell(outcome):
    return f"{100 * outcome.share_error:+.1f}, {outcome.error('all'):+.1%}, {outcome.unsampled:.0%}"


def is_met(outcome, rate):
    return (
        abs(outcome.share_error) < 3 * outcome.deviation(max(1 / rate, TICK))
        and abs(outcome.error("all")) < 0.02
        and outcome.unsampled < 0.1
    )


def measure(folder, rate, kinds=KINDS):
    program, forbid = compile_shares(folder), [compile_with_perf(folder), "refused"]
    rows = []
    for kind in kinds:
        allowed = record_shares(program, folder / "p", kind, SECONDS, rate)
        forbidden = record_shares(program, folder / "p", kind, SECONDS, rate, forbid)
        peer = record_with_perf(program, folder, kind, SECONDS, rate)
        met = [verdict(is_met(each, rate)) for each in (allowed, forbidden)]
        rows.append([kind, cell(allowed), cell(forbidden), cell(peer), ", ".join(met)])
    title = f"{rate} Hz: error of the share in points, of the total, and time with no stack"
    print_table([title, "perf allowed", "perf forbidden", "perf record", "Target"], rows)


def main():
    with tempfile.TemporaryDirectory() as name:
        for rate in RATES:
            measure(Path(name), rate)
