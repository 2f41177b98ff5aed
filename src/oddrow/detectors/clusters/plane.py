"""DBSCAN's clusters in two columns, without a neighbour search."""

from collections.abc import Callable

import numpy as np

from oddrow.kernels.grid import AROUND, LANES, ROWS, CellGrid, find_cores, join_cells, label_points
from oddrow.neighbors.metric import Metric
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import run_blocks

# A cell's side over the radius: under 1 / sqrt(2) by more than the rounding of MOST_CELLS sides.
SIDE, MOST_CELLS = 0.7071, 1e8
# Two cells are compared point by point, so crowded ones are left to the tree.
FULLEST_CELL = 2000
BLOCK = 4096


def clusters_in_plane(
    points: Floats, radius: float, least: int, n_jobs: int | None
) -> tuple[Ints, Bools] | None:
    """Each point's cluster or -1, numbered as scikit-learn does, and whether it is core.

    None where a grid does not suit the radius.
    """
    (x, y), side = np.ascontiguousarray(points.T), SIDE * radius
    # Halves cannot overflow, and within these radii nor can a square.
    if not 1e-100 < radius < 1e100 or max(np.ptp(x / 2), np.ptp(y / 2)) > MOST_CELLS * side / 2:
        return None
    columns, rows = (((each - each.min()) / side).astype(np.int64) for each in (x, y))
    width = int(columns.max()) + 1 + AROUND
    order = np.argsort(keys := rows * width + columns)
    keys = keys[order]
    starts = np.concatenate([[0], np.flatnonzero(np.diff(keys)) + 1, [len(keys)]])
    if np.diff(starts).max() > FULLEST_CELL:
        return None
    keys, bound = np.append(keys[starts[:-1]], 2**62), Metric().reduce(np.array([radius]))[0]
    x, y = (np.pad(each[order], (0, LANES)) for each in (x, y))
    grid, count = CellGrid(x, y, keys, starts, width, float(bound)), len(starts) - 1

    def in_blocks(work: Callable[[int, int, Ints], None]) -> None:
        def run(start: int, stop: int) -> None:
            lowest = keys[start] + (np.arange(ROWS) - AROUND) * width - AROUND
            work(start, stop, np.tile(np.searchsorted(keys, lowest), 2))

        run_blocks(run, count, BLOCK, n_jobs)

    flags, labels = np.zeros(len(x), np.int8), np.empty(len(points), np.int64)
    in_blocks(lambda start, stop, ends: find_cores(grid, least, start, stop, ends, flags))
    is_core = flags[: len(points)].view(bool)
    first_cores = np.minimum.reduceat(np.where(is_core, order, len(points)), starts[:-1])
    parents = np.where(first_cores < len(points), np.arange(count), -1)
    join_cells(grid, flags, parents)
    clusters = _numbered(parents, first_cores)
    in_blocks(
        lambda start, stop, ends: label_points(grid, flags, clusters, start, stop, ends, labels)
    )
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return labels[places], is_core[places]


def _numbered(parents: Ints, first_cores: Ints) -> Ints:
    """Each cell's cluster, counted in the order of the clusters' first core rows, or -1."""
    cells, firsts = np.flatnonzero(parents >= 0), first_cores.copy()
    np.minimum.at(firsts, parents[cells], first_cores[cells])
    roots, numbers = cells[parents[cells] == cells], np.full(len(parents) + 1, -1)
    numbers[roots[np.argsort(firsts[roots])]] = np.arange(len(roots))
    return numbers[parents]
