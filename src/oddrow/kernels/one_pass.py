"""One-pass clustering of mixed rows. Each lane of a vector holds one cluster."""

import math
from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import Lanes, at, bits, load, lowest_bit, root, splat, store
from oddrow.support.arrays import Floats, Ints

GROUP = 32
STRIDE = 8
# Squares of coordinates below this stay finite.
HUGE = 1e140


class Placement(NamedTuple):
    """How a row of cells becomes coordinates, and one slot for each of its categories.

    A number becomes (value - center) * factor, and beyond `knee` grows only as its logarithm.
    Category column `c` owns the slots from `slot_starts[c]`: a gap's, then its levels', then one
    for unseen levels. A gap is read as the level `gap_codes[c]`, where -1 is the gap's own slot.
    """

    numbers: Ints
    center: Floats
    factor: Floats
    knee: float
    categories: Ints
    slot_starts: Ints
    gap_codes: Ints


class Summaries(NamedTuple):
    """`means` is (numbers, room) and `counts` (slots, room); `sizes` is zero in the spare room."""

    sizes: Floats
    means: Floats
    counts: Floats


@helper
def _place(placement: Placement, cells: Floats, row: int, point: Floats, slots: Ints) -> None:
    start, knee = row * cells.shape[1], placement.knee
    for axis in range(len(point)):
        value = at(cells, start + at(placement.numbers, axis))
        value = (value - at(placement.center, axis)) * at(placement.factor, axis)
        if abs(value) > min(knee, HUGE):
            size = min(abs(value), HUGE)
            value = math.copysign(
                knee * (1 + math.log(size / knee)) if size > knee else size, value
            )
        point[axis] = value
    for column in range(len(slots)):
        code = at(cells, start + placement.categories[column])
        level = placement.gap_codes[column] if np.isnan(code) else int(code)
        slots[column] = placement.slot_starts[column] + 1 + level


@helper
def _squares(summaries: Summaries, first: int, point: Floats, slots: Ints, bound: float) -> Lanes:
    """Squared distances to GROUP clusters from `first` on; cut short once all pass the bound."""
    room, total = len(summaries.sizes), splat(0.0, GROUP)
    sizes = load(summaries.sizes, first, GROUP)
    for start in range(0, len(point), STRIDE):
        for axis in range(start, min(start + STRIDE, len(point))):
            step = load(summaries.means, axis * room + first, GROUP) - at(point, axis)
            total = total + step * step
        if not bits((total <= bound) & (sizes > 0.0)):
            return total
    for column in range(len(slots)):
        step = 1.0 - load(summaries.counts, at(slots, column) * room + first, GROUP) / sizes
        total = total + step * step
    return total


@helper
def _nearest(
    summaries: Summaries, count: int, point: Floats, slots: Ints, prunes: bool, squares: Floats
) -> int:
    """The nearest cluster, the oldest among equals; fills `squares`, in full unless it `prunes`."""
    nearest, least = 0, np.inf
    for first in range(0, count, GROUP):
        lanes = _squares(summaries, first, point, slots, least if prunes else np.inf)
        store(squares, first, lanes)
        waiting = (1 << min(GROUP, count - first)) - 1
        while waiting := waiting & bits(least > lanes):
            nearest = first + lowest_bit(waiting)
            least = at(squares, nearest)
    return nearest


@kernel
def place_rows(placement: Placement, cells: Floats, points: Floats, slots: Ints) -> None:
    for row in range(len(cells)):
        _place(placement, cells, row, points[row], slots[row])


@kernel
def absorb_rows(
    placement: Placement,
    summaries: Summaries,
    count: int,
    radius: float,
    cells: Floats,
    start: int,
    stop: int,
    labels: Ints,
) -> tuple[int, int]:
    """Cluster rows in order, until `stop` or until no room is spare; return the row and count."""
    point, slots = np.empty(len(placement.numbers)), np.empty(len(placement.categories), np.int64)
    squares = np.empty(len(summaries.sizes))
    for row in range(start, stop):
        if count == len(summaries.sizes):
            return row, count
        _place(placement, cells, row, point, slots)
        cluster = _nearest(summaries, count, point, slots, True, squares)
        if count == 0 or math.sqrt(squares[cluster]) > radius:
            cluster, count = count, count + 1
        labels[row] = cluster
        summaries.sizes[cluster] += 1
        share, position = 1 / summaries.sizes[cluster], np.uint64(cluster)
        for axis in range(len(point)):
            summaries.means[axis, position] += (
                point[axis] - summaries.means[axis, position]
            ) * share
        for column in range(len(slots)):
            summaries.counts[slots[column], position] += 1
    return stop, count


@kernel
def measure_rows(
    placement: Placement,
    summaries: Summaries,
    count: int,
    cells: Floats,
    start: int,
    stop: int,
    labels: Ints,
    out: Floats,
) -> None:
    """Each row's nearest cluster; in `out`, (2, rows), that distance and its object factor."""
    point, slots = np.empty(len(placement.numbers)), np.empty(len(placement.categories), np.int64)
    distances = np.empty(len(summaries.sizes))
    for row in range(start, stop):
        _place(placement, cells, row, point, slots)
        labels[row] = _nearest(summaries, count, point, slots, False, distances)
        for first in range(0, count, GROUP):
            store(distances, first, root(load(distances, first, GROUP)))
        total = rows = 0.0
        for cluster in range(count):
            total += summaries.sizes[cluster] * distances[cluster]
            rows += summaries.sizes[cluster]
        out[0, row], out[1, row] = distances[labels[row]], total / rows


@kernel
def cluster_distances(
    own: Summaries, first: int, others: Summaries, slot_starts: Ints, out: Floats
) -> None:
    """From the clusters `first` onwards to all the `others`; `out` is (clusters, their room)."""
    room = len(others.sizes)
    for cluster in range(first, first + len(out)):
        for group in range(0, room, GROUP):
            total = splat(0.0, GROUP)
            for axis in range(len(own.means)):
                step = load(others.means, axis * room + group, GROUP) - own.means[axis, cluster]
                total = total + step * step
            pairs = load(others.sizes, group, GROUP) * own.sizes[cluster]
            for column in range(len(slot_starts) - 1):
                agreeing = splat(0.0, GROUP)
                for slot in range(slot_starts[column], slot_starts[column + 1]):
                    if own.counts[slot, cluster]:
                        theirs = load(others.counts, slot * room + group, GROUP)
                        agreeing = agreeing + theirs * own.counts[slot, cluster]
                step = 1.0 - agreeing / pairs
                total = total + step * step
            store(out, (cluster - first) * room + group, root(total))
