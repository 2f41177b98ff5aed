"""Formulas over sorted lists of distinct neighbours, each standing for its copies."""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import kernel
from oddrow.kernels.lanes import at, bits, larger, load, smaller, splat, store, where
from oddrow.support.arrays import Floats, Ints, for_kernel

SIZES = 8


class Lists(NamedTuple):
    """The neighbours of query `rows[i]` lie from `starts[i]` to `starts[i + 1]`.

    `is_sorted` promises that each list runs from the nearest to the farthest.
    """

    rows: Ints
    starts: Ints
    indices: Ints
    distances: Floats
    is_sorted: bool = False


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


def for_lanes(by_size: Floats) -> Floats:
    """Flat, and padded if a row is too short for a vector to be read from it."""
    is_short = by_size.shape[-1] < SIZES
    return np.append(by_size, np.zeros(SIZES)) if is_short else for_kernel(by_size).reshape(-1)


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
    and `budgets` (the most rows that a size may take) come from `for_lanes`. A finite budget
    needs sorted lists.
    """
    sizes, means = out.shape[1], np.empty(SIZES)
    is_sorted = lists.is_sorted and sizes > 1
    for position in range(start, stop):
        row = lists.rows[position]
        itself = row if own else -1
        for group in range(0, sizes, SIZES):
            size = max(min(group, sizes - SIZES), 0)
            radius, budget = load(radii, row * sizes + size, SIZES), load(budgets, size, SIZES)
            total = taken = splat(0.0, SIZES)
            seen = 0
            for entry in range(lists.starts[position], lists.starts[position + 1]):
                point, distance = at(lists.indices, entry), at(lists.distances, entry)
                if is_sorted and not bits(distance <= radius):
                    break
                copies = at(counts, point) - (point == itself)
                weight = where(distance <= radius, smaller(larger(budget - seen, 0.0), copies), 0.0)
                value = larger(load(values, point * sizes + size, SIZES), reach * distance)
                total, taken, seen = total + weight * value, taken + weight, seen + copies
            store(means, 0, total / taken)
            for lane in range(min(SIZES, sizes - size)):
                out[row, size + lane] = means[lane]


@kernel
def _fill_maxima(by_size: Floats, out: Floats) -> None:
    for row in range(len(out)):
        largest = by_size[row, 0]
        for size in range(1, by_size.shape[1]):
            largest = max(largest, by_size[row, size])
        out[row] = largest


def largest_over_sizes(by_size: Floats) -> Floats:
    """NumPy is slow to reduce many short rows."""
    out = np.empty(len(by_size))
    _fill_maxima(for_kernel(by_size), out)
    return out
