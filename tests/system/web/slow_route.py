"""A FastAPI service with one route that is slow one time in a hundred."""

import itertools
import time

from fastapi import FastAPI

import nprof


class LabelRequests:
    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        with nprof.labels(route=scope.get("path")):
            await self.app(scope, receive, send)


app = FastAPI()
app.add_middleware(LabelRequests)
calls = itertools.count(1)


def rebuild_index():
    end = time.thread_time() + 0.25
    while time.thread_time() < end:
        sum(range(500_000))


@app.get("/search")
async def search():
    if next(calls) % 100 == 0:
        rebuild_index()
    return sum(range(50_000))


@app.get("/item")
async def item():
    return sum(range(50_000))
