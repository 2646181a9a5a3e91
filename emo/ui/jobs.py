"""The studio as the server uses it: encoders perhaps behind ZeroGPU, and the generator in its workers."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from html import escape
from math import inf
from pathlib import Path
from typing import Any

import gradio as gr

from emo.errors import EmoError
from emo.generation.pieces import Take
from emo.progress import Progress
from emo.studio import Result, Studio
from emo.ui import quota
from emo.ui.guards import DISK_FULL, disk_full
from emo.ui.workers import Worker

QUICK_SECONDS, LONG_SECONDS = 5, 60
QUICK_ROWS = 5000  # of a path or an opening
Names = list[str] | None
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
        if not disk_full(error):
            raise
        raise gr.Error(DISK_FULL, print_exception=False) from error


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
        """`quick`, and a second worker like it, make the next few seconds of music."""
        self.studio, self.quick, self.whole, self.long = studio, (quick, Worker()), Worker(5), Worker(10)
        self.ear = Studio("cpu") if gpu else studio  # for what the visitor did not ask to spend GPU quota on
        self._gpu = gpu

        def recognizing(music: Path, encoders: Names) -> Iterator[Result]:
            yield from studio.recognizing(music, encoders)

        def tracking(music: Path, _: Names, **options: Any) -> Iterator[Result]:
            yield from studio.tracking(music, **options)

        def fad(sets: list, encoders: Names, progress: Progress, scratch: Path | None = None) -> list[Result]:
            return studio.fad(sets, encoders, progress, scratch)

        def statistics(music: tuple, encoders: Names, progress: Progress, file: Path) -> Result:
            return studio.save_statistics(music, file, encoders, progress)

        self.recognizing, self.tracking = self._placed(recognizing), self._placed(tracking)
        self.fad, self.statistics = self._placed(fad), self._placed(statistics)

    def _placed(self, job: Callable) -> Callable:
        """A job of some music and encoders, on ZeroGPU if that is there. Downloads come first, and cost no quota."""
        if not self._gpu:
            return telling(job)
        on_gpu = self._gpu(duration=quota.duration)(telling(job))

        def placed(music: object, encoders: Names, *args: Any, **named: Any) -> Any:
            for encoder, _ in self.studio.registry.select(encoders):
                with suppress(EmoError):  # the job leaves that encoder out, with the reason
                    encoder.weights_file()
            return on_gpu(music, encoders, *args, **named)

        return telling(placed)

    async def soon(self, job: str, **settings: Any) -> Take:
        return await min(self.quick, key=lambda worker: worker.waiting)(job, **settings)

    async def generate(self, **settings: Any) -> Take:
        """By the worker for its size, so that neither a long piece nor a large file holds up live music."""
        path, opening = settings.get("path"), settings.get("opening")
        seconds = settings.get("until") or settings.get("seconds") or (inf if path else LONG_SECONDS)
        size = seconds if isinstance(seconds, int | float) else 0  # the studio will refuse it
        bulky = any(isinstance(given, str) or len(given) > QUICK_ROWS for given in (path, opening) if given is not None)
        if size < QUICK_SECONDS and not bulky:
            return await self.soon("generate", **settings)
        return await (self.whole if size <= LONG_SECONDS else self.long)("generate", **settings)
