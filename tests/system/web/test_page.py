"""nprof -html in Chromium."""

import re

import pytest
from selenium.webdriver import Keys

from support.build import nprof
from support.peers import public_profile
from support.profiles import Frame, Module, Stack, cpu_profile, proto_profile
from support.top import AMOUNT, UNITS, top


def number(amount):
    value, unit = re.fullmatch(AMOUNT, amount).groups()
    return float(value) * UNITS[unit]


def assert_same_as_top(costs, expected):
    assert costs
    for name, figures in costs.items():
        wanted = expected.flat[name], expected.cum[name]
        assert tuple(map(number, figures)) == pytest.approx(wanted, rel=0.005), name


def test_frames_zoom_and_the_url_and_back_button_restore_the_view(reader, service):
    reader.open(service)
    assert reader.text("h1") == "server" and "Duration 3s" in reader.text("#facts")
    assert reader.point(2, 0.1)[:8] == "serve server Total 70ms (70.00%) Self 10ms (10.00%)".split()
    assert reader.point(3, 0.1)[0] == "parse"
    assert reader.color(3, 0.5)[2] > reader.color(3, 0.5)[0], "the library is blue"
    assert reader.color(3, 0.2)[2] < reader.color(3, 0.2)[0], "the program is orange"

    reader.point(2, 0.9, click=True)
    assert reader.text("#selected-name") == "flush"
    assert reader.point(3, 0.1)[:4] == ["copy", "c.so", "Total", "30ms"]
    zoomed = reader.driver.current_url
    reader.driver.back()
    assert reader.point(3, 0.2)[0] == "parse"
    reader.visit(zoomed)
    assert reader.point(3, 0.1)[0] == "copy"
    assert reader.run("return performance.getEntriesByType('resource').length") == 0


def test_the_keyboard_alone_inverts_walks_searches_focuses_and_changes_theme(reader, service):
    reader.open(service)
    reader.press("2", Keys.DOWN)
    assert reader.text("#tooltip").split()[:4] == ["copy", "c.so", "Total", "50ms"]
    reader.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert reader.text("#selected-name") == "serve"
    reader.press("f", "/", "PARSE|^s", Keys.ENTER)
    assert reader.text("#total") == "70ms (70.00%) of 100ms cpu"
    assert reader.text("#found") == "found 70ms (70.00%)"
    light = reader.find("body").value_of_css_property("background-color")
    reader.press("t")
    assert reader.find("body").value_of_css_property("background-color") != light


def test_the_table_agrees_with_top_under_every_filter(reader, service):
    reader.open(service)
    steps = [
        (lambda: None, []),
        (lambda: reader.type("#focus", "c\\.so|code.c"), ["-focus=c\\.so|code.c"]),
        (lambda: reader.choose("route", "/b"), ["-tagfocus=route=/b"]),
        (lambda: reader.type("#ignore", "copy"), ["-ignore=copy"]),
        (lambda: reader.choose("Sample type", "samples"), ["-sample_index=samples"]),
    ]
    flags = []
    for act, more in steps:
        act()
        flags += more
        expected = top(*flags, service, unit="minimum")
        assert reader.costs().keys() == expected.flat.keys()
        assert_same_as_top(reader.costs(), expected)
    reader.find("#clear").click()
    reader.choose("thread", "writer")
    reader.visit(reader.driver.current_url)
    assert reader.costs() == {"copy": ("1", "1"), "flush": ("0", "1"), "main": ("0", "1")}


def test_the_table_agrees_with_top_on_a_large_real_profile(reader):
    profile = public_profile("large.cpu")
    reader.open("-nodecount=5", profile)
    assert_same_as_top(reader.costs(), top(profile))


def test_headings_sort_the_table(reader, service):
    reader.open(service)
    assert list(reader.costs())[:3] == ["copy", "parse", "serve"]
    reader.find("[data-sort='-total']").click()
    assert list(reader.costs()) == ["main", "serve", "copy", "parse", "flush"]
    reader.find("[data-sort=name]").click()
    reader.find("[data-sort=name]").click()
    assert list(reader.costs()) == ["serve", "parse", "main", "flush", "copy"]


