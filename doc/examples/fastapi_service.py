"""A service to try request profiles on. Its only line for nprof adds the middleware.

    NPROF_TOKEN=secret uvicorn fastapi_service:app
    curl -i -H 'X-Profile: cpu' -H 'X-Profile-Token: secret' http://127.0.0.1:8000/sales
"""

import asyncio

import numpy
import pandas  # type: ignore[import]
from fastapi import FastAPI, Query

import nprof.asgi

app = FastAPI()
app.add_middleware(nprof.asgi.ProfilerMiddleware)


def load_sales(rows: int) -> pandas.DataFrame:
    random = numpy.random.default_rng(seed=1)
    return pandas.DataFrame({"shop": random.integers(0, 10, rows), "price": random.random(rows)})


def median_prices(sales: pandas.DataFrame) -> list[float]:
    return list(sales.sort_values("price").groupby("shop")["price"].median())


def strongest_frequency(points: int) -> int:
    signal = numpy.sin(numpy.arange(points) * (2 * numpy.pi * 50 / points))
    return int(numpy.abs(numpy.fft.rfft(signal)).argmax())


async def ask_warehouse(seconds: float) -> int:
    await asyncio.sleep(seconds)  # stands for a call to another service
    return 7


@app.get("/sales")
def sales(rows: int = Query(1_000_000, ge=1, le=20_000_000)) -> list[float]:
    """Not a coroutine, so FastAPI runs it in a worker thread."""
    return median_prices(load_sales(rows))


@app.get("/stock")
async def stock(seconds: float = Query(0.2, ge=0, le=60)) -> dict[str, int]:
    """Waits, and then computes in the event loop."""
    return {"items": await ask_warehouse(seconds), "cycle": strongest_frequency(500_000)}
