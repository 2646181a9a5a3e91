"""The one error type, for faults that a user can act on."""

import math
from numbers import Real


class EmoError(ValueError):
    """Bad input or a missing resource. The message names the cause and is fit to show."""


def number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise EmoError(f"{name} must be a number from {low:.10g} to {high:.10g}, not {value!r:.40}")
    return float(value)


def integer(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    checked = number(name, value, low, high)
    if checked != math.floor(checked):
        raise EmoError(f"{name} must be a whole number, not {value!r}")
    return int(checked)
