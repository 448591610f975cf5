"""The flags that read a timeline."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings, strategies
from pytest import approx

from support.build import SOURCE, built_once, nprof, run
from support.peers import conda_environment, go_pprof
from support.targets import wait_until
from support.top import parse_top, top
from system.timeline.reports import SLACK, assert_only_within, slowest, steps

OLD = SOURCE / "tests/system/sampling/version-1.profile"


@pytest.fixture(scope="module")
def cpu(record):
    return record("requests")


@pytest.fixture(scope="module")
def wall(record):
    return record("requests", wall=True)


@pytest.fixture(scope="module")
def named(wall, tmp_path_factory):
    path = tmp_path_factory.mktemp("named") / "p.pb.gz"
    nprof("-proto", f"-output={path}", wall.path)
    return path


def stacks(*arguments):
    lines = nprof("-collapsed", *arguments).stdout.splitlines()
    return {stack: int(value) for stack, _, value in (line.rpartition(" ") for line in lines)}


@settings(max_examples=6, deadline=None, derandomize=True)
@given(
    strategies.lists(strategies.integers(1, 1_000_000), min_size=1, max_size=2, unique=True),
    strategies.sampled_from(["wall", "samples"]),
)
def test_ranges_add_up_to_the_whole_for_every_stack(named, cuts, sample_type):
    edges = ["", *(f"{cut}us" for cut in sorted(cuts)), ""]
    sums = {}
    for start, end in zip(edges, edges[1:]):
        for stack, value in stacks(
            f"-range={start}:{end}", f"-sample_index={sample_type}", named
        ).items():
            sums[stack] = sums.get(stack, 0) + value
    assert sums == stacks(f"-sample_index={sample_type}", named)


def test_durations_may_be_typed_in_many_ways(named):
    expected = stacks("-range=0.25s:90s", named)
    for text in ["250ms:1m30s", " .25 : 1.5 MIN ", "250000µs:", "250 milliseconds:1h"]:
        assert stacks(f"-range={text}", named) == expected


@pytest.mark.parametrize(
    "flag, message",
    [
        ("-range=2s", "takes FROM:TO"),
        ("-range=2s:1s", "does not end after it starts"),
        ("-range=1kB:", "not a duration"),
        ("-range=1m30:", "not a duration"),
        ("-range=1h:", "outside the profile, which covers 0.000s to"),
        ("-slower_than=200ms", "takes KEY=DURATION"),
        ("-slower_than=path=1s", 'no spans of "path", only of route, user'),
        ("-step=1us", "more than 5000 steps"),
    ],
)
def test_a_wrong_value_gets_its_cause(named, flag, message):
    result = nprof("-timeline", flag, named, check=False)
    assert result.returncode != 0 and message in result.stderr


@pytest.mark.parametrize(
    "flag", ["-timeline", "-firefox", "-slowest=a", "-range=:1s", "-slower_than=a=1s"]
)
def test_a_profile_with_no_timeline_says_why_a_flag_cannot_apply(flag):
    result = nprof(flag, OLD, check=False)
    assert result.returncode == 1 and "has no timeline, since it was written by" in result.stderr


def test_a_merge_with_a_file_that_has_none_has_none(wall):
    for files in [(wall.path, OLD), (OLD, wall.path)]:
        assert "not every file" in nprof("-timeline", *files, check=False).stderr


def test_profile_proto_keeps_the_timeline_and_go_pprof_its_totals(wall, named):
    assert_only_within(wall.times, "busy_request", named)
    assert slowest("route", named) == slowest("route", wall.path)
    assert parse_top(go_pprof("-top", "-unit=us", named).stdout).total == top(wall.path).total


def test_a_hidden_label_leaves_no_span_in_profile_proto(wall, tmp_path):
    nprof("-proto", "-taghide=user", f"-output={tmp_path}/p.pb.gz", wall.path)
    assert b"<ann>" not in run(["zcat", tmp_path / "p.pb.gz"], text=False).stdout
    assert slowest("route", tmp_path / "p.pb.gz") == slowest("route", wall.path)


def test_two_ranges_are_compared_in_one_command(cpu):
    start, end = cpu.times["busy_request"]
    before, after = f":{start - SLACK}", f"{start - SLACK}:{end + SLACK}"
    difference = top(f"-range={after}", f"-diff_range={before}", cpu.path)
    first, second = top(f"-range={before}", cpu.path), top(f"-range={after}", cpu.path)
    assert difference.total == first.total
    assert difference.cum["scan_all"] == second.cum["scan_all"]
    assert difference.cum["serve"] == approx(second.cum.get("serve", 0) - first.cum["serve"])


def test_with_a_base_a_range_is_taken_from_both_sides(cpu):
    start, _ = cpu.times["busy_request"]
    assert stacks(f"-range=:{start}", f"-base={cpu.path}", cpu.path) == {}


def test_the_shell_takes_a_range_as_a_setting(cpu):
    start, _ = cpu.times["busy_request"]
    shown = nprof(cpu.path, input=f"range=:{start - SLACK}\ntop 50\nrange=\ntop 50\n").stdout
    narrowed, whole = shown.split("flat%")[1:]
    assert "scan_all" not in narrowed and "scan_all" in whole


@pytest.mark.parametrize("kind", ["cpu", "wall"])
def test_the_slowest_spans_have_their_times_and_places(request, kind):
    recording = request.getfixturevalue(kind)
    spans = slowest("route", recording.path)
    assert len(spans) == 10 and spans == sorted(spans, key=lambda span: -span.length)
    blocked, busy = sorted(spans[:2], key=lambda span: span.value, reverse=True)
    for span, name in [(busy, "busy_request"), (blocked, "blocked_request")]:
        start, end = recording.times[name]
        assert span.start == approx(start, abs=SLACK) and span.is_finished
        assert span.length == approx(end - start, abs=0.02)
    assert busy.running == approx(0.2, abs=0.05) and "scan_all" in busy.places
    assert blocked.value == "/save" and blocked.waiting > 0.3 and blocked.running < 0.08
    assert ("await_disk" if kind == "wall" else "[not running") in blocked.places
    assert [span.value for span in slowest("user", recording.path)] == ['<ann> "é"']


def test_slower_than_keeps_the_samples_of_long_spans_alone(wall):
    least = min(end - start for start, end in wall.times.values()) - 0.03
    kept, whole = top(f"-slower_than=route={least}", wall.path), top(wall.path)
    assert kept.cum["scan_all"] == whole.cum["scan_all"]
    assert kept.cum["await_disk"] == whole.cum["await_disk"]
    assert "request" not in kept.cum


def test_the_timeline_adds_up_and_marks_a_blocked_stall(record):
    # In the usual short run the stall is a third of the time, and so counts as a phase.
    wall = record("requests", wall=True, REQUESTS=900)
    rows = steps("-unit=us", "-step=100ms", wall.path)
    total = sum(float(re.match(r". +\S+ +([\d.]+)", line)[1]) for _, line in rows) / 1e6
    assert total == approx(top(wall.path).total, rel=1e-4)
    marked = [(start, line) for start, line in rows if line.startswith("*")]
    start, end = wall.times["blocked_request"]
    cause = r"more than usual in clock_nanosleep, [\d.]+ms in await_disk$"
    assert any(start - 0.1 < at < end and re.search(cause, line) for at, line in marked)


def test_speedscope_gets_the_samples_in_time_order(wall):
    document = json.loads(nprof("-speedscope", wall.path).stdout)
    names = [frame["name"] for frame in document["shared"]["frames"]]
    thread = document["profiles"][0]
    total = sum(sum(each["weights"]) for each in document["profiles"])
    assert total == approx(top(wall.path).total * 1e9)
    kinds = {"request": "r", "busy_request": "B", "blocked_request": "W"}
    order = "".join(kinds.get(names[frame], "") for stack in thread["samples"] for frame in stack)
    assert re.fullmatch(r"r+[rB]+r+[rW]+r+", order) and "W" not in order.rpartition("B")[0]


def test_the_firefox_profilers_own_reader_finds_the_stall_and_the_spans(wall, tmp_path):
    node = conda_environment("node", "nodejs=24") / "bin" / "node"
    install = ["npm", "install", "--ignore-scripts", "@firefox-devtools/profiler-cli@0.10.0"]
    prefix = built_once("profiler-cli", lambda path: run([*install, "--prefix", path]))
    script = prefix / "node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"
    env = {
        "HOME": str(tmp_path),
        "PROFILER_CLI_SESSION_DIR": ".",
        "PROFILER_CLI_NO_SYMBOLICATE": "1",
    }

    def ask(*words):
        return run([node, script, *words, "--session=test"], env=env, cwd=tmp_path).stdout

    nprof("-firefox", f"-output={tmp_path}/p.json", wall.path)
    # Its `load` command gives the daemon only half a second to start.
    command = [node, script, "--daemon", "p.json", "--session", "test"]
    daemon = subprocess.Popen(command, env=env, cwd=tmp_path)
    try:
        log = tmp_path / "test.log"
        wait_until(lambda: log.exists() and "loaded successfully" in log.read_text())
        start, end = wall.times["blocked_request"]
        markers = json.loads(ask("thread", "markers", "--thread=t-0", "--json"))["byType"][0]
        ask("zoom", "push", f"{start - SLACK:.3f},{end + SLACK:.3f}")
        functions = json.loads(ask("thread", "functions", "--thread=t-0", "--json"))["functions"]
    finally:
        daemon.kill()
        daemon.wait()
    totals = {function["name"]: function["totalSamples"] / 1000 for function in functions}
    assert totals["await_disk"] == approx(top(wall.path).cum["await_disk"])
    (span,) = (marker for marker in markers["topMarkers"] if marker["label"] == "route=/save")
    assert (span["start"] / 1000, span["duration"] / 1000) == approx((start, end - start), abs=0.02)
