"""The timeline of one of perf's events that is no clock."""

import json
import re

import pytest
from pytest import approx

from support.build import nprof
from support.pages import page_data
from system.timeline.reports import steps

MILLISECOND = 10**6


@pytest.fixture(params=[("cycles", 3_000_000), ("cache-misses", 700)], ids=lambda pair: pair[0])
def recording(request, tmp_path):
    """A thread with a sample each millisecond. It stalls for 100, and later sleeps for 300."""
    event, period = request.param
    path = tmp_path / "perf.txt"
    path.write_text(
        "".join(
            f"server 5/5 {100 + tick / 1000:.6f}: {period} {event}:\n"
            f"\t4010 {'stall' if 1000 <= tick < 1100 else 'work'} (/x)\n\t4020 main (/x)\n\n"
            for tick in [*range(2000), *range(2300, 3000)]
        )
    )
    return path, period


def test_steps_are_in_the_events_own_unit(recording):
    path, period = recording
    rows = dict(steps("-step=100ms", path))
    assert re.search(rf"<- {100 * period} more than usual in stall$", rows[1.0])
    assert re.search(rf"<- {100 * period} less than usual$", rows[2.1])
    assert "%" not in rows[1.0].partition("|")[0], "the load of a processor is unknown"
    assert len(steps(path)) == 60


def test_a_sample_is_as_long_as_the_threads_usual_interval(recording):
    path, period = recording
    exported = json.loads(nprof("-firefox", "-output=-", path).stdout)
    samples = exported["threads"][0]["samples"]
    assert exported["meta"]["interval"] == approx(1)
    assert set(samples["threadCPUDelta"]) == {1000} and set(samples["weight"]) == {period}
    page = json.loads(page_data(nprof("-html", "-output=-", path, text=False).stdout))
    assert page["timelineHeader"]["period"] == approx(MILLISECOND)
