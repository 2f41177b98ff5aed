"""Checks of parameters, with messages that name the remedy."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from oddrow.errors import InputError


def whole_number(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}; give a whole number, {least} or more.")
    return int(value)


def number(
    name: str, value: Any, low: float = 0.0, high: float = math.inf, *, inclusive: bool = False
) -> float:
    """A finite number between `low` and `high`."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        given = float(value)
        if low < given < high or (inclusive and given in (low, high)):
            return given
    if math.isinf(low):
        wanted = ""
    elif math.isinf(high):
        wanted = f" of {low:g} or more" if inclusive else f" above {low:g}"
    else:
        wanted = f" from {low:g} to {high:g}" if inclusive else f" between {low:g} and {high:g}"
    raise InputError(f"{name} is {value!r}; give a number{wanted}.")


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} is {value!r}; choose from {', '.join(map(str, choices))}.")
