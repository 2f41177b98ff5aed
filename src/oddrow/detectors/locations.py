"""From values for each location of an index to values for rows."""

from collections.abc import Callable

import numpy as np

from oddrow.arrays import Bools, Floats, Ints
from oddrow.neighbors.index import NeighborIndex


def by_row(values: Floats | Ints, index: NeighborIndex, scored: Bools) -> Floats:
    """One value for each input row, NaN where the row was not scored."""
    spread = np.full(len(scored), np.nan)
    spread[scored] = values[index.locations]
    return spread


def known_or_scored(
    known: Floats, index: NeighborIndex, X: Floats, score: Callable[[Floats], Floats]
) -> Floats:
    """A row equal to a location takes its `known` score; the others go to `score`."""
    distances, nearest = index.nearest(1, X)
    scores, is_new = known[nearest[:, 0]], distances[:, 0] > 0
    if is_new.any():
        scores[is_new] = score(X[is_new])
    return scores
