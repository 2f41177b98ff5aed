"""Where a search puts the neighbours that it finds. Both routes share it, so they agree exactly.

Distances here are reduced: sums of powers, with the final root not yet taken.
"""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at, bits, load, shift_in, splat, store, where
from oddrow.support.arrays import Floats, Ints

NEAREST, COUNT, COLLECT = 0, 1, 2
STEP = 8


class Sink(NamedTuple):
    """The state of every query; a point farther than `bounds[query]` is of no interest to it.

    NEAREST keeps the `limit` nearest, sorted, in a list padded to a multiple of STEP. COUNT adds
    `weights` into `found` and gives up at `limit`. COLLECT counts every point in `found`, and
    keeps as many as fit. A query's list starts at `starts[query]` in `distances` and `indices`.
    """

    mode: int
    limit: int
    bounds: Floats
    found: Ints
    weights: Ints
    starts: Ints
    distances: Floats
    indices: Ints


@helper
def _insert(sink: Sink, query: int, point: int, distance: float) -> None:
    """Insert without a branch. Equal distances are ordered by index, in any visiting order."""
    start = sink.starts[query]
    before, before_indices = splat(-np.inf, STEP), splat(point, STEP)
    for offset in range(start, sink.starts[query + 1], STEP):
        held, indices = load(sink.distances, offset, STEP), load(sink.indices, offset, STEP)
        below, below_indices = shift_in(before, held), shift_in(before_indices, indices)
        gives_way = (held > distance) | ((held == distance) & (indices > point))
        moves_up = (below > distance) | ((below == distance) & (below_indices > point))
        store(sink.distances, offset, where(moves_up, below, where(gives_way, distance, held)))
        store(
            sink.indices, offset, where(moves_up, below_indices, where(gives_way, point, indices))
        )
        before, before_indices = held, indices
    sink.bounds[query] = sink.distances[start + sink.limit - 1]


@helper
def offer(sink: Sink, query: int, point: int, distance: float) -> None:
    """Hand over a point that was within the query's bound when it was last read."""
    if sink.mode == NEAREST:
        _insert(sink, query, point, distance)
    elif sink.mode == COUNT:
        sink.found[query] += sink.weights[point]
        if sink.found[query] >= sink.limit:
            sink.bounds[query] = -1.0
    else:
        slot = sink.starts[query] + sink.found[query]
        sink.found[query] += 1
        if slot < sink.starts[query + 1]:
            sink.distances[slot] = distance
            sink.indices[slot] = point


@helper
def offer_row(sink: Sink, query: int, distances: Floats) -> None:
    """Offer one query's distances to all points."""
    for first in range(0, len(distances), STEP):
        stop, bound = min(first + STEP, len(distances)), at(sink.bounds, query)
        if stop == first + STEP:
            # A later point cannot win a tie, and all sparse rows that share nothing may tie.
            values, is_full = load(distances, first, STEP), sink.mode == NEAREST and bound < np.inf
            if not bits(bound > values if is_full else values <= bound):
                continue
        for point in range(first, stop):
            if at(distances, point) <= at(sink.bounds, query):
                offer(sink, query, point, at(distances, point))


@kernel
def offer_matrix(sink: Sink, first: int, distances: Floats) -> None:
    """Offer rows of a distance matrix, the first of which belongs to query `first`."""
    for row in range(len(distances)):
        offer_row(sink, first + row, distances[row])
