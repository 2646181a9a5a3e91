"""What the Track tab's scripts call: reading and scoring ratings, and following a microphone."""

import asyncio
import tempfile
import threading
from pathlib import Path

import numpy as np
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute

from emo.audio import MAX_SECONDS
from emo.errors import EmoError, numbers
from emo.studio import Result
from emo.tracking import METHODS
from emo.tracking.method import STEP
from emo.tracking.ratings import pooled, read_ratings, score_curves
from emo.ui.jobs import Jobs
from emo.ui.microphones import MOST_CHUNK_BYTES, Microphones
from emo.ui.routes import gated, route

MOST_RATINGS_BYTES = 4 * 2**20
_MOST_STEPS = int(MAX_SECONDS / STEP)


def _read(content: bytes, name: str) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        path.write_bytes(content)
        return pooled(read_ratings(path, name[:200])).tolist()


def _score(curves: object, silent: object, ratings: object) -> Result:
    """The page sends back the curves that it was given, so that the song need not be tracked again."""
    if not isinstance(curves, dict) or not set(curves) <= set(METHODS) or not isinstance(silent, list):
        raise EmoError(f"give a list of silent steps, and curves named among {', '.join(METHODS)}")
    checked = {name: numbers("a curve", rows, [-10, -10], [10, 10], _MOST_STEPS) for name, rows in curves.items()}
    if {len(curve) for curve in checked.values()} != {len(silent)}:
        raise EmoError("each curve needs one point for each step")
    return score_curves(checked, np.array([bool(step) for step in silent], bool), ratings)


def build(jobs: Jobs) -> list[BaseRoute]:
    microphones = Microphones(jobs.ear.microphone)
    reading, scoring, opening = threading.Semaphore(1), threading.Semaphore(3), threading.Semaphore(3)

    async def ratings(content: bytes, name: str = "The ratings") -> Response:
        return JSONResponse(await gated(reading, _read, content, name))

    async def score(curves: object, silent: object, ratings: object) -> Response:
        return JSONResponse(await gated(scoring, _score, curves, silent, ratings))

    async def microphone_open() -> Response:
        return JSONResponse(await gated(opening, microphones.open))

    async def microphone_feed(content: bytes, key: str, rate: str) -> Response:
        if not rate.isdecimal() or len(rate) > 6:
            raise EmoError("microphone: the sample rate must be a whole number")
        return JSONResponse(await asyncio.to_thread(microphones.feed, key, content, int(rate)))

    async def microphone_close(key: str) -> Response:
        microphones.close(str(key))
        return Response(status_code=204)

    return [
        route(ratings, raw=True, most_bytes=MOST_RATINGS_BYTES),
        route(score, most_bytes=MOST_RATINGS_BYTES),
        route(microphone_open, most_bytes=MOST_CHUNK_BYTES),
        route(microphone_feed, raw=True, most_bytes=MOST_CHUNK_BYTES),
        route(microphone_close, most_bytes=MOST_CHUNK_BYTES),
    ]
