"""What the rules that judge each column on its own have in common."""

import copy
from collections.abc import Callable, Sequence
from numbers import Real
from typing import ClassVar, Self, TypeVar

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector, UpdatableDetector
from oddrow.detectors.per_column.fences import MAD_THRESHOLD, ColumnMoments, Ruler, robust_spread
from oddrow.errors import InputError
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import run_blocks, run_each
from oddrow.support.stored import fitted, require, require_shape
from oddrow.thresholds.cut import Cut

Outcome = TypeVar("Outcome")

CELLS_AT_ONCE = 32_768
MOST_NAMED = 5
# The MAD of a smaller batch is too unsteady to accuse the model of masking.
SMALLEST_CHECKED_BATCH = 100


class ColumnRule(Detector):
    """A row scores as its strangest cell. Gaps are skipped, and categories are not judged.

    Attributes
    ----------
    center_, lower_, upper_ : ndarray of shape (n_columns,)
        Each column's centre and fences, in its own units (dates as days from 1970). The fences
        follow the cut, and a value on one is not flagged.
    is_judged_ : ndarray of bool of shape (n_columns,)
        False for a column of categories or without values, whose fences are NaN.
    masked_ : ndarray of bool of shape (n_rows,)
        The rows that MAD flags and this rule misses, since outliers stretched its spread.
    """

    is_judged_: Bools = fitted()
    center_: Floats = fitted()
    ruler_: Ruler = fitted(optional=True)
    masked_: Bools = fitted()

    takes_cells = True
    far_rows = "seen"
    fewest_rows = 1
    # The plural subject of "... run from 3 to 9" in a reason.
    fence_name: ClassVar[str] = "the fences"

    def _learn(self, X: Floats) -> None:
        """Set `center_`, and `ruler_` unless `_cell_scores` and `fences` are overridden."""
        raise NotImplementedError

    def _own_cut(self) -> Cut:
        raise NotImplementedError

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        """Fill `blind_spots_`. It is called only when the cut is a fixed score."""

    def _cell_scores(self, columns: Floats) -> Floats:
        """Both arrays are (columns, rows)."""
        return self.ruler_.scores(columns)

    def fences(self, score: float) -> tuple[Floats, Floats]:
        """The lowest and the highest value of each column that score no more than this."""
        return self.ruler_.fences(score)

    @property
    def lower_(self) -> Floats:
        return self.fences(self.threshold_)[0]

    @property
    def upper_(self) -> Floats:
        return self.fences(self.threshold_)[1]

    def cell_scores(self, cells: Floats) -> Floats:
        """A score for every cell of `self.cells(data)`; NaN where there is nothing to judge."""
        return self._cell_scores(np.ascontiguousarray(cells.T)).T

    def _fit(self, X: Floats) -> Floats:
        self.is_judged_ = ~self.schema_.is_category
        if not self.is_judged_.any():
            raise InputError(
                f"{type(self).__name__} judges numbers and dates, and every column holds "
                "categories; use the method auto."
            )
        if not self.is_judged_.all():
            self.notes_.append(f"Categories are not judged: {self._names(~self.is_judged_)}.")
        self._learn(X)
        return self._judge(X)

    def _judge(self, X: Floats) -> Floats:
        scores = self._score(X)
        if np.isnan(scores).all():
            raise InputError(
                f"{type(self).__name__} found no value that it can judge; "
                "give a column of numbers, or use the method auto."
            )
        self.blind_spots_ = []
        self.masked_ = np.zeros(len(self.scored_), bool)
        if self.top is None and self.contamination is None and not isinstance(self.threshold, str):
            self._find_blind_spots(X, scores)
        return scores

    def _score(self, X: Floats) -> Floats:
        scores = np.empty(len(X))

        def score(start: int, stop: int) -> None:
            scores[start:stop] = np.fmax.reduce(self.cell_scores(X[start:stop]), axis=1)

        run_blocks(score, len(X), max(64, CELLS_AT_ONCE // X.shape[1]), self.n_jobs)
        return scores

    def _default_cut(self, scores: Floats) -> Cut:
        return self._own_cut()

    def _fence_score(self) -> float:
        given = self.threshold
        return float(given) if isinstance(given, Real) else self._own_cut().value

    def _compare(self, X: Floats) -> Attribution:
        scores = np.nan_to_num(self.cell_scores(X), posinf=1e300)
        is_offending = scores > self.threshold_
        # Every cell beyond its fences is named, however much worse the worst one is.
        worst = np.maximum(scores.max(axis=1, keepdims=True), 1e-300)
        blame = np.where(is_offending, 1 + scores / worst, scores == worst)
        ranges = (np.tile(part, (len(X), 1)) for part in (self.center_, self.lower_, self.upper_))
        typical, low, high = ranges
        return Attribution(blame, typical, low, high, self.fence_name)

    def _each_column(self, work: Callable[[int, Floats], Outcome], X: Floats) -> list[Outcome]:
        """Call `work` on each column's position and values, which it may reorder.

        Gaps are left out, and a column that is not judged has no values.
        """

        def run(position: int) -> Outcome:
            values = X[: len(X) if self.is_judged_[position] else 0, position].copy()
            is_gap = np.isnan(values)
            return work(position, values[~is_gap] if is_gap.any() else values)

        return run_each(run, range(X.shape[1]), self.n_jobs if len(X) > 10_000 else 1)

    def _measure(
        self, statistics: Callable[[Floats], Sequence[float]], count: int, X: Floats
    ) -> Floats:
        """`count` statistics of each column, as (count, columns). An empty column is set aside."""
        measured = self._each_column(
            lambda _, values: statistics(values) if len(values) else [np.nan] * count, X
        )
        table = np.array(measured, float).T.copy()
        self.is_judged_ &= ~np.isnan(table[0])
        return table

    def _names(self, wanted: Bools) -> str:
        names = [self.schema_.columns[position].name for position in np.flatnonzero(wanted)]
        more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
        return ", ".join(names[:MOST_NAMED]) + more

    def _find_masking(self, X: Floats, scores: Floats, sigmas: float, stretched: str) -> None:
        """Look for rows that MAD flags and this rule, whose fences aim at `sigmas`, does not."""
        is_unflagged, strictness = scores <= self._fence_score(), max(MAD_THRESHOLD, sigmas)

        def hidden_rows(position: int, values: Floats) -> Ints:
            center, spread = robust_spread(values)[:2] if len(values) else (np.nan, np.nan)
            with np.errstate(over="ignore"):
                is_far = np.abs(X[:, position] - center) > strictness * spread * (1 + 1e-9)
            return np.flatnonzero(is_far & is_unflagged)

        hidden = self._each_column(hidden_rows, X)
        counts = np.array([len(rows) for rows in hidden])
        if not counts.any():
            return
        self.masked_[np.flatnonzero(self.scored_)[np.concatenate(hidden)]] = True
        position, total = int(counts.argmax()), int(self.masked_.sum())
        values = X[hidden[position], position]
        worst = values[np.abs(values - self.center_[position]).argmax()]
        self.blind_spots_.append(
            f"Masking: extreme values have stretched {stretched} of {self._names(counts > 0)}. "
            f"MAD flags {total:,} {'rows' if total > 1 else 'row'} that this rule does not, as "
            f"where {self.schema_.names[position]} is {self.schema_.show(position, worst, 6)}; "
            "use the method mad, or auto if the column is merely skewed."
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((width,), self.is_judged_, self.center_)
        uses_ruler = type(self).fences is ColumnRule.fences
        require(hasattr(self, "ruler_") == uses_ruler, "the ruler is missing or out of place")


class MomentRule(ColumnRule, UpdatableDetector):
    """A rule that needs only each column's count, mean and spread, so that fits can be added up."""

    moments_: ColumnMoments = fitted()

    def _settle(self) -> None:
        """Set `center_` and `ruler_` from `moments_`."""
        raise NotImplementedError

    def _moments_of(self, X: Floats) -> ColumnMoments:
        measured = self._each_column(lambda _, values: ColumnMoments.measure(values), X)
        return ColumnMoments(*np.array(measured, float).T.copy())

    def _learn(self, X: Floats) -> None:
        self.moments_ = self._moments_of(X)
        self._settle()

    def _update(self, X: Floats) -> Floats:
        self.moments_ += self._moments_of(X)
        self._settle()
        return self._judge(X)

    def merge(self, other: Self) -> Self:
        """A detector as if fitted on the rows of both, with this one's cut. It keeps no scores."""
        self._check_fitted()
        other._check_fitted()
        if type(other) is not type(self) or other.schema_.names != self.schema_.names:
            raise InputError(
                "These detectors differ in method or in columns; merge two that were fitted alike."
            )
        return self._with_moments(self.moments_ + other.moments_)

    def summary_of(self, cells: Floats) -> Self:
        """A detector like this one that has absorbed only these cells: a part for `merge`."""
        return self._with_moments(copy.copy(self)._moments_of(cells))

    def _with_moments(self, moments: ColumnMoments) -> Self:
        other = copy.copy(self)
        other.moments_, other.notes_ = moments, list(self.notes_)
        other._settle()
        other.scores_, other.scored_ = np.empty(0), np.empty(0, bool)
        other.masked_ = np.empty(0, bool)
        return other.adopt_cut(self.cut_)

    def _find_moment_blind_spots(self, X: Floats, scores: Floats, ddof: int) -> None:
        """For a centre and a spread that were estimated from the very rows that they judge."""
        bar, count = self._fence_score(), np.maximum(self.moments_.count, 1)
        # Shiffler's bound.
        highest = np.sqrt((count - 1) * np.maximum(count - ddof, 0) / count)
        is_blind = (self.moments_.count > 0) & (highest <= bar)
        if is_blind.any():
            self.blind_spots_.append(
                f"With {count[is_blind].max():.0f} values in {self._names(is_blind)}, no score can "
                f"exceed {highest[is_blind].max():.3g}, so a threshold of {bar:.4g} cannot flag "
                "any; use the method mad."
            )
        if len(X) >= min(SMALLEST_CHECKED_BATCH, count.max()):
            self._find_masking(X, scores, bar, "the standard deviation")
