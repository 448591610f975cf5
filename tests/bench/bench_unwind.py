"""What a frame costs to unwind, beside unw_step and each of gperftools' methods."""

import shutil
import tempfile
from pathlib import Path

from support.build import LIBRARY
from support.measure import print_table, verdict
from support.peers import GPERFTOOLS, conda_environment
from support.unwinders import Probe

TARGET = 10
API = "nprof's ProfilerGetStackTrace"


def unwinders():
    found = {name: {"UNWINDER": name} for name in ["nprof", "unw_step"]}
    found[API] = {"UNWINDER": LIBRARY}
    releases = {"2.10": GPERFTOOLS}
    if shutil.which("micromamba"):
        releases["2.18"] = conda_environment("gperftools", "gperftools") / "lib/libprofiler.so.0"
    for release, library in releases.items():
        for method in ["libunwind", "libgcc", "generic_fp"]:
            settings = {"UNWINDER": library, "TCMALLOC_STACKTRACE_METHOD": method}
            found[f"gperftools {release}, {method}"] = settings
    return found


def frame_costs(totals):
    """Nanoseconds in a real sample and in the same walk repeated, or None if stacks are cut."""
    if totals.whole < 0.9 * totals.samples:
        return [None, None]
    return [totals.first_time / totals.frames, totals.second_time / totals.frames]


def ratios(peers, ours):
    best = (min(filter(None, column)) for column in zip(*peers))
    return [f"{a / b:.1f}× ({TARGET}× {verdict(a / b >= TARGET)})" for a, b in zip(best, ours)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(Path(folder))
        compared = {name: probe.run(each, UNWINDER="both") for name, each in probe.commands.items()}
        costs = {
            name: [
                cost
                for command in probe.commands.values()
                for cost in frame_costs(probe.run(command, **settings))
            ]
            for name, settings in unwinders().items()
        }
    print_table(
        ["Program", "stacks", "mean depth", "whole", "unlike unw_step's (target 0)"],
        [
            [name, each.samples, each.frames // each.samples, each.whole, each.different]
            for name, each in compared.items()
        ],
    )
    gperftools = [row for name, row in costs.items() if name.startswith("gperftools")]
    print_table(
        ["For each frame", *(f"{name}, {when}" for name in compared for when in ["cold", "warm"])],
        [
            *(
                [name, *(f"{cost:.1f} ns" if cost else "stacks cut" for cost in row)]
                for name, row in costs.items()
            ),
            ["unw_step ÷ nprof", *ratios([costs["unw_step"]], costs["nprof"])],
            ["best gperftools ÷ nprof", *ratios(gperftools, costs["nprof"])],
            ["best gperftools ÷ ProfilerGetStackTrace", *ratios(gperftools, costs[API])],
        ],
    )
