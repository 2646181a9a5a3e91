"""The generator in processes of its own, so that no other job in the server can hold up the music."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_bool
from multiprocessing.sharedctypes import RawValue
from typing import Any

from emo.errors import EmoError
from emo.studio import Studio

MOST_WAITING = 40
_unwanted = c_bool()  # in a worker, shared with the server


class BusyError(EmoError):
    """The server is doing as much of this kind of work as it takes on."""

    def __init__(self) -> None:
        super().__init__("The server is busy. Please try again in a moment.")


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _start(unwanted: c_bool, niceness: int) -> None:
    global _unwanted
    _unwanted = unwanted
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)


def _while_wanted(share: float, text: str) -> None:
    if _unwanted.value:
        raise EmoError("The piece is no longer wanted.")


def _call(job: str, settings: dict[str, Any]) -> Any:
    return getattr(Studio(), job)(progress=_while_wanted, **settings)


class Worker:
    """One process that runs a method of `Studio`, for one caller after another. Cancelling a call stops its work."""

    def __init__(self, niceness: int = 0) -> None:
        self.waiting, self._turn, self._niceness = 0, asyncio.Lock(), niceness
        self._unwanted = RawValue(c_bool)
        self._open()

    def warmed(self) -> "Worker":
        """Start the process now, and not at the first call."""
        self._pool.submit(_call, "generate", {"valence": 0.5, "arousal": 0.5, "until": 1})
        return self

    def _open(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(1, spawn, _start, (self._unwanted, self._niceness))

    async def _run(self, job: str, settings: dict[str, Any]) -> Any:
        self._unwanted.value = False
        try:
            result = asyncio.wrap_future(self._pool.submit(_call, job, settings))
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            self._unwanted.value = True
            await asyncio.wait([result])
            result.exception()  # looked at, so that it is not logged
            raise
        except BrokenProcessPool as error:
            self._open()
            raise EmoError("The generator stopped, perhaps for lack of memory, and has been started again.") from error

    async def __call__(self, job: str, **settings: Any) -> Any:
        if self.waiting >= MOST_WAITING:
            raise BusyError
        self.waiting += 1
        try:
            async with self._turn:
                return await self._run(job, settings)
        finally:
            self.waiting -= 1
