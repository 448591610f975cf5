"""Keeps CPython busy in many of its parts, for the CPU seconds on the command line."""

import ast
import difflib
import json
import re
import sys
import time
from pathlib import Path

text = Path(difflib.__file__).read_text()
while time.process_time() < float(sys.argv[1]):
    tree = ast.parse(text)
    compile(tree, "difflib", "exec")
    words = sorted(re.findall(r"\w+", ast.unparse(tree)), key=str.lower)
    json.loads(json.dumps([{"word": word, "at": [index]} for index, word in enumerate(words)]))
    list(difflib.unified_diff(words[:3000], words[500:3500]))
