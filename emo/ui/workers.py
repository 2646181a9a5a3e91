"""The generator in processes of its own, so that no other job in the server can hold up the music."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from emo.errors import EmoError
from emo.studio import Studio

MOST_WAITING = 40


class BusyError(EmoError):
    """The server is doing as much of this kind of work as it takes on."""

    def __init__(self) -> None:
        super().__init__("The server is busy. Please try again in a moment.")


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    import torch

    torch.set_num_threads(1)


def _call(job: str, settings: dict[str, Any]) -> Any:
    return getattr(Studio(), job)(**settings)


class Worker:
    """One process that runs a method of `Studio`, for one caller after another."""

    def __init__(self) -> None:
        self._waiting = 0
        self._open()

    def warmed(self) -> "Worker":
        """Start the process now, and not at the first call."""
        self._pool.submit(_call, "generate", {"valence": 0.5, "arousal": 0.5, "until": 1})
        return self

    def _open(self) -> None:
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)

    async def __call__(self, job: str, **settings: Any) -> Any:
        if self._waiting >= MOST_WAITING:
            raise BusyError
        pool = self._pool
        self._waiting += 1
        try:
            return await asyncio.wrap_future(pool.submit(_call, job, settings))
        except BrokenProcessPool as error:
            if pool is self._pool:
                self._open()
            raise EmoError("The generator stopped, perhaps for lack of memory, and has been started again.") from error
        finally:
            self._waiting -= 1
