"""What a dump says was allocated, is in use, and was at the peak."""

import math
import re
import statistics
from pathlib import Path

import pytest
from system.heap.dumps import EXACT, JEMALLOC, MB, PROGRAMS, amounts, dumps, only

from support.build import SOURCE, compile_program, nprof, run

SITES = ("steady", "spike", "late", "churn", "tiny")


def test_each_sample_type_tells_its_own_story(play):
    play("peak")
    assert only(amounts(), *SITES) == [10 * MB, 0, 30 * MB, 0, 0]
    assert only(amounts(None, "peak_space"), *SITES) == [10 * MB, 40 * MB, 0, 0, 0]
    assert only(amounts(None, "alloc_space"), *SITES) == [10 * MB, 40 * MB, 30 * MB, 5 * MB, 0]
    assert only(amounts(None, "inuse_objects"), *SITES) == [1, 0, 1, 0, 1]
    assert only(amounts(None, "alloc_objects"), *SITES) == [1, 2, 1, 1, 1]
    assert "Type: inuse_space" in nprof("-top", dumps()[-1]).stdout


@pytest.mark.parametrize("mean", [None, 16384])
def test_estimates_are_within_the_stated_error(play, mean):
    play("sizes", {"HEAPPROFILE": "h", "NPROF_HEAP_SAMPLE_BYTES": mean or ""})
    deviations = 5.5 * math.sqrt((mean or MB / 2) / (128 * MB))
    expected = pytest.approx([128 * MB] * 3 + [0], rel=deviations)
    assert only(amounts(), "tiny", "steady", "mixed", "churn") == expected
    assert amounts(None, "alloc_space")["churn"] == pytest.approx(128 * MB, rel=deviations)
    objects = only(amounts(None, "inuse_objects"), "tiny", "steady")
    assert objects == pytest.approx([2**21, 512], rel=deviations)


def test_the_arithmetic_follows_the_formulas(tmp_path):
    sources = [SOURCE / "src/heap/chance.c", f"-I{SOURCE / 'src'}"]
    output = run([compile_program(PROGRAMS / "chances.c", tmp_path / "p", *sources)]).stdout
    weights = re.findall(r"weight (\d+) (\d+) (\d+)", output)
    assert len(weights) > 500
    for mean, size, weight in (map(int, row) for row in weights):
        assert weight == pytest.approx(1024 / -math.expm1(-size / mean), rel=1e-6, abs=0.51)
    intervals = [int(each) / 2**19 for each in re.findall(r"interval (\d+)", output)]
    assert statistics.mean(intervals) == pytest.approx(1, abs=0.015)
    for means in (0.01, 0.5, 2, 5):
        share = sum(each > means for each in intervals) / len(intervals)
        assert share == pytest.approx(math.exp(-means), abs=0.007)


def test_mappings_can_be_cut_replaced_and_moved(play):
    play("mappings")
    assert amounts()["scene_mappings"] == 15 * MB


def test_a_failed_realloc_keeps_the_block_and_errno_is_kept(play):
    play("realloc")
    assert only(amounts(), "steady", "churn", "scene_realloc") == [1000, 0, 6000]


def test_random_calls_agree_with_a_model(play):
    assert play("model", {}).stderr == ""


@pytest.mark.parametrize("allocator", ["", JEMALLOC])
def test_blocks_that_threads_trade_are_all_freed(play, allocator):
    play("trade", {**EXACT, "LD_PRELOAD": allocator})
    assert amounts(None, "alloc_objects")["trade"] == 4 * 12500
    assert "trade" not in amounts()


def test_threads_labels_and_destructors_are_told_apart(play):
    play("threads")
    assert amounts(None, "inuse_space", "-thread=odd")["steady"] == 3000
    assert only(amounts(None, "inuse_space", "-tagfocus=route=/even"), "steady", "late") == [
        2000,
        0,
    ]
    assert amounts()["destroy"] == 2 * 4 * 1000


def test_profiles_with_different_options_run_together(play):
    play("several", {})
    names = ("tiny", "steady", "leak")
    assert only(amounts("request"), *names) == [0, 3000, 0]
    assert only(amounts("named"), *names) == [0, 2000, 0]
    for dump in ("copy", "all.0001.heap"):
        assert only(amounts(dump), *names) == [7, 5000, 32 * MB]
    assert amounts("sparse")["leak"] == pytest.approx(32 * MB, rel=0.25)
    assert amounts("sparse")["leak"] != 32 * MB


def test_stacks_past_the_size_limit_keep_their_leaf_and_are_marked(play):
    play("many_stacks", {**EXACT, "NPROF_MAX_SIZE": "32K"})
    whole, cut, leaf = only(amounts(), "main", "[other stacks]", "leak")
    assert whole > 0 and cut > 0 and whole + cut == leaf == 200 * 1000


def test_blocks_past_the_size_limit_are_reported(play):
    play("many_blocks", {**EXACT, "NPROF_MAX_SIZE": "64K"})
    assert amounts(None, "alloc_space")["leak"] == 5000 * 1000
    left_out = int(re.search(r"unfollowed_bytes (\d+)", dumps()[-1].read_text())[1])
    assert left_out == 5000 * 1000 - amounts()["leak"] > 0
    assert "out of what is in use" in nprof("-top", dumps()[-1]).stderr


def test_the_host_can_run_out_of_memory(play):
    count = int(play("exhaust").stdout)
    assert count >= 10
    assert amounts(None, "alloc_objects")["leak"] == count


def test_cpu_and_heap_are_profiled_together(play):
    play("trade", {**EXACT, "CPUPROFILE": "cpu", "CPUPROFILE_FREQUENCY": 1000})
    assert amounts(None, "alloc_objects")["trade"] == 4 * 12500
    assert re.search(r"% +trade$", nprof("-top", Path("cpu")).stdout, re.M)
