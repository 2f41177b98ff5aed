"""Deal rows out to regions of space, and bring their scores back to the rows' own partitions.

Identical rows are collapsed before they travel and always meet in one region, so a pile of any size
is one location with a count.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import getitem
from typing import NamedTuple

import numpy as np

from oddrow.kernels.distinct import distinct_rows
from oddrow.large.runners.cluster import Cluster
from oddrow.large.runners.runner import Handle
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.metric import Metric
from oddrow.space.embedding import Embedding
from oddrow.support.arrays import Bools, Floats, Ints

# Rounding may put a row a hair nearer to a location than to the box around it.
SLACK = 1 + 1e-9


class Box(NamedTuple):
    """The bounds of a region's locations, in the coordinates of its metric."""

    metric: Metric
    low: Floats
    high: Floats

    def is_within(self, rows: Floats, radii: Floats) -> Bools:
        points = self.metric.prepare(rows)
        return self._is_short(np.abs(points - np.clip(points, self.low, self.high)), radii)

    def is_left(self, points: Floats, radii: Floats) -> Bools:
        """Whether balls around the box's own points reach its faces."""
        depths = np.minimum(points - self.low, self.high - points).min(axis=1, keepdims=True)
        return self._is_short(depths, radii)

    def _is_short(self, steps: Floats, radii: Floats) -> Bools:
        power = self.metric.power
        assert power is not None
        with np.errstate(over="ignore"):
            reduced = steps.max(axis=1) if power == np.inf else (steps**power).sum(axis=1)
            return np.asarray(self.metric.expand(reduced) <= radii * SLACK)


@dataclass(eq=False)
class Region:
    """An index of the region's locations; `rows` are the same locations as they were embedded."""

    index: NeighborIndex
    rows: Floats
    box: Box

    def __sizeof__(self) -> int:
        """Dask weighs this when it chooses what to move."""
        return 3 * self.rows.nbytes


