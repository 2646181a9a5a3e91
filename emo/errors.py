"""The one error type, for faults that a user can act on."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


class EmoError(ValueError):
    """Bad input or a missing resource. The message names the cause and is fit to show."""


def number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise EmoError(f"{name} must be a number from {low:.10g} to {high:.10g}, not {value!r:.40}")
    return float(value)


def integer(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    checked = number(name, value, low, high)
    if checked != math.floor(checked):
        raise EmoError(f"{name} must be a whole number, not {value!r}")
    return int(checked)


def numbers(name: str, rows: object, low: Sequence[float], high: Sequence[float], most: int) -> "np.ndarray":
    """`rows` as an array, if they are at most `most` rows of numbers within each column's range."""
    import numpy as np

    try:
        table = np.array(rows, float)
    except (TypeError, ValueError, OverflowError):
        table = np.zeros((1, 1))
    table = table.reshape(0, len(low)) if table.shape == (0,) else table
    if table.shape[1:] != (len(low),) or len(table) > most or not ((table >= low) & (table <= high)).all():
        raise EmoError(f"{name} must be at most {most:,} rows of numbers, each from {list(low)} to {list(high)}")
    return table
