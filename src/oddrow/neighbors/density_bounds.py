"""Bounds on the local outlier factor (Breunig, Kriegel, Ng and Sander 2000)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Floats, Ints


class ClusterBounds(NamedTuple):
    """Lemma 1: `epsilon` is `reach_max / reach_min - 1`, over all ordered pairs of some rows."""

    reach_min: float
    reach_max: float
    epsilon: float
    lower: float
    upper: float


def cluster_bounds(index: NeighborIndex, k_distances: Floats, members: Ints) -> ClusterBounds:
    """`members` holds the location of each row of the set."""
    copies = np.bincount(members, minlength=len(index))
    least, most = np.inf, 0.0
    for _, _, reach in _pairs(index, k_distances, np.inf, np.flatnonzero(copies), copies):
        least, most = reach.min(initial=least), reach.max(initial=most)
    ratio = float(_quotient(np.array(most), np.array(least)))
    return ClusterBounds(float(least), float(most), ratio - 1, 1 / ratio, ratio)


def row_bounds(index: NeighborIndex, k_distances: Floats) -> tuple[Floats, Floats]:
    """Theorem 1, for each location: its direct reachabilities against its neighbours' own."""

    def extremes(ends: Callable[[Ints, Floats], tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        least, most, everyone = (
            np.full(len(index), np.inf),
            np.zeros(len(index)),
            np.arange(len(index)),
        )
        for own, others, reach in _pairs(index, k_distances, k_distances, everyone, index.counts):
            low, high = ends(others, reach)
            np.minimum.at(least, own, low)
            np.maximum.at(most, own, high)
        return least, most

    direct_min, direct_max = extremes(lambda others, reach: (reach, reach))
    indirect_min, indirect_max = extremes(
        lambda others, _: (direct_min[others], direct_max[others])
    )
    return _quotient(direct_min, indirect_max), _quotient(direct_max, indirect_min)


def _pairs(
    index: NeighborIndex, k_distances: Floats, radius: float | Floats, asking: Ints, copies: Ints
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Pairs of locations that stand for two different rows, and their reachability distance."""
    for lists in index.within(radius, asking):
        own = np.repeat(asking[lists.rows], np.diff(lists.starts))
        is_pair = copies[lists.indices] > (lists.indices == own)
        others = lists.indices[is_pair]
        yield own[is_pair], others, np.maximum(lists.distances[is_pair], k_distances[others])


def _quotient(above: Floats, below: Floats) -> Floats:
    """Reachability is zero only when all rows are identical, and every factor is then 1."""
    return np.asarray(np.divide(above, below, out=np.ones_like(above), where=below > 0))
