"""Profiles as nprof.dask makes them: a worker's label stands in for the ids of its process."""

import json
import re

import pytest

from support.build import NPROF, nprof
from support.measure import cost_of
from support.profiles import proto_profile
from support.timelines import Run

SECOND = 10**9
WALL_TYPES = [("wall", "nanoseconds"), ("blocking", "nanoseconds")]


def gil_line(folder, processes):
    """Each process holds its GIL for a quarter of the run. It is a list of its workers."""
    samples = []
    for workers in processes:
        samples.append((["idle"], (8 * SECOND, 0), {"worker": workers[0]}))
        for worker in workers:
            labels = {"worker": worker, "task": "sum", "gil": "held"}
            samples.append((["work"], (2 * SECOND // len(workers), 0), labels))
    path = folder / "cluster.pb.gz"
    path.write_bytes(
        proto_profile(samples, types=WALL_TYPES, default_type="wall", duration=8 * SECOND)
    )
    return re.search(r"^GIL: (.*), waited", nprof("-top", path).stdout, re.M)[1]


@pytest.mark.parametrize(
    "processes, expected",
    [
        ([["a"], ["b"], ["c"]], "held 25% of the time in 3 processes"),
        ([["a", "b"]], "held 25% of the time"),
        ([["a"], ["(other)"], ["(other)"]], "held for 6s"),
    ],
)
def test_each_process_has_a_gil_of_its_own(tmp_path, processes, expected):
    assert gil_line(tmp_path, processes) == expected


def test_exports_keep_the_workers_threads_apart(tmp_path):
    run, path = Run(), tmp_path / "cluster.pb.gz"
    run.work(["sum"], 0, 2, worker="a")
    run.work(["sum"], 0, 1, worker="b")
    path.write_bytes(run.profile())
    firefox, speedscope = (
        json.loads(nprof(report, "-output=-", path).stdout)
        for report in ("-firefox", "-speedscope")
    )
    assert [(each["pid"], each["processName"]) for each in firefox["threads"]] == [
        ("a", "a"),
        ("b", "b"),
    ]
    assert [(each["name"], each["endValue"]) for each in speedscope["profiles"]] == [
        ("main (1) on a", 2 * SECOND),
        ("main (1) on b", SECOND),
    ]


def test_a_page_takes_little_memory_for_each_event_of_one_long_track(tmp_path):
    run, path, events = Run(), tmp_path / "worker.pb.gz", 2_000_000
    run.work(["sum"], 0, 100)
    path.write_bytes(run.profile())
    copies = events // len(*run.events.values())
    one, many = (
        cost_of([NPROF, "-html", f"-output={tmp_path}/page.html", *[path] * count]).memory
        for count in (1, copies)
    )
    assert many - one < 40 * events, "an event takes 40 bytes unpacked"
