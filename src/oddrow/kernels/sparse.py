"""Distances between sparse rows, through an inverted index."""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at, bits, load, lowest_bit, put, splat, store
from oddrow.kernels.sink import Sink, offer_row
from oddrow.support.arrays import Floats, Ints

# Below this share of the two rows' sizes, a distance has lost too many digits to subtraction.
CLOSE = 2.0**-6
LANES = 16


class Compressed(NamedTuple):
    """Line `i`, a row or a column, has the `values` from `starts[i]` on, at rising `places`."""

    starts: Ints
    places: Ints
    values: Floats


class Side(NamedTuple):
    """Rows, for sums of `square` or else absolute differences.

    A row's size is that sum from zero. `sizes` is padded with ones to a multiple of LANES.
    """

    rows: Compressed
    sizes: Floats
    square: bool


@helper
def _directly(
    queries: Compressed, query: int, points: Compressed, point: int, square: bool
) -> float:
    ours, our_end = queries.starts[query], queries.starts[query + 1]
    theirs, their_end = points.starts[point], points.starts[point + 1]
    total = 0.0
    while ours < our_end or theirs < their_end:
        a = queries.places[ours] if ours < our_end else 2**62
        b = points.places[theirs] if theirs < their_end else 2**62
        step = (queries.values[ours] if a <= b else 0) - (points.values[theirs] if b <= a else 0)
        total += step * step if square else abs(step)
        ours, theirs = ours + (a <= b), theirs + (b <= a)
    return total


@helper
def _measure(queries: Side, query: int, points: Side, index: Compressed, out: Floats) -> None:
    """Two rows are the sum of their sizes apart, less what their shared columns save."""
    rows, own = queries.rows, at(queries.sizes, query)
    for first in range(0, len(points.sizes), LANES):
        store(out, first, splat(0.0, LANES))
    for entry in range(rows.starts[query], rows.starts[query + 1]):
        column, a = at(rows.places, entry), at(rows.values, entry)
        for other in range(at(index.starts, column), at(index.starts, column + 1)):
            point, b = at(index.places, other), at(index.values, other)
            saved = a * b if points.square else min(abs(a), abs(b)) * ((a > 0) == (b > 0))
            put(out, point, at(out, point) + saved)
    for first in range(0, len(points.sizes), LANES):
        both = load(points.sizes, first, LANES) + own
        distances = both - 2.0 * load(out, first, LANES)
        store(out, first, distances)
        close = bits(CLOSE * both > distances)
        while close:
            point, close = first + lowest_bit(close), close & (close - 1)
            put(out, point, _directly(rows, query, points.rows, point, points.square))


@kernel
def sparse_distances(queries: Side, points: Side, index: Compressed, out: Floats) -> None:
    """`index` holds the points by column, and `out` is as wide as their padded sizes."""
    for query in range(len(out)):
        _measure(queries, query, points, index, out[query])


@kernel
def search_sparse(
    queries: Side, start: int, stop: int, points: Side, index: Compressed, sink: Sink
) -> None:
    distances = np.empty(len(points.sizes))
    for query in range(start, stop):
        _measure(queries, query, points, index, distances)
        offer_row(sink, query, distances[: len(points.rows.starts) - 1])
