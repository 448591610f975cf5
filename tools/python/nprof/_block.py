"""What the two `profile` functions return."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from nprof._result import Profile

Warn = Callable[[str], None]


class Block:
    """Enters a new `record(warn)` for each `with`.

    Unlike contextlib's own, it is no decorator: on a coroutine, that would record nothing.
    """

    def __init__(self, record: Callable[[Warn], AbstractContextManager[Profile]]) -> None:
        caller = sys._getframe(2)
        self._place = caller.f_code.co_filename, caller.f_lineno
        self._module = caller.f_globals.get("__name__", "__main__")
        self._record = record
        self._running: AbstractContextManager[Profile] | None = None

    def _warn(self, message: str) -> None:
        """Unlike warnings.warn, it speaks again when a later profile has the same gap."""
        warnings.warn_explicit(f"nprof: {message}", RuntimeWarning, *self._place, self._module)

    def __enter__(self) -> Profile:
        if self._running:
            raise RuntimeError("this profile is running; call profile() again for an inner block")
        running = self._record(self._warn)
        result = running.__enter__()
        self._running = running
        return result

    def __exit__(self, *exception: Any) -> None:
        running, self._running = self._running, None
        if running:
            running.__exit__(*exception)


@contextmanager
def finishing(finish: Callable[[], None], warn: Warn) -> Iterator[None]:
    """Calls `finish` however the block ends. Its failure does not hide the block's exception."""
    try:
        yield
    except BaseException:
        try:
            finish()
        except Exception as error:
            warn(str(error))
        raise
    finish()
