"""The rows with the largest k-distance, without measuring the others."""

import numpy as np

from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.support.arrays import Floats, Ints

SAMPLE = 512


def most_distant(index: NeighborIndex, k: int, count: int) -> tuple[Ints, Floats]:
    """The `count` rows farthest from their k-th neighbour, ties included, and those distances.

    A sample suggests a distance that only a few rows exceed. Most rows then find k neighbours
    within it at once, and are dropped. If too few are left, the distance is lowered.
    """

    def measure(locations: Ints) -> Floats:
        # As a query, a location finds its own row too.
        return Neighborhoods(index, [k + 1], locations).k_distances[:, 0]

    sample = np.sort(measure(np.arange(0, len(index), 1 + len(index) // SAMPLE)))[::-1]
    rank = int(2 * count * len(sample) / len(index)) + 3
    while True:
        bar = sample[rank] if rank < len(sample) else None
        left = (
            np.arange(len(index))
            if bar is None
            else np.flatnonzero(index.count_within(bar, limit=k + 1) <= k)
        )
        if bar is None or index.counts[left].sum() >= count:
            break
        rank *= 4
    by_location = np.full(len(index), -1.0)
    by_location[left] = measure(left)
    scores = by_location[index.locations]
    rows = np.flatnonzero(scores >= 0)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    rows = rows[scores[rows] >= scores[rows[min(count, len(rows)) - 1]]]
    return rows, scores[rows]
