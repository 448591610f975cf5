"""Runs the benchmarks named on the command line, or all: each bench_NAME.py has a main()."""

import importlib
import os
import sys
from pathlib import Path

os.environ.pop("DEBUGINFOD_URLS", None)
known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
for name in sys.argv[1:] or known:
    if name not in known:
        sys.exit(f"no benchmark {name}; there are: {' '.join(known)}")
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"bench_{name}").main()
