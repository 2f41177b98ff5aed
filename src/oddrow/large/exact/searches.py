"""Three searches that begin in a region and go on in those that its rows can reach.

A search holds what is known so far about some of a region's locations. Another region is sent only
the rows that lie within their radius of its box. It answers with distances or sums, never with its
own rows, so memory stays linear however wide the data and however many the ties.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from oddrow.kernels.neighborhood import Lists, average_neighbors, find_k_distances, for_lanes
from oddrow.large.exact.regions import Region
from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Floats, Ints, for_kernel


@dataclass(frozen=True, eq=False)
class Search:
    """`which` are the asking locations; `sent` counts the rows sent to other regions so far."""

    which: Ints
    sent: int = field(default=0, kw_only=True)

    @property
    def radii(self) -> Floats:
        """How far each location must still look; below zero if it is settled."""
        raise NotImplementedError

    def terms(self, asking: Ints) -> tuple[Any, ...]:
        """What `answer` needs beside the rows."""
        raise NotImplementedError

    @staticmethod
    def answer(index: NeighborIndex, rows: Floats, values: Any, *terms: Any) -> Any:
        raise NotImplementedError

    def with_answer(self, asking: Ints, answer: Any) -> Self:
        raise NotImplementedError

    def __sizeof__(self) -> int:
        return sum(getattr(each, "nbytes", 0) for each in vars(self).values())


@dataclass(frozen=True, eq=False)
class Nearest(Search):
    """The distances to the nearest locations, the first being its own, and their counts of rows."""

    sizes: Ints
    widen_piles: bool
    distances: Floats
    counts: Ints

    @classmethod
    def begin(cls, region: Region, which: Ints, sizes: Ints, widen_piles: bool) -> "Nearest":
        index, held = region.index, int(sizes.max()) + 1
        found = cls.answer(index, None if len(which) == len(index) else which, None, held)
        missing = ((0, 0), (0, held - found[0].shape[1]))
        distances = np.pad(found[0], missing, constant_values=np.inf)
        return cls(which, sizes, widen_piles, distances, np.pad(found[1], missing))

    @cached_property
    def _bounds(self) -> Floats:
        count, held = self.distances.shape
        flat = (
            np.arange(count * held),
            for_kernel(self.distances.reshape(-1)),
        )
        lists = Lists(np.arange(count), np.arange(count + 1) * held, *flat)
        counts = for_kernel(self.counts.reshape(-1), np.int64)
        bounds = np.empty((count, len(self.sizes)))
        find_k_distances(lists, counts, self.sizes.copy(), 1, self.widen_piles, 0, count, bounds)
        return bounds

    @property
    def radii(self) -> Floats:
        return np.asarray(self._bounds.max(axis=1))

    def k_distances(self) -> Floats:
        """In a table of too few locations, the farthest one stands in for the k-th."""
        farthest = np.where(self.counts > 0, self.distances, 0).max(axis=1, keepdims=True)
        return np.asarray(np.minimum(self._bounds, farthest))

    def terms(self, asking: Ints) -> tuple[Any, ...]:
        return (self.distances.shape[1],)

    @staticmethod
    def answer(index: NeighborIndex, rows: Any, values: Any, *terms: Any) -> tuple[Floats, Ints]:
        distances, nearest = index.nearest(terms[0], rows)
        return distances, index.counts[nearest]

    def with_answer(self, asking: Ints, answer: tuple[Floats, Ints]) -> Self:
        distances, counts = self.distances.copy(), self.counts.copy()
        both = np.hstack([distances[asking], answer[0]])
        order = np.argsort(both, axis=1, kind="stable")[:, : distances.shape[1]]
        distances[asking] = np.take_along_axis(both, order, 1)
        counts[asking] = np.take_along_axis(np.hstack([counts[asking], answer[1]]), order, 1)
        return replace(self, distances=distances, counts=counts)


@dataclass(frozen=True, eq=False)
class Company(Search):
    """How many rows lie within a radius, counted until there are as many as `needed`."""

    radius: float
    needed: int
    found: Ints

    @classmethod
    def begin(cls, region: Region, radius: float, needed: int) -> "Company":
        found = region.index.count_within(radius, None, needed)
        return cls(np.arange(len(found)), radius, needed, found)

    @property
    def radii(self) -> Floats:
        return np.where(self.found < self.needed, self.radius, -1.0)

    def lonely(self) -> Ints:
        return np.flatnonzero(self.found < self.needed)

    def terms(self, asking: Ints) -> tuple[Any, ...]:
        return self.radius, self.needed

    @staticmethod
    def answer(index: NeighborIndex, rows: Floats, values: Any, *terms: Any) -> Ints:
        return index.count_within(terms[0], rows, terms[1])

    def with_answer(self, asking: Ints, answer: Ints) -> Self:
        found = self.found.copy()
        found[asking] += answer
        return replace(self, found=found)


@dataclass(frozen=True, eq=False)
class Average(Search):
    """The mean of max(values[y], reach * distance) over the rows y within each k-distance.

    `sums` is (2, locations, sizes): the totals, and the numbers of rows in them.
    """

    k_distances: Floats
    reach: float
    sums: Floats

    @classmethod
    def begin(cls, region: Region, k_distances: Floats, values: Any, reach: float) -> "Average":
        sums = cls.answer(region.index, None, values, k_distances, reach)
        return cls(np.arange(len(k_distances)), k_distances, reach, sums)

    @property
    def radii(self) -> Floats:
        return np.asarray(self.k_distances.max(axis=1))

    def means(self) -> Floats:
        return np.asarray(self.sums[0] / self.sums[1])

    def terms(self, asking: Ints) -> tuple[Any, ...]:
        return self.k_distances[asking], self.reach

    @staticmethod
    def answer(index: NeighborIndex, rows: Any, values: Any, *terms: Any) -> Floats:
        (radii, reach), own = terms, int(rows is None)
        sizes = radii.shape[1]
        values = np.zeros((len(index), sizes)) if values is None else values
        budgets, counts = np.full(sizes, np.inf), for_kernel(index.counts, np.int64)
        padded = for_lanes(radii), for_lanes(budgets), for_lanes(values)
        means, weights = np.zeros_like(radii, order="C"), np.zeros_like(radii)
        for lists in index.within(radii.max(axis=1), rows):
            average_neighbors(lists, counts, own, *padded, reach, 0, len(lists.rows), means)
            asker = np.repeat(np.arange(len(lists.rows)), np.diff(lists.starts))
            copies = counts[lists.indices]
            for size in range(sizes):
                is_inside = lists.distances <= radii[lists.rows, size][asker]
                inside = np.bincount(asker, copies * is_inside, len(lists.rows))
                weights[lists.rows, size] = inside - own
        return np.stack([np.where(weights > 0, means, 0) * weights, weights])

    def with_answer(self, asking: Ints, answer: Floats) -> Self:
        sums = self.sums.copy()
        sums[:, asking] += answer
        return replace(self, sums=sums)
