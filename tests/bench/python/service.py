"""A WSGI application whose workers each keep 200 idle threads."""

import json
import re
import threading

RECORDS = [{"id": index, "name": f"item {index}", "tags": ["a", "b"] * 3} for index in range(1500)]
for _ in range(200):
    threading.Thread(target=threading.Event().wait, daemon=True).start()


def handle(layers):
    """A framework's layers put a handler about this deep."""
    if layers:
        return handle(layers - 1)
    records = json.loads(json.dumps(RECORDS))
    return sum(len(re.findall(r"\d", record["name"])) for record in records)


def application(environment, start_response):
    start_response("200 OK", [])
    return [str(handle(25)).encode()]
