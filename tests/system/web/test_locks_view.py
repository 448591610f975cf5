"""The Locks view, and the way from a wait to its holder."""

import pytest
from selenium.webdriver import Keys

from support.build import compile_program
from support.locks import SUPPORT, by_lock
from support.profiles import proto_profile
from system.locks.test_locks import KINDS, record
from system.web.test_page import number


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locks")
    record(folder / "p.out", compile_program(KINDS, folder / "kinds", f"-I{SUPPORT}"), 1)
    return folder / "p.out"


def test_the_view_lists_the_locks_as_the_tool_does(reader, locked):
    reader.open(locked)
    reader.find("#locks-tab").click()
    rows = {row[2]: row for row in reader.rows("#lock-list")}
    expected = by_lock(locked, "blocking")
    assert list(rows)[0] == "written" and rows.keys() == expected.keys()
    assert number(rows["plain"][0]) == pytest.approx(expected["plain"][""], rel=0.01)
    assert (rows["plain"][3], rows["being_read"][3]) == ("culprit", "[holder unknown]")

    reader.find(f"#lock-list tbody tr:nth-child({list(rows).index('plain') + 1})").click()
    assert reader.text("#lock-holders-title") == "Holders of plain"
    for flame, name in ("#lock-holders", "culprit"), ("#lock-waiters", "wants_plain"):
        assert any(name in reader.point(depth, 0.5, flame=flame) for depth in range(7))


def test_a_click_on_a_wait_leads_to_the_holder(reader, locked):
    reader.open(locked)
    page = reader.driver.current_url
    reader.visit(f"{page}#view=timeline&focus=wants_plain|culprit")
    for _ in range(2):
        words = " ".join(reader.gesture("#stack-chart canvas", (0.6, 8)))
        if "Waits for" not in words:
            reader.find("#timeline").send_keys(Keys.DOWN)
    assert "Waits for plain" in words and "in culprit" in words
    reader.gesture("#stack-chart canvas", (0.6, 8), click=True)
    assert reader.choices()["selected"] == "culprit"
    assert "_start" in reader.gesture("#stack-chart canvas", (0.61, 8)), "the main thread"


def test_a_filter_that_leaves_only_holders_has_locks_but_no_tracks(reader, locked):
    reader.open(locked)
    page = f"{reader.driver.current_url}#focus=culprit&label.lock=plain"
    reader.visit(f"{page}&view=locks")
    assert reader.find("#locks").is_displayed()
    assert [row[2:] for row in reader.rows("#lock-list")] == [["plain", "culprit"]]
    reader.find("#timeline-tab").click()
    assert reader.text("#empty") == "No sample passes the filter."


def test_a_click_on_a_deep_frame_leaves_it_in_sight(reader, tmp_path):
    stack = [f"call{depth}" for depth in reversed(range(100))]
    samples = [(stack, values, {"lock": "table"}) for values in [(9, 0), (0, 9)]]
    types = [(name, "nanoseconds") for name in ("wall", "blocking")]
    (tmp_path / "deep").write_bytes(proto_profile(samples, types=types, default_type="wall"))
    reader.open(tmp_path / "deep")
    reader.find("#locks-tab").click()
    reader.run("document.querySelector('#lock-holders').scrollTop = 1000")
    reader.point(2, 0.5, click=True, flame="#lock-holders")
    assert reader.text("#selected-name") == "call51"
    assert reader.find("#lock-holders").get_property("scrollTop") == 1000