def test_calls_source_and_graph_follow_one_selection_and_filter(reader, service):
    reader.open(service)
    reader.press("4", Keys.DOWN, Keys.ENTER, "5")
    assert reader.rows("#callers") == [["30ms", "30.00%", "flush"], ["20ms", "20.00%", "serve"]]
    reader.find("#callers tbody tr:last-child").click()
    assert [row[2] for row in reader.rows("#callees")] == ["parse", "copy"]
    reader.find("#callees tbody tr").click()
    reader.press("6")
    costly = [(row[0], row[2], *row[4:]) for row in reader.rows("#source") if row[0]]
    assert costly == [
        ("40ms", "40ms", "10", "\tstep(10); /* </script> */"),
        ("0", "15ms", "12", "\tstep(12); /* </script> */"),
    ]
    reader.press("3")
    assert reader.text(".node.selected text") == "parse"
    assert reader.boxes()["copy"] == "50ms (50.00%)"
    reader.type("#ignore", "flush")
    assert reader.boxes()["copy"] == "20ms (20.00%)" and "flush" not in reader.boxes()
    assert "chosen for the whole profile" in reader.text("#graph-note")
    reader.find(".node:not(.absent):not(.selected)").click()
    assert reader.text("#selected-name") == reader.text(".node.selected text") != "parse"


def test_a_bad_or_empty_filter_is_explained(reader, service):
    reader.open(service)
    reader.type("#focus", "main(")
    assert "not applied" in reader.text("#problem")
    reader.type("#focus", "nothing)")
    assert reader.text("#empty") == "No sample passes the filter."


def test_a_difference_shows_what_grew_and_what_vanished(reader, change):
    reader.open(*change)
    # Equal widths go by name: grows has 100 of 220, then steady 100, then gone 20.
    assert reader.point(2, 0.2) == "grows Change +40ms (40.00%) Before 30ms After 70ms".split()
    assert reader.point(2, 0.95)[:3] == ["gone", "Change", "-20ms"]
    grew, steady, shrank = (reader.color(2, across) for across in (0.2, 0.6, 0.95))
    assert grew[0] > grew[2] and steady[0] == steady[2] and shrank[0] < shrank[2]
    reader.choose("Compare", "before")
    assert reader.costs()["gone"] == ("20ms", "20ms")
    reader.choose("Compare", "after")
    assert reader.costs()["main"] == ("0", "120ms")


def test_a_comparison_names_both_runs_each_with_its_total(reader, tmp_path):
    for name, count in [("old", 10), ("new", 25)]:
        (tmp_path / name).write_bytes(cpu_profile([Stack(count, [0x1010])], command=f"x --{name}"))
    for flag in ("-diff_base", "-base"):
        reader.open(f"{flag}=old", "new", cwd=tmp_path)
        assert reader.text("h1") == "x --old → x --new"
        lines = reader.text("#compared").replace("\n", " ")
        assert re.fullmatch(
            "Before 100ms cpu old x --old, .* After 250ms cpu new x --new, .*", lines
        )


def test_a_change_within_the_noise_of_sampling_is_marked_as_in_top(reader, tmp_path):
    # Two standard errors of a difference of counts near 100 are 29 samples.
    for name, counts in [("old", (100, 100)), ("new", (125, 140))]:
        samples = [([f, "main"], n * 10**7) for f, n in zip(["wobbles", "grows"], counts)]
        (tmp_path / name).write_bytes(proto_profile(samples, period=10**7))
    change = f"-diff_base={tmp_path / 'old'}", tmp_path / "new"
    assert re.findall(r"(\w+) \(noise\)", nprof("-top", *change).stdout) == ["wobbles"]
    assert re.findall(r"<title>(\w+)\n.*within noise", nprof("-flame", *change).stdout) == [
        "wobbles"
    ]
    reader.open(*change)
    assert "noise" in reader.point(2, 0.9) and "noise" not in reader.point(2, 0.1)
    grows, wobbles = reader.color(2, 0.1), reader.color(2, 0.9)
    assert grows[0] > grows[2] and wobbles[0] == wobbles[2]
    reader.press("4")
    assert reader.run("return [...document.querySelectorAll('.noisy')].map(c => c.title)") == [
        "wobbles"
    ]

    verdict = nprof("compare", tmp_path / "old", "--", tmp_path / "new").stdout
    nprof("compare", "-html", "-output=page.html", "old", "--", "new", cwd=tmp_path)
    reader.visit((tmp_path / "page.html").as_uri())
    assert "grows" in verdict and "Total" in reader.text("#warnings")


def test_drop_negative_hides_what_shrank_and_changes_no_figure(reader, change):
    reader.open("-drop_negative", *change)
    assert [reader.point(2, across)[0] for across in (0.2, 0.98)] == ["grows", "steady"]
    assert reader.point(1, 0.5)[:3] == ["main", "Change", "+20ms"]
    assert reader.costs().keys() == top("-drop_negative", *change).flat.keys() == {"grows", "main"}
    reader.press("3")
    assert reader.boxes().keys() == {"grows", "main"}


