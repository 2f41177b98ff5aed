"""The check of a length that a detector can propose from the data."""

from typing import Any

from oddrow.detectors.parameters import number
from oddrow.errors import InputError


def length_or_auto(name: str, value: Any) -> float | None:
    """The length, or None for "auto"."""
    if not isinstance(value, str):
        return number(name, value, inclusive=True)
    if value != "auto":
        raise InputError(f'{name} is {value!r}; give a number of 0 or more, or "auto".')
    return None
