"""Distance-based outliers, DB(pct, dmin)."""

import math
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from oddrow.detectors.distance.locations import by_row, known_or_scored
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.lengths import length_or_auto
from oddrow.detectors.parameters import number
from oddrow.neighbors.index import HELD_PAIRS
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.space.sampling import sample_rows
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut, above_all

SAMPLE = 4096
# Up to this count, measuring every row costs little more than measuring a sample.
SMALL_COUNT = 64


class DBOutlier(NeighborDetector):
    """Flags a row if at least `pct` percent of the rows lie farther from it than `dmin`.

    That leaves at most M = floor((100 - `pct`) n / 100) rows within `dmin`, itself included. The
    score is the distance to the M-th nearest other row.

    Parameters
    ----------
    pct : float, optional
        By default such that M is 10, or a third of the rows if that is less. If M is 0, nothing can
        be flagged.
    dmin : float or "auto", default="auto"
        "auto" proposes it where the tail of the ordinary scores runs out.

    Attributes
    ----------
    max_count_ : int
        M.
    dmin_ : float
        The distance that was used.
    counts_ : ndarray of int of shape (n_rows,)
        The rows within `dmin_` of each row, itself included.

    Notes
    -----
    With `dmin` given, the search for a row stops once it has enough neighbours. Such rows all score
    `dmin`, and only the outliers are ranked. The same holds for a proposed `dmin` when M is above
    64 and the table has over 4,096 rows; it is then proposed from a sample. `top`, `contamination`
    or `threshold` makes every score exact.

    References
    ----------
    Knorr and Ng (1998), VLDB.

    Examples
    --------
    >>> import oddrow
    >>> model = oddrow.DBOutlier(pct=80, dmin=4).fit([0, 1, 3, 7, 30])
    >>> model.max_count_, model.counts_.tolist(), model.scores_.tolist()
    (1, [3, 3, 4, 2, 1], [4.0, 4.0, 4.0, 4.0, 23.0])
    """

    pct: float | None = None
    dmin: float | Literal["auto"] = "auto"

    max_count_: int = fitted()
    dmin_: float = fitted()
    floor_: float = fitted()
    location_scores_: Floats = fitted()

    lengths = ("dmin",)

    def _fit(self, X: Floats) -> Floats:
        dmin, rows = length_or_auto("dmin", self.dmin), len(X)
        if self.pct is None:
            self.max_count_ = self._neighbor_count(None, 10, rows)
        else:
            self.max_count_ = self.allowed_count(rows)
        if self.max_count_ == 0:
            self.blind_spots_.append(
                f"With pct = {self.pct:g}, none of {rows:,} rows can be flagged; lower it."
            )
        index = self._build_index(X)
        if (
            dmin is None
            and self.max_count_ > SMALL_COUNT
            and rows > SAMPLE
            and not self._is_fit_sparse()
        ):
            sample = index.locations[sample_rows(X, SAMPLE, self._rng())]
            dmin = calibrated_cut(self._distances(sample, 0.0), rows).value
        self.floor_ = dmin or 0.0
        self.location_scores_ = self._distances(np.arange(len(index)), self.floor_)
        scores = self.location_scores_[index.locations]
        self.dmin_ = calibrated_cut(scores).value if dmin is None else dmin
        return scores

    def allowed_count(self, rows: int) -> int:
        """M for `pct` of this many rows, computed exactly."""
        pct = Fraction(str(number("pct", self.pct, 0, 100, inclusive=True)))
        return math.floor((100 - pct) * rows / 100)

    def _score(self, X: Floats) -> Floats:
        return known_or_scored(
            self.location_scores_, self.index_, X, lambda new: self._distances(new, self.floor_)
        )

    def _distances(self, queries: Any, floor: float) -> Floats:
        """For new rows or locations, the distance to the M-th nearest other row, or the floor."""
        index = self.index_
        needed = min(max(self.max_count_, 1), len(index.locations) - 1) + (queries.ndim == 1)
        scores, waiting = np.full(len(queries), floor), np.arange(len(queries))
        # Asking for every location at once lets the engine compute each pair only once.
        is_everyone = queries.ndim == 1 and np.array_equal(queries, np.arange(len(index)))
        if floor:
            counts = index.count_within(floor, None if is_everyone else queries, needed)
            waiting = waiting[counts < needed]
        elif is_everyone and needed <= SMALL_COUNT:
            return Neighborhoods(index, [needed - 1]).k_distances[:, 0]
        block = 1 + HELD_PAIRS // needed
        for rows in (waiting[start : start + block] for start in range(0, len(waiting), block)):
            scores[rows] = Neighborhoods(index, [needed], queries[rows]).k_distances[:, 0]
        return scores

    def _default_cut(self, scores: Floats) -> Cut:
        if self.max_count_ == 0:
            return Cut(above_all(scores), "no row, since each lies within dmin of itself")
        proposed = " (proposed from the data)" if self.dmin == "auto" else ""
        return Cut(
            self.dmin_ if self.max_count_ < len(scores) else -1.0,
            f"rows with at most {self.max_count_:,} rows, themselves included, "
            f"within dmin = {self.dmin_:.4g}{proposed}",
        )

    def recut(self, **request: Any) -> Self:
        self._check_fitted()
        if self.floor_ and any(each is not None for each in request.values()):
            was_stopped = self.scores_ == self.floor_
            self.floor_, self.location_scores_ = (
                0.0,
                self._distances(np.arange(len(self.index_)), 0.0),
            )
            exact = by_row(self.location_scores_, self.index_, self.scored_)
            self.scores_ = np.where(was_stopped, exact, self.scores_)
        return super().recut(**request)

    @property
    def counts_(self) -> Ints:
        """The number of rows within `dmin_` of each row, itself included, counted in full."""
        counts = by_row(self.index_.count_within(self.dmin_), self.index_, self.scored_)
        return np.nan_to_num(counts).astype(np.int64)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes, self.location_scores_)
        require(self.max_count_ >= 0)
