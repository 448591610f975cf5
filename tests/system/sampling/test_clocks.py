"""Totals and shares at every rate, against the CPU clocks of the program itself."""

import re

import pytest
from pytest import approx

from support.build import LIBRARY, nprof, run
from support.shares import KINDS, compile_shares, errors
from support.top import top


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    return compile_shares(tmp_path_factory.mktemp("shares"))


def clock_line(profile):
    return re.search(r"^Clock: (.*)", nprof("-top", profile).stdout, re.MULTILINE)[1]


@pytest.mark.parametrize("frequency", [100, 250, 333, 1000])
def test_the_total_and_each_thread_match_their_clocks(shares, profile, frequency):
    found = errors(shares, profile, "unequal", 1.2, frequency)
    assert abs(found["all"]) < 0.02
    assert abs(found["second"]) < 0.02 and abs(found["first"]) < 0.05


@pytest.mark.parametrize("frequency", [1, 7])
def test_a_slow_rate_gives_a_thread_its_time_to_one_period(shares, profile, frequency):
    assert abs(errors(shares, profile, "kernel", 1.6, frequency)["all"]) * 1.6 <= 1 / frequency


@pytest.mark.parametrize("kind", KINDS)
def test_shares_are_within_3_percent_at_a_high_rate(shares, profile, kind):
    """A busy machine adds time for switching threads, which no sample can place: so it may take
    a few runs to see the error of the sampling alone."""
    for _ in range(5):
        found = errors(shares, profile, kind, 2.5, 10000)
        assert abs(found["all"]) < 0.02
        if "refused" in clock_line(profile):
            pytest.skip("perf_event_open is forbidden here")
        if abs(found["first"]) < 0.03 and abs(found["second"]) < 0.03:
            return
    pytest.fail(f"no run was within 3%; the last: {found}")


def test_without_perf_the_timer_is_weighted_and_the_profile_says_so(program, shares, profile):
    settings = [f"CPUPROFILE={profile}", "CPUPROFILE_FREQUENCY=5000", f"LD_PRELOAD={LIBRARY}"]
    run([program("without_perf.c"), "/usr/bin/env", *settings, shares, "unequal", 0.6])
    assert top(profile).cum["second"] == approx(0.45, abs=0.015)
    assert "timer" in clock_line(profile) and "refused" in clock_line(profile)


@pytest.mark.parametrize("value", ["0", "10001", "fast", "-5"])
def test_a_bad_rate_gets_one_line_and_the_default(shares, profile, value):
    settings = {"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": value, "LD_PRELOAD": LIBRARY}
    result = run([shares, "unequal", 0.05], env=settings)
    assert result.stderr.count("\n") == 1 and "CPUPROFILE_FREQUENCY" in result.stderr
    assert "100 Hz" in clock_line(profile)
