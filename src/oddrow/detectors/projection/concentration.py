"""FastMCD's search for the subset of rows whose covariance has the least determinant."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrow.detectors.projection.ellipsoid import FLAT, principal_axes, squared_lengths
from oddrow.space.sampling import spread_evenly
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import Pace

MOST_STARTS = 300
# Rows, candidates carried in and steps. Many starts on few rows narrow to few on all of them.
STAGES = ((300, MOST_STARTS, 2), (1500, 30, 3), (1500, 10, 30), (10_000, 6, 30), (None, 1, 100))
# Wide tables get fewer candidates, in proportion above this many columns squared.
FULL_SEARCH_WIDTH = 30
EDGE_ROWS, MOST_EXCHANGE_ROUNDS = 48, 5
# A smaller fall in the log of the determinant is no progress.
SETTLED = 1e-9


class Candidates(NamedTuple):
    """Several fits at once: (fits, columns), (fits, columns, columns) and (fits,)."""

    centers: Floats
    whiteners: Floats
    log_determinants: Floats

    @classmethod
    def of(cls, subsets: Floats, floor: Floats, is_centered: bool) -> "Candidates":
        """From (fits, rows, columns), which is changed. `floor` is added to the variances."""
        size = subsets.shape[1]
        centers = np.full(size, 0 if is_centered else 1 / size) @ subsets
        subsets -= centers[:, None, :]
        covariances = subsets.mT @ subsets / size
        diagonals = np.einsum("fii->fi", covariances)
        diagonals += floor + FLAT + 1e-12 * diagonals
        factors = np.linalg.cholesky(covariances)
        logs = 2 * np.log(np.einsum("fii->fi", factors)).sum(axis=1)
        return cls(centers, np.linalg.inv(factors).mT.copy(), logs)

    def best(self, count: int) -> "Candidates":
        """Those of least determinant, without the repeats of fits that have met."""
        distinct = np.unique(self.log_determinants.round(7), return_index=True)[1][:count]
        return Candidates(*(part[distinct] for part in self))

    def nearest(self, rows: Floats, size: int) -> Ints:
        """For each fit, the `size` rows nearest to it."""
        white = rows @ self.whiteners
        white -= self.centers[:, None, :] @ self.whiteners
        distances = np.einsum("frc,frc->fr", white, white)
        # Rounding must not choose among tied rows.
        return np.argpartition(distances.astype(np.float32), size - 1)[:, :size]


def tightest_subset(
    rows: Floats, size: int, floor: Floats, is_centered: bool, rng: np.random.Generator
) -> Ints:
    """`size` of the standardised rows, which are in `content_order`."""
    count, width = rows.shape
    if size >= count:
        return np.arange(count)
    if width > count and (floor[rows.any(axis=0)] == 1).all():
        # The rows span no more axes than they number, and an even floor is the same on any axes.
        left, lengths, _ = np.linalg.svd(rows, full_matrices=False)
        rows, floor, width = left * lengths, np.ones(count), count
    fit = partial(Candidates.of, floor=floor, is_centered=is_centered)
    effort = min(1.0, (FULL_SEARCH_WIDTH / width) ** 2)
    starts = math.ceil(effort * min(MOST_STARTS, 5 * count))
    drawn = [rng.choice(count, min(width + 1, size), replace=False) for _ in range(starts)]
    candidates = fit(rows[np.array(drawn)])
    pace = Pace("Searching for the tightest rows", len(STAGES))
    for stage, (limit, carried, steps) in enumerate(STAGES):
        part = rows[spread_evenly(count, max(limit, 5 * width), rng)] if limit else rows
        share = math.ceil(size * len(part) / count)
        if stage:
            candidates = candidates.best(max(math.ceil(effort * carried), min(carried, 2)))
        if stage == 1:
            planned = fit(part[_planned_starts(part, share)])
            candidates = Candidates(*map(np.concatenate, zip(candidates, planned, strict=True)))
        candidates, subsets = _concentrate(candidates, part, share, steps, fit)
        pace.reach(stage + 1)
    subset: Ints = subsets[0]
    for _ in range(MOST_EXCHANGE_ROUNDS):
        exchanged = fit(rows[_exchange(candidates, rows, subset, is_centered)][None])
        if exchanged.log_determinants[0] > candidates.log_determinants[0] - SETTLED:
            break
        candidates, (subset,) = _concentrate(exchanged, rows, size, 10, fit)
    return subset


def _planned_starts(rows: Floats, size: int) -> Ints:
    """Subsets that survive where random ones all go wrong, as in a wide table with a crowd of
    outliers: the rows nearest the medians, and those at either end of each leading axis.
    """
    tamed = np.tanh(rows)
    tamed -= tamed.mean(axis=0)
    along = (tamed @ principal_axes(tamed.T @ tamed)[1][:, :3]).T
    return np.argpartition(np.vstack([squared_lengths(rows), along, -along]), size - 1)[:, :size]


def _concentrate(
    candidates: Candidates, rows: Floats, size: int, steps: int, fit: Callable[[Floats], Candidates]
) -> tuple[Candidates, Ints]:
    """Refit each candidate to its nearest rows, which never raises its determinant."""
    before = np.full(len(candidates.centers), np.inf)
    for _ in range(steps):
        subsets = candidates.nearest(rows, size)
        candidates = fit(rows.take(subsets, axis=0))
        if (before - candidates.log_determinants).max() < SETTLED:
            break
        before = candidates.log_determinants
    return candidates, subsets


def _exchange(fitted: Candidates, rows: Floats, subset: Ints, is_centered: bool) -> Ints:
    """Swap rows across the subset's edge while that lowers the determinant (Hawkins, 1994).

    A member's own pull shortens its distance, so concentration alone stops short of this.
    """
    white = (rows - fitted.centers[0]) @ fitted.whiteners[0]
    distances, is_member = squared_lengths(white), np.zeros(len(rows), bool)
    is_member[subset] = True
    others = np.flatnonzero(~is_member)
    leaving = subset[np.argsort(-distances[subset])[:EDGE_ROWS]]
    edge = np.append(leaving, others[np.argsort(distances[others])[:EDGE_ROWS]])
    leverages = (white[edge] @ white[edge].T + (not is_centered)) / len(subset)
    for _ in range(EDGE_ROWS):
        inside, outside = np.flatnonzero(is_member[edge]), np.flatnonzero(~is_member[edge])
        own = np.diag(leverages)
        ratios = np.outer(1 - own[inside], 1 + own[outside]) + leverages[inside][:, outside] ** 2
        leaves, joins = np.unravel_index(ratios.argmin(), ratios.shape)
        if not 1e-6 < ratios[leaves, joins] < 1 - SETTLED:
            break
        for at, sign in ((outside[joins], 1), (inside[leaves], -1)):
            leverages -= np.outer(leverages[at], leverages[at]) / (sign + leverages[at, at])
            is_member[edge[at]] = sign > 0
    return np.flatnonzero(is_member)
