"""Long jobs as generators. Gradio closes a generator when its visitor stops it or leaves, and the job then ends."""

import contextlib
import json
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import gradio as gr

from emo.progress import Progress
from emo.ui import files

T = TypeVar("T")
POLL_SECONDS = 0.3
_thread = ThreadPoolExecutor(1)  # a job that was stopped finishes its clip before the next begins


@dataclass(frozen=True)
class _ProgressFile:
    """Progress through a file, which ZeroGPU's process can reach too. Removing the file ends the job."""

    path: Path

    def __call__(self, share: float, text: str) -> None:
        try:
            with self.path.open("r+") as file:
                json.dump({"share": share, "text": text}, file)
                file.truncate()
        except FileNotFoundError:
            raise gr.Error("Stopped.", print_exception=False) from None


def running(job: Callable[[Progress], T], report: Callable[[dict], object]) -> Generator[object, None, T]:
    """Yields `report` of the job's `share` and `text` a few times a second, and returns its result."""
    progress = _ProgressFile(Path(files.write("progress.json", b"")))
    latest = {"share": 0, "text": "Starting"}
    future = _thread.submit(copy_context().run, job, progress)  # ZeroGPU finds the visitor's quota in the context
    try:
        with files.spared([progress.path.parent]):
            while not wait([future], POLL_SECONDS).done:
                with contextlib.suppress(ValueError):  # it is being written
                    latest = json.loads(progress.path.read_bytes())
                yield report(latest)
        return future.result()
    finally:
        future.cancel()
        progress.path.unlink(missing_ok=True)