def test_source_opens_at_the_hottest_line_and_cuts_none(reader, tmp_path):
    source = tmp_path / "long.c"
    source.write_text("".join(f"step({n}, {'argument, ' * 15}last{n});\n" for n in range(1, 401)))
    lines = [([Frame("long", str(source), n)], 9 if n == 300 else 1) for n in range(10, 400, 10)]
    (tmp_path / "profile").write_bytes(proto_profile(lines))
    with reader.window_width(1024):
        reader.open(tmp_path / "profile")
        reader.press("6")
        frame, row = reader.find("#source").rect, reader.find(".hottest .code")
        assert row.text.endswith("last300);")
        assert frame["y"] + 30 < row.rect["y"] < frame["y"] + frame["height"] - 60
        assert reader.run("return arguments[0].scrollWidth <= arguments[0].clientWidth", row)


def test_the_colour_key_fits_however_many_modules_there_are(reader, tmp_path):
    modules = [Module(n << 12, n + 1 << 12, f"/none/lib{'long' * 9}{n}.so") for n in range(1, 31)]
    samples = [([Frame(f"f{m.start}", address=m.start)], 1) for m in modules]
    (tmp_path / "profile").write_bytes(proto_profile(samples, modules=modules))
    with reader.window_width(1024):
        reader.open(tmp_path / "profile")
        assert reader.text("#legend").endswith("24 others")
        last = reader.find("#legend > :last-child").rect
        assert last["x"] + last["width"] < 1024
        assert last["y"] + last["height"] <= reader.run("return innerHeight")


def test_the_keyboard_shows_where_it_is_and_selects_boxes(reader, service):
    def outline():
        return reader.run("return getComputedStyle(document.activeElement).outlineStyle")

    reader.open(service)
    reader.press("5")
    for _ in range(4):
        assert outline() == "solid"
        reader.press(Keys.TAB)
    reader.press("3", Keys.ESCAPE, Keys.DOWN, *[Keys.UP] * 3, Keys.ENTER)
    assert reader.text("#selected-name") == "main"
    reader.press(Keys.DOWN)
    below = reader.find(".node:focus :is(polygon, path)")
    assert below.value_of_css_property("stroke-dasharray") != "none"
    reader.press(Keys.ENTER)
    assert reader.text("#selected-name") in ("serve", "flush")


def test_the_header_tells_the_command_clock_and_losses_and_python_stands_apart(reader, tmp_path):
    stacks = [Stack(999, [0x1010, Frame("work", "job.py", 3)]), Stack(1, [0x1020], cut=1)]
    path = tmp_path / "profile"
    path.write_bytes(cpu_profile(stacks, [Module(0x1000, 0x2000, "/none/x")], command="x --fast"))
    reader.open(path)
    assert reader.text("h1") == "x --fast" and "100 Hz" in reader.text("#facts")
    assert "10ms (0.1%) has a stack cut" in reader.text("#facts")
    assert reader.text("#warnings") == ""
    assert reader.point(1, 0.5)[:2] == ["work", "Python"]
    red, green, blue, _ = reader.color(1, 0.5)
    assert green > max(red, blue)


def test_hostile_text_stays_text_in_every_view(reader, hostile):
    path, names = hostile
    reader.open(path)
    assert list(reader.costs()) == names
    reader.find("#functions tbody tr").click()
    reader.press("f")
    assert list(reader.costs()) == names[:1]
    reader.find("#clear").click()
    reader.press("3")
    assert len(reader.boxes()) == len(names) and reader.find(".node.selected")
    reader.press("1256")
    assert names[0] in reader.text("#source h2") and names[0] in reader.text("#facts")
    assert reader.run("return document.querySelectorAll('img, b').length") == 0


def test_python_functions_of_one_name_are_two_rows_and_two_boxes(reader, tmp_path):
    path = tmp_path / "python"
    outer, inner = (Frame("run", file, 1, kind=1) for file in ("/a.py", "/b.py"))
    path.write_bytes(proto_profile([([inner, outer], 10**9)]))
    reader.open(path)
    assert set(reader.costs()) == {"run (a.py)", "run (b.py)"}
    reader.press("3")
    assert set(reader.boxes()) == {"run (a.py)", "run (b.py)"}


def test_without_graphviz_the_other_views_work_and_the_page_says_why(reader, service):
    result = reader.open(service, env={"PATH": "/nonexistent"})
    assert "graphviz" in result.stderr.lower()
    assert reader.point(1, 0.5)[0] == "main"
    reader.press("3")
    assert "graphviz" in reader.text("#graph-note").lower()


def test_a_very_deep_stack_scrolls_to_its_leaf(reader, tmp_path):
    path = tmp_path / "deep"
    path.write_bytes(proto_profile([(["leaf"] + ["ping", "pong"] * 10_000, 1)]))
    reader.open(path)
    rows = reader.run(
        """const flame = document.querySelector("#flame");
        flame.scrollTop = flame.scrollHeight;
        return flame.clientHeight / 20;"""
    )
    assert reader.point(rows - 1, 0.5)[0] == "leaf"


