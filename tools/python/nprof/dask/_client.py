"""Starts the cluster's recordings, and gathers them."""

from __future__ import annotations

import dataclasses
import os
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nprof._library import Error
from nprof._recording import Mode, Settings
from nprof._result import Profile, check_flags, consuming, finishing, make_work_folder
from nprof.dask._merge import BATCH, merge
from nprof.dask._plugins import make_plugins, plugin_method

SCHEDULER = "the scheduler"


class Gathering:
    """Brings one profile from each process into a folder."""

    def __init__(self, client: Any, name: str, folder: Path) -> None:
        self.client = client
        self.name = name
        self.folder = folder
        self.problems: dict[str, str] = {}  # by worker
        self.cpu_times: dict[Path, float] = {}

    def ask_scheduler(self, method: str) -> Any:
        return self.client.run_on_scheduler(plugin_method(self.name, method))

    def ask(self, method: str, addresses: list[str]) -> Iterator[tuple[str, Any]]:
        """Gives the answers of those that have no problem."""
        workers = [address for address in addresses if address != SCHEDULER]
        call = plugin_method(self.name, method)
        answers = self.client.run(call, workers=workers, on_error="return") if workers else {}
        if SCHEDULER in addresses:
            try:
                answers[SCHEDULER] = self.ask_scheduler(method)
            except Error as error:
                answers[SCHEDULER] = error
        for address, answer in answers.items():
            if isinstance(answer, (Exception, str)):
                self.problems[address] = str(answer) or repr(answer)
            else:
                yield address, answer

    def save(self, process: str, cpu_time: float, data: bytes) -> None:
        file = self.folder / f"{process}.pb.gz"
        file.write_bytes(data)
        self.cpu_times[file] = cpu_time

    def gather(self, chosen: set[str] | None, has_scheduler: bool) -> None:
        names, present = self.ask_scheduler("roster")
        for missing in (chosen or set()) - {*names, *names.values()}:
            self.problems[missing] = "the cluster has no such worker"
        wanted = {each for each in names if chosen is None or chosen & {each, names[each]}}
        for gone in wanted.difference(present):
            self.problems[gone] = "it died"

        # All stop at once, and then send a few at a time. One speaks for those in its process.
        stopped = dict(
            self.ask("stop", [*wanted.intersection(present), *[SCHEDULER] * has_scheduler])
        )
        speakers = list({stopped[each][0]: each for each in reversed(stopped)}.values())
        for start in range(0, len(speakers), BATCH):
            for address, data in self.ask("export", speakers[slice(start, start + BATCH)]):
                self.save(stopped[address][0], stopped[address][1], data)

        while retired := self.ask_scheduler("take_retired"):
            address, (process, cpu_time, data) = retired
            self.problems.pop(address, None)
            if data:
                self.save(process, cpu_time, data)


def _register(client: Any, name: str, on_scheduler: Any, on_worker: Any) -> None:
    if hasattr(client, "register_plugin"):
        client.register_plugin(on_scheduler, name=name)
        client.register_plugin(on_worker, name=name)
    else:  # before 2023.9.2
        client.register_scheduler_plugin(on_scheduler, name=name)
        client.register_worker_plugin(on_worker, name=name)


@contextmanager
def profile(
    client: Any,
    path: str | os.PathLike[str],
    mode: Mode = "cpu",
    *,
    workers: Iterable[str | int] | None = None,
    scheduler: bool = False,
    labelled_workers: int = 64,
    frequency: int | None = None,
    sample_bytes: int | None = None,
    threads: str | None = None,
    max_depth: int | None = None,
    max_size: int | None = None,
    flags: Sequence[str] = (),
) -> Iterator[Profile]:
    """Profiles the workers of a distributed.Client while the block runs.

    path: ends in .html or .svg; any other name gets a gzipped profile.proto.
    workers: addresses or names; by default all, with those that join meanwhile.
    scheduler: whether to profile the scheduler too.
    labelled_workers: how many of the busiest processes keep their address as a label.
    The rest is as for nprof.profile. A worker with no profile to give is named in a warning.
    """
    settings = Settings(mode, frequency, sample_bytes, threads, max_depth, max_size)
    if client.asynchronous:
        raise ValueError("nprof.dask.profile needs a Client that is not asynchronous")
    if labelled_workers < 0:
        raise ValueError("labelled_workers cannot be negative")
    if isinstance(workers, (str, int)):
        workers = [workers]
    chosen = None if workers is None else {str(worker) for worker in workers}
    result = Profile(path, flags)
    check_flags(flags)
    name = f"nprof_{uuid.uuid4().hex}"
    gathering = Gathering(client, name, make_work_folder(result.path))

    def finish() -> None:
        gathering.gather(chosen, scheduler)
        problems = [f"no profile from {who}: {why}" for who, why in gathering.problems.items()]
        files = sorted(gathering.cpu_times, key=gathering.cpu_times.__getitem__, reverse=True)
        if not files:
            raise Error("\n".join(problems) or "there was no worker to profile")
        with consuming(gathering.folder):
            merge(files, result.path, labelled_workers, flags)
        for problem in problems:  # last, since a warning may be set to raise
            warnings.warn(f"nprof: {problem}", RuntimeWarning)

    # Frames that will be hidden need not travel.
    worker_flags = [flag for flag in flags if "show_interpreter" in flag]
    plugins = make_plugins(name, dataclasses.asdict(settings), worker_flags, client.id, chosen)
    try:
        _register(client, name, *plugins)
        if scheduler:
            gathering.ask_scheduler("record")
        with finishing(finish):
            yield result
    finally:
        with suppress(OSError):  # unless it has data
            gathering.folder.rmdir()
        with suppress(Exception):  # the scheduler does the same when this client is gone
            gathering.ask_scheduler("remove")
