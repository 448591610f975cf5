"""The strip, and the views of time, on profiles whose every sample is known."""

import itertools
import random
import re

import pytest
from selenium.webdriver import Keys
from system.web.test_page import assert_same_as_top, number

from support.timelines import Run
from support.top import top

STRIP = "#strip-canvas"
STALL_MARKS, STRIP_FLOOR = 3, 44  # pixels from its top


def near(*numbers):
    return pytest.approx(numbers, abs=0.004)


def seconds_in_url(reader):
    return [number(end) for end in reader.choices()["range"].split(":")]


def test_dragging_on_the_strip_narrows_every_view_as_the_flag_does(reader, stalling):
    reader.open(stalling)
    reader.gesture(STRIP, (0.4, 30), (0.86, 30))
    assert seconds_in_url(reader) == pytest.approx([8, 17.2], abs=0.12)
    expected = top(f"-range={reader.choices()['range']}", stalling)
    assert 0 < expected.cum["flush"] < 0.4, "the range cuts a wait"
    assert number(reader.point(1, 0.5)[2]) == pytest.approx(expected.total, rel=0.001)
    reader.visit(reader.driver.current_url)
    assert reader.costs().keys() == expected.flat.keys()
    assert_same_as_top(reader.costs(), expected)
    reader.press("3")
    assert reader.boxes()["scan_all"].startswith("0 of 400ms")
    reader.find(".chip.narrowing").click()
    assert reader.text("#total") == "45s wall"

    ranges = [":3.305s", "3305ms:0m17.1s", "17.1:", "9s:2s", "soon"]
    *parts, backward, wordy = reader.totals([{"range": text} for text in ranges])
    assert sum(map(number, parts)) == pytest.approx(45, abs=0.011)
    assert "not applied" in backward and "not applied" in wordy


def test_the_strip_shows_the_load_the_stalls_and_when_a_function_ran(reader, stalling):
    reader.open(stalling)
    assert reader.stalls() == {"scan_all": "3 × up to 200ms", "flush": "400ms"}
    marks = reader.stretches(STRIP, STALL_MARKS, "stall")
    assert [start for start, _ in marks] == near(3.3 / 20, 8.3 / 20, 13.3 / 20, 17 / 20)
    assert reader.stretches(STRIP, 15, "running") == [near(5 / 20, 10 / 20)], "two threads run"
    assert reader.stretches(STRIP, STRIP_FLOOR, "waiting") == [near(17 / 20, 17.4 / 20)]
    reader.type("#search", "match")
    assert reader.stretches(STRIP, STRIP_FLOOR, "marked") == [near(*mark) for mark in marks[:3]]
    reader.type("#ignore", "scan_all")
    assert reader.stalls() == {"flush": "400ms"}


def test_chance_starting_up_phases_and_usual_waits_are_no_stalls(reader, tmp_path):
    run, chance = Run(), random.Random(1)
    run.work(["connect", "main"], 0, 0.2)
    run.work(["load_settings", "main"], 0.2, 1)
    for minute, phase in enumerate(["read", "sort", "join", "write"]):
        run.work([phase, "batch"], 60 * minute, 60 * minute + 10, thread_id=3)
    for tick in range(100, 30_000):
        # The commands take turns, as under a benchmark.
        leaf = chance.choices(["parse", f"command{tick // 200 % 10}", "log"], [5, 4, 1])[0]
        run.work([leaf, "main"], tick / 100, (tick + 1) / 100)
    for second in range(0, 300, 2):
        run.wait(["poll", "watch"], second, second + 1.99, thread_id=2)
        run.work(["check", "watch"], second + 1.99, second + 2, thread_id=2)
    run.work(["save", "main"], 300, 301)
    (tmp_path / "profile").write_bytes(run.profile())
    reader.open(tmp_path / "profile")
    assert reader.stalls() == {} and "running" in reader.text("#load")


def check_timeline(reader):
    """On the page of `stalling`."""
    reader.press("7")
    # Under the axis, each process has a heading; the busiest thread has two lanes of spans.
    rows = {"loop": 48, "idle": 104, "helper": 150}
    for thread, down in rows.items():
        assert reader.gesture("#tracks canvas", (0.02, down))[0] == thread
    assert reader.stretches("#tracks canvas", rows["idle"], "running") == []
    assert len(reader.stretches("#tracks canvas", rows["idle"], "waiting")) == 1
    [(left, right)] = reader.stretches("#tracks canvas", rows["helper"], "running")
    assert reader.gesture("#tracks canvas", (left + 0.002, rows["helper"]))[1].startswith("5.0")
    assert reader.gesture("#tracks canvas", (right - 0.002, rows["helper"]))[1].startswith("9.9")

    # Each column is a second, so the stalls that come every five lie in one row.
    height = reader.find("#heat-map canvas").rect["height"] - 16
    stalls = reader.stretches("#heat-map canvas", int(0.45 * height), "stall")
    assert len(stalls) == 3
    reader.gesture("#heat-map canvas", (sum(stalls[1]) / 2, 0.45 * height), click=True)
    assert seconds_in_url(reader) == pytest.approx([8.25, 8.55], abs=0.002)
    calls = [reader.gesture("#stack-chart canvas", (x, 42)) for x in (0.2, 0.57, 0.97)]
    assert calls[1][:4] == ["scan_all", "Seen", "for", "200ms"]
    assert {calls[0][0], calls[2][0]} <= {"parse", "reply"}
    spans = {reader.gesture("#tracks canvas", (0.57, down))[0] for down in (67, 81)}
    assert spans == {"route=/keys", "user=ann"}


