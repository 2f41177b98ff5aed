"""The k-neighbourhoods of training rows or new rows, ties and copies included."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from oddrow.kernels.neighborhood import (
    Lists,
    average_neighbors,
    find_k_distances,
    for_lanes,
    largest_over_sizes,
)
from oddrow.kernels.sink import STEP
from oddrow.neighbors.index import HELD_PAIRS, NeighborIndex
from oddrow.neighbors.shortlist import Ties
from oddrow.support.arrays import Bools, Floats, Ints, runs
from oddrow.support.pool import run_blocks

BLOCK = 16_384


class Neighborhoods:
    """One search that serves several neighbourhood sizes. Results are (queries, sizes).

    Without `queries`, there is one query for each location of the index, and a row is never its own
    neighbour, though its copies are. A neighbourhood holds every row within the k-distance, or with
    `exactly_k` the first k. With `widen_piles`, a row that has k copies takes the distance to its
    k-th nearest other location as its k-distance, which would otherwise be zero.
    """

    def __init__(
        self,
        index: NeighborIndex,
        sizes: Sequence[int],
        queries: Floats | Ints | None = None,
        *,
        exactly_k: bool = False,
        widen_piles: bool = False,
    ) -> None:
        self.index, self.queries, self.exactly_k = index, queries, exactly_k
        self.sizes = np.array(sizes, np.int64)
        self.own = int(queries is None)
        # The query itself, k others, and at least one more to reveal a tie.
        wanted = -(-(max(sizes) + 2) // STEP) * STEP
        distances, indices, self._ties = index.nearest_with_ties(wanted, queries)
        self.distances, self.indices = (
            np.ascontiguousarray(distances),
            np.ascontiguousarray(indices),
        )
        count, held = self.distances.shape
        flat = self.indices.reshape(-1), self.distances.reshape(-1)
        self.lists = Lists(np.arange(count), np.arange(count + 1) * held, *flat, is_sorted=True)
        self.k_distances = np.empty((count, len(sizes)))
        run_blocks(
            lambda start, stop: find_k_distances(
                self.lists,
                index.counts,
                self.sizes,
                self.own,
                widen_piles,
                start,
                stop,
                self.k_distances,
            ),
            count,
            BLOCK,
            index.n_jobs,
        )

    @property
    def twins(self) -> Ints:
        """For each query, the location that it equals, or -1."""
        return np.where(self.distances[:, 0] == 0, self.indices[:, 0], -1)

    def mean_distance(self) -> Floats:
        return self.mean_reach(np.zeros((len(self.index), len(self.sizes))))

    def mean_reach(self, floors: Floats) -> Floats:
        """The mean over neighbours y of max(floors[y], the distance to y)."""
        return self._average(floors, 1.0)

    def mean_of(self, values: Floats) -> Floats:
        """The mean over neighbours y of values[y], which may not be negative."""
        return self._average(values, 0.0)

    def _average(self, values: Floats, reach: float) -> Floats:
        means = np.empty_like(self.k_distances)
        budgets: Floats = np.where(self.exactly_k, self.sizes, np.inf)
        radii, budgets, values = map(for_lanes, (self.k_distances, budgets, values))

        def average(lists: Lists) -> None:
            run_blocks(
                lambda start, stop: average_neighbors(
                    lists,
                    self.index.counts,
                    self.own,
                    radii,
                    budgets,
                    values,
                    reach,
                    start,
                    stop,
                    means,
                ),
                len(lists.rows),
                BLOCK,
                self.index.n_jobs,
            )

        average(self.lists)
        for lists in self.overflow():
            average(lists)
        return means

    def overflow(self) -> Iterable[Lists]:
        """Whole neighbourhoods of the queries whose ties run past the end of `indices`.

        Massive ties are searched again on each pass, so that memory stays linear.
        """
        return self._search_overflow() if self._held_overflow is None else self._held_overflow

    @cached_property
    def _held_overflow(self) -> list[Lists] | None:
        held, room = [], HELD_PAIRS + self.indices.size
        for lists in self._search_overflow():
            held.append(lists)
            room -= len(lists.indices)
            if room < 0:
                return None
        return held

    def _search_overflow(self) -> Iterable[Lists]:
        if self.exactly_k or self.distances.shape[1] == len(self.index):
            return
        radii = largest_over_sizes(self.k_distances)
        is_waiting = self.distances[:, -1] <= radii
        for ties in self._ties:
            yield self._with_ties(ties, is_waiting[ties.rows])
            is_waiting[ties.rows] = False
        if len(rows := np.flatnonzero(is_waiting)):
            asking = rows if self.queries is None else self.queries[rows]
            for lists in self.index.within(radii[rows], asking):
                yield lists._replace(rows=rows[lists.rows])

    def _with_ties(self, ties: Ties, is_wanted: Bools) -> Lists:
        rows, more, held = ties.rows[is_wanted], ties.counts[is_wanted], self.indices.shape[1]
        starts = np.append(0, np.cumsum(held + more))
        distances = np.repeat(self.distances[rows, -1], held + more)
        indices, listed = np.empty(starts[-1], np.int64), starts[:-1, None] + np.arange(held)
        indices[listed], distances[listed] = self.indices[rows], self.distances[rows]
        indices[runs(starts[:-1] + held, more)] = ties.indices[np.repeat(is_wanted, ties.counts)]
        return Lists(rows, starts, indices, distances)
