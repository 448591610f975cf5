"""Real clusters on loopback, with Debian's Dask and with conda-forge's."""

import json
from pathlib import Path

import pytest

from support.build import nprof, run
from support.pythons import DEBIAN, PROGRAMS, find_python, seconds_in, stacks
from system.timeline.reports import slowest

CRUNCH = 0.2  # as in dask_scenes.py


class Scenes(dict):
    folder: Path

    def stacks(self, name, *flags):
        return stacks("-tagroot=worker,task", *flags, self.folder / name)


@pytest.fixture(scope="module", params=["debian", "dask"])
def scenes(request, tmp_path_factory, environment):
    folder = tmp_path_factory.mktemp("dask")
    settings = {**environment, "DASK_TEMPORARY_DIRECTORY": folder}
    settings["DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD"] = "forkserver"  # imports once
    command = [find_python(request.param), PROGRAMS / "dask_scenes.py"]
    found = Scenes(json.loads(run(command, cwd=folder, env=settings, timeout=400).stdout))
    found.folder = folder
    return found


def crunched(found, worker):
    """In units of one task."""
    return round(seconds_in(found, worker, "crunch", "crunch") / CRUNCH)


def test_the_total_is_the_workers_cpu_time(scenes):
    total = seconds_in(scenes.stacks("cpu.pb.gz"))
    assert total == pytest.approx(scenes["cpu.pb.gz"]["cpu"], rel=0.05)
    assert scenes["cpu.pb.gz"]["warnings"] == []


def test_the_workers_share_one_timeline_with_a_span_for_each_task(scenes):
    spans = slowest("task", "-nodecount=0", scenes.folder / "cpu.pb.gz")
    spans = [span for span in spans if span.value == "crunch"]
    assert len(spans) == 4 * len(scenes["cpu.pb.gz"]["workers"])
    assert all(span.is_finished and span.length >= CRUNCH for span in spans)
    first, second = sorted(spans, key=lambda span: span.start)[:2]
    assert second.start < first.start + first.length


def test_stacks_have_both_languages_and_are_labelled_by_worker_and_task(scenes):
    found, workers = scenes.stacks("cpu.pb.gz"), scenes["cpu.pb.gz"]["workers"]
    assert {stack[0] for stack in found} == set(workers)
    for worker in workers:
        native = seconds_in(found, worker, "crunch", "crunch", "spin_without_gil", "native_spin")
        assert native == pytest.approx(2 * CRUNCH, rel=0.3)


def test_workers_and_the_scheduler_can_be_chosen(scenes):
    found, fact = scenes.stacks("chosen.pb.gz"), scenes["chosen.pb.gz"]
    assert {stack[0] for stack in found} == {fact["workers"][1], "scheduler"}
    assert seconds_in(found, "scheduler", "spin") > 0
    assert fact["warnings"] == ["nprof: no profile from nobody: the cluster has no such worker"]


def test_the_heap_and_wall_time(scenes):
    heap, wall = scenes.stacks("heap.pb.gz"), scenes.stacks("wall.pb.gz")
    for worker in scenes["heap.pb.gz"]["workers"]:
        assert seconds_in(heap, worker, "hoard", "hoard") * 1e9 == pytest.approx(20 << 20, rel=0.1)
        assert seconds_in(wall, worker, "nap", "nap") > 0.2


def test_an_exception_leaves_the_profile_and_a_clean_cluster(scenes):
    assert "native_spin" in (scenes.folder / "failed.svg").read_text()
    assert scenes["leftovers"] == []
    assert not list(scenes.folder.glob("failed.svg.raw-*"))


def test_workers_that_join_retire_or_die_are_included(scenes):
    found, fact = scenes.stacks("changes.pb.gz"), scenes["changes.pb.gz"]
    retired, died = fact["workers"]
    assert crunched(found, retired) == crunched(found, fact["joined"]) == 1
    assert crunched(found, died) == 1
    assert fact["warnings"] == [f"nprof: {died} died; its profile up to then is included"]


