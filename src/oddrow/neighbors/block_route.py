"""The route for many columns: every block of queries against every block of points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from oddrow.kernels.block_search import (
    PANEL,
    Panels,
    are_small_whole_numbers,
    center_rows,
    pack_panels,
    search_block,
    set_gates,
)
from oddrow.kernels.lanes import aligned
from oddrow.kernels.sink import COLLECT, COUNT, Sink
from oddrow.neighbors.sketch import SAMPLE_ROWS, Sketch
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats
from oddrow.support.pool import Pace, run_blocks, run_each, thread_count

TASK = "Finding neighbours"
# Below this many products of cells, looking for a sketch costs more than it saves.
SKETCHED_WORK = 4e10


class BlockRoute:
    def __init__(self, points: Floats, n_jobs: int | None) -> None:
        sample = points[:: 1 + len(points) // 256]
        self.center = np.median(sample, axis=0)
        typical = np.median(np.abs(sample - self.center).max(axis=1))
        self.unit = float(2.0 ** -np.frexp(typical)[1])
        self.sketch: Sketch | None = None
        if points.size * len(points) > SKETCHED_WORK:
            sample = self._centred(skim(points, SAMPLE_ROWS).copy())
            self.sketch = Sketch.worth_having(sample, len(points))
        self.points, self.n_jobs = points, n_jobs

    @cached_property
    def panels(self) -> Panels:
        return self._pack(self.points, self.n_jobs)

    def _centred(self, rows: Floats) -> Floats:
        centred = np.empty(rows.shape)
        center_rows(rows, self.center, self.unit, centred)
        return centred

    def _pack(self, rows: Floats, n_jobs: int | None) -> Panels:
        count = -(-len(rows) // PANEL)
        width = self.sketch.axes.shape[1] + 1 if self.sketch else rows.shape[1]
        singles = aligned((count, width, PANEL), 0, np.float32)
        halves, closed = (aligned((count * PANEL,), fill, np.float32) for fill in (0, np.inf))
        panels = Panels(
            rows, singles, halves, closed, are_small_whole_numbers(rows.reshape(-1), rows.shape[1])
        )

        def pack(start: int, stop: int) -> None:
            centred = self._centred(rows[start:stop])
            pack_panels(panels, start, self.sketch.apply(centred) if self.sketch else centred)

        # A sketch's matrix product has threads of its own.
        run_blocks(pack, len(rows), 1_000_000 // rows.shape[1], 1 if self.sketch else n_jobs)
        return panels

    def search(self, queries: Floats | None, sink: Sink, n_jobs: int | None) -> None:
        asking = self.panels if queries is None else self._pack(queries, n_jobs)
        asking = asking._replace(gates=asking.gates.copy())
        set_gates(asking.gates, sink.bounds, self.unit)
        if (
            queries is None
            and sink.mode == COUNT
            and self._count_nearby_first(asking, sink, n_jobs)
        ):
            return
        if queries is None and sink.mode != COLLECT:
            self._search_mutually(asking, sink, n_jobs)
            return
        points = self.panels

        def search_rows(start: int, stop: int) -> None:
            for columns in self._blocks(self._block_rows):
                if sink.bounds[start:stop].max() < 0:
                    return
                search_block(asking, (start, stop), points, columns, self.unit, False, sink)

        block = PANEL * int(np.clip(1e10 // (points.rows.size * PANEL), 1, 256 // PANEL))
        run_blocks(search_rows, len(asking.rows), block, n_jobs, TASK)

    def _count_nearby_first(self, asking: Panels, sink: Sink, n_jobs: int | None) -> bool:
        """If most points reach the limit in their own block, search on for the others alone."""
        trial = sink._replace(bounds=sink.bounds.copy(), found=sink.found.copy())
        asking = asking._replace(gates=asking.gates.copy())
        run_each(
            lambda block: search_block(asking, block, self.panels, block, self.unit, False, trial),
            self._blocks(max(self._block_rows, 1024)),
            n_jobs,
        )
        left = np.flatnonzero(trial.bounds >= 0)
        if len(left) > len(asking.rows) / 3:
            return False
        rest = sink._replace(bounds=sink.bounds[left], found=sink.found[left])
        self.search(asking.rows[left], rest, n_jobs)
        sink.found[:], sink.found[left] = trial.found, rest.found
        return True

    @property
    def _block_rows(self) -> int:
        """About half a megabyte of points, which stays in a core's own cache."""
        return PANEL * max(256 // PANEL, 131_072 // (self.panels.rows.shape[1] * PANEL))

    def _blocks(self, size: int) -> list[tuple[int, int]]:
        count = len(self.panels.rows)
        return [(start, min(start + size, count)) for start in range(0, count, size)]

    def _search_mutually(self, asking: Panels, sink: Sink, n_jobs: int | None) -> None:
        """Compute each pair of blocks once, for both sides."""
        share = len(asking.rows) // (4 * thread_count(n_jobs) * PANEL) + 1
        blocks = self._blocks(min(self._block_rows, PANEL * max(share, 128 // PANEL)))

        def meet(pair: tuple[int, int]) -> None:
            mutual = pair[0] != pair[1]
            points = asking if mutual else self.panels
            search_block(asking, blocks[pair[0]], points, blocks[pair[1]], self.unit, mutual, sink)

        meet_in_rounds(meet, len(blocks), n_jobs)


def meet_in_rounds(
    meet: Callable[[tuple[int, int]], object], count: int, n_jobs: int | None
) -> None:
    """Call `meet` once for each pair of blocks, and for each block with itself.

    In round r, block i meets block i XOR r: no two threads share a block, and blocks that are
    close in tree order meet first, which tightens the bounds early.
    """
    pace, done = Pace(TASK, count * (count + 1) // 2), 0
    for turn in range(1 << (count - 1).bit_length()):
        pairs = [(i, i ^ turn) for i in range(count) if i <= i ^ turn < count]
        run_each(meet, pairs, n_jobs)
        done += len(pairs)
        pace.reach(done)
