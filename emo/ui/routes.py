"""What the stage's scripts call. The page holds all the state, so nothing runs on for a visitor who has left."""

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import numpy as np
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from emo import notes, synth
from emo.errors import EmoError, integer
from emo.generation import exports, library, requests
from emo.generation.pieces import Take
from emo.paths import ASSETS
from emo.ui import bank
from emo.ui.jobs import Jobs
from emo.ui.room import Room
from emo.ui.workers import BusyError

HEARD_SECONDS = 15  # of a piece at one point
MOST_NOTES_A_SECOND, FEWEST_NOTES_A_MINUTE = 400, 6  # of what a page sends to be rendered
LONGEST_TAKE = 2 * requests.MAX_SECONDS + 30  # an opening, the piece after it, and its last notes
LONG_TAKE = 90
MOST_LIVE_BYTES = 2**20


def rows(played: np.ndarray) -> list[list[float]]:
    return [[round(start, 3), round(length, 3), *rest] for start, length, *rest in played.tolist()]


def sent_notes(given: object) -> np.ndarray:
    played = notes.from_rows(given)
    if not len(played) or len(played) > MOST_NOTES_A_SECOND * (notes.end(played) + 1):
        raise EmoError(f"a take has at least one note, and at most {MOST_NOTES_A_SECOND} a second")
    if notes.end(played) > min(LONGEST_TAKE, 60 * (1 + len(played) / FEWEST_NOTES_A_MINUTE)):
        raise EmoError(
            f"a take lasts at most {LONGEST_TAKE // 60} minutes, with at least {FEWEST_NOTES_A_MINUTE} notes a minute"
        )
    return played


def _take(take: Take, **more: float) -> JSONResponse:
    about = {"seed": take.seed, "key": take.key, "signature": take.signature, "name": take.name, **more}
    return JSONResponse(about | {"notes": rows(take.notes), "start": take.request.path[0, 0]})


async def _body(request: Request, most_bytes: int) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > most_bytes:
            raise EmoError(f"larger than the limit of {most_bytes >> 20} MB")
    return bytes(content)


async def _until_gone(request: Request, answer: Awaitable[Response]) -> Response:
    """The answer, which is cancelled if the page stops waiting for it. After its body, a request says only that."""
    answering, gone = asyncio.ensure_future(answer), asyncio.ensure_future(request.receive())
    await asyncio.wait([answering, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answering.cancel():
        raise ClientDisconnect
    return answering.result()


def route(handler: Callable[..., Awaitable[Response]], raw: bool = False, most_bytes: int = notes.MAX_BYTES) -> Route:
    """A POST of the handler's arguments as JSON; or with `raw` of its `content`, and the others in the query."""

    async def endpoint(request: Request) -> Response:
        try:
            content = await _body(request, most_bytes)
            try:
                given = {**request.query_params, "content": content} if raw else json.loads(content)
                arguments = inspect.signature(handler).bind(**given)
            except (ValueError, TypeError, RecursionError) as error:
                raise EmoError(f"not a valid request ({error!s:.100})") from error
            return await _until_gone(request, handler(**arguments.arguments))
        except EmoError as error:
            return JSONResponse({"error": str(error)}, 503 if isinstance(error, BusyError) else 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return Route(f"/emo/{handler.__name__}", endpoint, methods=["POST"])


async def gated(gate: threading.Semaphore, job: Callable, *args: Any) -> Any:
    """These calls pass by Gradio's queue, so they have limits of their own."""
    if not gate.acquire(blocking=False):
        raise BusyError
    work = asyncio.get_running_loop().run_in_executor(None, job, *args)
    work.add_done_callback(lambda _: gate.release())
    return await asyncio.shield(work)  # a thread cannot be cancelled, so it holds the gate until it ends


async def _finished(gate: threading.Semaphore, results: Iterator) -> Any:
    """The last of the results. If the call is cancelled, no further one is begun."""
    cancelled = threading.Event()

    def drain() -> Any:
        result = None
        for result in results:  # noqa: B007
            if cancelled.is_set():
                break
        return result

    try:
        return await gated(gate, drain)
    finally:
        cancelled.set()


def build(jobs: Jobs) -> list[BaseRoute]:
    listening, converting, rendering, rendering_long = map(threading.Semaphore, (1, 3, 2, 1))
    banking, room = asyncio.Lock(), Room()
    bands = {name for name in library.names() if _is_band(name)}

    async def piece(
        path: list, wgt_q: float, seconds: float, seed: int, model: str, opening: Any = None, until: Any = None
    ) -> Response:
        settings = {"path": _listed(path), "wgt_q": wgt_q, "seconds": seconds, "seed": seed, "model": model}
        given = None if opening is None else sent_notes(opening)
        return _take(await jobs.generate(opening=given, until=until, **settings))

    async def live(
        listener: str, path: list, wgt_q: float, seed: int, model: str, played: list, turn: int, resume: list
    ) -> Response:
        seconds, context = room.enter(str(listener)[:40], str(model) in bands)
        recent = played[-context:] if isinstance(played, list) else played
        state = {"path": _listed(path), "wgt_q": wgt_q, "seed": seed, "played": recent, "turn": turn, "resume": resume}
        return _take(await jobs.soon("improvise", model=model, seconds=seconds, **state), stretch=seconds)

    async def midi(played: list, signature: int) -> Response:
        content = await gated(converting, exports.midi, sent_notes(played), integer("signature", signature, 0, 23))
        return Response(content, media_type="audio/midi")

    async def wav(played: list) -> Response:
        take = sent_notes(played)
        gate = rendering_long if notes.end(take) > LONG_TAKE else rendering
        return Response(await gated(gate, exports.wav, take), media_type="audio/wav")

    async def opening(content: bytes) -> Response:
        return JSONResponse(rows(await gated(converting, notes.parse_midi, content, "The opening")))

    async def listen(played: list, timed: bool) -> Response:
        clip = synth.notes_clip(sent_notes(played), "The take", None if timed else HEARD_SECONDS)
        return JSONResponse(await _finished(listening, (jobs.ear.tracking if timed else jobs.ear.recognizing)(clip)))

    async def sounds(request: Request) -> Response:
        if (program := request.path_params["program"]) not in bank.LAYOUTS:
            return JSONResponse({"error": "There is no such instrument."}, 404)
        try:
            async with banking:
                content = await asyncio.to_thread(bank.flac, program)
        except EmoError as error:
            return JSONResponse({"error": str(error)}, 400)
        return Response(content, media_type="audio/flac", headers={"Cache-Control": "max-age=3600"})

    return [
        *(route(handler) for handler in (piece, midi, wav, listen)),
        route(live, most_bytes=MOST_LIVE_BYTES),
        route(opening, raw=True),
        Route("/emo/bank/{program:int}", sounds),
        Mount("/emo/assets", StaticFiles(directory=ASSETS)),
    ]


def _is_band(model: str) -> bool:
    try:
        return bool(library.config(model)["band"])
    except EmoError:  # the Generate tab warns of it
        return False


def _listed(path: object) -> list:
    """To the studio, a path that is text is a file's name, which a visitor must not give."""
    if not isinstance(path, list):
        raise EmoError("a path is a list of [time, valence, arousal]")
    return path
