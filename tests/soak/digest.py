"""For each line of input, keeps threads busy in several libraries and prints a digest."""

import ast
import difflib
import hashlib
import json
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TEXT = Path(difflib.__file__).read_text()


def work(seed):
    words = sorted(ast.unparse(ast.parse(TEXT)).split(), key=lambda word: word[seed:])
    changes = list(difflib.unified_diff(words[:1500], words[300:1800]))
    return zlib.compress(json.dumps([words, changes]).encode())


for _ in sys.stdin:
    with ThreadPoolExecutor(3) as pool:
        print(hashlib.sha256(b"".join(pool.map(work, range(6)))).hexdigest(), flush=True)
