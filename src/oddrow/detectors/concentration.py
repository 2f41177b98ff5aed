"""FastMCD's search for the subset of rows whose covariance has the least determinant."""

import math
from typing import NamedTuple

import numpy as np

from oddrow.arrays import Floats, Ints
from oddrow.detectors.ellipsoid import FLAT, squared_lengths
from oddrow.kernels.pool import Pace
from oddrow.table.sampling import spread_evenly

MOST_STARTS = 300
# Rows, candidates carried in and steps. Many starts on few rows narrow to few on all of them.
STAGES = ((300, MOST_STARTS, 2), (1500, 30, 3), (1500, 10, 30), (10_000, 3, 30), (None, 1, 100))
# Wide tables get fewer candidates, in proportion above this many columns squared.
FULL_SEARCH_WIDTH = 30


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
    effort = min(1.0, (FULL_SEARCH_WIDTH / width) ** 2)
    starts = math.ceil(effort * min(MOST_STARTS, 5 * count))
    drawn = [rng.choice(count, min(width + 1, size), replace=False) for _ in range(starts)]
    # One more start, from the rows nearest the medians, survives where random ones all go wrong.
    central = np.argpartition(squared_lengths(rows), size - 1)[:size]
    groups = rows[np.array(drawn)], rows[central][None]
    fits = [Candidates.of(group, floor, is_centered) for group in groups]
    candidates = Candidates(*map(np.concatenate, zip(*fits, strict=True)))
    pace = Pace("Searching for the tightest rows", len(STAGES))
    for stage, (limit, carried, steps) in enumerate(STAGES):
        if stage:
            candidates = candidates.best(max(math.ceil(effort * carried), min(carried, 2)))
        part = rows[spread_evenly(count, max(limit, 5 * width), rng)] if limit else rows
        before = np.inf
        for _ in range(steps):
            nearest = candidates.nearest(part, math.ceil(size * len(part) / count))
            candidates = Candidates.of(part.take(nearest, axis=0), floor, is_centered)
            if (before - candidates.log_determinants).max() < 1e-9:
                break
            before = candidates.log_determinants
        pace.reach(stage + 1)
    subset: Ints = nearest[0]
    return subset
