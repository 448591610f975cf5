"""Runs random functions that allocate, and prints Python's own idea of each stack."""

import json
import random
import sys
import traceback

import nprof
from work import bridge

STATEMENTS = [
    "mark()",
    "for _ in range(2):\n        mark()",
    "x = (1,\n        mark(),\n\n        mark())",
    "if not mark():\n        mark()\n    else:\n        mark()",
    "try:\n        1 / 0\n    except Exception:\n        mark()\n    finally:\n        mark()",
    "x = [mark()\n        for _ in range(2)]",
    "x = list(mark()\n        for _ in range(2))",
    "x = 0\n    while x < 2 and not mark():\n        x += 1",
    "x = " + " + ".join(["len('')"] * 150),  # one line with many instructions
    "x = " + " " * 200 + "mark()",  # a large column
    "class C:\n        def __init__(self):\n            mark()\n    for _ in range(99): C()",
]
expected = set()


def mark():
    bridge.native_allocate(100)
    frames = reversed(list(traceback.walk_stack(sys._getframe(1))))
    names = [(getattr(f.f_code, "co_qualname", f.f_code.co_name), f, line) for f, line in frames]
    expected.add(tuple(f"{name} {f.f_code.co_filename}:{line}" for name, f, line in names))


choose = random.Random(1).choice
source = ""
for index in range(6):
    source += f"def function_{index}():\n"
    for _ in range(25):
        source += "\n" * choose([0, 0, 1, 2, 40, 130, 300, 5000]) + f"    {choose(STATEMENTS)}\n"
    source += f"function_{index}()\n"
code = compile(source, "/généré.py", "exec")
with nprof.profile(sys.argv[1], "heap", sample_bytes=1):
    exec(code)
print(json.dumps(list(expected)))
