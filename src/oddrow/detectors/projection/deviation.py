"""The exception set: the rows whose removal most reduces a table's variance."""

import numpy as np

from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number
from oddrow.detectors.projection.ellipsoid import squared_lengths
from oddrow.kernels.product import in_blocks
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Bools, Floats
from oddrow.support.stored import fitted, require, require_shape
from oddrow.thresholds.cut import TIE, Cut
from oddrow.thresholds.rescaled import calibrated_through

MOST_PASSES = 10


class Deviation(Detector):
    """Finds the set of rows with the largest smoothing factor, and scores rows against the rest.

    Dissimilarity is the variance, summed over the columns, so their units matter. A set's smoothing
    factor is the number of other rows times the fall in dissimilarity when the set is removed. A
    row's score is the factor that it would have alone among the rows outside the best set, over
    their dissimilarity: -1 at their mean, and about 0 for a typical row.

    Parameters
    ----------
    max_share : float, default=0.25
        The largest share of the rows that the set may hold.

    Attributes
    ----------
    exception_set_ : ndarray of bool of shape (n_rows,)
        The best set found. Clean data has one too, so flags come from the cut.
    smoothing_factor_ : float
        Its factor.

    Notes
    -----
    The paper takes rows as they come. Here each of at most ten passes sorts them by distance from
    the mean of those kept and tries every split, so row order decides nothing.

    References
    ----------
    Arning, Agrawal and Raghavan (1996), KDD.

    Examples
    --------
    >>> import oddrow
    >>> model = oddrow.Deviation().fit([1, 4, 4, 4])
    >>> model.exception_set_.tolist(), round(model.smoothing_factor_, 4)
    ([True, False, False, False], 5.0625)
    """

    max_share: float = 0.25

    scaling_: Scaling = fitted()
    kept_: int = fitted()
    dissimilarity_: float = fitted()
    exception_set_: Bools = fitted()
    smoothing_factor_: float = fitted()

    far_rows = "seen"

    def _fit(self, X: Floats) -> Floats:
        most = int(number("max_share", self.max_share, 0, 0.5, inclusive=True) * len(X))
        robust = Scaling.fit(X)
        varying = robust.unit[(X[0] != X).any(axis=0)]
        unit = np.full(X.shape[1], (varying if len(varying) else robust.unit).max())
        common = Scaling(robust.center, unit)
        rows = common.apply(X)
        is_exception, factor = _exception_set(rows, most)
        rest = rows[~is_exception]
        self.scaling_ = Scaling(common.undo(rest.mean(axis=0)), unit)
        dissimilarity = float(rest.var(axis=0).sum())
        # If the rest are all alike, the table's robust spread stands in for theirs.
        self.kept_, self.dissimilarity_ = len(rest), dissimilarity if dissimilarity > 1e-20 else 1.0
        self.exception_set_ = np.zeros(len(self.scored_), bool)
        self.exception_set_[self.scored_] = is_exception
        self.smoothing_factor_ = factor * float(unit[0]) * float(unit[0])
        self.notes_.append(f"The exception set holds {len(X) - len(rest):,} rows.")
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        return self._factors(self._squared_distances(X))

    def _squared_distances(self, X: Floats) -> Floats:
        return in_blocks(
            lambda block: squared_lengths(self.scaling_.apply(block)), X, X.shape[1], self.n_jobs
        )

    def _factors(self, squared_distances: Floats) -> Floats:
        share = self.kept_ / (self.kept_ + 1)
        return share * (share * squared_distances / self.dissimilarity_ - 1)

    def _default_cut(self, scores: Floats) -> Cut:
        lowest = float(self._factors(np.zeros(1))[0])
        return calibrated_through(
            np.sqrt(scores - lowest), self.population_, lambda root: root * root + lowest + TIE
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((self._axes,), self.scaling_.unit)
        require(self.kept_ > 0)


def _exception_set(rows: Floats, most: int) -> tuple[Bools, float]:
    """The best set found, and its smoothing factor.

    The rows kept by the best set are those nearest their own mean. So each pass orders the rows by
    distance from a centre, tries every split of that order with running sums, and moves the centre.
    The paper instead takes rows as they come, which misses exceptions that come early.
    """
    count, center = len(rows), np.zeros(rows.shape[1])
    best, is_exception, sizes = 0.0, np.zeros(count, bool), np.arange(count - most, count + 1)
    for _ in range(MOST_PASSES):
        steps = rows - center
        squares = squared_lengths(steps)
        order = np.argsort(squares)
        squares = squares[order]
        means = np.cumsum(steps[order], axis=0)[sizes - 1] / sizes[:, None]
        variances = np.cumsum(squares)[sizes - 1] / sizes - squared_lengths(means)
        factors = sizes * (variances[-1] - variances)
        # Rows equally far out stay together, so that their order decides nothing.
        factors[:-1][np.diff(squares[sizes[0] - 1 :]) <= TIE * squares[sizes[:-1]]] = 0
        split = int(factors.argmax())
        if factors[split] <= best * (1 + TIE):
            break
        best, center = float(factors[split]), center + means[split]
        is_exception[:] = False
        is_exception[order[sizes[split] :]] = True
    return is_exception, best
