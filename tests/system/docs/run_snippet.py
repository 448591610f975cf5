"""run_snippet.py FILE: runs a page's Python, among the names that it takes for the reader's own."""

import ast
import asyncio
import inspect
import sys
from pathlib import Path
from types import SimpleNamespace

import job
import nprof


async def execute(code, names):
    result = eval(compile(code, sys.argv[1], "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        await result


def in_notebook(code, names):
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance(user_ns=names)
    shell.run_cell("%load_ext nprof").raise_error()
    shell.run_cell(code).raise_error()


def in_cluster(code, names):
    import dask
    from distributed import Client

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    local |= {"processes": False, "n_workers": 1}
    names["graph"] = dask.delayed(job.parse)()

    async def asynchronously():
        async with Client(asynchronous=True, **local) as client:
            await execute(code, names | {"client": client})

    if "async " in code:
        return asyncio.run(asynchronously())
    with Client(**local) as client:
        exec(code, names | {"client": client})


def in_fastapi(code, names):
    from fastapi import FastAPI

    app = FastAPI()
    app.get("/")(job.job)
    exec(code, names | {"app": app})
    sent = []

    async def receive():
        await asyncio.Event().wait()

    async def send(message):
        sent.append(message)

    request = {"type": "http", "method": "GET", "path": "/", "query_string": b"", "headers": []}
    asyncio.run(app(request, receive, send))
    assert sent[0]["status"] == 200


def in_flask_and_django(code, names):
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from flask import Flask

    settings.configure()
    app = Flask("app")
    app.get("/")(lambda: "answer")
    exec(code, names | {"app": app, "get_wsgi_application": get_wsgi_application})
    assert app.test_client().get("/").text == "answer"


def plainly(code, names):
    asyncio.run(execute(code, names))


SETTINGS = {
    "%": in_notebook,
    "nprof.dask": in_cluster,
    "add_middleware": in_fastapi,
    "nprof.wsgi": in_flask_and_django,
    "": plainly,
}

if __name__ == "__main__":
    code = Path(sys.argv[1]).read_text()
    names = {name: getattr(job, name) for name in ("job", "load", "handle")}
    names |= {"nprof": nprof, "request": None, "tenant": SimpleNamespace(name="a")}
    next(run for sign, run in SETTINGS.items() if sign in code)(code, names)
