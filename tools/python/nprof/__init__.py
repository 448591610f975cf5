"""Profiles Python and native code in one stack.

    with nprof.profile("job.html"):
        job()

`nprof.dask.profile` does the same for a Dask cluster.
"""

import importlib
from types import ModuleType

from nprof._labels import labels
from nprof._library import Error
from nprof._profile import profile
from nprof._result import Profile

__all__ = ["Error", "Profile", "labels", "profile"]


def __getattr__(name: str) -> ModuleType:
    """Imports these parts, and what they depend on, only when they are used."""
    if name in ("asgi", "dask"):
        return importlib.import_module(f"nprof.{name}")
    raise AttributeError(f"module 'nprof' has no attribute {name!r}")
