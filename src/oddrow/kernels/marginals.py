"""Columns taken one at a time: tail counts and histograms. Gaps are NaN, and sort last."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require, require_shape

Counts = NDArray[np.int32]
GAP = -1
# Bins on each side of a histogram's main range, each twice as wide as the one before.
OUTER_BINS = 48
FAR_FENCE = 3.0
# A value this close under a bin's edge, in bin widths, is on it but for rounding.
EDGE = 1e-6
TIE_BREAK = 1e-5


@kernel
def copy_columns(rows: Floats, first: int, columns: Floats) -> None:
    """Fill (columns, rows) from column `first` on."""
    for row in range(len(rows)):
        for column in range(len(columns)):
            columns[column, row] = rows[row, first + column]


@helper
def _advance(ordered: Floats, column: int, start: int, value: float, inclusive: bool) -> int:
    """The number of values under `value`, known to be `start` or more: gallop, then bisect."""
    stride, is_growing = 1, True
    while stride:
        passes = start + stride <= ordered.shape[1]
        if passes:
            probe = ordered[column, start + stride - 1]
            passes = probe < value or (inclusive and probe == value)
        start += stride if passes else 0
        is_growing = is_growing and passes
        stride = 2 * stride if is_growing else stride // 2
    return start


@kernel
def _sort_keys(columns: Floats, ordered: Floats, present: Ints, mask: int, keys: Floats) -> None:
    """Each cell's offset from its column's median, with its row in place of the last bits."""
    words = keys.view(np.int64)
    for column in range(len(columns)):
        middle = ordered[column, present[column] // 2] / 2
        for row in range(columns.shape[1]):
            step = columns[column, row] / 2 - middle
            keys[column, row] = 0.0 if np.isnan(step) else step
            words[column, row] = words[column, row] & ~mask | row


@kernel
def _count_in_order(
    ordered: Floats, present: Ints, columns: Floats, keys: Ints, mask: int, out: Counts
) -> None:
    for column in range(len(columns)):
        under, through, previous = 0, 0, np.nan
        for position in range(columns.shape[1]):
            row = np.uint64(keys[column, position] & mask)
            value = columns[column, row]
            if np.isnan(value):
                out[column, row, 0] = out[column, row, 1] = GAP
                continue
            if value != previous:
                under = _advance(ordered, column, through if value > previous else 0, value, False)
                through, previous = _advance(ordered, column, under, value, True), value
            out[column, row, 0], out[column, row, 1] = through, present[column] - under


def count_tails(ordered: Floats, present: Ints, columns: Floats, out: Counts) -> None:
    """For each cell, count the `ordered` values at or under it and at or over it.

    `out` is (columns, rows, 2). Cells are visited in nearly rising order, which is all that speed
    needs, and which a plain sort finds in a third of the time of an argsort.
    """
    keys, mask = np.empty_like(columns), (1 << columns.shape[1].bit_length()) - 1
    _sort_keys(columns, ordered, present, mask, keys)
    keys.sort()
    _count_in_order(ordered, present, columns, keys.view(np.int64), mask, out)


@kernel
def measure_columns(ordered: Floats, present: Ints, leans_left: Bools) -> None:
    """Count each sorted column's values, and find whether its skewness is negative."""
    for column in range(len(ordered)):
        count = present[column] = _advance(ordered, column, 0, np.inf, True)
        low, span = ordered[column, 0] / 2, ordered[column, count - 1] / 2 - ordered[column, 0] / 2
        mean = third = size = 0.0
        for row in range(count):
            mean += (ordered[column, row] / 2 - low) / span
        for row in range(count):
            cube = ((ordered[column, row] / 2 - low) / span - mean / count) ** 3
            third, size = third + cube, size + abs(cube)
        leans_left[column] = third < -1e-6 * size


@kernel
def add_tails(
    tails: Counts, logs: Floats, present: Ints, sides: Ints, start: int, stop: int, sums: Floats
) -> None:
    """Add minus the log of each tail share into (3, rows); `logs[m]` is the log of the count m.

    `sides[column]` says which tail, 0 or 1, goes into each of the three sums.
    """
    for column in range(len(tails)):
        whole = logs[present[column]]
        # A gap counts as the column's median.
        half = (present[column] + 1) // 2
        for row in range(np.uint64(start), np.uint64(stop)):
            under, over = tails[column, row, 0], tails[column, row, 1]
            left = whole - at(logs, half if under < 0 else under)
            right = whole - at(logs, half if over < 0 else over)
            for kind in range(3):
                sums[kind, row] += right if sides[column, kind] else left


class Bins(NamedTuple):
    """Each column has `inner` bins of `width` from `low`, between two runs of OUTER_BINS.

    A column whose width is NaN is left out, as if it held only gaps.
    """

    low: Floats
    width: Floats
    inner: int

    def _validate_stored(self, width: int) -> None:
        require_shape((width,), self.low, self.width)
        require(self.inner > 0)


@kernel
def bulk_ranges(ordered: Floats, present: Ints, low: Floats, high: Floats) -> None:
    """The extremes of each sorted column's values within Tukey's far fences.

    Where the quartiles are equal, the fences are set from the octiles, and so on outwards.
    """
    for column in range(len(ordered)):
        last = present[column] - 1
        depth = last // 4
        while depth > 0 and ordered[column, depth] == ordered[column, last - depth]:
            depth //= 2
        if last >= 0:
            lower, upper = ordered[column, depth], ordered[column, last - depth]
            reach = (FAR_FENCE + EDGE) * (upper - lower)
            low[column] = ordered[column, _advance(ordered, column, 0, lower - reach, False)]
            high[column] = ordered[column, _advance(ordered, column, 0, upper + reach, True) - 1]


@helper
def _bin(bins: Bins, column: int, value: float) -> int:
    """A gap falls in an extra bin after all the others."""
    position = (value - bins.low[column]) / bins.width[column] + EDGE
    if 0 <= position <= bins.inner + 2 * EDGE:
        return OUTER_BINS + min(int(position), bins.inner - 1)
    if np.isnan(position):
        return 2 * OUTER_BINS + bins.inner
    beyond = -position if position < 0 else position - bins.inner
    doublings = int(min(math.log2(1 + beyond), OUTER_BINS - 1))
    return OUTER_BINS - 1 - doublings if position < 0 else OUTER_BINS + bins.inner + doublings


@kernel
def find_bins(bins: Bins, rows: Floats, found: Counts, counts: Ints) -> None:
    """Note every cell's bin, and add to the (columns, bins) `counts`."""
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            found[row, column] = place = _bin(bins, column, rows[row, column])
            counts[column, place] += 1


@kernel
def add_costs(bins: Bins, rows: Floats, found: Counts, costs: Floats, sums: Floats) -> None:
    for row in range(len(found)):
        total = outward = 0.0
        for column in range(found.shape[1]):
            total += costs[column, found[row, column]]
            away = abs((rows[row, column] - bins.low[column]) / bins.width[column] - bins.inner / 2)
            outward += 1 - bins.inner / (bins.inner + away) if away > 0 else 0.0
        sums[row] = total + TIE_BREAK * outward
