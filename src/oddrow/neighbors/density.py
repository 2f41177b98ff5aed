"""The local outlier factor's formula, for one neighbourhood size or several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.support.arrays import Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require, require_shape


@dataclass(frozen=True)
class LocalDensity:
    """Each location's floor, local reachability density and factor, as (locations, sizes).

    No distance to a location counts as less than its floor, which for LOF is its k-distance. `lrd`
    must be multiplied by the metric's `unit`, which is 1 unless the data is of extreme magnitude.
    """

    floors: Floats
    lrd: Floats
    factors: Floats

    @classmethod
    def fit(cls, around: Neighborhoods, floors: Floats | None = None) -> "LocalDensity":
        floors = around.k_distances if floors is None else floors
        lrd = _reach_density(around, floors)
        return cls(floors, lrd, _ratio(around.mean_of(lrd), lrd))

    def factors_of(self, around: Neighborhoods) -> Floats:
        """The factors of new rows, which leave the training densities as they are."""
        return _ratio(around.mean_of(self.lrd), _reach_density(around, self.floors))

    def factors_or_twins(self, around: Neighborhoods) -> Floats:
        """The same, but a row equal to a training row takes that row's factors."""
        twins = around.twins
        return np.where(twins[:, None] < 0, self.factors_of(around), self.factors[twins])

    def require_fit(self, locations: int, sizes: Sequence[int]) -> None:
        """For a stored model: that these are the densities of an index, for these sizes."""
        require_shape((locations, len(sizes)), self.floors, self.lrd, self.factors)
        require(len(sizes) and min(sizes) > 0)


def density(mean_distances: Floats) -> Floats:
    """The reciprocal, kept finite: it is only ever zero when all rows are identical."""
    return 1 / np.clip(mean_distances, 2.0**-960, 2.0**1000)


def _reach_density(around: Neighborhoods, floors: Floats) -> Floats:
    means = around.mean_reach(floors)

    def invert(start: int, stop: int) -> None:
        with np.errstate(over="ignore"):
            means[start:stop] = density(means[start:stop] * around.index.metric.unit)

    # In place, since a range of k makes these the largest arrays of the fit.
    run_blocks(invert, len(means), 1 + 100_000 // means.shape[1], around.index.n_jobs)
    return means


def _ratio(theirs: Floats, own: Floats) -> Floats:
    with np.errstate(over="ignore"):
        theirs /= own
    return theirs
