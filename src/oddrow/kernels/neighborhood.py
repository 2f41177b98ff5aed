"""Formulas over sorted lists of distinct neighbours, each standing for its copies."""

from typing import NamedTuple

import numpy as np

from oddrow.arrays import Floats, Ints
from oddrow.kernels.jit import kernel
from oddrow.kernels.lanes import at, larger, load, smaller, splat, store, where

SIZES = 8


class Lists(NamedTuple):
    """The neighbours of query `rows[i]` lie from `starts[i]` to `starts[i + 1]`."""

    rows: Ints
    starts: Ints
    indices: Ints
    distances: Floats


@kernel
def find_k_distances(
    lists: Lists,
    counts: Ints,
    sizes: Ints,
    own: int,
    widen: bool,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """For each of the rising `sizes`, the distance to the k-th nearest row; `out` is (rows, sizes).

    `own` is 1 when each list begins with the query itself. With `widen`, a query that has k copies
    takes the distance to its k-th nearest other location instead of zero.
    """
    for row in range(start, stop):
        first, last = lists.starts[row], lists.starts[row + 1] - 1
        entry, held = first, counts[lists.indices[first]] - own
        for size in range(len(sizes)):
            while held < sizes[size] and entry < last:
                entry += 1
                held += at(counts, at(lists.indices, entry))
            out[row, size] = at(lists.distances, entry)
            if widen and out[row, size] == 0:
                out[row, size] = lists.distances[min(first + sizes[size], last)]


@kernel
def average_neighbors(
    lists: Lists,
    counts: Ints,
    own: int,
    radii: Floats,
    budgets: Floats,
    values: Floats,
    reach: float,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """The mean of max(values[y], reach * distance) over the neighbours y within a query's radius.

    Works on SIZES neighbourhood sizes at once. `radii` (queries, sizes), `values` (points, sizes)
    and `budgets` (the most rows that a size may take) are flat, and padded by SIZES.
    """
    sizes, means = out.shape[1], np.empty(SIZES)
    for position in range(start, stop):
        row = lists.rows[position]
        itself = row if own else -1
        for size in range(0, sizes, SIZES):
            radius, budget = load(radii, row * sizes + size, SIZES), load(budgets, size, SIZES)
            total = taken = splat(0.0, SIZES)
            for entry in range(lists.starts[position], lists.starts[position + 1]):
                point, distance = at(lists.indices, entry), at(lists.distances, entry)
                copies = at(counts, point) - (point == itself)
                weight = where(distance <= radius, smaller(budget - taken, copies), 0.0)
                value = larger(load(values, point * sizes + size, SIZES), reach * distance)
                total, taken = total + weight * value, taken + weight
            store(means, 0, total / taken)
            for lane in range(min(SIZES, sizes - size)):
                out[row, size + lane] = means[lane]
