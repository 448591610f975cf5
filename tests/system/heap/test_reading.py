"""Dumps in nprof's reports, and in both pprofs."""

import gzip
import re
from pathlib import Path

import pytest
from system.heap.dumps import EXACT, MB, amounts, dumps, only

from support.build import LIBRARY, nprof, run
from support.peers import go_pprof, perl_pprof
from support.top import parse_top, top

KINDS = ["inuse_space", "inuse_objects", "alloc_space", "alloc_objects"]
VERSION_1 = Path(__file__).with_name("version-1.heap")


@pytest.mark.parametrize("scene, env", [("sizes", {"HEAPPROFILE": "h"}), ("peak", EXACT)])
def test_both_pprofs_agree_on_the_totals(play, scenes, scene, env):
    play(scene, env)
    dump = dumps()[-1]
    for kind in KINDS:
        flags = ["-top", "-unit=B", f"-sample_index={kind}"]
        ours = parse_top(nprof(*flags, dump).stdout)
        symbols = "local" if kind == "inuse_space" else "none"
        theirs = parse_top(go_pprof(*flags, f"-symbolize={symbols}", scenes, dump).stdout)
        assert theirs.total == ours.total
        assert symbols == "none" or theirs.flat["steady"] == ours.flat["steady"]
    for kind in ("inuse_space", "alloc_objects"):
        text = perl_pprof("--text", "--show_bytes", f"--{kind}", scenes, dump).stdout
        total = top(f"-sample_index={kind}", dump, unit="B").total
        assert int(re.match(r"Total: (\d+)", text)[1]) == total
        assert " steady" in text


def test_the_deepest_stack_is_cut_where_go_pprof_can_read_it(play, scenes):
    play("deep", {**EXACT, "NPROF_MAX_DEPTH": 4096})
    assert amounts()["[cut: too deep]"] == MB
    assert parse_top(go_pprof("-top", "-symbolize=none", scenes, dumps()[-1]).stdout).total == MB


def test_base_shows_a_leak(play):
    play("leak")
    growth = amounts("h.0002.heap", "inuse_space", "-base=h.0001.heap")
    assert only(growth, "leak", "steady") == [1000 * 1000, 0]


@pytest.mark.parametrize(
    "report, expected",
    [
        ("-tree", r"40MB.*spike"),
        ("-traces", r"20MB +spike"),
        ("-collapsed", rf";spike {40 * MB}"),
        ("-dot", r"spike.*40MB"),
        ("-callgrind", r"peak_space"),
        ("-list=scene_peak", r"40MB .*spike\("),
        ("-tags", r"50(\.0)?MB.*scenes"),
        ("-flame", r"spike"),
        ("-speedscope", r'"bytes"'),
    ],
)
def test_every_report_shows_the_peak(play, report, expected):
    play("peak")
    assert re.search(expected, nprof(report, "-sample_index=peak_space", dumps()[-1]).stdout)


def test_the_peak_survives_conversion(play):
    play("peak")
    nprof("-proto", "-output=p.pb.gz", dumps()[-1])
    assert amounts("p.pb.gz", "peak_space")["spike"] == 40 * MB
    assert "Type: inuse_space" in go_pprof("-top", Path("p.pb.gz")).stdout


def test_python_frames_are_in_the_stacks():
    # So deep that the note of its frames takes several lines.
    script = """if True:
        import os, sys
        def fill(depth): return fill(depth - 1) if depth else bytearray(40 << 20)
        sys.setrecursionlimit(2000)
        kept = fill(1100)
        os._exit(0)"""
    settings = {"HEAPPROFILE": "h", "LD_PRELOAD": LIBRARY, "NPROF_MAX_DEPTH": 2000}
    run(["/usr/bin/python3", "-c", script], env=settings)
    assert "# part" in dumps()[-1].read_text()
    assert amounts()["fill"] == pytest.approx(40 * MB, abs=2 * MB)


@pytest.mark.parametrize(
    "save",
    [bytes, gzip.compress, bytes.upper, lambda text: text.replace(b"\n", b" \r\n\r\n")],
    ids=["plain", "gzip", "upper case", "CRLF"],
)
def test_the_first_version_is_read_however_it_is_saved(save):
    Path("saved").write_bytes(save(VERSION_1.read_bytes()))
    tags = nprof("-tags", "-unit=B", "-sample_index=peak_space", "saved").stdout
    assert re.search(r"3000(\.0)?B.* /odd", tags)


def test_a_dump_cut_anywhere_is_read_or_refused():
    text = VERSION_1.read_bytes()
    for length in range(100, text.index(b"MAPPED"), 211):
        Path("cut").write_bytes(text[:length])
        result = nprof("-raw", "-symbolize=none", "cut", check=False)
        assert result.returncode in (0, 1) and "cut" in result.stderr


def test_a_damaged_note_is_named():
    Path("bad").write_text(VERSION_1.read_text().replace("# note ", "# note x", 1))
    assert "line 3 is not a note" in nprof("-top", "bad", check=False).stderr
