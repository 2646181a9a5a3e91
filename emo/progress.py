"""How long jobs report on themselves: a callback that takes the share done and what is being done."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def quiet(share: float, text: str) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, width: float, label: str) -> Progress:
    """The progress of a step that takes `width` of the whole."""
    return lambda share, text: progress(start + share * width, f"{label}: {text}")
