"""One-pass clustering (Jiang, Song, Wang, Han and Li 2006), which keeps summaries and no rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from oddrow.detectors.clusters.mixed_space import MixedSpace
from oddrow.kernels.lanes import aligned
from oddrow.kernels.one_pass import GROUP, Summaries, absorb_rows, cluster_distances, measure_rows
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import Pace, run_blocks
from oddrow.support.stored import require, require_shape
from oddrow.table.schema import Schema

# Steps of arithmetic between two chances for Ctrl-C.
BLOCK_WORK = 100_000_000
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Clusters:
    """In order of creation: `means` is (numbers, clusters), and `counts` (slots, clusters)."""

    space: MixedSpace
    radius: float
    sizes: Floats
    means: Floats
    counts: Floats

    @classmethod
    def empty(cls, space: MixedSpace, radius: float) -> "Clusters":
        numbers, slots = len(space.placement.numbers), space.placement.slot_starts[-1]
        return cls(space, radius, np.zeros(0), np.zeros((numbers, 0)), np.zeros((slots, 0)))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def absorb(self, cells: Floats) -> tuple["Clusters", Ints]:
        """Each row in turn joins the nearest cluster within the radius, or starts one."""
        cells, labels = self.space.filled(cells), np.empty(len(cells), np.int64)
        clusters, row, pace = self, 0, Pace("Clustering", len(cells))
        reach = self.radius * self.space.unit
        while row < len(cells):
            held = clusters._with_room(len(clusters) + len(clusters) // 8 + 1)
            stop = min(len(cells), row + 1 + BLOCK_WORK // (len(held.sizes) * cells.shape[1]))
            row, count = absorb_rows(
                self.space.placement, held, len(clusters), reach, cells, row, stop, labels
            )
            clusters = self._holding(held, count)
            pace.reach(row)
        return clusters, labels

    def measure(self, cells: Floats, n_jobs: int | None) -> tuple[Ints, Floats, Floats]:
        """Each row's nearest cluster, its distance from it, and its object factor (OF3)."""
        cells, held = self.space.filled(cells), self._padded
        labels, out = np.empty(len(cells), np.int64), np.empty((2, len(cells)))

        def measure(start: int, stop: int) -> None:
            measure_rows(self.space.placement, held, len(self), cells, start, stop, labels, out)

        block = min(16_384, BLOCK_WORK // (len(held.sizes) * cells.shape[1]))
        if len(cells) <= block:
            measure(0, len(cells))
        else:
            run_blocks(measure, len(cells), block, n_jobs)
        return labels, out[0] / self.space.unit, out[1] / self.space.unit

    def distances_to(self, others: "Clusters", start: int = 0, stop: int | None = None) -> Floats:
        """(own, others). A cluster of mixed categories is some way even from itself."""
        out = np.empty((len(self.sizes[start:stop]), len(others._padded.sizes)))
        slot_starts = self.space.placement.slot_starts
        cluster_distances(self._padded, start, others._padded, slot_starts, out)
        return out[:, : len(others)] / self.space.unit

    def mean_distances_to(self, others: "Clusters", *, skip_own: bool = False) -> Floats:
        """From each cluster to the `others`, weighted by their shares of the rows."""

        def weigh(start: int, stop: int) -> Floats:
            distances = self.distances_to(others, start, stop)
            if skip_own:
                np.fill_diagonal(distances[:, start:stop], 0.0)
            return np.asarray((distances * (others.sizes / others.sizes.sum())).sum(axis=1))

        return np.concatenate(run_blocks(weigh, len(self), BLOCK_CELLS // len(others)))

    @cached_property
    def factors(self) -> Floats:
        """The cluster factor, OF4."""
        return self.mean_distances_to(self, skip_own=True)

    def merge(self, other: "Clusters") -> tuple["Clusters", Ints]:
        """Unite pairs of clusters that are within the radius and are each other's nearest.

        Centres lie closer together than rows do, so uniting all within the radius would end in
        one cluster. Returns the new number of each of the other's clusters.
        """
        if not len(self):
            return replace(other, radius=self.radius), np.arange(len(other))
        labels, distances = other._nearest_among(self)
        is_mutual = self._nearest_among(other)[0][labels] == np.arange(len(other))
        is_new = ~is_mutual | (distances > self.radius)
        count = len(self) + int(is_new.sum())
        labels[is_new] = np.arange(len(self), count)
        held = self._with_room(count)
        held.sizes[labels] += other.sizes
        steps = other.means - held.means[:, labels]
        held.means[:, labels] += steps * (other.sizes / held.sizes[labels])
        held.counts[:, labels] += other.counts
        return self._holding(held, count), labels

    def _nearest_among(self, others: "Clusters") -> tuple[Ints, Floats]:
        nearest, least = np.empty(len(self), np.int64), np.empty(len(self))

        def search(start: int, stop: int) -> None:
            distances = self.distances_to(others, start, stop)
            nearest[start:stop], least[start:stop] = distances.argmin(1), distances.min(1)

        run_blocks(search, len(self), BLOCK_CELLS // len(others))
        return nearest, least

    def moved_to(self, space: MixedSpace, was: Schema, now: Schema) -> "Clusters":
        """The same clusters under another scaling, or under a schema that has more levels."""
        old, new = self.space.placement, space.placement
        counts = np.zeros((new.slot_starts[-1], len(self)))
        for column, at in enumerate(old.categories):
            code_of = {level.lower(): code for code, level in enumerate(now.levels[at])}
            codes = [-1, *(code_of[level.lower()] for level in was.levels[at])]
            held = self.counts[old.slot_starts[column] :][: len(codes)]
            counts[new.slot_starts[column] + 1 + np.array(codes)] = held
        is_same = np.array_equal([old.center, old.factor], [new.center, new.factor])
        is_same &= old.knee == new.knee
        means = self.means if is_same else space.place(self.centers)[0].T.copy()
        return replace(self, space=space, means=means, counts=counts)

    def departures(self, cells: Floats) -> tuple[Floats, Floats]:
        """Each cell's squared difference from all the rows together; and the centre of those."""
        placement, shares = self.space.placement, self.sizes / self.sizes.sum()
        (points, slots), center = self.space.place(cells), self.means @ shares
        squares = np.empty(cells.shape)
        squares[:, placement.numbers] = np.square(points - center)
        # Even the commonest level differs from many rows, which is no fault of its own.
        disagreeing = np.square(1 - self.counts.sum(axis=1) / self.sizes.sum())
        least = np.minimum.reduceat(disagreeing, placement.slot_starts[:-1])
        squares[:, placement.categories] = disagreeing[slots] - least
        return squares, self.space.undo(center[None])[0]

    @property
    def centers(self) -> Floats:
        """(clusters, columns) in the units of cells, with gaps for the categories."""
        return self.space.undo(self.means.T)

    def describe(self, schema: Schema) -> list[dict[str, Any]]:
        """For each cluster, by column: the centre of a number, or the count of each level."""
        placement = self.space.placement
        described = [dict(zip(schema.names, row, strict=True)) for row in self.centers.tolist()]
        for start, at in zip(placement.slot_starts, placement.categories, strict=False):
            levels = (None, *schema.levels[at])
            for summary, counts in zip(
                described, self.counts[start:][: len(levels)].T, strict=True
            ):
                held = {levels[slot]: int(counts[slot]) for slot in np.flatnonzero(counts)}
                summary[schema.names[at]] = held
        return described

    @cached_property
    def _padded(self) -> Summaries:
        return self._with_room(len(self))

    def _with_room(self, wanted: int) -> Summaries:
        parts = []
        for part in self.sizes, self.means, self.counts:
            parts.append(aligned((*part.shape[:-1], -(-wanted // GROUP) * GROUP), 0.0))
            parts[-1][..., : len(self)] = part
        return Summaries(*parts)

    def _holding(self, held: Summaries, count: int) -> "Clusters":
        return Clusters(self.space, self.radius, *(part[..., :count].copy() for part in held))

    def _validate_stored(self, width: int) -> None:
        placement = self.space.placement
        require_shape((len(self),), self.sizes)
        require_shape((len(placement.numbers), len(self)), self.means)
        require_shape((int(placement.slot_starts[-1]), len(self)), self.counts)
        require(len(self) and self.sizes.min() >= 1)