def test_the_timeline_zooms_from_a_heat_map_down_to_stacks_in_order(reader, stalling):
    reader.open(stalling)
    check_timeline(reader)
    reader.press("-", Keys.RIGHT)
    assert seconds_in_url(reader) == pytest.approx([8.25, 8.85], abs=0.005)
    reader.press(Keys.DOWN)
    assert reader.gesture("#stack-chart canvas", (0.5, 25))[0] == "sleep"
    reader.press("0")
    assert reader.find("#heat-map").is_displayed()


def check_slow_requests(reader):
    """On the page of `stalling`."""
    reader.press("8")
    reader.find("#slow-key").send_keys("route")
    rows = [[row[0], row[1], row[2], row[4]] for row in reader.rows("#slow-list")[:5]]
    assert rows[0] == ["/<save>", "17.00s", "400ms", "fsync"]
    assert sorted(rows[1:4]) == [["/keys", f"{t}.30s", "200ms", "match"] for t in (13, 3, 8)]
    assert rows[4][2] == "10ms" and reader.text("#slow-count").startswith("4 of the 1904")
    # The slow have 600 ms in scan_all, which the rest lack; half of the width is theirs.
    assert reader.point(3, 0.1, flame="#slow-flame")[:3] == ["scan_all", "Change", "+600ms"]
    assert reader.point(3, 0.4, flame="#slow-flame")[2].startswith("-")
    reader.find("#slow-list td").click()
    assert reader.point(3, 0.5, flame="#slow-flame")[:3] == ["flush", "Total", "400ms"]


def test_slow_requests_are_listed_shown_and_compared_with_the_rest(reader, stalling):
    reader.open(stalling)
    check_slow_requests(reader)
    assert reader.costs().keys() == {"main", "handle", "flush", "fsync"}
    reader.press("8")
    reader.find("#slow-after").click()
    reader.replace("#slow-length", "0.1 s")
    expected = top(f"-slower_than={reader.choices()['slower']}", stalling)
    assert reader.costs().keys() == expected.flat.keys() and expected.total == 1
    assert_same_as_top(reader.costs(), expected)
    reader.press("8")
    reader.gesture(STRIP, (0.1, 30), (0.3, 30))
    assert reader.text("#slow-count").startswith("1 of the ")


def test_a_hidden_label_and_a_comparison_have_no_view_of_theirs(reader, stalling):
    def tabs():
        return reader.text("#tabs").split("\n")[6:]

    reader.open("-taghide=route|user", stalling)
    assert tabs() == ["Timeline"]
    reader.open(f"-diff_base={stalling}", stalling)
    assert tabs() == [] and not reader.find("#strip").is_displayed()


@pytest.fixture
def leaking(tmp_path):
    """cache gains 1 MB each second. table holds 32 MB from 4 s to 6 s, and buffer 64 MB for a
    millisecond at 8 s."""
    run = Run(is_memory=True)
    for second in range(11):
        run.allocate(["cache", "main"], second, 1 << 20)
        run.resident.append((second, 7, 100 << 20))
    for name, size, start, end in [("table", 32, 4, 6), ("buffer", 64, 8.0002, 8.0012)]:
        run.allocate([name, "main"], start, size << 20)
        run.allocate([name, "main"], end, -size << 20)
    (tmp_path / "heap").write_bytes(run.profile())
    return tmp_path / "heap"


