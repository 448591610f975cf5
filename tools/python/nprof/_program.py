"""Finds a program's code as the python command does, and sets up `main` to run it."""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType


def _load(spec: ModuleSpec, main: ModuleType) -> CodeType:
    get_code = getattr(spec.loader, "get_code", None)
    code: CodeType | None = get_code(spec.name) if get_code else None
    if not code:
        raise ImportError(f"{spec.name} has no Python code")
    vars(main).update(
        __spec__=spec, __loader__=spec.loader, __package__=spec.parent, __file__=spec.origin
    )
    return code


def _find(name: str) -> ModuleSpec:
    spec = importlib.util.find_spec(name)
    if not spec:
        raise ImportError(f"no module named {name}")
    return spec


def check_module(name: str) -> None:
    """Raises ImportError if that can be known without running any code."""
    _find(name.partition(".")[0] or name)


def load_module(name: str, main: ModuleType) -> CodeType:
    spec = _find(name)
    if spec.submodule_search_locations is not None:
        return load_module(f"{name}.__main__", main)
    sys.argv[0] = spec.origin or name
    return _load(spec, main)


def _make_way_for(folder: str) -> None:
    """The program's own secrets.py or html.py must not lose to a module that only we imported."""
    for name in reversed(list(sys.modules)):
        if name in ("site", "__main__"):  # the rest come with every Python
            break
        package = name.partition(".")[0]
        spec = PathFinder.find_spec(package, [folder])
        if spec and spec.has_location and package != __package__:
            del sys.modules[name]


def load_script(path: str, main: ModuleType) -> CodeType:
    """Also a folder or a zip file with a __main__.py."""
    absolute = os.path.abspath(path)
    has_own_folder = not getattr(sys.flags, "safe_path", sys.flags.isolated)
    if spec := PathFinder.find_spec("__main__", [absolute]):
        sys.path[:has_own_folder] = [absolute]
        _make_way_for(absolute)
        return _load(spec, main)
    vars(main).update(__file__=absolute, __loader__=SourceFileLoader("__main__", absolute))
    if has_own_folder:
        sys.path[0] = str(Path(path).resolve().parent)
        _make_way_for(sys.path[0])
    code: CodeType = compile(Path(path).read_bytes(), absolute, "exec", dont_inherit=True)
    return code
