"""The minimum covariance determinant."""

import math

import numpy as np
from scipy.special import chdtr, chdtri

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number, one_of
from oddrow.detectors.projection.concentration import tightest_subset
from oddrow.detectors.projection.ellipsoid import FLAT, Ellipsoid, check_width, piled_axes
from oddrow.space.sampling import content_order
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.calibrated import unflagged_crowd
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_squares

REWEIGHTED_SHARE = 0.975
# Standardised values are held within this during the fit, so that covariances keep their digits.
WILDEST = 1e6
# If more rows than this leave a column's dominant value, leaving it is ordinary.
COMMON_DEPARTURE = 0.02


class MCD(Detector):
    """The minimum covariance determinant: squared Mahalanobis distance from the tightest half.

    An ordinary row scores about the number of columns, of which there may be 2,500. The search is
    FastMCD followed by swaps of single rows, and need not find the exact minimum. A crowd of over
    12% of the rows is ranked first but not flagged; `blind_spots_` gives its size.

    Parameters
    ----------
    support_fraction : float, optional
        The share of the rows in the tight subset; by default (rows + columns + 1) / 2 rows.
    assume_centered : bool, default=False
        Fix the centre at the origin.

    Attributes
    ----------
    location_, covariance_, support_ : ndarray
        Corrected and reweighted at 97.5%, as in scikit-learn's `MinCovDet`. They are in the space
        that the method saw, which is scaled in a scan.
    raw_location_, raw_covariance_, raw_support_ : ndarray
        The same of the subset itself.

    Notes
    -----
    Where the subset lies on a hyperplane (an exact fit), the rows off it rank first, by their
    distance from it. A constant column, or one that repeats others, leaves the training rows
    unaffected, and a new row that breaks the relation is flagged.

    A category, and in a scan a column that is mostly one value, is given its robust spread, so that
    the others still count. Without scaling such a column is an exact fit, but the cut is set among
    the rows off the pile. With under two rows a column, each column's robust variance is added to
    the covariance.

    References
    ----------
    Rousseeuw and Van Driessen (1999), Technometrics 41(3).

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> a, noise, c = np.random.default_rng(0).normal(size=(3, 500))
    >>> table = np.column_stack([a, a + 0.1 * noise, c])
    >>> table[0] = 1, -1, 0
    >>> oddrow.MCD().fit(table).flagged_.nonzero()[0].tolist()
    [0]
    """

    support_fraction: float | None = None
    assume_centered: bool = False

    ellipsoid_: Ellipsoid = fitted()
    location_: Floats = fitted()
    covariance_: Floats = fitted()
    support_: Bools = fitted()
    raw_location_: Floats = fitted()
    raw_covariance_: Floats = fitted()
    raw_support_: Bools = fitted()
    calibrated_cut_: Cut = fitted()

    def _fit(self, X: Floats) -> Floats:
        one_of("assume_centered", self.assume_centered, (False, True))
        check_width(X, "MCD")
        scaling, order = Scaling.fit(X), content_order(X)
        if self.assume_centered:
            scaling = Scaling(np.zeros(X.shape[1]), np.hypot(scaling.unit, scaling.center))
        standard = np.clip(scaling.apply(X.take(order, axis=0)), -WILDEST, WILDEST)
        departures = np.count_nonzero(standard, axis=0) / len(X)
        width = max(1, int(np.count_nonzero(departures)))
        size, floor = self._support_size(len(X), width), self._floor(departures, len(X))
        common = (departures > COMMON_DEPARTURE) & (departures <= 0.5)

        def fit(kept: Ints | Bools, factor: float) -> tuple[Ellipsoid, Floats, Bools]:
            members = standard[kept]
            center = np.zeros(X.shape[1]) if self.assume_centered else members.mean(axis=0)
            members -= center
            covariance = members.T @ members / len(members)
            moved = Scaling(scaling.undo(center), scaling.unit)
            return (
                Ellipsoid.of(moved, factor * covariance + np.diag(floor)),
                _in_units(covariance, scaling),
                self._is_chosen(order[kept], len(X)),
            )

        tightest = tightest_subset(standard, size, floor, self.assume_centered, self._rng())
        raw, self.raw_covariance_, self.raw_support_ = fit(
            tightest, _consistency(width, size / len(X))
        )
        distances = raw.squared_distances(X, self.n_jobs)[order]
        is_kept = distances < chdtri(width, 1 - REWEIGHTED_SHARE)
        factor = _consistency(width, REWEIGHTED_SHARE)
        self.ellipsoid_, covariance, self.support_ = fit(
            is_kept if is_kept.sum() > min(width, size - 1) else tightest, factor
        )
        self.raw_location_, self.location_ = raw.scaling.center, self.ellipsoid_.scaling.center
        self.covariance_ = factor * covariance
        self.notes_.append(f"The tightest {size:,} rows, corrected and reweighted at 97.5%.")
        flat = np.count_nonzero(np.square(self.ellipsoid_.whitener).sum(axis=0) > 0.5 / FLAT)
        if flat > X.shape[1] - width:
            self.notes_.append("They lie on a hyperplane, so any rows off it rank first.")
        scores = self._score(X)
        leaves_pile = (X[:, common] != scaling.center[common]).any(axis=1)
        self.calibrated_cut_ = self._calibrate(scores, leaves_pile)
        return scores

    def _support_size(self, rows: int, width: int) -> int:
        if self.support_fraction is not None:
            share = number("support_fraction", self.support_fraction, 0, 1, inclusive=True)
            return max(2, int(share * rows))
        return min(rows, math.ceil((rows + min(width, rows // 2) + 1) / 2))

    def _floor(self, departures: Floats, rows: int) -> Floats:
        """What is added to each standardised variance."""
        assert self.embedding_ is not None
        if rows < 2 * np.count_nonzero(departures):
            self.notes_.append(
                "With under two rows a column, each column's robust variance was added to the "
                "covariance."
            )
            return (departures > 0).astype(float)
        return piled_axes(departures, self.embedding_).astype(float)

    def _is_chosen(self, chosen: Ints, rows: int) -> Bools:
        is_chosen = np.zeros(len(self.scored_), bool)
        is_chosen[chosen if rows == len(is_chosen) else np.flatnonzero(self.scored_)[chosen]] = True
        return is_chosen

    def _score(self, X: Floats) -> Floats:
        return self.ellipsoid_.squared_distances(X, self.n_jobs)

    def _default_cut(self, scores: Floats) -> Cut:
        return self.calibrated_cut_

    def _calibrate(self, scores: Floats, leaves_pile: Bools) -> Cut:
        """Rows off a common pile would all pass for a crowd of outliers, so they set the cut."""
        if leaves_pile.sum() >= 3 and np.median(scores[leaves_pile]) > 1e-4 / FLAT:
            self.blind_spots_.append(
                "A column that is mostly one value decides the ranking; scale='robust' lets the "
                "others count."
            )
            return calibrated_squares(scores[leaves_pile], self.population_)
        cut = calibrated_squares(scores, self.population_)
        self.blind_spots_ += unflagged_crowd(np.sqrt(scores), scores > cut.value)
        return cut

    def _compare(self, X: Floats) -> Attribution:
        assert self.embedding_ is not None
        return self.ellipsoid_.compare(X, self.embedding_)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((self._axes,), self.ellipsoid_.scaling.unit)


def _consistency(width: int, share: float) -> float:
    """What the covariance of the central `share` of a normal sample must be multiplied by."""
    return 1.0 if share >= 1 else float(share / chdtr(width + 2, chdtri(width, 1 - share)))


def _in_units(covariance: Floats, scaling: Scaling) -> Floats:
    with np.errstate(over="ignore"):
        return covariance * scaling.unit * scaling.unit[:, None]
