"""Totals and shares at every rate, against the CPU clocks of the program itself."""

import re

import pytest
from pytest import approx

from support.build import LIBRARY, nprof, run
from support.shares import compile_shares, compile_with_perf, outcome_of, record_shares
from support.top import top

TICK = 0.004


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    return compile_shares(tmp_path_factory.mktemp("shares"))


@pytest.fixture(scope="module")
def with_perf(tmp_path_factory):
    return compile_with_perf(tmp_path_factory.mktemp("filter"))


@pytest.fixture(scope="module")
def needs_perf(shares, tmp_path_factory):
    profile = tmp_path_factory.mktemp("trial") / "p"
    if "refused" in record_shares(shares, profile, "kernel", 0.02).clock:
        pytest.skip("run as root, or set kernel.perf_event_paranoid=2, for perf")


def preloaded(shares, profile, kind, seconds, frequency=100, prefix=()):
    """With no `nprof record`, which would make up for what the total lacks."""
    settings = [f"CPUPROFILE={profile}", f"CPUPROFILE_FREQUENCY={frequency}"]
    command = [*prefix, "env", *settings, f"LD_PRELOAD={LIBRARY}", shares, kind, seconds]
    return outcome_of(run(command).stdout, profile)


@pytest.mark.parametrize("frequency", [100, 250, 333, 1000])
def test_the_total_and_each_thread_match_their_clocks(shares, profile, frequency):
    found = preloaded(shares, profile, "unequal", 1.2, frequency)
    assert abs(found.error("all")) < 0.02
    assert abs(found.error("second")) < 0.02 and abs(found.error("first")) < 0.05


@pytest.mark.parametrize("frequency", [1, 7])
def test_a_slow_rate_gives_a_thread_its_time_to_one_period(shares, profile, frequency):
    found = preloaded(shares, profile, "kernel", 1.6, frequency)
    assert abs(found.shown["all"] - found.truth["all"]) <= 1 / frequency


@pytest.mark.parametrize("kind", ["kernel", "short", "threads", "in-step"])
def test_shares_are_within_3_points_at_a_high_rate(needs_perf, shares, profile, kind):
    found = preloaded(shares, profile, kind, 2, 10000)
    assert abs(found.error("all")) < 0.02
    assert abs(found.share_error) < 0.03


def test_work_in_step_with_the_tick_gets_its_shares_by_default(needs_perf, shares, profile):
    found = preloaded(shares, profile, "in-step", 1.5)
    assert abs(found.share_error) < 4 * found.deviation(0.01)
    assert "may be" not in found.report


def test_ticks_alone_warn_of_a_program_that_follows_the_clock(with_perf, shares, profile):
    found = preloaded(shares, profile, "in-step", 1, 1000, [with_perf, "refused"])
    assert "shares may be off" in found.clock and "refused" in found.clock


@pytest.mark.parametrize("kind", ["threads", "processes"])
@pytest.mark.parametrize("verdict", ["allowed", "refused"])
def test_a_short_life_is_sampled_from_its_start(with_perf, shares, profile, kind, verdict):
    # Beside other tests, ticks would miss many of them. Without the right, nice only says so.
    found = preloaded(shares, profile, kind, 2, 250, ["nice", "-n", -20, with_perf, verdict])
    # A crowded machine switches threads on its ticks, and so starts new ones in step with them.
    if "may be in the wrong functions" in found.report:
        assert "refused" in found.clock and abs(found.share_error) < 0.35
    else:
        assert abs(found.share_error) < 4 * found.deviation(TICK) + 0.05 * (verdict == "refused")
    assert found.error("first") + found.error("second") == approx(0, abs=0.2)


@pytest.mark.parametrize("verdict", ["allowed", "refused"])
def test_equal_lives_back_to_back_are_right_or_warned_of(with_perf, shares, profile, verdict):
    prefix = ["nice", "-n", -20, with_perf, verdict]
    found = preloaded(shares, profile, "back-to-back", 2, 250, prefix)
    if "may be in the wrong functions" in found.report:
        assert "refused" in found.clock
    else:
        assert abs(found.share_error) < 4 * found.deviation(TICK) + 0.05 * (verdict == "refused")


def test_without_perf_each_tick_weighs_several_periods(with_perf, shares, profile):
    found = preloaded(shares, profile, "unequal", 0.6, 5000, [with_perf, "refused"])
    assert found.shown["second"] == approx(0.45, abs=0.015)
    assert "timer" in found.clock and "refused" in found.clock
    assert "may be in the wrong" not in found.report


@pytest.mark.parametrize("verdict", ["allowed", "fatal"])
def test_an_inherited_filter_is_tried_at_no_risk(needs_perf, with_perf, shares, profile, verdict):
    found = preloaded(shares, profile, "kernel", 0.05, prefix=[with_perf, verdict])
    assert ("refused" in found.clock) == (verdict == "fatal")


@pytest.mark.parametrize("verdict", ["allowed", "refused"])
def test_page_faults_are_the_kernels_time(with_perf, shares, profile, verdict):
    found = preloaded(shares, profile, "faults", 1, 1000, [with_perf, verdict])
    kernel = top("-tagfocus=cpu_mode=kernel", profile)
    assert kernel.cum["first"] > 0.6 * found.shown["first"]
    assert kernel.cum.get("second", 0) < 0.1 * found.shown["second"]
    assert re.search(r"^CPU mode: \S+ user, \S+ kernel", found.report, re.M)
    assert re.search(r"^In the kernel: .* of touch_pages$", found.report, re.M)
    listing = nprof("-list=touch_pages", profile).stdout
    assert re.search(r"(offset.*|offset\] = 1;)  \[\d+% in the kernel\]", listing)


@pytest.mark.parametrize("value", ["0", "10001", "fast", "-5"])
def test_a_bad_rate_gets_one_line_and_the_default(shares, profile, value):
    settings = {"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": value, "LD_PRELOAD": LIBRARY}
    result = run([shares, "unequal", 0.05], env=settings)
    assert result.stderr.count("\n") == 1 and "CPUPROFILE_FREQUENCY" in result.stderr
    assert "100 Hz" in outcome_of(result.stdout, profile).clock