def test_a_click_on_the_chart_of_memory_shows_who_held_it_then(reader, leaking):
    def at(seconds):
        return (64 + (width - 64) * seconds / 10) / width, 50

    reader.open("-alloc_space", leaking)
    assert reader.text("#load") == "Up to 73MB in use, 100MB resident"
    reader.press("7")
    width = reader.find("#memory-canvas").rect["width"]
    assert reader.text("#holders").split() == ["cache", "buffer", "table", "resident"]
    words = reader.gesture("#memory-canvas", at(5.5))
    assert words[-9:] == "Resident 100MB In use 38MB cache 6MB table 32MB".split()
    reader.gesture("#memory-canvas", at(8), click=True)
    assert reader.point(2, 0.5, flame="#memory-flame")[:3] == ["buffer", "Total", "64MB"]
    assert_same_as_top(
        reader.costs(), top(f"-range={reader.choices()['range']}", leaking, unit="B")
    )
    reader.gesture(STRIP, (0.55, 30), (0.75, 30))
    assert reader.costs() == {
        "table": ("-32MB", "-32MB"),
        "cache": ("+2MB", "+2MB"),
        "main": ("0", "-30MB"),
    }


def test_a_page_with_very_many_samples_keeps_their_sums_and_their_picture(reader, tmp_path):
    """Such a page rounds times to a millisecond, and draws from sums over windows."""
    run = Run()
    for thread in range(1, 9):
        run.work(["steady", "main"], 0.000_321 * thread, 640, thread_id=thread)
    run.work(["extra", "main"], 160.000_7, 320, thread_id=9)
    (tmp_path / "profile").write_bytes(run.profile())
    reader.open(tmp_path / "profile")
    assert reader.stretches(STRIP, 2, "running") == [near(0.25, 0.5)]
    for text in ["159.999s:160.031s", "1.003s:400.002s"]:
        reader.totals([{"range": text}])
        assert_same_as_top(reader.costs(), top(f"-range={text}", tmp_path / "profile"))


def test_slow_requests_pass_a_filter_though_an_inner_label_is_hidden(reader, stalling):
    reader.open("-taghide=route", stalling)
    reader.press("8")
    reader.type("#focus", "scan_all")
    assert [row[2] for row in reader.rows("#slow-list")] == ["200ms"] * 3


def test_the_url_alone_says_which_requests_are_slow(reader, stalling):
    def shown():
        return [reader.find(box).get_property("value") for box in ("#slow-key", "#slow-length")]

    reader.open(stalling)
    reader.press("8")
    at_first = shown()
    reader.replace("#slow-length", "300ms")
    reader.driver.back()
    assert shown() == at_first

    reader.totals([{"view": "slow", "slower": "route=0.3s"}])
    reader.find("#slow-list td").click()
    reader.visit(reader.driver.current_url)
    assert shown() == ["route", "300ms"] and "/<save>" in reader.text("#slow-list .selected")


def test_a_threshold_that_cannot_apply_is_explained(reader, stalling):
    reader.open(stalling)
    for problem in reader.totals([{"slower": text} for text in ["1s", "route=x", "rout=1s"]]):
        assert "not applied" in problem


def test_the_first_thread_that_ran_in_a_range_has_its_stacks_shown(reader, tmp_path):
    run = Run()
    run.wait(["read", "main"], 0, 2, thread="early")
    run.work(["load", "main"], 2, 3, thread="early")
    run.work(["save", "main"], 4, 4.5, thread="late", thread_id=2)
    (tmp_path / "profile").write_bytes(run.profile())
    reader.open(tmp_path / "profile")
    reader.totals([{"view": "timeline", "range": "4s:"}])
    assert reader.text("#detail-note").startswith("late 2.")


def test_a_label_that_is_too_long_loses_only_its_end(reader, tmp_path):
    run = Run()
    route = "shop/<item>/" + "🙂" * 100
    for start, end in itertools.pairwise([0, 0.1, 0.21, 0.33, 0.46, 0.6]):
        spans = run.span("route", route, start, end)
        run.work(["main"], start, end, spans=spans, thread="pool/<io>/" + "x" * 50)
    (tmp_path / "profile").write_bytes(run.profile())
    reader.open(tmp_path / "profile")
    reader.run(
        """window.written = new Set();
        CanvasRenderingContext2D.prototype.fillText = (text) => written.add(escape(text));"""
    )
    reader.press("7")
    cut = [text for text in reader.run("return [...written]") if text.endswith("%u2026")]
    whole_letters = r"(shop/%3Citem%3E/(%uD83D%uDE42)+|pool/%3Cio%3E/x+)%u2026"
    assert len(cut) > 1 and all(re.fullmatch(whole_letters, text) for text in cut), cut


@pytest.mark.parametrize("origin, clock", [(1_700_000_000, "2023-11-14"), (86_400, "running")])
def test_a_moment_has_a_date_unless_times_count_from_boot(
    reader, tmp_path, monkeypatch, origin, clock
):
    """As perf's do."""
    monkeypatch.setattr("support.timelines.ORIGIN", origin * 10**9)
    run = Run()
    run.work(["main"], 0, 1)
    (tmp_path / "profile").write_bytes(run.profile())
    reader.open(tmp_path / "profile")
    assert reader.gesture(STRIP, (0.5, 30))[2] == clock
