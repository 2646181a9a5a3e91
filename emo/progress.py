"""How long jobs report on themselves: a callback that takes the share done and what is being done."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def quiet(share: float, text: str) -> None:
    """Report nothing."""
