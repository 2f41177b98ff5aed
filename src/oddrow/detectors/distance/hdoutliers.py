"""Wilkinson's HDoutliers: group rows around exemplars, and test the exemplars' isolation."""

import copy
import math
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import UpdatableDetector
from oddrow.detectors.distance.gap_base import BULK_NOTE, WHOLE_NOTE, GapDetector
from oddrow.detectors.distance.unit_space import (
    Measure,
    bulk_range,
    euclidean_norm,
    project,
    projected_width,
    whole_range,
)
from oddrow.detectors.parameters import number, one_of, whole_number
from oddrow.errors import InputError
from oddrow.kernels.distinct import distinct_rows
from oddrow.neighbors.leader import group_rows
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats, Ints, spread_over
from oddrow.support.stored import fitted, require, require_shape
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.exponential import QUANTILE, TAIL_FRACTION, Exponential, upper_part
from oddrow.thresholds.gap import NEAR_TIE, GapTest, crowd_rows, few_rows, gap_test, plain_gap_test

R_MAXROWS = 10_000
# A few exemplars count as one when the next is this many times farther off than they lie apart.
# In few columns such jumps come by chance, and more is asked: up to 2.
DETACHED = 1.5
MOST_COMPANIONS = 6
MEMBER_MARGIN = 1e-8


