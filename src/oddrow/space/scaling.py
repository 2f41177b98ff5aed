"""A centre and a unit for each column that neither outliers nor a dominant value can throw."""

from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require_shape

# Three quarters of a normal sample lie within this many standard deviations of its centre.
NORMAL_THREE_QUARTERS = 1.1503
# A constant column's unit, as a share of its value: any departure from it is then a large one.
CONSTANT_UNIT = 1e-6
# Standardised values are held below this, so that their squares and sums stay finite.
LIMIT = 1e100


def rarity(share: Floats | float) -> Floats:
    """How far a value held by this share of rows stands out: 1 for a half, about 3 for 1 in 500."""
    return np.asarray(np.sqrt(-np.log2(share)))


@dataclass(frozen=True)
class Scaling:
    center: Floats
    unit: Floats

    @classmethod
    def fit(cls, values: Floats) -> "Scaling":
        """The median, and the upper quartile of the distances from it that are not zero.

        In a column that is mostly one value, the others are as far away as they are rare.
        """
        blocks = run_blocks(
            lambda start, stop: _measure(values[:, start:stop]),
            values.shape[1],
            200_000 // len(values),
        )
        return cls.of_statistics(*np.hstack([np.empty((4, 0)), *blocks]))

    @classmethod
    def of_statistics(
        cls, center: Floats, typical: Floats, apart: Floats, present: Floats
    ) -> "Scaling":
        """Of the `present` values of a column, `apart` differ from the centre, by `typical`."""
        weight = np.maximum(rarity(np.maximum(apart, 1) / present), NORMAL_THREE_QUARTERS)
        constant = CONSTANT_UNIT * np.where(center == 0, 1, np.abs(center))
        unit = np.where(apart > 0, typical / weight, constant)
        return cls(center, np.clip(unit, np.finfo(float).tiny, np.finfo(float).max))

    def apply(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standard: Floats = values - self.center
            standard /= self.unit
        return np.clip(standard, -LIMIT, LIMIT, out=standard)

    def undo(self, standard: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return standard * self.unit + self.center

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.center),), self.center, self.unit)


def _measure(values: Floats) -> Floats:
    columns = np.arange(values.shape[1])
    ordered = values.T.copy()
    ordered.sort()
    present = np.maximum(len(values) - np.isnan(ordered).sum(axis=1), 1)
    below, above = ordered[columns, (present - 1) // 2], ordered[columns, present // 2]
    center = np.nan_to_num(below / 2 + above / 2)
    with np.errstate(over="ignore"):
        distances = np.abs(ordered - center[:, None])
    distances.sort()
    apart = (distances > 0).sum(axis=1)
    typical = distances[columns, np.minimum(present - apart + (apart - 1) * 3 // 4, present - 1)]
    return np.stack([center, typical, apart, present])
