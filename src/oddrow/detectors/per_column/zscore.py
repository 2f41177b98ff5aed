"""Distance from the mean, in standard deviations."""

import math
from numbers import Real
from statistics import NormalDist

from oddrow.detectors.parameters import number, whole_number
from oddrow.detectors.per_column.column_rule import MomentRule
from oddrow.detectors.per_column.fences import Ruler
from oddrow.errors import InputError
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted
from oddrow.thresholds.cut import Cut

USUAL_THRESHOLD = 3.0


def two_sided_tail(threshold: float) -> float:
    """The chance that a normal value lies more than this many standard deviations out."""
    return math.erfc(max(threshold, 0) / math.sqrt(2))


class ZScore(MomentRule):
    """Flags values more than `threshold` (3) standard deviations from the mean.

    It keeps only each column's count, mean and spread. So `partial_fit` absorbs more rows and
    `merge` adds two fits, and both give the fences of one fit to all the rows.

    Parameters
    ----------
    alpha : float, optional
        The chance of flagging a normal value, which then sets the threshold.
    ddof : int, default=1
        The variance divides by n - `ddof`.

    Attributes
    ----------
    scale_ : ndarray of shape (n_columns,)
        The standard deviations.
    alpha_ : float
        The chance that a normal value lies beyond the fences.

    Notes
    -----
    No z-score among n values exceeds (n - 1) / sqrt(n), so a threshold of 3 needs 11 values.
    `blind_spots_` says when it is out of reach.

    References
    ----------
    Shiffler (1988), The American Statistician 42(1).

    Examples
    --------
    >>> import oddrow
    >>> rule = oddrow.ZScore().fit([1, 2, 3])
    >>> rule.upper_.tolist()
    [5.0]
    >>> rule.merge(oddrow.ZScore().fit([4, 5])).center_.tolist()
    [3.0]
    """

    alpha: float | None = None
    ddof: int = 1

    scale_: Floats = fitted()

    @property
    def alpha_(self) -> float:
        return two_sided_tail(self.threshold_)

    def _own_cut(self) -> Cut:
        value = USUAL_THRESHOLD
        if self.alpha is not None:
            value = -NormalDist().inv_cdf(number("alpha", self.alpha, 1e-300, 1) / 2)
        return Cut(
            value,
            f"more than {value:.4g} standard deviations from the mean "
            f"(alpha = {two_sided_tail(value):.3g}, ddof = {self.ddof})",
        )

    def _learn(self, X: Floats) -> None:
        if self.alpha is not None and isinstance(self.threshold, Real):
            raise InputError("Both alpha and threshold are given; choose one.")
        ddof = whole_number("ddof", self.ddof, 0)
        self.notes_.append(f"The variance divides by n{f' - {ddof}' if ddof else ''}.")
        super()._learn(X)

    def _settle(self) -> None:
        self.center_, self.scale_ = self.moments_.center(), self.moments_.sigma(self.ddof)
        self.ruler_ = Ruler.of(self.center_, self.center_, self.scale_, self._fence_score())

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        self._find_moment_blind_spots(X, scores, self.ddof)
