"""Exact KNN, LOF and DBOutlier scores of a table that no worker holds whole."""

from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np

from oddrow.detectors.base import LARGEST_SCORE, Detector
from oddrow.detectors.distance.db_outlier import DBOutlier
from oddrow.detectors.distance.knn import KNN
from oddrow.detectors.distance.lof import LOF
from oddrow.errors import InputError
from oddrow.large.exact.exchange import complete
from oddrow.large.exact.regions import Atlas, Region
from oddrow.large.exact.searches import Average, Company, Nearest
from oddrow.large.runners.runner import Handle
from oddrow.neighbors.density import density
from oddrow.neighbors.metric import Metric
from oddrow.support.arrays import Floats, Ints

# The most distances that one region's search holds. With a larger k, its rows take turns.
HELD_DISTANCES = 16_000_000


def has_exact_scores(detector: Detector) -> TypeGuard[KNN | LOF | DBOutlier]:
    """Whether the method can be split by region. Settings that cannot be are refused."""
    if type(detector) not in (KNN, LOF, DBOutlier):
        return False
    assert isinstance(detector, KNN | LOF | DBOutlier)
    if Metric(detector.metric, detector.p).power is None:
        raise InputError(
            "This metric cannot be searched on a cluster; "
            "use euclidean, manhattan, chebyshev, minkowski or cosine."
        )
    if getattr(detector, "ties", None) == "exactly_k":
        raise InputError(
            "ties='exactly_k' breaks ties by an order that a cluster lacks; use ties='include'."
        )
    return True


@dataclass
class ExactScores:
    """Runs the searches that a detector's formula needs, and counts the rows that they send."""

    atlas: Atlas
    rows: int
    sent: int = 0

    def of(self, detector: KNN | LOF | DBOutlier) -> list[Handle]:
        """One array for each partition."""
        if isinstance(detector, LOF):
            scores = self._factors(detector)
        elif isinstance(detector, DBOutlier):
            scores = self._company_distances(detector)
        else:
            scores = self._k_distances([detector.n_neighbors_])
            if detector.aggregate == "mean":
                scores = self._means(scores, None, reach=1.0)
        return self.atlas.by_row(self.atlas.at_home(_largest, scores))

    def _factors(self, detector: LOF) -> list[Handle]:
        k_distances = self._k_distances(detector.sizes_, widen_piles=True)
        reaches = self._means(k_distances, k_distances, reach=1.0)
        lrd = self.atlas.at_home(_density, reaches, detector.index_.metric.unit)
        return self.atlas.at_home(_ratio, self._means(k_distances, lrd, reach=0.0), lrd)

    def _company_distances(self, detector: DBOutlier) -> list[Handle]:
        others = min(max(detector.max_count_, 1), self.rows - 1)
        if not detector.floor_:
            return self._k_distances([others])
        counted = self._complete(self.atlas.at_home(Company.begin, detector.floor_, others + 1))
        lonely = self._then(Company.lonely, counted)
        return self._k_distances([others], which=lonely, otherwise=detector.floor_)

    def _k_distances(
        self,
        sizes: list[int],
        *,
        widen_piles: bool = False,
        which: list[Handle] | None = None,
        otherwise: float = 0.0,
    ) -> list[Handle]:
        atlas = self.atlas
        which = which or atlas.at_home(_every_location)
        longest = max(atlas.cluster.gather(self._then(len, which)))
        step = 1 + HELD_DISTANCES // max(sizes)
        found = atlas.at_home(_filled, len(sizes), otherwise)
        for start in range(0, longest, step):
            begun = atlas.at_home(_begin_turn, which, start, step, np.array(sizes), widen_piles)
            found = atlas.at_home(_record, found, self._complete(begun))
        return found

    def _means(
        self, k_distances: list[Handle], values: list[Handle] | None, reach: float
    ) -> list[Handle]:
        begun = self.atlas.at_home(Average.begin, k_distances, values, reach)
        return self._then(Average.means, self._complete(begun, values))

    def _complete(self, begun: list[Handle], values: list[Handle] | None = None) -> list[Handle]:
        searches, sent = complete(self.atlas, begun, values)
        self.sent += sent
        return searches

    def _then(self, work: Any, handles: list[Handle]) -> list[Handle]:
        return [self.atlas.cluster.submit(work, each, home=at) for at, each in enumerate(handles)]


def _every_location(region: Region) -> Ints:
    return np.arange(len(region.index))


def _filled(region: Region, sizes: int, value: float) -> Floats:
    return np.full((len(region.index), sizes), value)


def _begin_turn(
    region: Region, which: Ints, start: int, step: int, sizes: Ints, widen_piles: bool
) -> Nearest:
    return Nearest.begin(region, which[start : start + step], sizes, widen_piles)


def _record(region: Region, found: Floats, search: Nearest) -> Floats:
    found = found.copy()
    found[search.which] = search.k_distances()
    return found


def _density(region: Region, mean_reaches: Floats, unit: float) -> Floats:
    with np.errstate(over="ignore"):
        return density(mean_reaches * unit)


def _ratio(region: Region, theirs: Floats, own: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return theirs / own


def _largest(region: Region, by_size: Floats) -> Floats:
    return np.asarray(np.minimum(by_size.max(axis=1), LARGEST_SCORE))
