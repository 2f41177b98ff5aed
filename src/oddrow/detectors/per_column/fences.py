"""The arithmetic of the column rules: a centre, a spread, and the distance beyond them."""

from dataclasses import dataclass

import numpy as np

from oddrow.space.scaling import CONSTANT_UNIT
from oddrow.support.arrays import Floats
from oddrow.support.stored import require_shape

MAD_TO_SIGMA = 1.4826
MEAN_DEVIATION_TO_SIGMA = 1.2533
MAD_THRESHOLD = 3.5
# The most that a score is moved to undo rounding, however few digits the data has left.
LARGEST_SLACK = 1e-5


@dataclass(frozen=True)
class Ruler:
    """For each column, a value scores its distance outside `low` to `high`, in `unit`s.

    Where a column has no spread, any departure must be flagged, so `jump` is added to it. `bar` is
    the score at the fences.
    """

    low: Floats
    high: Floats
    unit: Floats
    jump: Floats
    bar: float

    @classmethod
    def of(
        cls, low: Floats, high: Floats, spread: Floats, bar: float, fallback: Floats | float = 0.0
    ) -> "Ruler":
        """`fallback` orders the departures in a column whose spread is zero."""
        constant = CONSTANT_UNIT * np.where(low == 0, 1, np.abs(low))
        unit = np.where(spread == 0, np.where(fallback > 0, fallback, constant), spread)
        unit = np.clip(unit, np.finfo(float).tiny, np.finfo(float).max)
        return cls(low, high, unit, np.where(spread == 0, max(bar, 0.0), 0.0), bar)

    def scores(self, columns: Floats) -> Floats:
        """Both arrays are (columns, rows). A gap scores NaN."""
        low, high, unit, jump = (
            part[:, None] for part in (self.low, self.high, self.unit, self.jump)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            scores: Floats = np.maximum(np.maximum(low - columns, columns - high), 0) / unit
            size = np.maximum(np.abs(low), np.abs(high)) / unit + 4
            slack = np.minimum(4 * np.finfo(float).eps * (1 + abs(self.bar)) * size, LARGEST_SLACK)
            # A value on a fence may come out a hair beyond it. Round scores are tried too, for
            # zones and for a cut that is moved later.
            for target in (np.rint(scores * 100) / 100, self.bar):
                np.copyto(scores, target, where=np.abs(scores - target) <= slack)
        return scores + jump * (scores > 0) if self.jump.any() else scores

    def fences(self, score: float) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore"):
            reach = np.maximum(score - self.jump, 0) * self.unit
            return self.low - reach, self.high + reach

    def _validate_stored(self, width: int) -> None:
        require_shape((width,), self.low, self.high, self.unit, self.jump)


def robust_spread(values: Floats) -> tuple[float, float, bool]:
    """The median, the MAD as a standard deviation, and whether the mean deviation stood in."""
    with np.errstate(over="ignore"):
        center = _median(values.copy())
        distances = np.abs(values - center)
        spread = MAD_TO_SIGMA * _median(distances)
    if spread > 0:
        return center, spread, False
    return center, MEAN_DEVIATION_TO_SIGMA * float((distances / len(values)).sum()), True


def _median(scratch: Floats) -> float:
    """Reorders its argument. One partition is several times quicker than NumPy's median."""
    middle = len(scratch) // 2
    scratch.partition(middle)
    above = float(scratch[middle])
    return above if len(scratch) % 2 else above / 2 + float(scratch[:middle].max()) / 2


@dataclass(frozen=True)
class ColumnMoments:
    """Each column's count, mean and standard deviation (ddof = 0). They can be added."""

    count: Floats
    mean: Floats
    deviation: Floats

    @staticmethod
    def measure(values: Floats) -> tuple[float, float, float]:
        """One column's moments, exact for a constant and safe from overflow."""
        if not len(values):
            return 0.0, 0.0, 0.0
        least, greatest = float(values.min()), float(values.max())
        unit = 2.0 ** int(np.clip(np.frexp(max(-least, greatest))[1], -1000, 1000))
        origin = min(max(0.0, least), greatest) / unit
        steps = values / unit - origin
        return len(values), (origin + float(steps.mean())) * unit, float(steps.std()) * unit

    def __add__(self, other: "ColumnMoments") -> "ColumnMoments":
        count = self.count + other.count
        own, theirs = self.count / np.maximum(count, 1), other.count / np.maximum(count, 1)
        half_step = other.mean / 2 - self.mean / 2
        within = np.hypot(np.sqrt(own) * self.deviation, np.sqrt(theirs) * other.deviation)
        between = 2 * np.sqrt(own * theirs) * half_step
        mean = np.where(own > 0, self.mean + theirs * half_step + theirs * half_step, other.mean)
        return ColumnMoments(count, mean, np.hypot(within, between))

    def center(self) -> Floats:
        return np.where(self.count > 0, self.mean, np.nan)

    def sigma(self, ddof: int) -> Floats:
        """Zero for a column with too few values to show a spread."""
        sigma = self.deviation * np.sqrt(self.count / np.maximum(self.count - ddof, 1))
        return np.where(self.count > 0, sigma, np.nan)

    def _validate_stored(self, width: int) -> None:
        require_shape((width,), self.count, self.mean, self.deviation)
