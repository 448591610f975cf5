"""A finished profile, and the forms that its file can take."""

from __future__ import annotations

import html
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nprof._library import Error
from nprof._tool import find_tool, run_tool

REPORTS = {".html": "-html", ".svg": "-flame", ".pb.gz": "-proto"}


def report_for(path: Path) -> str | None:
    """The tool's flag for a file with this name; None for a raw profile."""
    name = path.name.lower()
    return next((flag for suffix, flag in REPORTS.items() if name.endswith(suffix)), None)


class Profile:
    """What a `with` block records. The file at `path` is complete once the block has ended.

    As the value of a notebook's cell, it shows its flame graph.
    """

    def __init__(self, path: str | os.PathLike[str], flags: Sequence[str]) -> None:
        if isinstance(flags, str):
            raise TypeError(f"flags must be a list, such as [{flags!r}]")
        self.path = Path(path).expanduser().absolute()
        self._flags = list(flags)

    def __repr__(self) -> str:
        return f"<nprof.Profile {str(self.path)!r}>"

    def _repr_html_(self) -> str:
        if report_for(self.path) in ("-html", "-flame"):
            page = self.path.read_bytes()
        else:
            page = run_tool("-html", *self._flags, self.path)
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="nprof profile" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 640px; border: 0" '
            f'srcdoc="{html.escape(page.decode(errors="replace"))}"></iframe>'
        )


def check_flags(flags: Sequence[str]) -> None:
    """Fails before the work, not after it, if the tool is missing or refuses these."""
    if flags:
        run_tool(*flags, "-version")
    else:
        find_tool()


def make_work_folder(path: Path) -> Path:
    """It lies beside the result, where a user finds the raw data should the process be killed."""
    if path.is_dir():
        raise Error(f"cannot write a profile to {path}: it is a folder")
    try:
        return Path(tempfile.mkdtemp(prefix=f"{path.name}.raw-", dir=path.parent))
    except OSError as error:
        raise Error(error.errno, f"cannot write a profile to {path}: {error.strerror}") from None


@contextmanager
def consuming(folder: Path) -> Iterator[None]:
    """Removes the work folder after a block that made the result from it."""
    try:
        yield
    except Error as error:
        raise Error(f"{error}\nThe recorded data is kept in {folder}") from None
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def finishing(finish: Callable[[], None]) -> Iterator[None]:
    """Calls `finish` however the block ends. Its failure does not hide the block's exception."""
    try:
        yield
    except BaseException:
        try:
            finish()
        except Exception as error:
            warnings.warn(f"nprof: {error}", RuntimeWarning)
        raise
    finish()
