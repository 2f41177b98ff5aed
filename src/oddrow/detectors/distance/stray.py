"""Stray: the neighbour distance after the widest jump, and a gap test."""

from typing import Literal

import numpy as np

from oddrow.detectors.distance.gap_base import BULK_NOTE, WHOLE_NOTE, GapDetector
from oddrow.detectors.distance.unit_space import Measure, bulk_range, quartile_range, whole_range
from oddrow.detectors.parameters import number, one_of, whole_number
from oddrow.errors import InputError
from oddrow.kernels.exemplars import widest_jumps
from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Floats, Ints, for_kernel
from oddrow.support.stored import fitted, require_indices
from oddrow.thresholds.gap import GapTest, gap_test, plain_gap_test

USUAL_NEIGHBORS = 10


class Stray(GapDetector):
    """Finds isolated rows and small groups, by the neighbour distance after the widest jump.

    The scores are cut at their first wide gap. `recut(alpha=...)` tests again without the data.

    Parameters
    ----------
    n_neighbors : int, optional
        The largest group that is found: 10 by default, and at most a third of the rows.
    alpha : float, default=0.01
        The level of the gap test.
    normalize : {"unitize", "standardize"}, default="unitize"
        Divide each column by its range, or by its interquartile range.
    p : float, default=0.5
        The upper share of the scores in which a gap is sought.
    tn : int, default=50
        The most steps that a gap is compared with.
    variant : {"default", "r"}, default="default"
        "r" gives the numbers of stray 0.1.1, with its floods of flags on tied or tiny data.

    Attributes
    ----------
    n_neighbors_ : int
        The k that was used.

    Notes
    -----
    Columns and categories are scaled as for `HDOutliers`, and its note on `alpha` holds here too.

    References
    ----------
    Talagala, Hyndman and Smith-Miles (2021), JCGS 30(2).

    Examples
    --------
    >>> import oddrow
    >>> table = [[x, y] for x in range(10) for y in range(10)] + [[40, 40], [40, 40.5]]
    >>> oddrow.Stray().fit(table).flagged_.nonzero()[0].tolist()
    [100, 101]
    """

    n_neighbors: int | None = None
    alpha: float = 0.01
    normalize: Literal["unitize", "standardize"] = "unitize"
    p: float = 0.5
    tn: int = 50
    variant: Literal["default", "r"] = "default"

    n_neighbors_: int = fitted()
    resolution_: float | None = fitted()

    def _measure(self) -> tuple[Measure, str]:
        one_of("variant", self.variant, ("default", "r"))
        one_of("normalize", self.normalize, ("unitize", "standardize"))
        number("p", self.p, 0, 1)
        whole_number("tn", self.tn, 2)
        if self.variant == "r" and self.schema_.is_category.any():
            raise InputError(
                "R's stray takes no categories; ignore those columns, or use the default variant."
            )
        if self.normalize == "standardize":
            return (
                _standard_units,
                "Columns were divided by their IQR (type 7), or else their range.",
            )
        return (whole_range, WHOLE_NOTE) if self.variant == "r" else (bulk_range, BULK_NOTE)

    def _fit(self, X: Floats) -> Floats:
        self.n_neighbors_ = self._neighbor_count(len(X))
        self.notes_.append(f"k = {self.n_neighbors_}, not counting the row itself.")
        self.index_ = NeighborIndex.build(X, n_jobs=self.n_jobs)
        distances, nearest = self.index_.nearest(self.n_neighbors_ + 1)
        self.location_scores_ = self._jumps(distances, nearest)
        self.resolution_ = self._resolution(distances, nearest)
        return self.location_scores_[self.index_.locations]

    def _neighbor_count(self, rows: int) -> int:
        if self.n_neighbors is None and self.variant == "default":
            return min(USUAL_NEIGHBORS, max(1, rows // 3))
        asked = USUAL_NEIGHBORS if self.n_neighbors is None else self.n_neighbors
        if whole_number("n_neighbors", asked) >= rows:
            raise InputError(
                f"{rows} rows cannot have {asked} neighbours each; give a smaller n_neighbors."
            )
        return int(asked)

    def _score(self, X: Floats) -> Floats:
        return self._jumps(*self.index_.nearest(self.n_neighbors_ + 1, X))

    def _jumps(self, distances: Floats, nearest: Ints) -> Floats:
        scores = np.empty(len(distances))
        lists = np.ascontiguousarray(distances), np.ascontiguousarray(nearest)
        counts = for_kernel(self.index_.counts, np.int64)
        widest_jumps(*lists, counts, self.n_neighbors_, self.variant != "r", scores)
        return scores

    def _resolution(self, distances: Floats, nearest: Ints) -> float | None:
        """Piles of copies score zero. The step between two of them is the data's rounding."""
        is_pile = self.location_scores_ == 0
        if is_pile.all() or not self._space.varying_numbers:
            return None
        steps = distances[is_pile & is_pile[nearest[:, 1]], 1]
        if not len(steps):
            return None
        return float(min(np.median(steps), np.median(self.location_scores_[~is_pile])))

    def _test(self, alpha: float) -> GapTest:
        scores = self.location_scores_[self.index_.locations]
        if self.variant == "r":
            return plain_gap_test(scores, alpha, share=self.p, window=self.tn, own_step=False)
        return gap_test(
            scores,
            alpha,
            share=self.p,
            window=self.tn,
            dimensions=self._space.varying_columns,
            resolution=self.resolution_,
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes, self.location_scores_)
        require_indices(self.n_neighbors_, len(self.index_.locations), 1)


def _standard_units(values: Floats) -> tuple[Floats, Floats]:
    median, spread = quartile_range(values)
    return median, spread if spread.all() else np.where(spread > 0, spread, bulk_range(values)[1])
