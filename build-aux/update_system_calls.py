#!/usr/bin/env python3
"""Prints doc/reference/systems.md with its table of system calls made anew from the library."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
LIST = re.compile(r"const int (\w+)_CALLS\[\] = \{(.*?)\}", re.DOTALL)
HEADER = "| For | Allow |\n|---|---|\n"


def listed(folder: str) -> dict[str, set[str]]:
    """The calls of each list in a folder of the library, by the list's name."""
    found: dict[str, set[str]] = {}
    for file in (SOURCE / "src" / folder).rglob("*.c"):
        for name, text in LIST.findall(file.read_text()):
            found.setdefault(name, set()).update(re.findall(r"SYS_(\w+)", text))
    return found


def table() -> str:
    lists = listed("process")
    threads = lists.pop("THREAD")
    always = set().union(*lists.values())
    live = set().union(*listed("endpoint").values())
    rows = {
        "every profile": always,
        "wall-clock time, always-on profiles and the endpoint, also": threads - always,
        "always-on profiles and the endpoint, also": live - threads - always,
    }
    return "".join(f"| {use} | `{' '.join(sorted(calls))}` |\n" for use, calls in rows.items())


before, after = (SOURCE / "doc/reference/systems.md").read_text().split(HEADER)
print(before, HEADER, table(), re.sub(r"\A(\|.*\n)*", "", after), sep="", end="")
