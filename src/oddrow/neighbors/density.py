"""The local outlier factor's formula, for one neighbourhood size or several."""

from dataclasses import dataclass

import numpy as np

from oddrow.arrays import Floats
from oddrow.neighbors.neighborhoods import Neighborhoods


@dataclass(frozen=True)
class LocalDensity:
    """Each location's k-distance, local reachability density and factor, as (locations, sizes)."""

    k_distances: Floats
    lrd: Floats
    factors: Floats

    @classmethod
    def fit(cls, around: Neighborhoods) -> "LocalDensity":
        lrd = density(around.mean_reach(around.k_distances))
        return cls(around.k_distances, lrd, _ratio(around.mean_of(lrd), lrd))

    def factors_of(self, around: Neighborhoods) -> Floats:
        """The factors of new rows, which leave the training densities as they are."""
        return _ratio(around.mean_of(self.lrd), density(around.mean_reach(self.k_distances)))


def density(mean_distances: Floats) -> Floats:
    """The reciprocal, kept finite: it is only ever zero when all rows are identical."""
    return 1 / np.maximum(mean_distances, 2.0**-1000)


def _ratio(theirs: Floats, own: Floats) -> Floats:
    with np.errstate(over="ignore", divide="ignore"):
        return theirs / own
