"""Outlier detection from empirical cumulative distributions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddrow.detectors.per_column.marginal_base import MarginalDetector, exactly_summable, look_up
from oddrow.kernels.marginals import Counts, add_tails, count_tails, measure_columns
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted, require, require_indices, require_shape
from oddrow.thresholds.cut import Cut

BLOCK = 8192


@dataclass(frozen=True)
class Tails:
    """The sorted (columns, rows) training values, of which `present` are not gaps.

    `sides[column]` is the tail, 0 for left, that enters the left, right and skewness-led sums.
    """

    ordered: Floats
    present: Ints
    sides: Ints

    @cached_property
    def logs(self) -> Floats:
        """The log of each count. A value beyond all the training values counts as half a row."""
        return exactly_summable(np.log(np.maximum(np.arange(self.ordered.shape[1] + 1), 0.5)))

    def _validate_stored(self, width: int) -> None:
        require_shape((width, None), self.ordered)
        require_shape((width,), self.present)
        require_shape((width, 3), self.sides)
        require_indices(self.present, self.ordered.shape[1] + 1)
        require_indices(self.sides, 2)
        require(self.ordered.size and not np.isinf(self.ordered).any())


class ECOD(MarginalDetector):
    """Sums minus the log of the share of training rows at least as extreme, over the columns.

    The score is the largest of three such sums: of the left tails, of the right tails, and of the
    tail to which each column is skewed. The model keeps every training value.

    Notes
    -----
    A value beyond all the training values counts as half a row. A category's tail is the rows whose
    level is at most as common, and a gap counts as its column's median.

    Only ranks count. With one or two columns and few rows, no rank can reach the default cut;
    `blind_spots_` says so, and `top` still works. The score is bounded, so a new row that lies more
    than a column's whole range outside it is lifted above the cut. In a scan, so is a training row
    far outside the central 98% of a column.

    PyOD takes the maximum in each column before summing, and adds each new batch to the training
    rows, so its scores differ.

    References
    ----------
    Li, Zhao, Hu, Botta, Ionescu and Chen (2022), IEEE TKDE 35(12).

    Examples
    --------
    >>> import oddrow
    >>> oddrow.ECOD().fit([(1, 50), (2, 4), (3, 3), (4, 2), (50, 1)]).scores_.round(3).tolist()
    [1.609, 1.139, 1.022, 1.139, 1.609]
    >>> oddrow.ECOD().fit(list(range(100))).predict([[50], [500]]).tolist()
    [1, -1]
    """

    tails_: Tails = fitted()
    level_counts_: list[Floats] = fitted()

    def _fit(self, X: Floats) -> Floats:
        rows, width = X.shape
        self._begin(width)
        self.level_counts_ = [each.astype(float) for each in self._level_counts(X).values()]
        ordered, present = np.empty((width, rows)), np.empty(width, np.int64)
        leans_left, counts = np.empty(width, bool), np.empty((width, rows, 2), np.int32)

        def learn(span: slice, columns: Floats) -> None:
            ordered[span] = columns
            ordered[span].sort()
            measure_columns(ordered[span], present[span], leans_left[span])
            self._keep_central(span, ordered[span], present[span])
            count_tails(ordered[span], present[span], columns, counts[span])

        self._each_column_block(self._with_frequencies(X), learn)
        sides = np.column_stack([np.zeros(width), np.ones(width), ~leans_left]).astype(np.int64)
        sides[self.schema_.is_category] = 0
        self.tails_ = Tails(ordered, present, sides)
        scores: Floats = self._sums(counts).max(axis=0)
        return scores

    def _score(self, X: Floats) -> Floats:
        scores: Floats = self._sums(self._counts(X)).max(axis=0)
        return scores

    def _default_cut(self, scores: Floats) -> Cut:
        cut = super()._default_cut(scores)
        if cut.value >= np.log(np.maximum(self.tails_.present, 1)).sum():
            self.blind_spots_.append(
                "ECOD sees only ranks, and with so few rows and columns no rank reaches the cut; "
                "ask for the top rows, or use another method."
            )
        return cut

    def _cell_costs(self, X: Floats) -> Floats:
        tails, counts = self.tails_, self._counts(X)
        sides = tails.sides[:, self._sums(counts).argmax(axis=0)]
        chosen = np.take_along_axis(counts, sides[:, :, None], axis=2)[:, :, 0].T
        return np.where(chosen < 0, 0, tails.logs[tails.present] - tails.logs[chosen])

    def _with_frequencies(self, X: Floats) -> Floats:
        """The cells, with each category replaced by the number of training rows that hold it."""
        if not self.level_counts_:
            return X
        X = X.copy()
        categories = np.flatnonzero(self.schema_.is_category)
        for at, counts in zip(categories, self.level_counts_, strict=True):
            X[:, at] = look_up(counts, X[:, at], np.nan)
        return X

    def _counts(self, X: Floats) -> Counts:
        ordered, present = self.tails_.ordered, self.tails_.present
        counts = np.empty((X.shape[1], len(X), 2), np.int32)
        self._each_column_block(
            self._with_frequencies(X),
            lambda span, columns: count_tails(ordered[span], present[span], columns, counts[span]),
        )
        return counts

    def _sums(self, counts: Counts) -> Floats:
        tails, logs, sums = self.tails_, self.tails_.logs, np.zeros((3, counts.shape[1]))
        run_blocks(
            lambda start, stop: add_tails(
                counts, logs, tails.present, tails.sides, start, stop, sums
            ),
            counts.shape[1],
            BLOCK,
            self.n_jobs,
        )
        return sums

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self._require_one_for_each_level(self.level_counts_, 1)
