"""What nprof makes of the files that preloaded runs leave."""

import gzip
import os
import re
import shutil
from glob import glob
from pathlib import Path

import pytest
from pytest import approx

from support.build import LIBRARY, nprof, run
from support.profiles import cpu_profile
from support.top import parse_top, top


def preload(*command, **settings):
    return run(command, env={"LD_PRELOAD": LIBRARY, "NPROF_HEAP_SAMPLE_BYTES": 1, **settings})


def seconds(expected):
    return approx(expected, abs=0.045)


def heap(*arguments):
    """The megabytes that workers hold, and what was said."""
    result = nprof("-top", "-unit=B", "-focus=^take_block$", "-relative_percentages", *arguments)
    return parse_top(result.stdout).total / 2**20, result.stderr


@pytest.mark.parametrize("wrapper", [["nice"], ["timeout", 60], ["sh", "-c", 'cd /; "$@"', "-"]])
def test_a_runs_path_brings_its_children_and_its_command(worker, wrapper):
    preload(*wrapper, worker, "work", 60, "fork", "work", 60, CPUPROFILE="p")
    assert top("p").cum["work"] == seconds(0.12)
    assert nprof("-comments", "p").stdout.startswith(f"Command: {wrapper[0]} ")


def test_a_glob_leaves_out_earlier_runs_and_says_so(worker):
    preload(worker, "fork", "work", 200, CPUPROFILE="p")
    [old] = glob("p_*")
    preload(worker, "fork", "work", 50, "fork", "work", 50, CPUPROFILE="p")
    for pattern in "p*", "p_*":
        result = nprof("-top", *sorted(glob(pattern)))
        assert parse_top(result.stdout).total == seconds(0.1)
        assert result.stderr == f"nprof: left out 1 file of earlier runs: {old}\n"
    assert top("p").total == top(".").total == seconds(0.1)
    assert top(old).total == seconds(0.2)
    assert top("p", old).total == seconds(0.3)


def test_runs_that_are_named_are_merged_and_no_file_counts_twice(worker):
    for name in "p", "p_1":
        preload(worker, "fork", "work", 100, CPUPROFILE=name)
    assert top("p").total == seconds(0.1)
    assert top("p", "p_1").total == top(*(f"./{name}" for name in glob("p*"))).total == seconds(0.2)


def test_runs_with_names_of_their_own_are_no_leftovers(worker):
    for _ in range(2):
        preload(worker, "work", 100, CPUPROFILE="p", CPUPROFILE_USE_PID=1)
    assert top(*glob("p_*")).total == seconds(0.2)
    assert top("p").total == seconds(0.1)


def test_files_with_no_run_id_go_by_their_times():
    for name, process, start, count in ("p", 5, 20, 1), ("p_6", 6, 21, 2), ("p_4", 4, 10, 4):
        profile = cpu_profile([(count, [0x10])], process_id=process, start=start * 10**9)
        Path(name).write_bytes(profile)
    assert top("p").total == top(*glob("p*")).total == approx(0.03)


def test_each_processs_heap_counts_once_and_only_the_latest_runs(worker):
    preload(worker, *["hold", 110] * 4, "fork", "hold", 70, HEAPPROFILE="h")
    assert len(glob("h.*.heap")) > 3
    assert heap(*glob("h.*.heap"))[0] == 440
    assert heap("h") == (510, "")
    assert heap("h.0002.heap") == (220, "")

    preload("nice", worker, "hold", 30, HEAPPROFILE="h")
    assert heap("h") == (30, "")
    total, said = heap(*glob("h*"))
    assert total == 30 and re.fullmatch("nprof: left out .* of earlier runs: .*\n", said)


def test_a_folder_gives_its_profiles_and_nothing_else(worker):
    os.mkdir("my profiles")
    for name in "a", "b":
        preload(
            worker,
            "work",
            50,
            "hold",
            20,
            CPUPROFILE=f"my profiles/{name}",
            HEAPPROFILE="my profiles/",
        )
    packed = Path("my profiles/a")
    packed.with_suffix(".gz").write_bytes(gzip.compress(packed.read_bytes())), packed.unlink()
    shutil.copy(worker, "my profiles")
    Path("my profiles/notes.txt").write_text("tried 2\n")
    assert top("my profiles").total == seconds(0.1)
    assert heap("-inuse_space", "my profiles/")[0] == 20
    assert not [name for name in os.listdir("my profiles") if name.startswith(".")]


def test_processes_are_labelled_and_shown_by_their_titles(worker):
    steps = "fork", "work", 150, "title", "db: writer password=hunter2", "work", 50
    preload(worker, *steps, CPUPROFILE="p")
    nprof("-proto", "-output=saved", "p")
    [child] = (name.removeprefix("p_") for name in glob("p_*"))
    for name in "p", "saved":
        *_, first, second = nprof("-processes", name).stdout.splitlines()
        assert f" {child}  {worker} fork work 150" in first
        assert second.endswith("  db: writer password=***")
    query = "-relative_percentages", "p"
    assert top(f"-tagfocus=process_id={child}", *query).total == seconds(0.15)
    assert top("-tagfocus=process=^worker$", *query).total == top("p").total


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_names_outlast_an_upgrade_once_the_build_was_seen(build_worker, tmp_path, flag):
    program, cache = build_worker(tmp_path / "app", flag), {"XDG_CACHE_HOME": tmp_path / "cache"}
    preload(program, "hold", 20, HEAPPROFILE="seen")
    preload(program, "work", 50, CPUPROFILE="unseen")
    nprof("-top", "seen", env=cache)
    program.unlink()
    build_worker(program, flag, "-DWORK=renamed_since")
    result = nprof("-top", "-lines", "unseen", env=cache)
    assert re.search(r"inlined \S*worker.c:\d+ \(inline\)", result.stdout) and not result.stderr
    assert "was rebuilt" in nprof("-top", "unseen", env={"XDG_CACHE_HOME": tmp_path}).stderr


def test_kept_builds_stay_under_1_gib(worker, tmp_path):
    folder = tmp_path / "nprof/builds"
    folder.mkdir(parents=True)
    for age in range(3):
        (folder / f"age-{age}").touch()
        os.truncate(folder / f"age-{age}", 400 * 2**20)
        os.utime(folder / f"age-{age}", (1000 - age, 1000))
    preload(worker, "work", 30, CPUPROFILE="p")
    nprof("-top", "p", env={"XDG_CACHE_HOME": tmp_path})
    assert sorted(entry.name for entry in folder.glob("age-*")) == ["age-0", "age-1"]
