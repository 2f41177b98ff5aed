"""From values for each location of an index to values for rows."""

from collections.abc import Callable

from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Bools, Floats, Ints, spread_over


def by_row(values: Floats | Ints, index: NeighborIndex, scored: Bools) -> Floats:
    """One value for each input row, NaN where the row was not scored."""
    return spread_over(values[index.locations], scored)


def known_or_scored(
    known: Floats, index: NeighborIndex, X: Floats, score: Callable[[Floats], Floats]
) -> Floats:
    """A row equal to a location takes its `known` score; the others go to `score`."""
    distances, nearest = index.nearest(1, X)
    scores, is_new = known[nearest[:, 0]], distances[:, 0] > 0
    if is_new.any():
        scores[is_new] = score(X[is_new])
    return scores
