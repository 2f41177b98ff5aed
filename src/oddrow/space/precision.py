"""How finely a column is written."""

from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats

# From this many decimals on, a column was computed and not typed.
MOST_DECIMALS = 6
# Computed numbers have often passed through single precision.
COMPUTED_DIGITS = 6
# A few cells may be written more finely than their column, as errors often are.
NEARLY_ALL = 0.97


def decimals_of(values: Floats) -> int:
    """How many decimals nearly all of the values are written with, up to MOST_DECIMALS."""
    return _fewest_shifts(np.clip(values, -1e15, 1e15), MOST_DECIMALS)


@dataclass(frozen=True)
class Precision:
    """A column is rounded to so many `decimals` or significant `digits`, whichever is coarser."""

    decimals: int
    digits: int

    @classmethod
    def of(cls, values: Floats) -> "Precision":
        values = values[np.abs(values) > 1e-300]
        if not len(values):
            return cls(0, 15)
        decimals = decimals_of(values)
        digits = 1 + _fewest_shifts(values / _decade(values), 8)
        if decimals == MOST_DECIMALS:
            return cls(_fewest_shifts(values.clip(-1e15, 1e15), 12), min(digits, COMPUTED_DIGITS))
        return cls(decimals, digits if 2 < digits <= 8 else 13)

    @property
    def is_computed(self) -> bool:
        return self.decimals >= MOST_DECIMALS

    def error(self, values: Floats) -> Floats:
        """The most that rounding can have moved each value."""
        return 0.5 * np.maximum(10.0**-self.decimals, _decade(values) * 10.0 ** (1 - self.digits))


def _decade(values: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(np.maximum(np.abs(values), 1e-300))))


def _fewest_shifts(values: Floats, most: int) -> int:
    """By how many places the point must move to make nearly all of the values whole."""
    shifted = values * 10.0 ** np.arange(most)[:, None]
    is_whole = np.abs(shifted - np.rint(shifted)) <= 1e-13 * np.abs(shifted)
    is_enough = is_whole.mean(axis=1) > NEARLY_ALL
    return int(is_enough.argmax()) if is_enough.any() else most
