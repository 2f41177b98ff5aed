"""A quick first pass for every location's nearest, which settles most and knows which it did."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.block_search import are_small_whole_numbers
from oddrow.kernels.lanes import aligned
from oddrow.kernels.shortlist import (
    LARGEST_BLOCK,
    OPEN,
    PANEL,
    RADIUS,
    TILE,
    Rounded,
    Shortlists,
    Words,
    decide,
    meet_groups,
    round_rows,
)
from oddrow.kernels.sink import Sink
from oddrow.kernels.tree_build import Splits
from oddrow.neighbors.block_route import meet_in_rounds
from oddrow.neighbors.metric import TINY
from oddrow.neighbors.tree_route import split_space
from oddrow.space.sampling import skim
from oddrow.support.arrays import Bools, Floats, Ints, runs
from oddrow.support.pool import run_blocks

SAMPLE_ROWS, PROBES = 2000, 64
# A row's own block has to give it a first bound.
MOST_SHORTLISTED = LARGEST_BLOCK // 4
# Cells of a block, which then stays in a core's own cache.
BLOCK_CELLS = 100_000
# Rows whose ties overflow their list get a second try, with this many times the room.
SECOND_ROOM = 8


class Ties(NamedTuple):
    """Location `rows[i]` has `counts[i]` more neighbours as near as its last, next in `indices`."""

    rows: Ints
    counts: Ints
    indices: Words


class Shortlist:
    """Searches `points`, which are in the order that `splits` describes, by Euclidean distance.

    With orthonormal `axes`, rows are grouped and screened by their coordinates along those.
    """

    def __init__(
        self, points: Floats, splits: Splits, n_jobs: int | None, axes: Floats | None = None
    ) -> None:
        self.points, self.n_jobs = points, n_jobs
        count, width = points.shape
        sample = skim(points, SAMPLE_ROWS)
        center = np.quantile(sample[::8], 0.5, axis=0, method="lower")
        # Whole numbers within the radius need no rounding, and so no second measuring.
        is_exact = (
            axes is None
            and are_small_whole_numbers(points.reshape(-1), width)
            and np.linalg.norm(np.ptp(points, axis=0)) < RADIUS - width**0.5
        )
        # Rows far beyond the others would cost all of them their digits, so they are drawn in.
        reach = 2 * np.quantile(np.linalg.norm(sample - center, axis=1), 0.99) + TINY
        self.unit = 1.0 if is_exact else float(RADIUS / reach)
        rows, moved = self._round(points, center)
        order, along = np.arange(count), None
        if axes is not None:
            # Projecting the rounded rows adds a second rounding, and keeps the numbers small.
            projected = rows[:, :width] @ axes
            order, splits = split_space(projected, order)
            along, further = self._round(projected / self.unit, np.zeros(axes.shape[1]))
            moved += further
        # Both ends of a distance were moved: that to the last neighbour, and that to a rival.
        self.margin = 0.0 if is_exact else 4 * moved + 1e-3
        firsts = _subtree_starts(
            splits, int(np.clip(BLOCK_CELLS // width, 4 * PANEL, LARGEST_BLOCK))
        )
        self.rounded, self.slots = _in_blocks(rows, order, firsts)
        self.screen = self.rounded if along is None else _in_blocks(along, order, firsts)[0]

    def _round(self, points: Floats, center: Floats) -> tuple[NDArray[np.int16], float]:
        count, width = points.shape
        rows = np.zeros((count, width + width % 2), np.int16)
        moved = run_blocks(
            lambda start, stop: round_rows(points[start:stop], center, self.unit, rows[start:stop]),
            count,
            1 + 1_000_000 // width,
            self.n_jobs,
        )
        return rows, max(moved)

    def probe(self, sink: Sink) -> tuple[float, float]:
        """From as many rows as the sink holds: the pairs that one measures, and the share left."""
        firsts = np.linspace(0, len(self.points) - TILE, len(sink.bounds) // TILE).astype(np.int64)
        rows = np.argsort(self.slots)[np.unique(firsts[:, None] + np.arange(TILE))]
        lists = self._lists(rows, sink.limit, SECOND_ROOM // 2)
        every_block = 1 << (len(self.rounded.lower) - 1).bit_length()
        pairs = meet_groups(self.rounded, self.screen, lists, 0, 0, every_block, False)
        everything = len(rows) * len(self.points)
        screening = everything * self.screen.doubled.size // self.rounded.doubled.size
        if self.screen is not self.rounded and (pairs := pairs + screening) > everything:
            self.screen, pairs = self.rounded, everything
        is_settled = np.zeros(len(rows), bool)
        self._decide(rows, np.arange(len(rows)), lists, sink, is_settled)
        return pairs / len(rows), 1 - float(is_settled.mean())

    def search(self, sink: Sink) -> tuple[Bools, list[Ties]]:
        """Fill the sink's lists of the locations that it can settle, and say which those are."""
        is_settled, ties = np.zeros(len(self.points), bool), []
        for room in (1, SECOND_ROOM):
            rows = np.flatnonzero(~is_settled)
            if 0 < len(rows) * room <= 2 * len(self.points):
                lists = self._lists(rows, sink.limit, room)
                self._meet_all(lists, all_ask=len(rows) == len(self.points))
                self._decide(rows, rows, lists, sink, is_settled)
                ties.append(self._ties(rows[is_settled[rows]], lists))
        return is_settled, ties

    def _lists(self, rows: Ints, wanted: int, room: int) -> Shortlists:
        """Whole numbers tie often, so their lists are longer."""
        capacity = room * PANEL * (2 + wanted * (2 if self.margin else 5) // PANEL)
        count, asking = len(self.rounded.norms), self.slots[rows]
        bounds, starts = np.full(count, -1, np.int32), np.zeros(count, np.int64)
        bounds[asking], starts[asking] = OPEN, capacity * np.arange(len(rows))
        counts, due = np.zeros(count, np.int32), np.full(count, 2 * wanted + PANEL, np.int32)
        distances, slots = np.empty((2, len(rows) * capacity), np.int32)
        return Shortlists(
            wanted, self.margin, capacity, bounds, counts, due, starts, distances, slots
        )

    def _meet_all(self, lists: Shortlists, all_ask: bool) -> None:
        """The groups do not depend on the threads, and so neither does the order of the ties."""
        blocks, (count, width) = len(self.rounded.lower), self.points.shape
        # Some dozens of groups, or more if a pair of them would take over a second.
        groups = max(16, count * width**0.5 / 1e5)
        size = 1 << max(int(blocks / groups).bit_length() - 1, 0)
        meet_in_rounds(
            lambda pair: meet_groups(self.rounded, self.screen, lists, *pair, size, all_ask),
            -(-blocks // size),
            self.n_jobs,
        )

    def _decide(
        self, rows: Ints, queries: Ints, lists: Shortlists, sink: Sink, is_settled: Bools
    ) -> None:
        def work(start: int, stop: int) -> None:
            asking = self.slots[rows[start:stop]], queries[start:stop]
            decide(self.rounded, lists, *asking, self.points, self.unit, sink, is_settled)

        block = 1 + 4_000_000 // (lists.wanted * (self.points.shape[1] + 16))
        run_blocks(work, len(rows), block, self.n_jobs)

    def _ties(self, rows: Ints, lists: Shortlists) -> Ties:
        counts, starts = lists.counts[self.slots[rows]], lists.starts[self.slots[rows]]
        return Ties(rows, counts.astype(np.int64), lists.slots[runs(starts, counts)])


def _subtree_starts(splits: Splits, largest: int) -> Ints:
    """Where the largest subtrees of up to this many points start, and where the last one ends.

    Rare values split off a few points at a time, so a run of small subtrees counts as one.
    """
    starts, pending = [-largest], [(0, 0)]
    while pending:
        node, first_leaf = pending.pop()
        last = node
        while splits.right[last] >= 0:
            last = splits.right[last]
        start, right = splits.leaf_starts[first_leaf], splits.right[node]
        stop = splits.leaf_starts[~splits.right[last] + 1]
        if stop - start <= largest:
            if stop - starts[-1] > largest // 4:
                starts.append(start)
        else:
            # A subtree of n leaves has 2n - 1 nodes.
            pending += [(right, first_leaf + (right - node) // 2), (node + 1, first_leaf)]
    return np.array([*starts[1:], splits.leaf_starts[-1]])


def _in_blocks(rows: NDArray[np.int16], order: Ints, firsts: Ints) -> tuple[Rounded, Ints]:
    """The rounded rows laid out for the kernels, and each row's slot."""
    rows, sizes = rows[order], np.diff(firsts)
    starts = np.append(0, np.cumsum(-(-sizes // PANEL) * PANEL))
    slots, count = runs(starts[:-1], sizes), starts[-1] + PANEL
    placed = np.zeros((count, rows.shape[1]), np.int16)
    norms, locations = np.full(count, OPEN + 1, np.int32), np.zeros(count, np.int64)
    placed[slots], locations[slots] = rows, order
    norms[slots] = np.einsum("ij,ij->i", rows, rows, dtype=np.int32)
    lanes = placed.view(np.int32).reshape(count // PANEL, PANEL, -1).transpose(0, 2, 1)
    panels = aligned(lanes.shape, 0, np.int32)
    panels[:] = lanes
    lower, upper = (
        each.reduceat(rows, firsts[:-1]).view(np.int32) for each in (np.minimum, np.maximum)
    )
    placed *= -2
    rounded = Rounded(panels, placed.view(np.int32), norms, lower, upper, starts, locations)
    return rounded, slots[np.argsort(order)]