def test_a_worker_that_is_killed_for_its_memory_is_included(tmp_path, environment):
    (tmp_path / "tmp").mkdir()
    settings = {**environment, "TMPDIR": tmp_path / "tmp"}
    command = [find_python("dask"), PROGRAMS / "dask_out_of_memory.py"]
    fact = json.loads(run(command, cwd=tmp_path, env=settings, timeout=400).stdout)
    dead = fact["worker"]
    assert fact["warnings"] == [f"nprof: {dead} died; its profile up to then is included"] * 2
    heap, cpu = (
        stacks("-tagroot=worker,task", tmp_path / f"{each}.pb.gz") for each in ("heap", "cpu")
    )
    assert seconds_in(heap, dead, "hog", "hog") * 1e9 > 200 << 20
    assert seconds_in(cpu, dead, "hog", "hog", "spin") == pytest.approx(0.3, rel=0.2)
    assert not list((tmp_path / "tmp").glob("nprof_*"))
    # A cluster that has freed its memory opens on the peak.
    report = nprof("-top", tmp_path / "freed.pb.gz")
    assert "showing the peak" in report.stderr and "temporary" in report.stdout


def test_a_worker_that_is_still_retiring_when_the_block_ends_is_included(scenes):
    fact = scenes["leaving.pb.gz"]
    assert fact["warnings"] == []
    assert crunched(scenes.stacks("leaving.pb.gz"), fact["workers"][0]) == 1


def test_an_asynchronous_client_is_profiled_even_after_a_cancelled_start(scenes):
    assert round(seconds_in(scenes.stacks("async.pb.gz"), "crunch", "crunch") / CRUNCH) == 1


def test_a_block_that_could_give_nothing_is_refused_before_it_runs(scenes):
    causes = [
        "Error: no profile from nobody: the cluster has no such worker",
        "frequency must be from 1 to 10000",
        "TypeError: the first argument must be a distributed.Client",
        "TypeError: with an asynchronous client, use: async with",
        "Error: cannot reach the cluster: the client is closed",
    ]
    for refusal, cause in zip(scenes["refusals"], causes, strict=True):
        assert cause in refusal
    assert not list(scenes.folder.glob("no.html*"))


def test_a_worker_that_lacks_nprof_is_named(scenes):
    (lacking, other), (warning,) = map(scenes["lacking.pb.gz"].get, ["workers", "warnings"])
    assert f"{lacking}: it cannot run nprof" in warning
    assert crunched(scenes.stacks("lacking.pb.gz"), other) == 1


def test_workers_that_share_a_process_are_counted_once(scenes):
    found, fact = scenes.stacks("shared.pb.gz"), scenes["shared.pb.gz"]
    assert [crunched(found, worker) for worker in fact["workers"]] == [1, 1]
    assert fact["warnings"] == []


def test_recording_ends_when_its_client_is_gone(scenes):
    fact = scenes["again.pb.gz"]
    assert fact["warnings"] == []
    assert crunched(scenes.stacks("again.pb.gz"), fact["workers"][0]) == 1


def test_a_thousand_workers_add_up_and_the_busiest_keep_their_labels(script, tmp_path, environment):
    script("with nprof.profile('raw'): spin(0.05), spin_without_gil(0.05)")
    one, merged = tmp_path / "one.pb.gz", tmp_path / "merged.pb.gz"
    nprof("-proto", "-tagadd=worker=worker-0000", f"-output={one}", tmp_path / "raw")
    command = [DEBIAN, PROGRAMS / "many_workers.py", one, 1000, merged, "-tagadd=job=nightly"]
    run(command, env=environment)
    assert stacks(merged) == {stack: 1000 * value for stack, value in stacks(one).items()}
    assert {stack[0] for stack in stacks("-tagroot=job", merged)} == {"nightly"}
    labels = {stack[0] for stack in stacks("-tagroot=worker", merged)}
    assert labels == {"(other)", *(f"worker-{index:04}" for index in range(1000 - 64, 1000))}
