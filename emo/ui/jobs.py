"""The studio as the server uses it: encoders perhaps behind ZeroGPU, and the generator in its workers."""

import errno
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from math import inf
from typing import Any

import gradio as gr

from emo.errors import EmoError
from emo.generation.pieces import Take
from emo.studio import Result, Studio
from emo.ui.workers import Worker

QUICK_SECONDS, LONG_SECONDS = 5, 60
Gpu = Callable[..., Callable[[Callable], Callable]]  # as `spaces.GPU`


@contextmanager
def told() -> Iterator[None]:
    """Show the visitor what went wrong. Gradio renders a message as HTML, and it may hold a file's name."""
    try:
        yield
    except EmoError as error:
        raise gr.Error(escape(str(error), quote=False), print_exception=False) from error
    except MemoryError as error:
        raise gr.Error("The server ran out of memory.") from error
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise gr.Error("The server's disk is full.") from error


def telling(function: Callable) -> Callable:
    """The function, generator or coroutine under `told`."""

    def generator(*args: Any, **named: Any) -> Iterator:
        with told():
            yield from function(*args, **named)

    async def coroutine(*args: Any, **named: Any) -> Any:
        with told():
            return await function(*args, **named)

    if inspect.isgeneratorfunction(function):
        return functools.wraps(function)(generator)
    return functools.wraps(function)(coroutine) if inspect.iscoroutinefunction(function) else told()(function)


class Jobs:
    """ZeroGPU runs a job in a forked process, so what goes into these and comes out of them must pickle."""

    def __init__(self, studio: Studio, quick: Worker, gpu: Gpu | None = None) -> None:
        """`quick` makes the next few seconds of music."""
        self.studio, self.quick, self.whole, self.long = studio, quick, Worker(5), Worker(10)
        self.ear = Studio("cpu") if gpu else studio  # for what the visitor did not ask to spend GPU quota on

        def recognizing(*args: Any) -> Iterator[Result]:
            yield from studio.recognizing(*args)

        def tracking(*args: Any, **named: Any) -> Iterator[Result]:
            yield from studio.tracking(*args, **named)

        def fad(*args: Any) -> list[Result]:
            return studio.fad(*args)

        def statistics(*args: Any) -> Result:
            return studio.save_statistics(*args)

        def placed(job: Callable, seconds: int) -> Callable:
            return gpu(duration=seconds)(telling(job)) if gpu else telling(job)

        self.recognizing, self.tracking = placed(recognizing, 20), placed(tracking, 30)
        self.fad, self.statistics = placed(fad, 90), placed(statistics, 90)

    async def generate(self, **settings: Any) -> Take:
        """By the worker for its size, so that no long piece holds up a short one."""
        seconds = settings.get("until") or settings.get("seconds") or (inf if settings.get("path") else LONG_SECONDS)
        size = seconds if isinstance(seconds, int | float) else 0  # the studio will refuse it
        worker = self.quick if size < QUICK_SECONDS else self.whole if size <= LONG_SECONDS else self.long
        return await worker("generate", **settings)
