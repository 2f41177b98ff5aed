"""Sums of the distances to all rows: quadratic time, linear memory."""

import numpy as np

from oddrow.kernels.distance_sums import sum_distances
from oddrow.kernels.lanes import aligned
from oddrow.kernels.tree_build import LEAF
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.matrix_route import MatrixRoute
from oddrow.neighbors.sparse_index import SparseIndex
from oddrow.support.arrays import Floats
from oddrow.support.pool import Pace, run_blocks, run_each, thread_count

TASK = "Summing distances"
STRIP = 2 * LEAF


def distance_sums(index: NeighborIndex, queries: Floats | None = None) -> Floats:
    """For new rows, or with None for every location. No sum depends on the batch or the threads.

    The sums of huge data could overflow, and so come multiplied by the metric's `unit`.
    """
    asking = index.prepare(queries)
    if index.metric.power is None or isinstance(index, SparseIndex):
        return _by_matrix(index, index.as_queries if asking is None else asking)
    panels = _Panels(index)
    if asking is None:
        sums = panels.mutual_sums()
    else:
        sums = np.concatenate(
            run_blocks(
                lambda start, stop: panels.sums(asking[start:stop], np.zeros(stop - start), 0)[0],
                len(asking),
                STRIP,
                index.n_jobs,
                TASK,
            )
        )
    # What is left of the metric after its root is a common factor.
    return np.asarray(sums * (index.metric.expand(np.ones(1)) * min(index.metric.unit, 1)))


def _by_matrix(index: NeighborIndex, asking: Floats) -> Floats:
    route, weights = index.route, index.counts * min(index.metric.unit, 1.0)
    assert isinstance(route, MatrixRoute)

    def sum_rows(start: int, stop: int) -> Floats:
        distances = index.metric.expand(route.measure(asking[start:stop]))
        distances *= weights
        return np.asarray(distances.sum(axis=1))

    block = route.block_cells // len(index)
    return np.concatenate(run_blocks(sum_rows, len(asking), block, index.n_jobs, TASK))


class _Panels:
    """The locations, LEAF at a time and column by column; the padding weighs nothing."""

    def __init__(self, index: NeighborIndex) -> None:
        self.index, padding = index, -len(index) % LEAF
        self.points = np.pad(index.points, ((0, padding), (0, 0)), "edge")
        self.weights = np.pad(index.counts.astype(np.float64), (0, padding))
        self.panels = aligned((len(self.points) // LEAF, self.points.shape[1], LEAF), 0.0)
        self.panels[:] = self.points.reshape(len(self.panels), LEAF, -1).transpose(0, 2, 1)
        power = index.metric.power
        assert power is not None
        self.power = None if power == 2 else power
        has_root = power < np.inf and index.metric.name not in ("sqeuclidean", "cosine")
        self.exponent = 1 / power if has_root else 1.0

    def sums(self, queries: Floats, weights: Floats, first: int) -> tuple[Floats, Floats]:
        """The sums of the queries, and of the points from `first` on, over each other."""
        own, theirs = np.zeros(len(queries)), np.empty(len(self.points) - first)
        panels, their_weights = self.panels[first // LEAF :], self.weights[first:]
        sum_distances(
            queries, weights, panels, their_weights, self.power, self.exponent, own, theirs
        )
        return own, theirs

    def mutual_sums(self) -> Floats:
        """Each strip of rows meets itself and the later rows, and serves both sides."""
        count, n_jobs = len(self.points), self.index.n_jobs
        sums, pace = np.zeros(count), Pace(TASK, count * count)

        def meet(start: int) -> tuple[Floats, Floats]:
            strip = slice(start, start + STRIP)
            return self.sums(self.points[strip], self.weights[strip], start)

        wave = 8 * thread_count(n_jobs) * STRIP
        for first in range(0, count, wave):
            starts = range(first, min(first + wave, count), STRIP)
            # Adding in the order of the strips makes the rounding independent of the threads.
            for start, (own, later) in zip(starts, run_each(meet, starts, n_jobs), strict=True):
                sums[start : start + STRIP] += own
                sums[start + STRIP :] += later[STRIP:]
            pace.reach(count * count - (count - starts.stop) ** 2)
        return sums[: len(self.index)]
