"""nprof compare and nprof record -repeat, on real runs of two builds."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.build import BUILD, LIBRARY, SOURCE, compile_program, nprof, run
from support.pages import page_data
from support.profiles import proto_profile
from support.timelines import Run
from support.top import parse_top

HERE = Path(__file__).parent


def build(path, seconds, held):
    flags = f"-I{SOURCE}/tests", f"-DSORT_SECONDS={seconds}", f"-DHELD={held}"
    return compile_program(HERE / "stages.c", path, *flags)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three runs of a build, and three of a slower one that took its place."""
    folder = tmp_path_factory.mktemp("two builds")
    for side, seconds, held in ("old", 0.05, 20), ("new", 0.15, 30):
        build(folder / "stages", seconds, held)
        shutil.copy(folder / "stages", folder / f"stages-{side}")
        nprof("record", "-repeat=3", "-F=1000", "-o", side, "--", "./stages", cwd=folder)
    return folder


def compare(folder, *arguments, **options):
    return nprof("compare", *arguments, cwd=folder, **options)


def as_json(folder, *arguments):
    result = json.loads(compare(folder, "-json", *arguments).stdout)
    return result, {row["name"]: row for row in result["functions"]}


def test_a_regression_in_a_child_is_named_after_a_rebuild(folder):
    result, rows = as_json(folder, "old", "--", "new")
    assert result["runs"] == {"before": 3, "after": 3} and result["knows_run_noise"]
    assert result["total"]["verdict"] == rows["sort_rows"]["verdict"] == "slower"
    assert result["total"]["before"] == pytest.approx(0.1e9, rel=0.15)
    assert rows["sort_rows"]["after"] == pytest.approx(0.15e9, rel=0.15)
    assert [name for name, row in rows.items() if row["verdict"] == "slower"] == ["sort_rows"]
    assert rows["main"]["cause"] == "sort_rows"


@pytest.mark.parametrize(
    "flags, status",
    [
        ([], 0),
        (["-fail_above=10%"], 3),
        (["--fail_above", "10"], 3),
        (["-fail_above=100%"], 0),
        (["-fail_above=100%", "-focus=sort_rows"], 3),
        (["-fail_above=10%", "-focus=read_rows"], 0),
        (["-fail_above=10%", "-html", "-output=gate.html"], 3),
    ],
)
def test_the_gate_closes_only_beyond_doubt(folder, flags, status):
    assert compare(folder, *flags, "old", "--", "new", check=False).returncode == status


def test_a_range_applies_to_each_run(folder):
    whole, early = (as_json(folder, *flags, "old", "new")[0] for flags in ([], ["-range=:30ms"]))
    assert early["total"]["after"] <= 0.07e9 < whole["total"]["after"]


def test_a_range_of_heaps_compares_what_was_in_use_then(tmp_path):
    for side, early in ("old", 1000), ("new", 3000):
        heap = Run(is_memory=True)
        heap.allocate(["keep", "main"], 1, early)
        heap.allocate(["keep", "main"], 3, 50_000)
        (tmp_path / side).write_bytes(heap.profile())
    total = as_json(tmp_path, "-range=:2s", "old", "new")[0]["total"]
    assert (total["before"], total["after"]) == (1000, 3000)


def test_a_gain_passes_the_gate(folder):
    text = compare(folder, "new", "--", "old", "-fail_above=0%").stdout
    assert re.search(r"^Total: .* faster$", text, re.M) and re.search(r"faster +sort_rows\n", text)


def test_one_run_a_side_leaves_the_noise_unknown(folder):
    assert "noise between runs is unknown" in compare(folder, "old.1", "--", "new.1").stdout
    assert "unknown" not in compare(folder, "old", "--", "new.1").stdout


def test_the_files_of_a_run_count_as_one(folder, tmp_path):
    for side in "old", "new":
        (tmp_path / side).mkdir()
        for number in range(2):
            env = {"LD_PRELOAD": LIBRARY, "CPUPROFILE": tmp_path / side / f"run{number}"}
            run([folder / f"stages-{side}"], env=env)
    files = [sorted((tmp_path / side).iterdir()) for side in ("old", "new")]
    assert len(files[0]) == 4
    by_folder, _ = as_json(tmp_path, "old", "--", "new")
    assert by_folder["runs"] == {"before": 2, "after": 2}
    assert as_json(tmp_path, *files[0], "--", *files[1])[0] == by_folder


def test_heaps_are_compared(folder, tmp_path):
    for side in "old", "new":
        nprof(
            "record", "-heap", "-repeat=4", "-o", tmp_path / side, "--", folder / f"stages-{side}"
        )
    result, rows = as_json(tmp_path, "old", "--", "new")
    assert result["type"] == "inuse_space" and result["runs"] == {"before": 4, "after": 4}
    assert rows["read_rows"]["before"] == pytest.approx(20 << 20, rel=0.2)
    assert rows["read_rows"]["after"] == pytest.approx(30 << 20, rel=0.2)
    mixed = compare(tmp_path, "old", "--", folder / "new", check=False)
    assert mixed.returncode == 1 and "it measures cpu" in mixed.stderr


