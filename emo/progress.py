"""How long jobs report on themselves: a callback that takes the share done and what is being done."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

Progress = Callable[[float, str], None]
T = TypeVar("T")


def quiet(share: float, text: str) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, width: float, label: str) -> Progress:
    """The progress of a step that takes `width` of the whole."""
    return lambda share, text: progress(start + share * width, f"{label}: {text}")


def last(results: Iterable[T]) -> T:
    """The finished result of a job that reports by giving its result so far."""
    return deque(results, 1).pop()
