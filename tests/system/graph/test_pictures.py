"""What -svg, -png, -pdf and -dot draw."""

import os
import re
import sys

import pytest
from hypothesis import given, settings, strategies

from support.build import NPROF, SOURCE, nprof, run
from support.call_graph import SVG, draw, parse_picture
from support.profiles import proto_profile

STACKS = "main;serve;parse;scan 700\nmain;serve;reply 250\nmain;serve 47\nmain;log 3\n"


@pytest.fixture
def folded(tmp_path):
    def write(text, name="stacks.folded"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def draw_names(names):
    """Draws calls from main to each name, which nothing demangles or simplifies."""
    profile = proto_profile([([name, "main"], 1) for name in names])
    return parse_picture(nprof("-svg", "-symbolize=none", "-", input=profile, text=False).stdout)


def redness(colour):
    red, _, blue = bytes.fromhex(colour[1:])
    return red - blue


def test_boxes_and_arrows_carry_their_values(folded):
    picture = draw(folded(STACKS))
    assert picture.nodes["serve"].texts == ["serve", "47 (4.70%)", "of 997 (99.70%)"]
    assert picture.nodes["parse"].texts == ["parse", "0 of 700 (70.00%)"]
    assert {ends: int(edge.texts[0]) for ends, edge in picture.edges.items()} == {
        ("main", "serve"): 997,
        ("serve", "parse"): 700,
        ("parse", "scan"): 700,
        ("serve", "reply"): 250,
    }


def test_hot_paths_stand_out_by_size_colour_and_width(folded):
    picture = draw("-nodefraction=0", folded(STACKS))
    hot, warm, cold = (picture.nodes[name] for name in ("scan", "reply", "log"))
    assert hot.sizes[0] > warm.sizes[0] > cold.sizes[0]
    assert redness(hot.shape["fill"]) > redness(warm.shape["fill"]) > redness(cold.shape["fill"])
    calls = [("parse", "scan"), ("serve", "reply"), ("main", "log")]
    widths = [float(picture.edges[call].shape.get("stroke-width", 1)) for call in calls]
    assert widths[0] > widths[1] > widths[2]


def test_the_hot_path_of_a_small_focus_is_as_red_as_that_of_the_whole(folded):
    whole, focused = draw(folded(STACKS)), draw("-focus=log", folded(STACKS))
    assert focused.nodes["log"].shape["fill"] == whole.nodes["main"].shape["fill"]


def test_removed_nodes_leave_dashed_edges_and_the_legend_counts_them(folded):
    picture = draw("-nodecount=4", folded(STACKS))
    dashed = {ends for ends, edge in picture.edges.items() if "stroke-dasharray" in edge.shape}
    assert dashed == {("serve", "scan")}
    assert "Dropped 1 node (cum <= 5)" in picture.legend
    assert "Showing top 4 nodes out of 5" in picture.legend


def test_the_legend_counts_dropped_edges(folded):
    picture = draw("-edgefraction=0.05", folded("main;a;c 90\nmain;b 9\nmain;b;c 1\n"))
    assert set(picture.edges) == {("main", "a"), ("a", "c"), ("main", "b")}
    assert "Dropped 1 edge (freq <= 5)" in picture.legend


def test_a_dashed_edge_beside_a_heavier_path_is_left_out(folded):
    picture = draw(folded("main;work;copy 998\nmain;rare;copy 2\n"))
    assert set(picture.edges) == {("main", "work"), ("work", "copy")}


def test_the_hot_path_runs_downwards_through_a_cycle(folded):
    stacks = "main;loop;eval;call;leaf 50\nmain;loop;eval;add 45\nmain;loop;eval;call;loop;eval 5\n"
    picture = draw(folded(stacks))
    path = ("main", "loop", "eval", "call", "leaf")
    heights = [float(re.match(r"M[^,]+,([-\d.]+)", picture.nodes[f].shape["d"])[1]) for f in path]
    assert heights == sorted(heights)


def test_a_call_tree_repeats_a_function_for_each_path(folded):
    stacks = folded("main;a;copy 6\nmain;b;copy 4\n")
    assert draw(stacks).names.count("copy") == 1
    assert draw("-call_tree", stacks).names.count("copy") == 2


def test_a_difference_shows_growth_in_red_and_shrinkage_in_blue(folded):
    before = folded("main;slower 20\nmain;faster 70\nmain;same 10\n", "before.folded")
    after = folded("main;slower 50\nmain;faster 40\nmain;same 10\n", "after.folded")
    picture = draw(f"-diff_base={before}", after)
    assert set(picture.nodes) == {"slower", "faster"}
    assert picture.nodes["slower"].texts[1] == "+30 (30.00%)"
    assert picture.nodes["faster"].texts[1] == "-30 (30.00%)"
    fills = [redness(picture.nodes[name].shape["fill"]) for name in ("slower", "faster")]
    assert fills[0] > 0 > fills[1]


def test_a_long_cpp_name_is_shortened_and_whole_on_hover():
    name = "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long> > >::push_back"
    picture = draw_names([name])
    assert picture.nodes[name].texts[:2] == ["std::vector<…>", "push_back"]


AWKWARD_NAMES = [
    'say "hi"',
    "a\\",
    '\\"',
    r"\N\G\E\T\H\L\n\l\r",
    "a<b>&c",
    "&amp;",
    "&#60;&unknown;",
    "</script>",
    "<b>x</b>",
    "]]>",
    "]",
    "-->",
    "{a|b}",
    "%s%n",
    "naïve 関数 🙂",
]


def test_awkward_names_stay_text():
    picture = draw_names(AWKWARD_NAMES)
    assert {name: picture.nodes[name].texts[0] for name in AWKWARD_NAMES} == {
        name: name for name in AWKWARD_NAMES
    }
    assert len(picture.root.findall(f".//{SVG}script")) == 1


def test_control_characters_and_invalid_bytes_are_replaced():
    picture = draw_names(["bell\a\x1b[0m", "latin\udce9", "not\uffff", "two\nlines"])
    assert set(picture.nodes) == {"main", "bell��[0m", "latin�", "not�", "two�lines"}


@pytest.mark.parametrize("piece", ["x", "\\", '"', "&", "é", "🙂"])
def test_a_name_of_20000_characters_gets_a_small_box(piece):
    name = piece * 20000
    picture = draw_names([name])
    assert max(map(len, picture.nodes[name].texts)) < 40
    assert ("main", name) in picture.edges


@settings(max_examples=15)
@given(strategies.sets(strategies.text("\\\"'<>&#;[]{}|+-NGlnx1é", min_size=1), min_size=1))
def test_any_short_name_is_drawn_as_it_is(names):
    nodes = draw_names(names).nodes
    assert set(nodes) == {"main", *names}
    assert all(nodes[name].texts[0] == name for name in names if len(name) < 20)


@pytest.mark.parametrize(
    "flag, magic",
    [("-png", b"\x89PNG\r\n"), ("-pdf", b"%PDF-"), ("-gif", b"GIF8"), ("-ps", b"%!PS")],
)
def test_still_pictures_are_of_their_format(folded, flag, magic):
    assert nprof(flag, folded(STACKS), text=False).stdout.startswith(magic)


@pytest.mark.parametrize("viewer, report", [("eog", "-svg"), ("kcachegrind", "-callgrind")])
def test_a_viewer_is_handed_its_report(folded, tmp_path, viewer, report):
    os.mkfifo(tmp_path / "shown")
    (tmp_path / viewer).write_text(f'#!/bin/sh\ncat "$1" >{tmp_path}/shown')
    (tmp_path / viewer).chmod(0o755)
    settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": tmp_path}
    assert nprof(f"-{viewer}", folded(STACKS), env=settings).stdout == ""
    assert run(["cat", tmp_path / "shown"]).stdout == nprof(report, folded(STACKS)).stdout


def test_a_missing_viewer_leaves_the_file_to_the_user(folded, tmp_path):
    settings = {"PATH": tmp_path, "TMPDIR": tmp_path}
    result = nprof("-kcachegrind", folded(STACKS), env=settings, check=False)
    (path,) = tmp_path.glob("nprof-*.callgrind")
    assert result.returncode == 1 and f"install it, or open {path} yourself" in result.stderr


@pytest.mark.parametrize("system", ["docker", "linux-3.10"], ids=["with pidfd", "without"])
@pytest.mark.parametrize("inherited", ["--block-signal=CHLD", "--ignore-signal=CHLD"])
def test_it_draws_whatever_its_parent_did_to_sigchld(folded, system, inherited):
    confined = [sys.executable, SOURCE / "tests/support/confine.py", system, "/usr/bin/env"]
    result = run([*confined, inherited, NPROF, "-svg", folded(STACKS)], timeout=60)
    assert "serve" in parse_picture(result.stdout).nodes and result.stderr == ""


def test_dot_output_needs_no_graphviz_and_graphviz_reads_it_without_complaint(folded, tmp_path):
    graph = nprof("-dot", folded(STACKS), env={"PATH": tmp_path}).stdout
    drawn = run(["dot", "-Tsvg"], input=graph)
    assert drawn.stderr == ""
    assert set(parse_picture(drawn.stdout).nodes) == {"main", "serve", "parse", "scan", "reply"}


@pytest.mark.parametrize(
    "script, message",
    [
        (None, "install the graphviz package"),
        ("echo 'out of memory' >&2; exit 1", "out of memory"),
        ("kill -KILL $$", "signal 9"),
        ("exit 0", "wrote nothing"),
        ("echo '<svg'", "whole SVG"),
    ],
)
def test_a_missing_or_failing_dot_is_named_and_the_output_kept(folded, tmp_path, script, message):
    if script:
        (tmp_path / "dot").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(tmp_path / "dot", 0o755)
    output = folded("an earlier picture", "graph.svg")
    result = nprof("-svg", f"-output={output}", folded(STACKS), env={"PATH": tmp_path}, check=False)
    assert result.returncode > 0
    assert re.fullmatch(f"nprof: .*{message}.*\n", result.stderr)
    assert output.read_text() == "an earlier picture"
