"""Weighted sums of the distances from some rows to all points."""

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import Lanes, at, load, root, splat, store
from oddrow.kernels.tree_build import LEAF
from oddrow.kernels.tree_search import accumulate
from oddrow.support.arrays import Floats


@helper
def _finish(reduced: Lanes, exponent: float, spare: Floats) -> Lanes:
    if exponent == 0.5:
        return root(reduced)
    if exponent == 1:
        return reduced
    store(spare, 0, reduced)
    for lane in range(LEAF):
        spare[lane] = spare[lane] ** exponent
    return load(spare, 0, LEAF)


@kernel
def sum_distances(
    queries: Floats,
    query_weights: Floats,
    panels: Floats,
    weights: Floats,
    power: float | None,
    exponent: float,
    query_sums: Floats,
    point_sums: Floats,
) -> None:
    """Fill each side's sums of distances to the other, weighted by the other's weights.

    `panels` is (panels, columns, LEAF). A distance is the reduced one raised to `exponent`.
    """
    width = queries.shape[1]
    spare, totals = np.empty(LEAF), np.zeros((len(queries), LEAF))
    for panel in range(len(panels)):
        weight, total = load(weights, panel * LEAF, LEAF), splat(0.0, LEAF)
        for query in range(len(queries)):
            reduced = splat(0.0, LEAF)
            for axis in range(width):
                column = load(panels, (panel * width + axis) * LEAF, LEAF)
                step = column - at(queries, query * width + axis)
                reduced = accumulate(reduced, step, power, spare)
            distances = _finish(reduced, exponent, spare)
            total = total + distances * at(query_weights, query)
            store(totals, query * LEAF, load(totals, query * LEAF, LEAF) + distances * weight)
        store(point_sums, panel * LEAF, total)
    for query in range(len(queries)):
        for lane in range(LEAF):
            query_sums[query] += totals[query, lane]
