"""Samples carry the thread's name and labels as they were at the time."""

import re

import pytest
from pytest import approx

from support.build import nprof, run
from support.top import top


def selected(profile, *flags):
    return sum(top(*flags, profile).flat.values())


def about(seconds):
    return approx(seconds, abs=0.03)


def test_a_thread_goes_by_the_name_that_it_had(program, record, profile):
    record(program("named.cc"), "names")
    assert selected(profile, "-thread=^io-reader$") == about(0.2)
    assert selected(profile, "-thread=^io-writer$") == about(0.1)
    # A name that is written to /proc is noticed within 16 samples.
    assert 0.22 <= selected(profile, "-thread=by proc") <= 0.43
    assert selected(profile, "-thread=compute|proc") == about(0.7)


@pytest.mark.parametrize("settings", [{}, {"CPUPROFILE_FREQUENCY": 2000}])
def test_only_matching_threads_are_recorded(program, record, profile, settings):
    record(program("named.cc"), "names", NPROF_THREADS="^io-(read|writ)er$", **settings)
    assert top(profile).total == about(0.3)
    assert "compute" not in nprof("-threads", profile).stdout


def test_only_matching_threads_are_recorded_in_wall_mode(program, record, profile):
    record(program("named.cc"), "names", NPROF_THREADS="^io-", CPUPROFILE_REALTIME=1)
    names = re.findall(r"\d  (\S+)$", nprof("-threads", profile).stdout, re.MULTILINE)
    assert set(names) == {"io-reader", "io-writer"}


def test_a_bad_pattern_is_named_and_the_host_runs_on(program, profile):
    result = run([program("named.cc"), "limits"], env={"CPUPROFILE": profile, "NPROF_THREADS": "("})
    assert result.stderr.count("\n") == 1 and "NPROF_THREADS" in result.stderr


def test_labels_nest_and_stay_with_their_thread(program, record, profile):
    record(program("named.cc"), "labels")
    assert selected(profile, "-tagfocus=route=^/search$") == about(0.3)
    assert selected(profile, "-tagfocus=route=café <b>") == about(0.1)
    assert selected(profile, "-tagfocus=tenant=acme") == about(0.5)
    assert selected(profile, "-tagignore=tenant=acme") == about(0.1)
    assert "/café <b>" in nprof("-tags", profile).stdout


def test_endless_label_values_meet_the_limit_and_lose_no_time(program, record, profile):
    truth = record(program("named.cc"), "endless", CPUPROFILE_FREQUENCY=10000)
    report = top(profile)
    assert report.total == approx(truth["all"], rel=0.02)
    assert not [name for name in report.flat if name.startswith("[lost")]
    tags = nprof("-tags", "-nodecount=0", profile).stdout
    assert len(re.findall(r"\): \d+$", tags, re.MULTILINE)) <= 10000 + 1  # and the thread's id
    if "perf" in nprof("-top", profile).stdout.partition("Clock:")[2].split("\n")[0]:
        assert "(other)" in tags


def test_labels_past_their_limits_are_refused_or_cut(program, record):
    checks = record(program("named.cc"), "limits")
    del checks["all"]
    assert checks == dict.fromkeys(
        ["empty_key", "long_key", "too_many", "cut_between_letters", "cleared"], 1
    )


def test_a_thread_is_not_taken_for_an_ended_one_with_the_same_id(program, profile):
    alone = ["unshare", "-rpf", "--mount-proc"]
    if run([*alone, "test", "-w", "/proc/sys/kernel/ns_last_pid"], check=False).returncode:
        pytest.skip("run where `unshare -rpf` is allowed, to choose a thread's id")
    run([*alone, program("successors.c", "-ldl"), "id", profile], cwd=profile.parent)
    assert top(profile).cum["work"] == about(0.3)


def test_a_thread_is_not_taken_for_an_ended_one_with_the_same_stack(program, profile):
    run([program("successors.c", "-ldl"), "stack", profile])
    assert top(profile).cum["work"] == approx(2 * 0.3, abs=0.06)
