"""Projection depth."""

from dataclasses import replace

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import whole_number
from oddrow.detectors.per_column.robust_spread import medians_and_spreads
from oddrow.detectors.projection.ellipsoid import (
    Ellipsoid,
    check_width,
    classical_fit,
    piled_axes,
    shares,
)
from oddrow.kernels.product import in_blocks, product
from oddrow.space.sampling import content_order, spread_evenly
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.calibrated import unflagged_crowd
from oddrow.thresholds.cut import Cut

SAMPLE = 4096
# A hyperplane is laid through at most this many rows, however wide the table.
MOST_ANCHORS = 16
# In whitened units, a spread under this is rounding error.
NO_SPREAD, LEAST_FALLBACK = 1e-9, 1e-3


class Depth(Detector):
    """Stahel-Donoho outlyingness: |projection - median| / (1.4826 MAD), in the worst direction.

    Rotating, shearing or rescaling the columns, of which there may be 2,500, changes no score. A
    crowd of over 12% of the rows is ranked first but not flagged; `blind_spots_` gives its size.

    Parameters
    ----------
    n_directions : int, default=500
        Half are normals of hyperplanes through random rows, which outliers cannot bend, and half
        are random mixtures of rows. They give a lower bound on the true maximum, and a looser one
        as columns are added.

    Attributes
    ----------
    depth_ : ndarray of shape (n_rows,)
        The projection depth, 1 / (1 + score).

    Notes
    -----
    Medians and MADs come from up to 4,096 rows; where a MAD is zero, the mean deviation stands in.
    In a scan, categories and columns that are mostly one value keep their robust spread, so that
    they do not drown the others. That gives up exact affine invariance.

    References
    ----------
    Stahel (1981); Donoho (1982).

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> a, noise, c = np.random.default_rng(0).normal(size=(3, 500))
    >>> table = np.column_stack([a, a + 0.1 * noise, c])
    >>> table[0] = 1, -1, 0
    >>> oddrow.Depth().fit(table).flagged_.nonzero()[0].tolist()
    [0]
    """

    n_directions: int = 500

    ellipsoid_: Ellipsoid = fitted()
    directions_: Floats = fitted()
    medians_: Floats = fitted()

    def _fit(self, X: Floats) -> Floats:
        check_width(X, "Depth")
        count, rng = whole_number("n_directions", self.n_directions), self._rng()
        # Clipping only what rounding would not survive keeps the fit affine invariant.
        robust = Scaling.fit(X)
        with np.errstate(over="ignore"):
            tamed = np.clip(X, robust.center - 1e6 * robust.unit, robust.center + 1e6 * robust.unit)
        departures = (robust.center != X).mean(axis=0)
        if len(X) < 2 * np.count_nonzero(departures):
            # Whitening would put every row equally far out.
            ellipsoid = Ellipsoid(robust, np.eye(X.shape[1]))
            self.notes_.append(
                "With under two rows a column, the columns were only scaled, so the scores are not "
                "affine invariant."
            )
        else:
            ellipsoid = Ellipsoid.of(*classical_fit(tamed))
        # Mahalanobis distances give an order that affine changes keep; content breaks their ties.
        order = content_order(tamed)
        distances = ellipsoid.squared_distances(tamed, self.n_jobs)[order].astype(np.float32)
        order = order[np.argsort(distances, kind="stable")]
        white = ellipsoid.whiten(tamed[order[spread_evenly(len(X), SAMPLE, rng)]])
        self.ellipsoid_ = ellipsoid
        directions = _directions(white, count, rng)
        medians, spreads = np.empty((2, count))

        def measure(start: int, stop: int) -> None:
            medians[start:stop], spreads[start:stop] = medians_and_spreads(
                directions[start:stop] @ white.T, NO_SPREAD, LEAST_FALLBACK
            )

        run_blocks(measure, count, 50, self.n_jobs)
        weights = ellipsoid.whitener @ directions.T
        assert self.embedding_ is not None
        piled = piled_axes(departures, self.embedding_)
        units = robust.unit[piled] / ellipsoid.scaling.unit[piled]
        spreads = np.maximum(spreads, np.linalg.norm(weights[piled] * units[:, None], axis=0))
        self.directions_ = weights / spreads
        self.medians_ = medians / spreads
        self.notes_.append(f"{count:,} directions were drawn from the rows.")
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        return in_blocks(
            lambda block: np.abs(self._project(block)).max(axis=1),
            X,
            len(self.medians_),
            self.n_jobs,
        )

    def _default_cut(self, scores: Floats) -> Cut:
        cut = super()._default_cut(scores)
        self.blind_spots_ += unflagged_crowd(scores, scores > cut.value)
        return cut

    def _project(self, X: Floats) -> Floats:
        standard = self.ellipsoid_.scaling.apply(X)
        projections: Floats = product(standard, self.directions_) - self.medians_
        return projections

    def _compare(self, X: Floats) -> Attribution:
        """Blame the cells that carry the row outwards in its worst direction."""
        assert self.embedding_ is not None
        projections = self._project(X)
        worst = np.abs(projections).argmax(axis=1)
        outwards = self.directions_.T[worst] * np.sign(projections[np.arange(len(X)), worst, None])
        parts = self.embedding_.by_column(outwards * self.ellipsoid_.scaling.apply(X))
        blame = shares(np.maximum(parts, 0)) ** 2
        return replace(self.ellipsoid_.compare(X, self.embedding_), blame=blame)

    @property
    def depth_(self) -> Floats:
        return 1 / (1 + self.scores_)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((self._axes,), self.ellipsoid_.scaling.unit)
        require_shape((self._axes, None), self.directions_)
        require_shape(self.directions_.shape[1:], self.medians_)


def _directions(white: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Unit vectors, as (count, columns), from whitened rows."""
    rows = len(white)
    mixed = white[spread_evenly(rows, 1024, rng)]
    directions = rng.uniform(-1, 1, (count, len(mixed))) @ mixed
    rank = int(np.sum(np.square(white).mean(axis=0) > 1e-3))
    if rank > 1:
        # A hyperplane through half of the rows would have a MAD of zero.
        through = min(rank, MOST_ANCHORS, max(2, rows // 4))
        anchors = white[rng.integers(rows, size=(count // 2, through))]
        edges = anchors[:, 1:] - anchors[:, :1]
        # What is left of a mixture, less its part along the edges, is normal to all of them.
        along = np.linalg.pinv(edges, rtol=1e-9) @ (edges @ directions[: len(edges), :, None])
        directions[: len(edges)] -= along[:, :, 0]
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    units: Floats = directions / np.maximum(lengths, 1e-300)
    return units
