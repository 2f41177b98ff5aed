"""Distance along the principal axes."""

from numbers import Integral

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number, whole_number
from oddrow.detectors.projection.ellipsoid import (
    Ellipsoid,
    check_width,
    classical_fit,
    principal_axes,
)
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_squares


class PCA(Detector):
    """Sums a row's squared principal components, each divided by its variance.

    With every component this is the squared Mahalanobis distance, and units do not matter. There
    may be 2,500 columns.

    Parameters
    ----------
    n_components : int or float, optional
        Keep this many leading components, or this share of the variance. The others share their
        mean variance, as in probabilistic PCA, and so measure the reconstruction error. Units then
        matter: pass `scale="robust"` or use a scan. By default all are kept, but with under two
        rows a column only one for every ten rows.

    Attributes
    ----------
    n_components_ : int
        The number that was kept.

    Notes
    -----
    Outliers take part in the fit, so no training row can score above (n - 1)^2 / n; `blind_spots_`
    says when the cut is higher. Use `MCD` on small tables and against crowds.

    References
    ----------
    Shyu, Chen, Sarinnapakorn and Chang (2003), ICDM workshops.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> a, noise, c = np.random.default_rng(0).normal(size=(3, 500))
    >>> table = np.column_stack([a, a + 0.1 * noise, c])
    >>> table[0] = 1, -1, 0
    >>> oddrow.PCA().fit(table).flagged_.nonzero()[0].tolist()
    [0]
    """

    n_components: int | float | None = None

    ellipsoid_: Ellipsoid = fitted()
    n_components_: int = fitted()

    def _fit(self, X: Floats) -> Floats:
        check_width(X, "PCA")
        rows, width = X.shape
        scaling, covariance = classical_fit(X)
        varying = np.diag(covariance) > 0
        # With under two rows a column, every row would have an axis almost to itself.
        is_wide = rows < 2 * varying.sum()
        if self.n_components is not None and varying.any():
            # Which axes lead depends on the columns' units, so these must be kept.
            common = scaling.unit[varying].max()
            ratios = np.where(varying, scaling.unit, 0) / common
            scaling = Scaling(scaling.center, np.full(width, common))
            covariance = covariance * np.outer(ratios, ratios)
        variances, axes = principal_axes(covariance)
        usual = _shared_axes(scaling.apply(X) @ axes[:, : rows // 10]) if is_wide else width
        self.n_components_ = kept = self._kept(variances, usual)
        if kept < width:
            variances[kept:] = variances[kept : max(kept + 1, rows)].mean()
        self.notes_.append(f"{kept} of {width} principal components have a variance of their own.")
        self.ellipsoid_ = Ellipsoid(scaling, axes / np.sqrt(variances))
        return self._score(X)

    def _kept(self, variances: Floats, usual: int) -> int:
        if self.n_components is None:
            return usual
        if isinstance(self.n_components, Integral):
            return min(whole_number("n_components", self.n_components), len(variances))
        share = number("n_components", self.n_components, 0, 1)
        return int(np.searchsorted(np.cumsum(variances), share * variances.sum(), "right")) + 1

    def _score(self, X: Floats) -> Floats:
        return self.ellipsoid_.squared_distances(X, self.n_jobs)

    def _default_cut(self, scores: Floats) -> Cut:
        cut = calibrated_squares(scores, self.population_)
        if cut.value >= (len(scores) - 1) ** 2 / len(scores):
            self.blind_spots_.append(
                f"Among {len(scores):,} rows, an outlier stretches the axes so much that it cannot "
                "reach the cut; MCD does not have this limit."
            )
        return cut

    def _compare(self, X: Floats) -> Attribution:
        assert self.embedding_ is not None
        return self.ellipsoid_.compare(X, self.embedding_)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((self._axes,), self.ellipsoid_.scaling.unit)


def _shared_axes(components: Floats) -> int:
    """How many axes come before the first that is mostly one row's, and so would hide that row."""
    squares = np.square(components)
    return int(np.append(squares.max(axis=0) > squares.sum(axis=0) / 2, True).argmax())