@dataclass(frozen=True)
class Space:
    """Node n cuts `axes[n]` at `cuts[n]`; a child below 0 is the region numbered -1 - child."""

    embedding: Embedding
    metric: Metric
    axes: list[int]
    cuts: list[float]
    children: list[list[int]]

    @classmethod
    def split(cls, embedding: Embedding, metric: Metric, sample: Floats, count: int) -> "Space":
        """Up to `count` regions that hold equally many of a sample's distinct rows."""
        space, regions = cls(embedding, metric, [], [], []), iter(range(count))

        def grow(points: Floats, wanted: int) -> int:
            if wanted == 1 or len(points) == 1:
                return -1 - next(regions)
            outer = np.quantile(points, [0, 0.1, 0.9, 1], axis=0)
            axis = int(np.lexsort((outer[3] - outer[0], outer[2] - outer[1]))[-1])
            values = np.sort(points[:, axis])
            cut = values[len(values) * (wanted // 2) // wanted]
            cut = max(cut, values[np.searchsorted(values, values[0], "right")])
            node, is_below = len(space.axes), points[:, axis] < cut
            space.axes.append(axis)
            space.cuts.append(float(cut))
            space.children.append([])
            share = int(np.clip(round(wanted * is_below.mean()), 1, wanted - 1))
            space.children[node] += (
                grow(points[is_below], share),
                grow(points[~is_below], wanted - share),
            )
            return node

        points = metric.prepare(embedding.apply(sample[_is_usable(sample)]))
        grow(points[distinct_rows(points)[0]], count)
        return space

    def regions_of(self, rows: Floats) -> Ints:
        points = self.metric.prepare(rows)
        axes, cuts, children = np.array(self.axes), np.array(self.cuts), np.array(self.children)
        nodes = np.full(len(rows), 0 if self.axes else -1)
        while len(inside := np.flatnonzero(nodes >= 0)):
            at = nodes[inside]
            nodes[inside] = children[at, (points[inside, axes[at]] >= cuts[at]).astype(np.int64)]
        return np.asarray(-1 - nodes)


class Atlas:
    """The regions of a table. Region r lives on the worker that `home=r` picks."""

    def __init__(self, cluster: Cluster, cells: list[Handle], space: Space) -> None:
        self.cluster = cluster
        shared = cluster.share(space)
        dealt = [cluster.submit(_deal, each, shared) for each in cells]
        self._entries = [cluster.submit(getitem, each, 1) for each in dealt]
        sizes = np.array(cluster.gather([cluster.submit(getitem, each, 2) for each in dealt]))
        used = np.flatnonzero(sizes.any(axis=0)).tolist()
        self._sizes: Ints = sizes[:, used]
        self.regions = []
        for home, region in enumerate(used):
            senders = np.flatnonzero(sizes[:, region])
            parcels = [cluster.submit(_parcel, dealt[each], region) for each in senders]
            self.regions.append(cluster.submit(_settle, shared, *parcels, home=home))
        del dealt, parcels
        self.boxes: list[Box] = cluster.gather(self.at_home(_box), "Sorting rows into regions")

    def at_home(self, work: Callable[..., object], *arguments: object) -> list[Handle]:
        """Call `work` on each region. A list among the `arguments` has an item for each."""
        return [
            self.cluster.submit(
                work,
                region,
                *(each[home] if isinstance(each, list) else each for each in arguments),
                home=home,
            )
            for home, region in enumerate(self.regions)
        ]

    def by_row(self, scores: list[Handle]) -> list[Handle]:
        """From a score for each location of each region to one for each row of each partition."""
        submit, stops = self.cluster.submit, self._sizes.cumsum(axis=0).tolist()
        returned = []
        for entries, sizes, ends in zip(self._entries, self._sizes.tolist(), stops, strict=True):
            parcels = [
                submit(_stretch, self.regions[home], scores[home], end - size, end, home=home)
                for home, (size, end) in enumerate(zip(sizes, ends, strict=True))
                if size
            ]
            returned.append(submit(_by_row, entries, *parcels))
        return returned


def _is_usable(cells: Floats) -> Bools:
    return np.asarray(~np.isnan(cells).all(axis=1))


def _deal(cells: Floats, space: Space) -> tuple[list[tuple[Floats, Ints]], Ints, Ints]:
    """A parcel of distinct rows for each region; each row's entry among them all; their sizes."""
    usable, count = _is_usable(cells), len(space.axes) + 1
    entries = np.full(len(cells), -1)
    if not usable.any():
        return [], entries, np.zeros(count, np.int64)
    rows = space.embedding.apply(cells[usable])
    firsts, labels = distinct_rows(rows)
    regions = space.regions_of(rows[firsts])
    order, sizes = np.argsort(regions, kind="stable"), np.bincount(regions, minlength=count)
    entries[usable] = np.argsort(order)[labels]
    copies = np.bincount(labels)
    parcels = [(rows[firsts[each]], copies[each]) for each in np.split(order, sizes.cumsum()[:-1])]
    return parcels, entries, sizes


def _parcel(
    dealt: tuple[list[tuple[Floats, Ints]], Ints, Ints], region: int
) -> tuple[Floats, Ints]:
    return dealt[0][region]


def _settle(space: Space, *parcels: tuple[Floats, Ints]) -> Region:
    rows, copies = (np.concatenate(each) for each in zip(*parcels, strict=True))
    # Dask already runs one task on each of a worker's cores.
    index = NeighborIndex.build(rows, space.metric, n_jobs=1)
    index = replace(index, counts=np.bincount(index.locations, copies).astype(np.int64))
    box = Box(index.metric, index.points.min(axis=0), index.points.max(axis=0))
    return Region(index, rows[index.first_rows], box)


def _box(region: Region) -> Box:
    return region.box


def _stretch(region: Region, scores: Floats, start: int, stop: int) -> Floats:
    return scores[region.index.locations[start:stop]]


def _by_row(entries: Ints, *parcels: Floats) -> Floats:
    """Entry -1, a row with no values, takes the NaN at the end."""
    return np.concatenate([*parcels, [np.nan]])[entries]
