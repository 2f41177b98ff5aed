"""Euclidean search for many columns: screen pairs in float32, decide them in float64.

The screen is a matrix product fused with its comparison. It yields a lower bound on each squared
distance that allows for every rounding error, so a pair that it dismisses is truly too far.
"""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import (
    HAS_AVX512,
    Lanes,
    at,
    bits,
    load,
    lowest_bit,
    multiply_add,
    smaller,
    splat,
    store,
)
from oddrow.kernels.sink import Sink, offer
from oddrow.support.arrays import Floats, Ints, Singles

# A tile is TILE queries by PANEL points; its sums must fit in the vector registers.
PANEL = 32 if HAS_AVX512 else 8
TILE = 8
SUMS = 16
# Clipping only shortens distances, so bounds stay valid while float32 cannot overflow.
LARGEST = 1e15
SMALLEST = 1e-30


class Panels(NamedTuple):
    """Rows, and their centred float32 copy or sketch as (panels, columns, PANEL).

    `halves` is minus half of each squared norm, shrunk by the rounding allowance. A pair passes
    the screen if its product plus both halves reaches the `gates` of either side.
    """

    rows: Floats
    singles: Singles
    halves: Singles
    gates: Singles
    is_whole: bool


@helper
def _gate(bound: float, unit: float) -> np.float32:
    return np.float32(-0.500001 * (bound * unit) * unit - SMALLEST)


@kernel
def are_small_whole_numbers(values: Floats, width: int) -> bool:
    """Whether sums of `width` squared differences of such values are free of rounding."""
    largest, count = (2.0**50 / width) ** 0.5, 0
    while (
        count < len(values)
        and abs(values[count]) <= largest
        and values[count] == np.floor(values[count])
    ):
        count += 1
    return count == len(values)


@kernel
def center_rows(rows: Floats, center: Floats, unit: float, out: Floats) -> None:
    """Subtract the centre, multiply by `unit`, a power of two, and clip."""
    for row in range(len(rows)):
        for axis in range(len(center)):
            out[row, axis] = min(max((rows[row, axis] - center[axis]) * unit, -LARGEST), LARGEST)


