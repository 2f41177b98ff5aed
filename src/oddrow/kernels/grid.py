"""DBSCAN in a plane, on a grid whose cells are so small that the points of one reach each other.

A point then reaches only into the five by five cells around its own. Points are sorted by cell, and
cells row by row, so each of those five rows is one run of cells and of points.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.components import find_root, join_roots
from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at, bit_count, bits, load, put
from oddrow.support.arrays import Floats, Ints

# One byte for each point, 1 or 0, and padded by LANES.
Flags: TypeAlias = NDArray[np.int8]

LANES, AROUND = 8, 2
ROWS = 2 * AROUND + 1


class CellGrid(NamedTuple):
    """Cell `i` holds the points from `starts[i]` to `starts[i + 1]`.

    `keys[i]` is its row * `width` + its column. `x` and `y` are padded by LANES, and `keys` by a
    huge one. `bound` is the largest squared distance within reach.
    """

    x: Floats
    y: Floats
    keys: Ints
    starts: Ints
    width: int
    bound: float


@helper
def _advance(grid: CellGrid, cell: int, ends: Ints) -> None:
    """Move `ends` on to a later cell: each run's first cell, then the one after its last."""
    for row in range(ROWS):
        middle = at(grid.keys, cell) + (row - AROUND) * grid.width
        first, after = at(ends, row), at(ends, ROWS + row)
        while at(grid.keys, first) < middle - AROUND:
            first += 1
        while at(grid.keys, after) <= middle + AROUND:
            after += 1
        put(ends, row, first)
        put(ends, ROWS + row, after)


@helper
def _reached(grid: CellGrid, point: int, first: int, stop: int) -> int:
    """Which of the LANES points from `first` on, and before `stop`, lie within reach."""
    across = load(grid.x, first, LANES) - at(grid.x, point)
    up = load(grid.y, first, LANES) - at(grid.y, point)
    filled = (1 << min(LANES, stop - first)) - 1
    return int(bits(across * across + up * up <= grid.bound) & filled)


@helper
def _reaches_core(grid: CellGrid, is_core: Flags, point: int, cell: int) -> bool:
    stop, found = at(grid.starts, cell + 1), 0
    for first in range(at(grid.starts, cell), stop, LANES):
        found = _reached(grid, point, first, stop) & bits(load(is_core, first, LANES) > 0)
        if found:
            break
    return found != 0


@kernel
def find_cores(
    grid: CellGrid, least: int, start: int, stop: int, ends: Ints, is_core: Flags
) -> None:
    """For the points of some cells, whether `least` points are within reach."""
    for cell in range(start, stop):
        _advance(grid, cell, ends)
        is_full, nearby = at(grid.starts, cell + 1) - at(grid.starts, cell) >= least, 0
        for row in range(ROWS):
            nearby += at(grid.starts, at(ends, ROWS + row)) - at(grid.starts, at(ends, row))
        for point in range(at(grid.starts, cell), at(grid.starts, cell + 1)):
            count = least * is_full
            for turn in range(ROWS if nearby >= least else 0):
                if count >= least:
                    break
                row = (AROUND + turn) % ROWS
                end = at(grid.starts, at(ends, ROWS + row))
                for first in range(at(grid.starts, at(ends, row)), end, LANES):
                    count += bit_count(_reached(grid, point, first, end))
            is_core[point] = count >= least


@kernel
def join_cells(grid: CellGrid, is_core: Flags, parents: Ints) -> None:
    """Unite the cells whose core points reach each other, and point each at its root.

    In `parents`, a cell without a core point holds -1.
    """
    ends = np.zeros(2 * ROWS, np.int64)
    for cell in range(len(parents)):
        if at(parents, cell) < 0:
            continue
        _advance(grid, cell, ends)
        root = cell
        for row in range(AROUND, -1, -1):
            for other in range(at(ends, row), min(at(ends, ROWS + row), cell)):
                if at(parents, other) < 0 or find_root(parents, other) == root:
                    continue
                for point in range(at(grid.starts, cell), at(grid.starts, cell + 1)):
                    if is_core[point] and _reaches_core(grid, is_core, point, other):
                        root = join_roots(parents, root, other)
                        break
    # A parent always comes before its child.
    for cell in range(len(parents)):
        if parents[cell] >= 0:
            parents[cell] = at(parents, parents[cell])


@kernel
def label_points(
    grid: CellGrid, is_core: Flags, clusters: Ints, start: int, stop: int, ends: Ints, labels: Ints
) -> None:
    """A core point takes its cell's cluster, and any other the lowest within reach, or -1."""
    for cell in range(start, stop):
        for point in range(at(grid.starts, cell), at(grid.starts, cell + 1)):
            label = at(clusters, cell)
            if not is_core[point]:
                _advance(grid, cell, ends)
                for row in range(ROWS):
                    for other in range(at(ends, row), at(ends, ROWS + row)):
                        # As an unsigned number, -1 is above every cluster.
                        is_lower = np.uint64(at(clusters, other)) < np.uint64(label)
                        if is_lower and _reaches_core(grid, is_core, point, other):
                            label = at(clusters, other)
            labels[point] = label
