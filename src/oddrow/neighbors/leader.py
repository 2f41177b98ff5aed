"""Hartigan's Leader grouping, exact, with the neighbour engine doing the bulk of the work.

Rows are visited in order. One that has no exemplar strictly within the radius becomes an exemplar.
"""

from dataclasses import dataclass

import numpy as np

from oddrow.kernels.distinct import distinct_rows
from oddrow.kernels.exemplars import pick_leaders
from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Bools, Floats, Ints, for_kernel

# The plain loop is quickest until it has this many exemplars to go through for each row.
LOOP_LEADERS = 256
SHADOW_AXES = 12


@dataclass(frozen=True)
class ExemplarGroups:
    """`exemplars` are rising row numbers, `groups` each row's position among them.

    `offsets` are the rows' distances from their exemplars.
    """

    exemplars: Ints
    groups: Ints
    offsets: Floats
    index: NeighborIndex


def group_rows(
    points: Floats, radius: float, *, known: int = 0, in_order: bool, n_jobs: int | None = None
) -> ExemplarGroups:
    """The first `known` points are exemplars already. A radius of zero merges identical rows only.

    A row joins its nearest exemplar; with `in_order`, the nearest that came before it.
    """
    points = for_kernel(points)
    leader, offsets = _Leader(points, radius, n_jobs), np.zeros(len(points))
    if radius == 0:
        exemplars, groups = distinct_rows(points + 0.0)
        return ExemplarGroups(exemplars, groups, offsets, leader.index(exemplars))
    old = np.arange(known)
    exemplars = np.append(old, leader.among(leader.uncovered(np.arange(known, len(points)), old)))
    index = leader.index(exemplars)
    groups = np.full(len(points), -1)
    groups[exemplars] = np.arange(len(exemplars))
    members = np.flatnonzero(groups < 0)
    if len(members):
        distances, nearest = index.nearest(1 + in_order, points[members])
        groups[members], offsets[members] = index.first_rows[nearest[:, 0]], distances[:, 0]
    grouping = ExemplarGroups(exemplars, groups, offsets, index)
    if in_order and len(members) and len(index) > 1:
        is_unsure = (exemplars[groups[members]] > members) | (distances[:, 0] == distances[:, 1])
        _rejoin_in_order(grouping, members[is_unsure], points, radius)
    return grouping


@dataclass(frozen=True)
class _Leader:
    points: Floats
    radius: float
    n_jobs: int | None

    def index(self, rows: Ints) -> NeighborIndex:
        is_all = len(rows) == len(self.points)
        return NeighborIndex.build(self.points if is_all else self.points[rows], n_jobs=self.n_jobs)

    def among(self, rows: Ints, may_screen: bool = True) -> Ints:
        """The exemplars among rows that no earlier exemplar covers."""
        leaders = np.empty(LOOP_LEADERS, np.int64)
        count, visited = pick_leaders(self.points, rows, self.radius, leaders)
        if visited == len(rows):
            return leaders[:count]
        if may_screen and count > 0.98 * visited and self.points.shape[1] > 2 * SHADOW_AXES:
            is_lonely = self._surely_lonely(rows)
            return np.union1d(rows[is_lonely], self.among(rows[~is_lonely], False))
        split = max(visited, len(rows) // 2)
        head = leaders if split == visited else self.among(rows[:split], may_screen)
        return np.append(head, self.among(self.uncovered(rows[split:], head), may_screen))

    def uncovered(self, rows: Ints, exemplars: Ints) -> Ints:
        if not len(rows) or not len(exemplars):
            return rows
        reach = float(np.nextafter(self.radius, 0))
        covering = self.index(exemplars).count_within(reach, self.points[rows], limit=1)
        return rows.compress(covering == 0)

    def _surely_lonely(self, rows: Ints) -> Bools:
        """Rows with no other within the radius, which in many dimensions is nearly all of them.

        A projection onto orthonormal axes only shortens distances, so its verdict is safe.
        """
        points = self.points if len(rows) == len(self.points) else self.points[rows]
        draws = np.random.default_rng(0).normal(size=(points.shape[1], SHADOW_AXES))
        index = NeighborIndex.build(points @ np.linalg.qr(draws)[0], n_jobs=self.n_jobs)
        rounding = 1e-12 * np.abs(index.points).max(axis=1)
        return np.asarray(index.count_within(1.001 * self.radius + rounding, limit=2) == 1)[
            index.locations
        ]


def _rejoin_in_order(grouping: ExemplarGroups, rows: Ints, points: Floats, radius: float) -> None:
    """Move rows to the nearest exemplar that came before them; the oldest, if several are."""
    for lists in grouping.index.within(radius * (1 + 1e-9), points[rows]):
        asking, candidates = rows[lists.rows], grouping.index.first_rows[lists.indices]
        owners = np.repeat(asking, np.diff(lists.starts))
        distances = np.where(grouping.exemplars[candidates] < owners, lists.distances, np.inf)
        best = np.lexsort((candidates, distances, owners))[lists.starts[:-1]]
        grouping.groups[asking], grouping.offsets[asking] = candidates[best], distances[best]
