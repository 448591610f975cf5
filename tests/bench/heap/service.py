"""A malloc-bound Python service: each request parses, reshapes and prints small objects."""

import json
import sys

ROWS = [{"id": n, "name": f"user{n}", "tags": [f"t{n % 7}", f"u{n % 11}"]} for n in range(500)]
DOCUMENT = json.dumps(ROWS)


def handle():
    rows = json.loads(DOCUMENT)
    index = {row["name"].upper(): (row["id"] * 1.5, sorted(row["tags"])) for row in rows}
    return [f"{name}={score}:{'+'.join(tags)}".split(":") for name, (score, tags) in index.items()]


recent = [None] * 50
for request in range(int(sys.argv[1])):
    recent[request % len(recent)] = handle()
