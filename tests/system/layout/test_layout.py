"""The direction of includes, and the size of folders, as doc/architecture.md gives them."""

import re
from collections import Counter

from support.build import SOURCE

TOOL = SOURCE / "tools/nprof"
# The lowest first.
TOOL_FOLDERS = (
    "format profile read symbolize transform graph report compare web load record cli".split()
)
LIBRARY = SOURCE / "src"
LIBRARY_FOLDERS = """format base unwind record python process signals sample heap profiler attach
    endpoint interpose api""".split()
# Where the tool compiles sources of the library's: its readers of Python, executables and filters.
SHARED = r"""record/dump/python/\S+[ ]includes[ ](python|unwind)/.*
    | record/preload.c[ ]includes[ ]process/executable.h
    | record/attach/inject/filters.c[ ]includes[ ](process/filter|base/kernel/linux).h"""
MOST_FILES = 24  # headers included


def files_in(root):
    return [path for path in root.rglob("*") if path.suffix in (".c", ".h", ".js")]


def includes_in(root):
    """Pairs of a file's path and a header's, both from the root."""
    for path in files_in(root):
        for header in re.findall(r'^# *include "(.+/.+)"', path.read_text(), re.M):
            yield str(path.relative_to(root)), header


def upward_includes(root, folders):
    def level(path):
        folder = path.split("/")[0]
        return folders.index(folder) if folder in folders else len(folders)

    includes = list(includes_in(root))
    assert includes and {path.split("/")[0] for path, _ in includes} <= set(folders)
    return [f"{path} includes {header}" for path, header in includes if level(header) > level(path)]


def test_each_stage_of_the_tool_includes_only_those_before_it():
    upward = upward_includes(TOOL, TOOL_FOLDERS)
    assert [each for each in upward if not re.fullmatch(SHARED, each, re.X)] == []


def test_each_folder_of_the_library_includes_only_those_below_it():
    assert upward_includes(LIBRARY, LIBRARY_FOLDERS) == []


def test_what_the_tool_shares_with_the_library_stands_alone():
    folders = {header.split("/")[0] for _, header in includes_in(SOURCE / "src/format")}
    assert folders == {"format"}


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in files_in(TOOL) + files_in(LIBRARY))
    assert {folder: count for folder, count in counts.items() if count > MOST_FILES} == {}
