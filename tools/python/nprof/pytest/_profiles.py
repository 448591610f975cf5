"""pytest --nprof: a profile of each test, a list of the costliest, and one page."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from nprof._requests.captures import Folder
from nprof._costs import read_costs
from nprof._library import Error
from nprof.pytest._memory import format_size, heap_statistics
from nprof._recording import Recording, Settings
from nprof._result import make_report, report_for, save

# Tests are short, so these are finer than the library's own.
FREQUENCY = 1000
SAMPLE_BYTES = 16 * 1024

TESTS_LISTED = 10
TESTS_ON_PAGE = 50

CLOCKS = {"cpu": time.process_time, "wall": time.perf_counter}
TITLES = {"cpu": "CPU time", "wall": "wall-clock time", "heap": "peak memory"}
# Other plugins, such as anyio's, put hooks of their own around each test.
WITHOUT_PYTEST = (
    r"-hide=/(_?pytest|pluggy|xdist|execnet)/|\brunpy\b|^<string>$"
    r"|\bpytest_(pyfunc|runtest)_call$"
)


class Profiler:
    """A plugin. Under xdist the workers record, and send each file in a report."""

    def __init__(self, config: pytest.Config) -> None:
        self.mode: str = config.getoption("nprof_mode")
        self.output = Path(config.invocation_params.dir, config.getoption("nprof_output"))
        self.folder = Path(tempfile.mkdtemp(prefix="nprof-"))
        config.add_cleanup(lambda: shutil.rmtree(self.folder, ignore_errors=True))
        self.captures = Folder(self.folder)
        # Of the test that is running: its cost and the way to its file, or what went wrong.
        self.recorded: tuple[float, Callable[[], Path | None]] | str | None = None
        self.costliest: list[tuple[float, str, bytes]] = []
        self.problems: set[str] = set()

    @contextmanager
    def _record_time(self) -> Iterator[None]:
        """As a capture, so that the test can run a profile of its own."""
        capture = self.captures.start(self.mode, None, FREQUENCY, 0)
        start = CLOCKS[self.mode]()
        yield
        cost = CLOCKS[self.mode]() - start
        capture.stop()
        self.recorded = cost, lambda: self.captures.find(capture.id.decode())

    @contextmanager
    def _record_heap(self) -> Iterator[None]:
        recording = Recording(self.folder / "test", Settings("heap", sample_bytes=SAMPLE_BYTES))
        yield
        peak = heap_statistics(recording).peak_bytes
        recording.stop()
        self.recorded = peak, lambda: recording.path

    def _take(self) -> dict[str, Any]:
        recorded, self.recorded = self.recorded, None
        if isinstance(recorded, str):
            return {"problem": recorded}
        try:
            if not recorded or not (file := recorded[1]()):
                return {}
            data = file.read_bytes()
            file.unlink()
        except OSError as error:
            return {"problem": str(error)}
        return {"cost": recorded[0], "data": data.decode("latin-1")}  # other plugins write JSON

    @pytest.hookimpl(hookwrapper=True, trylast=True)  # type: ignore[misc]
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """A profile that fails does not fail its test."""
        has_run = False
        try:
            with self._record_heap() if self.mode == "heap" else self._record_time():
                has_run = True
                yield
        except Error as error:
            self.recorded = str(error)
        if not has_run:
            yield

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        """Until its teardown, a test may have mocks in place of the file system."""
        report = (yield).get_result()
        if report.when == "teardown":
            report.nprof = self._take()

    @pytest.hookimpl(trylast=True)  # type: ignore[misc]
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        recorded = vars(report).pop("nprof", {})
        if "problem" in recorded:
            self.problems.add(recorded["problem"])
        if "cost" in recorded:
            data = recorded["data"].encode("latin-1")
            self.costliest.append((recorded["cost"], report.nodeid, data))
            self.costliest = sorted(self.costliest, reverse=True)[:TESTS_ON_PAGE]

    def _summarize(self) -> Iterator[str]:
        sample_type = "peak_space" if self.mode == "heap" else ""
        files = []
        for rank, (cost, test, data) in enumerate(self.costliest):
            file = self.folder / f"{rank}.pb.gz"
            file.write_bytes(data)
            file.write_bytes(
                make_report("-proto", [f"-tagadd=test={test}", WITHOUT_PYTEST], [file])
            )
            files.append(file)
            if rank < TESTS_LISTED:
                own = read_costs([file], sample_type).own
                amount = format_size(cost) if self.mode == "heap" else f"{cost:.3f}s"
                yield f"{amount:>9}  {test}" + (f"  (most in {next(iter(own))})" if own else "")
        if files:
            flags = ["-tagroot=test", f"-sample_index={sample_type}", "-symbolize=none"]
            save(self.output, make_report(report_for(self.output) or "-proto", flags, files))
            yield f"The profile is in {self.output}"

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("=", f"nprof: the costliest tests by {TITLES[self.mode]}")
        try:
            for line in self._summarize():
                terminalreporter.write_line(line)
        except Error as error:
            self.problems.add(str(error))
        for problem in sorted(self.problems):
            terminalreporter.write_line(f"nprof: {problem}", yellow=True)