@kernel
def pack_panels(panels: Panels, first: int, centred: Floats) -> None:
    """Fill `singles` and `halves` from row `first` on, with centred rows or their sketches."""
    kept = 1 - (centred.shape[1] + 32) * 2.0**-22
    for row in range(first, first + len(centred)):
        norm = 0.0
        for axis in range(centred.shape[1]):
            value = centred[row - first, axis]
            panels.singles[row // PANEL, axis, row % PANEL] = value
            norm += value * value
        panels.halves[row] = -0.5 * kept * norm


@kernel
def set_gates(gates: Singles, bounds: Floats, unit: float) -> None:
    for row in range(len(bounds)):
        gates[row] = _gate(bounds[row], unit)


@helper
def _passed(sums: Lanes, queries: Panels, row: int, gates: Lanes) -> int:
    return int(bits(smaller(gates, at(queries.gates, row)) <= sums))


@helper
def _screen_tile(queries: Panels, row: int, points: Panels, column: int, masks: Ints) -> bool:
    """Leave in `masks` the pairs of one tile that may be within bounds; say if there are any."""
    width, singles = points.singles.shape[1], queries.singles
    halves, own = load(points.halves, column, PANEL), queries.halves
    s0, s1 = halves + at(own, row), halves + at(own, row + 1)
    s2, s3 = halves + at(own, row + 2), halves + at(own, row + 3)
    s4, s5 = halves + at(own, row + 4), halves + at(own, row + 5)
    s6, s7 = halves + at(own, row + 6), halves + at(own, row + 7)
    first = (row - row % PANEL) * width + row % PANEL
    for axis in range(width):
        values = load(points.singles, column * width + axis * PANEL, PANEL)
        offset = first + axis * PANEL
        s0 = multiply_add(values, at(singles, offset), s0)
        s1 = multiply_add(values, at(singles, offset + 1), s1)
        s2 = multiply_add(values, at(singles, offset + 2), s2)
        s3 = multiply_add(values, at(singles, offset + 3), s3)
        s4 = multiply_add(values, at(singles, offset + 4), s4)
        s5 = multiply_add(values, at(singles, offset + 5), s5)
        s6 = multiply_add(values, at(singles, offset + 6), s6)
        s7 = multiply_add(values, at(singles, offset + 7), s7)
    gates, passed = load(points.gates, column, PANEL), 0
    for lane, sums in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        masks[lane] = _passed(sums, queries, row + lane, gates)
        passed |= masks[lane]
    return passed != 0


@helper
def _measure_quickly(
    queries: Floats, query: int, points: Floats, point: int, spare: Floats
) -> float:
    """A squared distance added up in lanes, which can round differently from the sum in order."""
    width = points.shape[1]
    sums = splat(0.0, SUMS)
    for axis in range(0, width - SUMS + 1, SUMS):
        step = load(queries, query * width + axis, SUMS) - load(points, point * width + axis, SUMS)
        sums = multiply_add(step, step, sums)
    store(spare, 0, sums)
    total = 0.0
    for lane in range(SUMS):
        total += spare[lane]
    for axis in range(width - width % SUMS, width):
        total += (queries[query, axis] - points[point, axis]) ** 2
    return total


@helper
def measure_four(queries: Floats, points: Floats, pairs: Ints, first: int, out: Floats) -> None:
    """Exact squared distances of four pairs, interleaved since each sum must run in order."""
    width = points.shape[1]
    d0 = d1 = d2 = d3 = 0.0
    q0, q1 = pairs[first, 0] * width, pairs[first + 1, 0] * width
    q2, q3 = pairs[first + 2, 0] * width, pairs[first + 3, 0] * width
    p0, p1 = pairs[first, 1] * width, pairs[first + 1, 1] * width
    p2, p3 = pairs[first + 2, 1] * width, pairs[first + 3, 1] * width
    for axis in range(width):
        d0 += (at(queries, q0 + axis) - at(points, p0 + axis)) ** 2
        d1 += (at(queries, q1 + axis) - at(points, p1 + axis)) ** 2
        d2 += (at(queries, q2 + axis) - at(points, p2 + axis)) ** 2
        d3 += (at(queries, q3 + axis) - at(points, p3 + axis)) ** 2
    out[0], out[1], out[2], out[3] = d0, d1, d2, d3


@helper
def _settle(
    queries: Panels, pair: Ints, distance: float, unit: float, mutual: bool, sink: Sink
) -> None:
    for side in range(1 + mutual):
        query, point = pair[side], pair[1 - side]
        if distance <= sink.bounds[query]:
            offer(sink, query, point, distance)
            queries.gates[query] = _gate(sink.bounds[query], unit)


@helper
def _decide(
    queries: Panels,
    points: Panels,
    pairs: Ints,
    count: int,
    unit: float,
    mutual: bool,
    sink: Sink,
    spare: Floats,
) -> None:
    """Measure the pairs that passed the screen. Whole numbers add up alike in any order."""
    is_exact = queries.is_whole and points.is_whole
    if is_exact or points.singles.shape[1] < points.rows.shape[1]:
        listed, count = count, 0
        for pair in range(listed):
            query, point = pairs[pair, 0], pairs[pair, 1]
            distance = _measure_quickly(queries.rows, query, points.rows, point, spare)
            bound = max(sink.bounds[query], sink.bounds[point if mutual else query])
            if is_exact:
                _settle(queries, pairs[pair], distance, unit, mutual, sink)
            elif distance * (1 - 1e-9) <= bound:
                pairs[count, 0], pairs[count, 1] = query, point
                count += 1
    for pair in range(count):
        if pair % 4 == 0:
            measure_four(queries.rows, points.rows, pairs, pair, spare)
        _settle(queries, pairs[pair], spare[pair % 4], unit, mutual, sink)


@kernel
def search_block(
    queries: Panels,
    rows: tuple[int, int],
    points: Panels,
    columns: tuple[int, int],
    unit: float,
    mutual: bool,
    sink: Sink,
) -> None:
    """Offer the sink every pair within bounds, between two ranges that start on a panel.

    With `mutual`, the points are queries too, and each pair serves both sides.
    """
    masks, spare = np.empty(TILE, np.int64), np.empty(SUMS)
    pairs = np.zeros((TILE * PANEL + 32, 2), np.int64)
    count = 0
    for panel in range(rows[0], rows[1], PANEL):
        for column in range(columns[0], columns[1], PANEL):
            filled = (1 << min(PANEL, columns[1] - column)) - 1
            for row in range(panel, min(panel + PANEL, rows[1]), TILE):
                if not _screen_tile(queries, row, points, column, masks):
                    continue
                for lane in range(min(TILE, rows[1] - row)):
                    hits = masks[lane] & filled
                    while hits:
                        pairs[count, 0], pairs[count, 1] = row + lane, column + lowest_bit(hits)
                        hits &= hits - 1
                        count += 1
                if count >= 16:
                    _decide(queries, points, pairs, count, unit, mutual, sink, spare)
                    count = 0
    _decide(queries, points, pairs, count, unit, mutual, sink, spare)
