"""Labels a worker's samples with the task that they belong to.

Dask calls no plugin in the thread that runs a task, so two methods are wrapped for a while.
"""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from dask.utils import key_split

from nprof._labels import labels


def _wrap(cleanup: ExitStack, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    if name not in vars(owner):  # or another profile is labelling it
        method = getattr(owner, name)
        setattr(owner, name, functools.wraps(method)(functools.partial(wrapper, method)))
        cleanup.callback(delattr, owner, name)


@contextmanager
def labelling_tasks(worker: Any) -> Iterator[None]:
    async def execute(method: Callable[..., Any], key: Any, **options: Any) -> Any:
        with labels(worker=worker.address, task=key_split(key)):
            return await method(key, **options)

    def submit(method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """Before 2023, Dask did not hand its context on to the task's thread."""
        return method(contextvars.copy_context().run, *arguments, **options)

    with ExitStack() as cleanup:
        _wrap(cleanup, worker, "execute", execute)
        if "ThreadPoolExecutor" in type(worker.executor).__name__:
            _wrap(cleanup, worker.executor, "submit", submit)
        yield