def test_another_report_shows_the_difference_of_the_means(folder):
    result, rows = as_json(folder, "old", "--", "new.1", "new.2")
    table = compare(folder, "-top", "-unit=us", "old", "--", "new.1", "new.2").stdout
    assert parse_top(table).total == pytest.approx(result["total"]["before"] / 1e9, rel=0.001)
    change = (rows["sort_rows"]["after"] - rows["sort_rows"]["before"]) / 1e9
    assert parse_top(table).cum["sort_rows"] == pytest.approx(change, rel=0.001)
    assert "3 runs before and 2 after" in table


def test_names_stay_text_in_markdown(tmp_path):
    name = "a|b `c` <img src=x> @someone"
    for side, count in ("old", 1000), ("new", 3000):
        (tmp_path / side).write_text(f"main;{name} {count}\nmain 1000\n")
    text = compare(tmp_path, "-markdown", "-focus=main|<b>", "old", "--", "new").stdout
    assert "| `` a\\|b `c` <img src=x> @someone `` | 1000 | 3000 |" in text
    assert "**slower**" in text and "- Filter: `focus=main|<b>`\n" in text


@pytest.mark.parametrize(
    "arguments, status, complaint",
    [
        ("old", 2, "each side needs a run"),
        ("old.1 old.2 new.1", 2, "each side needs a run"),
        ("-fail_above=much old -- new", 2, "takes a percentage"),
        ("-json -markdown old -- new", 2, "both outputs"),
        ("-diff_base=old.1 old -- new", 2, "takes no -base"),
        ("-output=old.1 old.1 -- new", 2, "is an input"),
        ("old -- missing", 1, "missing"),
        ("-fail_above=1% -focus=misspelt old -- new", 1, "keep no sample"),
    ],
)
def test_a_mistake_is_named(folder, arguments, status, complaint):
    result = compare(folder, *arguments.split(), check=False)
    assert result.returncode == status and complaint in result.stderr and not result.stdout


def test_repeats_stop_at_a_failure_and_leave_no_older_ones(tmp_path):
    nprof("record", "-repeat=3", "-o", "p", "--", "true", cwd=tmp_path)
    nprof("record", "-repeat=2", "-o", "p", "--", "true", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["p.1", "p.2"]
    nprof("record", "-repeat=3", "-o", "p", "--", "nice", "./missing", cwd=tmp_path, check=False)
    assert sorted(os.listdir(tmp_path)) == ["p.1", "p.2"]
    failed = nprof("record", "-repeat=3", "-o", "p", "--", "false", cwd=tmp_path, check=False)
    assert failed.returncode == 1 and os.listdir(tmp_path) == ["p.1"]


def test_diff_base_marks_what_sampling_can_explain(tmp_path):
    """Two counts of n differ by up to 2 * sqrt(2n) by chance: 28 for 100, and 283 for 10,000."""
    counts = {"near": (100, 125), "far": (100, 135), "large": (10_000, 10_250)}
    for side in range(2):
        samples = [([name], pair[side] * 10**7) for name, pair in counts.items()]
        (tmp_path / str(side)).write_bytes(proto_profile(samples, period=10**7))
    text = nprof("-top", "-diff_base=0", "1", cwd=tmp_path).stdout
    assert re.findall(r"(\w+) \(noise\)$", text, re.M) == ["large", "near"]
    table = json.loads(nprof("-top", "-json", "-diff_base=0", "1", cwd=tmp_path).stdout)
    assert table["total"] == 10_200 * 10**7 and table["unit"] == "nanoseconds"
    assert table["functions"][1] == {"name": "far", "flat": 35e7, "cum": 35e7, "noise": False}


@pytest.mark.parametrize("change, status", [("new", 3), ("old", 0)])
def test_the_manuals_job_catches_a_regression(folder, tmp_path, change, status):
    page = (SOURCE / "doc/guides/regressions.md").read_text()
    job = re.search(r"## A job for CI\n.*?```sh\n(.*?)```", page, re.S)[1]
    for place, side in ("base", "old"), ("new", change):
        (tmp_path / place).mkdir()
        shutil.copy(folder / f"stages-{side}", tmp_path / place / "benchmark")
    env = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    assert run(["sh", "-ec", job], cwd=tmp_path, env=env, check=False).returncode == status
    assert "5 runs before and 5 after" in (tmp_path / "comparison.md").read_text()
    assert b"sort_rows" in page_data((tmp_path / "comparison.html").read_bytes())
