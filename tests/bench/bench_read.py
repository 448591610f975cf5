"""Reading and merging beside Go pprof, and how both grow at ten times the size."""

import random
import statistics
import tempfile
from pathlib import Path

from support.build import NPROF
from support.measure import Cost, cost_of, print_table, race, sized, verdict
from support.peers import MORE_PROFILES, go_pprof_path
from support.profiles import proto_profile

LARGE = MORE_PROFILES / "large.cpu"
# In step with the input is 10; the rest is for caches that the larger input no longer fits.
MOST_GROWTH = 15
WORKERS, STACKS = sized((1000, 20000), (5, 200))


def random_stacks(count, functions):
    generator = random.Random(count)
    names = [f"service::Handler{index}::run" for index in range(functions)]
    return [generator.choices(names, k=generator.randint(5, 30)) for _ in range(count)]


def save(path, stacks):
    path.write_bytes(proto_profile([(stack, 10**7) for stack in stacks]))
    return path


def worker_profiles(folder, count):
    """Workers run the same code, so each has its own share of one set of stacks."""
    stacks = random_stacks(3000, 1000)
    generator = random.Random(0)
    return [save(folder / f"worker{n}", generator.sample(stacks, 200)) for n in range(count)]


def top_cost(tool, paths, runs=5):
    return cost_of([tool, "-top", *paths], runs=runs)


def describe(cost):
    return f"{cost.cpu * 1000:.0f} ms, {cost.memory / 2**20:.0f} MB"


def beside_go(work, paths, target, pairs):
    tools = NPROF, go_pprof_path()
    our_memory, their_memory = (top_cost(tool, paths, runs=1).memory for tool in tools)
    times = race(*([tool, "-top", *paths] for tool in tools), pairs)
    ours = Cost(statistics.median(times.ours), our_memory)
    theirs = Cost(statistics.median(times.theirs), their_memory)
    met = times.ratio >= target and ours.memory <= theirs.memory
    return work, describe(ours), describe(theirs), times, target, verdict(met)


def growth(work, small, large):
    before, after = top_cost(NPROF, small), top_cost(NPROF, large, runs=2)
    met = max(after.cpu / before.cpu, after.memory / before.memory) <= MOST_GROWTH
    return work, describe(before), describe(after), verdict(met)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workers = worker_profiles(folder, WORKERS)
        rows = [beside_go("-top on large.cpu", [LARGE], 20, pairs=20)] if LARGE.exists() else []
        rows.append(beside_go(f"merging {WORKERS:,} profiles", workers, 4, pairs=3))
        print_table(["Work", "nprof", "Go pprof", "Times faster", "Target", ""], rows)

        small, large = (
            save(folder / str(n), random_stacks(n, n // 10)) for n in (STACKS, 10 * STACKS)
        )
        rows = [growth(f"-top on {STACKS:,} stacks", [small], [large])]
        rows.append(growth(f"merging {WORKERS:,} profiles", workers, workers * 10))
        print_table(["Work", "At this size", "At ten times", ""], rows)