@pytest.mark.parametrize("report", ["-html", "-flame"])
def test_means_are_refused(service, report):
    result = nprof(report, "-mean", service, check=False)
    assert result.returncode != 0 and "-mean" in result.stderr and not result.stdout


def test_a_subtracted_base_claims_no_before_and_after(reader, change):
    reader.open(change[0].replace("diff_base", "base"), change[1])
    words = reader.point(2, 0.2)
    assert words[:3] == ["grows", "Change", "+40ms"] and "Before" not in words
    assert "Compare" not in reader.text("#controls")


def test_search_marks_matches_among_frames_too_thin_to_draw(reader, tmp_path):
    path = tmp_path / "wide"
    thin = [([f"deep{n}.", f"small{n}"], 1) for n in range(5000)]
    path.write_bytes(proto_profile([(["large"], 5000), *thin]))
    reader.open("-nodecount=1", path)
    assert reader.point(1, 0.7)[:3] == ["5000", "small", "frames"]
    plain = reader.color(1, 0.7)
    reader.type("#search", "large")
    assert reader.color(1, 0.7) == plain
    reader.type("#search", "|deep4321")
    assert reader.color(1, 0.7) != plain


def test_a_large_loss_is_a_banner_and_a_label_on_every_sample_has_no_menu(reader, tmp_path):
    stacks = [Stack(9, [0x1010], "only"), Stack(1, [0x1020], "only", labels={"job": "a"}, cut=1)]
    (tmp_path / "profile").write_bytes(cpu_profile(stacks))
    reader.open(tmp_path / "profile")
    assert "10ms (10.00%) has a stack cut" in reader.text("#warnings")
    menus = reader.run(
        "return [...document.querySelectorAll('#menus *[name]')].map(menu => menu.name)"
    )
    assert menus == ["Sample type", "job"]


def test_weblist_opens_at_the_costliest_match(reader, service, tmp_path):
    nprof("-weblist=flush|parse", f"-output={tmp_path}/page.html", service)
    reader.visit((tmp_path / "page.html").as_uri())
    assert reader.text("#selected-name") == "parse" and "step(10)" in reader.text("#source")


def test_a_script_that_is_newer_than_its_profile_gets_no_costs_on_its_text(reader, tmp_path):
    (tmp_path / "job.py").write_text("def job():\n    edited()\n")
    stack = Stack(3, [Frame("job", str(tmp_path / "job.py"), 2, 1), 0x1000])
    (tmp_path / "profile").write_bytes(cpu_profile([stack], start=1_700_000_000 * 10**9))
    nprof("-weblist=job", f"-output={tmp_path}/page.html", tmp_path / "profile")
    reader.visit((tmp_path / "page.html").as_uri())
    text = reader.text("#source")
    assert "may have changed" in text and "30ms" in text and "edited()" not in text


def test_a_menu_lists_the_costliest_values_and_the_url_reaches_the_others(reader, tmp_path):
    samples = [(["work"], number, {"job": f"j{number}"}) for number in range(1, 301)]
    (tmp_path / "profile").write_bytes(proto_profile(samples))
    reader.open(tmp_path / "profile")
    choices = reader.run("return [...document.querySelectorAll('option')].map(o => o.text)")
    assert choices == ["all (300, top 200 listed)", *(f"j{n}" for n in range(101, 301))]
    reader.visit(f"{reader.driver.current_url}#label.job=j7")
    assert reader.find("select").get_attribute("value") == "j7"
    assert reader.costs()["work"] == ("7ns", "7ns")


def test_a_note_is_shown_whole(reader, tmp_path):
    note = "first: one\u2028second"
    (tmp_path / "profile").write_bytes(proto_profile([(["main"], 1)], comments=[note]))
    reader.open(tmp_path / "profile")
    assert reader.find("#facts > :last-child").get_property("title") == note


def test_a_box_whose_name_has_two_spaces_follows_the_filter(reader, tmp_path):
    samples = [(["RegExp: a  b", caller], 10**9) for caller in ("parse", "check")]
    (tmp_path / "profile").write_bytes(proto_profile(samples))
    reader.open(tmp_path / "profile")
    reader.press("3")
    reader.type("#ignore", "check")
    assert [figures[-11:] for figures in reader.boxes().values()] == ["1s (50.00%)"] * 2


def test_source_says_so_if_no_line_has_changed(reader, change):
    reader.open(*change)
    reader.visit(f"{reader.driver.current_url}#view=source&selected=steady")
    assert reader.text("#source") == "No line of this function has changed."
