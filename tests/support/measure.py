"""Measures commands, and prints a benchmark's results as ratios to a peer."""

import math
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass


def sized(full, brief):
    """`brief` is for tests/system/bench, which only shows that the benchmarks still run."""
    return brief if "NPROF_TEST_BRIEF" in os.environ else full


@dataclass
class Cost:
    cpu: float  # seconds, children included
    memory: int  # bytes resident at the peak, in the largest process


def cost_of(command, env=None, runs=1):
    """The cheapest of several runs, since noise only ever adds."""
    costs = []
    for _ in range(sized(runs, 1)):
        # GNU time starts the command from a small process: a fork of ours would count our memory.
        with tempfile.NamedTemporaryFile("r") as peak:
            settings = [f"{name}={value}" for name, value in (env or {}).items()]
            words = ["time", "-f%M", "-o", peak.name, "env", *settings, *map(str, command)]
            child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
            assert status == 0, command
            costs.append(Cost(usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024))
    return min(costs, key=lambda cost: cost.cpu)


def cpu_time_of(command, env=None):
    """Seconds, with no wrapper's added."""
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    child = subprocess.Popen(command, env=environment, **quiet)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0, command
    return usage.ru_utime + usage.ru_stime


class Estimate:
    """The mean of a benchmark's rounds. It formats with its standard error."""

    def __init__(self, values):
        values = list(values)
        self.mean = statistics.mean(values)
        self.error = statistics.stdev(values) / len(values) ** 0.5 if values[1:] else math.nan

    def __format__(self, form):
        return f"{self.mean:{form}} ± {self.error:{form}}"

    def __str__(self):
        return f"{self:.1%}"


@dataclass
class Race:
    """Each side's CPU seconds, in pairs that ran one after the other."""

    ours: list
    theirs: list

    @property
    def ratios(self):
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs)]

    @property
    def ratio(self):
        return statistics.mean(self.ratios)

    def __str__(self):
        """The mean ratio, its standard error, and the worst pair's."""
        return f"{Estimate(self.ratios):.1f} (least {min(self.ratios):.1f})"


def race(our_command, their_command, pairs, env=None):
    commands = our_command, their_command
    times = [[cpu_time_of(each, env) for each in commands] for _ in range(sized(pairs, 2))]
    return Race(*zip(*times))


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def verdict(met):
    return "met" if met else "MISSED"