class HDOutliers(GapDetector, UpdatableDetector):
    """Scores a row by the distance from its exemplar to the others, and cuts at the first wide gap.

    Rows are visited in order, and one becomes an exemplar unless another lies strictly within
    `radius`. Only the exemplars are kept. `partial_fit` adds rows, numbered on from the earlier
    ones, and `recut(alpha=...)` tests again without the data.

    Parameters
    ----------
    alpha : float, default=0.05
        The level of the gap test.
    maxrows : int, optional
        Up to this many rows, only identical ones are merged: 0 by default, and 10,000 for "r".
    radius : float, optional
        Of a group, on the scaled columns; by default 0.1 / ln(rows)^(1/columns).
    variant : {"default", "r", "simplified"}, default="default"
        "r" gives the numbers of HDoutliers 1.0.4, defects included. "simplified" is the version in
        a tutorial by Chia-Hao Li. That divides each column by its norm and measures from the first
        exemplar, so it misses an outlier in the first row, misses gross ones in few columns, and
        changes when a constant is added.
    quantile, tail_fraction : float
        "simplified" cuts at this quantile of an exponential fit to this upper share of the scores.

    Attributes
    ----------
    exemplars_, exemplar_scores_, member_counts_ : ndarray of shape (n_exemplars,)
        Each exemplar's row number, score and group size.
    members_, exemplar_of_row_
        The rows of each group, and each row's exemplar.
    radius_ : float
        The radius that was used.
    exponential_ : object
        The fit of "simplified".

    Notes
    -----
    Scores are in units of a column's range, whatever `scale` says, and any two categories are 1
    apart. Beside numbers, the default variant puts the common levels of several category columns
    rows^(-1/columns) apart, so that a combination that is rare by chance is not flagged. `alpha` is
    not the false-alarm rate: the end of a thin tail is flagged more often.

    The members of a group differ in score by up to 2 parts in 10^8, the outermost highest, so that
    `top` need not take a large group whole. In many columns nearly every row is an exemplar. Above
    10,000 columns, rows are first projected at random onto 231 ln(rows) axes.

    References
    ----------
    Wilkinson (2018), IEEE TVCG 24(1).

    Examples
    --------
    Two outliers side by side hide each other from the R package.

    >>> import oddrow
    >>> table = [[x, y] for x in range(10) for y in range(10)] + [[40, 40], [40, 40.5]]
    >>> oddrow.HDOutliers().fit(table).flagged_.nonzero()[0].tolist()
    [100, 101]
    >>> oddrow.HDOutliers(variant="r").fit(table).flagged_[100:].tolist()
    [False, False]
    """

    alpha: float = 0.05
    maxrows: int | None = None
    radius: float | None = None
    variant: Literal["default", "r", "simplified"] = "default"
    quantile: float = QUANTILE
    tail_fraction: float = TAIL_FRACTION

    radius_: float = fitted()
    exemplars_: Ints = fitted()
    member_counts_: Ints = fitted()
    exemplar_of_row_: Ints = fitted()
    rows_seen_: int = fitted()
    distinct_rows_: int = fitted()
    projected_width_: int = fitted()
    seed_: int = fitted()

    @property
    def exemplar_scores_(self) -> Floats:
        return self.location_scores_[self.index_.locations]

    @property
    def members_(self) -> list[Ints]:
        """For each exemplar, its rows among those last given, itself included."""
        order = np.argsort(self.exemplar_of_row_, kind="stable")
        starts = np.searchsorted(self.exemplar_of_row_[order], self.exemplars_)
        return np.split(order + self.rows_seen_ - len(order), starts)[1:]

    @property
    def exponential_(self) -> Exponential:
        """The simplified variant's fit, to the distances from the first exemplar."""
        points = self._exemplar_points()
        distances = np.linalg.norm(points - points[0], axis=1)
        return Exponential.fit(upper_part(distances, self.tail_fraction))

    def summary_of(self, cells: Floats) -> Self:
        """A detector scaled like this one that has absorbed only these cells, for `merge`."""
        part = copy.copy(self)
        part._forget()
        part.scored_ = np.asarray(~np.isnan(cells).all(axis=1))
        if not part.scored_.any():
            part.rows_seen_ = len(cells)
            return part
        part._update(self._encode(cells[part.scored_]))
        if envelope := self.overrides_.envelope:
            part.overrides_ = replace(self.overrides_, envelope=envelope.widen(cells))
        return part._without_rows()

    def merge(self, other: Self) -> Self:
        """A detector for the rows of this one and then of `other`, whose groups move as wholes."""
        self._check_fitted()
        other._check_fitted()
        ours, theirs = self._space.ranges, other._space.ranges
        if self.radius_ != other.radius_ or not np.array_equal(ours.unit, theirs.unit):
            raise InputError(
                "These detectors differ in scaling or radius; make the parts with summary_of."
            )
        merged = copy.copy(self)
        merged.rows_seen_ += other.rows_seen_
        if not len(other.exemplars_):
            return merged
        rows = other.exemplars_ + self.rows_seen_
        merged._absorb(other._exemplar_points(), rows, other.member_counts_)
        if (box := self.overrides_.envelope) and (more := other.overrides_.envelope):
            box = replace(box, low=np.fmin(box.low, more.low), high=np.fmax(box.high, more.high))
            merged.overrides_ = replace(self.overrides_, envelope=box)
        return merged._without_rows()

    def _without_rows(self) -> Self:
        follows_model = self.cut_ == self.default_cut_
        self._retest()
        self.scores_, self.scored_ = np.empty(0), np.empty(0, bool)
        self.exemplar_of_row_ = np.empty(0, np.int64)
        return self.adopt_cut(self.default_cut_ if follows_model else self.cut_)

    def _measure(self) -> tuple[Measure, str]:
        one_of("variant", self.variant, ("default", "r", "simplified"))
        number("quantile", self.quantile, 0, 1)
        number("tail_fraction", self.tail_fraction, 1e-9, 1, inclusive=True)
        if self.variant == "simplified":
            return euclidean_norm, "Each column was divided by its Euclidean norm."
        return (whole_range, WHOLE_NOTE) if self.variant == "r" else (bulk_range, BULK_NOTE)

    def _fit(self, X: Floats) -> Floats:
        self.projected_width_ = projected_width(*X.shape) if self.variant == "default" else 0
        self.seed_ = int(self._rng().integers(2**32))
        if self.projected_width_:
            self.notes_.append(
                f"Rows were projected at random onto {self.projected_width_:,} axes."
            )
        self.radius_ = self._radius(len(X))
        self.notes_.append(
            f"Rows were grouped around exemplars, within a radius of {self.radius_:.4g}."
            if self.radius_
            else "Only identical rows were grouped."
        )
        self.distinct_rows_ = len(distinct_rows(skim(X, 4096) + 0.0)[0])
        self._forget()
        return self._update(X)

    def _radius(self, rows: int) -> float:
        usual = R_MAXROWS if self.variant == "r" else 0
        if rows <= (usual if self.maxrows is None else whole_number("maxrows", self.maxrows, 0)):
            return 0.0
        if self.radius is not None:
            return number("radius", self.radius, inclusive=True)
        columns = self.projected_width_ or max(self._space.varying_columns, 1)
        return float(0.1 / math.log(rows) ** (1 / columns))

    def _forget(self) -> None:
        self.rows_seen_ = 0
        self.exemplars_ = np.empty(0, np.int64)
        self.member_counts_ = np.empty(0, np.int64)

    def _update(self, X: Floats) -> Floats:
        points, rows = self._points(X), self.rows_seen_ + np.flatnonzero(self.scored_)
        groups, offsets = self._absorb(points, rows, np.ones(len(X), np.int64))
        self.rows_seen_ += len(self.scored_)
        self.exemplar_of_row_ = spread_over(self.exemplars_[groups], self.scored_, -1)
        count, needed = len(self.exemplars_), 4 * (int(-math.log(self.alpha)) + 1)
        self.blind_spots_ = []
        if self.variant == "r" and self.alpha < math.exp(-2) and count < needed:
            self.blind_spots_.append(
                f"R's gap test needs {needed} exemplars to flag anything, and there are {count}; "
                "use the default variant."
            )
        return self._member_scores(self.index_.locations[groups], offsets)

    def _member_scores(self, locations: Ints, offsets: Floats) -> Floats:
        """Smaller groups and outer members score a hair more, so that `top` can keep its quota."""
        scores = self.location_scores_[locations]
        if self.variant != "default" or not self.radius_:
            return scores
        oddness = np.minimum(offsets / self.radius_, 1) + 1 / self._sizes()[locations]
        return scores * (1 + MEMBER_MARGIN * oddness)

    def _absorb(self, points: Floats, rows: Ints, weights: Ints) -> tuple[Ints, Floats]:
        """Add points that stand for `weights` rows each, and return their groups and offsets."""
        known = len(self.exemplars_)
        if known:
            points = np.vstack([self._exemplar_points(), points])
        grouping = group_rows(
            points,
            self.radius_,
            known=known,
            in_order=self.variant != "default",
            n_jobs=self.n_jobs,
        )
        self.index_ = grouping.index
        self.exemplars_ = np.append(self.exemplars_, rows)[grouping.exemplars]
        counts = np.bincount(grouping.groups, np.append(self.member_counts_, weights))
        self.member_counts_ = counts.astype(np.int64)
        self.location_scores_ = self._score_exemplars()
        return grouping.groups[known:], grouping.offsets[known:]

    def _score_exemplars(self) -> Floats:
        if len(self.index_) == 1:
            return np.array([self.radius_])
        distances, nearest = self.index_.nearest(MOST_COMPANIONS + 2)
        sizes = self._sizes()
        scores = self._isolation(distances[:, 1:], nearest[:, 1:], sizes)
        if self.variant != "default":
            return scores
        # A large group is no outlier, however far from the others its exemplar lies.
        rows = int(sizes.sum())
        is_crowd = sizes > crowd_rows(rows)
        # Groups of rounded numbers are piles of copies, and their usual step is the data's scale.
        is_rounded = self._space.varying_numbers and self.distinct_rows_ <= 2 * len(sizes)
        has_scale = is_rounded and sizes.max() < rows - few_rows(rows)
        usual = np.quantile(distances[:, 1], 0.5, method="lower") if has_scale else self.radius_
        scores[is_crowd] = np.minimum(scores[is_crowd], usual)
        return scores

    def _isolation(self, distances: Floats, nearest: Ints, own_sizes: Ints) -> Floats:
        """The distance to the nearest exemplar; by default, past any few detached companions."""
        if self.variant != "default":
            return distances[:, 0].copy()
        sizes = self._sizes()
        together = own_sizes[:, None] + np.cumsum(sizes[nearest[:, :-1]], axis=1)
        ratio = DETACHED + (2 - DETACHED) / max(self._space.varying_columns, 1)
        is_jump = distances[:, 1:] > ratio * (1 + 10 * NEAR_TIE) * distances[:, :-1]
        is_jump &= together <= few_rows(int(sizes.sum()))
        past_companions: Floats = (distances[:, 1:] * is_jump).max(axis=1, initial=0)
        return np.maximum(distances[:, 0], past_companions)

    def _score(self, X: Floats) -> Floats:
        points = self._points(X)
        distances, nearest = self.index_.nearest(1, points)
        scores = self._member_scores(nearest[:, 0], distances[:, 0])
        apart = np.flatnonzero((distances[:, 0] >= self.radius_) & (distances[:, 0] > 0))
        if len(apart):
            lists = self.index_.nearest(MOST_COMPANIONS + 1, points[apart])
            scores[apart] = self._isolation(*lists, np.ones(len(apart), np.int64))
        return scores

    def _test(self, alpha: float) -> GapTest:
        scores = self.location_scores_
        if self.variant == "r":
            return plain_gap_test(scores, alpha, own_step=True)
        if self.variant == "default":
            dimensions = self._space.varying_columns
            return gap_test(scores, alpha, weights=self._sizes(), dimensions=dimensions)
        value = self.exponential_.at(self.quantile) if len(scores) > 1 else self.radius_
        cut = Cut(value, f"the {self.quantile:g} quantile of an exponential tail: {value:.4g}")
        return GapTest(np.sort(scores), np.full(len(scores), value), cut)

    def _compare(self, X: Floats) -> Attribution | None:
        return None if self.projected_width_ else super()._compare(X)

    def _points(self, X: Floats) -> Floats:
        width = self.projected_width_
        return project(X, width, self.seed_, self.n_jobs) if width else X

    def _exemplar_points(self) -> Floats:
        return self.index_.points[self.index_.locations] / self.index_.metric.unit

    def _sizes(self) -> Ints:
        """The rows that each location of the index stands for."""
        return np.bincount(self.index_.locations, self.member_counts_).astype(np.int64)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self.projected_width_ or self._axes, self.location_scores_)
        require_shape(self.index_.locations.shape, self.exemplars_, self.member_counts_)
        require_shape(self.scored_.shape, self.exemplar_of_row_)
        require(self.radius_ >= 0 and self.member_counts_.min() > 0)
