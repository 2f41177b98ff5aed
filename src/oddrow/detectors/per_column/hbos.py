"""The histogram-based outlier score."""

import math
from typing import Literal

import numpy as np

from oddrow.detectors.parameters import whole_number
from oddrow.detectors.per_column.marginal_base import MarginalDetector, exactly_summable, look_up
from oddrow.kernels.marginals import OUTER_BINS, Bins, Counts, add_costs, bulk_ranges, find_bins
from oddrow.space.scaling import CONSTANT_UNIT
from oddrow.support.arrays import Floats, Ints, for_kernel
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_through

BLOCK = 16_384
EMPTY_BIN = 0.5


class HBOS(MarginalDetector):
    """Sums, over the columns, minus the log of the height of the row's bin; the tallest is 1.

    Parameters
    ----------
    n_bins : int or "auto", default=10
        The number of equal bins; "auto" is the square root of the rows, up to 100. They span the
        values within three interquartile ranges of the quartiles. Beyond them each bin is twice as
        wide as the last, and one that holds a row or two costs extra, so one wild value cannot
        squeeze the rest into a single bin.

    Notes
    -----
    A category has a bin for each level, an empty bin holds half a row, and a gap costs its column's
    mean. Rows that share their bins are ranked by their distance from the middle, which adds under
    0.00001 a column. The default cut is never below the log of the number of rows. The score is
    bounded, so a new row that lies more than a column's whole range outside it is lifted above the
    cut. In a scan, so is a training row far outside the central 98% of a column.

    References
    ----------
    Goldstein and Dengel (2012), KI-2012.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> values = np.append(np.random.default_rng(0).normal(size=500), [8, 1e6])
    >>> oddrow.HBOS().fit(values).flagged_.nonzero()[0].tolist()
    [500, 501]
    """

    n_bins: int | Literal["auto"] = 10

    bins_: Bins = fitted()
    costs_: Floats = fitted()
    level_costs_: list[Floats] = fitted()

    def _fit(self, X: Floats) -> Floats:
        rows, width = X.shape
        is_auto = self.n_bins == "auto"
        inner = min(100, math.isqrt(rows)) if is_auto else whole_number("n_bins", self.n_bins)
        self._begin(width)
        low, high = np.zeros((2, width))

        def learn(span: slice, columns: Floats) -> None:
            columns.sort()
            present = np.full(len(columns), rows)
            for at in np.flatnonzero(np.isnan(columns[:, -1])):
                present[at] = np.searchsorted(columns[at], np.nan)
            bulk_ranges(columns, present, low[span], high[span])
            self._keep_central(span, columns, present)

        self._each_column_block(X, learn)
        constant = CONSTANT_UNIT * np.where(low == 0, 1, np.abs(low))
        widths = np.where(high > low, high / inner - low / inner, constant)
        self.bins_ = Bins(low, np.where(self.schema_.is_category, np.nan, widths), inner)
        found, counts = self._find(X)
        doublings = np.arange(OUTER_BINS)
        self.costs_ = _costs(counts[:, :-1], np.r_[doublings[::-1], np.zeros(inner), doublings])
        self.level_costs_ = [
            _costs(each[None], np.zeros(len(each)))[0] for each in self._level_counts(X).values()
        ]
        self.notes_.append(f"{inner} equal bins a column, and ever wider ones past its far fences.")
        return self._add(X, found)

    def _score(self, X: Floats) -> Floats:
        return self._add(X, self._find(X)[0])

    def _default_cut(self, scores: Floats) -> Cut:
        """Bins tie the scores, so each run of ties is spread down to the score below it.

        No cut is lower than what a lone row costs in one column of an ordinary histogram.
        """
        levels, counts = np.unique(scores.round(2), return_counts=True)
        spread = np.interp(np.arange(1, len(scores) + 1), np.cumsum(counts), levels)
        lowest = math.log(len(scores))
        return calibrated_through(spread, self.population_, lambda value: max(value, lowest))

    def _cell_costs(self, X: Floats) -> Floats:
        costs: Floats = self.costs_[np.arange(X.shape[1]), self._find(X)[0]]
        for at, each in self._category_costs(X).items():
            costs[:, at] = each
        return costs

    def _category_costs(self, X: Floats) -> dict[int, Floats]:
        categories = np.flatnonzero(self.schema_.is_category).tolist()
        return {
            at: look_up(costs[:-1], X[:, at], costs[-1])
            for at, costs in zip(categories, self.level_costs_, strict=True)
        }

    def _find(self, X: Floats) -> tuple[Counts, Ints]:
        """Every cell's bin, and how many of these rows each bin holds."""
        X, found = for_kernel(X), np.empty(X.shape, np.int32)

        def find(start: int, stop: int) -> Ints:
            counts = np.zeros((X.shape[1], 2 * OUTER_BINS + self.bins_.inner + 1), np.int64)
            find_bins(self.bins_, X[start:stop], found[start:stop], counts)
            return counts

        return found, np.sum(run_blocks(find, len(X), BLOCK, self.n_jobs), axis=0)

    def _add(self, X: Floats, found: Counts) -> Floats:
        sums = np.empty(len(X))
        add_costs(self.bins_, for_kernel(X), found, self.costs_, sums)
        for costs in self._category_costs(X).values():
            sums += costs
        return sums

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((width, 2 * OUTER_BINS + self.bins_.inner + 1), self.costs_)
        self._require_one_for_each_level(self.level_costs_, 2)


def _costs(counts: Ints, doublings: Floats) -> Floats:
    """Minus the log of each bin's height, and after them the mean cost, which is a gap's."""
    held = np.maximum(counts, EMPTY_BIN)
    # A wide bin with a row or two shows that they are stranded, more than it shows a density.
    costs = doublings * math.log(2) * (1 + 1 / np.maximum(counts, 1)) - np.log(held)
    costs -= costs.min(axis=1, keepdims=True)
    mean = (costs * counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
    return exactly_summable(np.column_stack([costs, mean]))
