"""Reconstruction error of a small neural network."""

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.canonical import column_order
from oddrow.detectors.parameters import number, whole_number
from oddrow.detectors.projection.ellipsoid import compare_with_expected, shares, squared_lengths
from oddrow.detectors.projection.network import Network, train
from oddrow.kernels.product import in_blocks
from oddrow.space.sampling import sample_rows, spread_evenly
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require, require_indices, require_shape
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_through

SAMPLE = 20_000
# The network sees values up to this many robust spreads out; the rest counts as error.
CLIP = 3.0
# Training rows are rounded to this grid, so that rounding error cannot steer the training.
GRID = 2.0**-8
# Training rows are too few beyond this many spreads for the network to follow them closely.
FOLLOWED = 2.3
# No column is trusted to be rebuilt more closely than this share of its spread.
LEAST_ERROR = 0.1


class Autoencoder(Detector):
    """Rebuilds a row through a bottleneck, and sums its squared errors over the usual ones.

    It always scales the columns. Outliers are not learnt, since a row's weight falls as its error
    grows, the inputs are shaken by noise, and values beyond three robust spreads are clipped.

    Parameters
    ----------
    bottleneck : int, optional
        Linear units: 2, or 3 from five inputs up. Raise it for more degrees of freedom.
    hidden : int, default=24
        The tanh units on each side of the bottleneck.
    steps : int, optional
        Batches of 128, drawn from up to 20,000 rows: by default 100 + rows, up to 1,000.
    learning_rate : float, default=0.01
        Adam's step size.
    noise : float, default=0.6
        In robust spreads. It fades during training.

    Notes
    -----
    The default cut is never below the error that the ordinary tails of the columns cause, so a row
    close to the surface may rank first without being flagged. Training is seeded, but its last
    digits depend on the machine's BLAS; a saved model does not.

    References
    ----------
    Hawkins, He, Williams and Baxter (2002), DaWaK.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> u, v = np.random.default_rng(0).uniform(-1, 1, (2, 1000))
    >>> bowl = np.column_stack([u, v, u * u + v * v])
    >>> bowl[0] = 0, 0, 1
    >>> int(oddrow.Autoencoder().fit(bowl).scores_.argmax())
    0
    """

    bottleneck: int | None = None
    hidden: int = 24
    steps: int | None = None
    learning_rate: float = 0.01
    noise: float = 0.6

    scaling_: Scaling = fitted()
    columns_: Ints = fitted()
    network_: Network = fitted()
    usual_errors_: Floats = fitted()
    tail_error_: float = fitted()

    def _fit(self, X: Floats) -> Floats:
        rows, width = X.shape
        narrow = (2 if width < 5 else 3) if self.bottleneck is None else self.bottleneck
        steps = min(1000, 100 + rows) if self.steps is None else self.steps
        rng = self._rng()
        sample = X[sample_rows(X, SAMPLE, rng)]
        self.scaling_ = Scaling.fit(sample)
        standard = np.rint(np.clip(self.scaling_.apply(sample), -CLIP, CLIP) / GRID) * GRID
        self.columns_ = column_order(standard)
        self.network_ = train(
            standard.take(self.columns_, axis=1).astype(np.float32),
            whole_number("hidden", self.hidden),
            whole_number("bottleneck", narrow),
            whole_number("steps", steps),
            number("learning_rate", self.learning_rate, 0, 1),
            number("noise", self.noise, 0, CLIP, inclusive=True),
            rng,
        )
        errors = self._errors(sample[spread_evenly(len(sample), 2000, rng)]).clip(-CLIP, CLIP)
        self.usual_errors_ = np.hypot(np.sqrt(np.square(errors).mean(axis=0)), LEAST_ERROR)
        self.tail_error_ = self._tail_error(np.abs(self.scaling_.apply(sample)))
        self.notes_.append(
            f"A bottleneck of {narrow} for {width} robustly scaled inputs, {steps:,} steps."
        )
        return self._score(X)

    def _tail_error(self, sizes: Floats) -> float:
        """The score to expect of a row in its columns' ordinary tails, which is no outlier."""
        largest = sizes.max(axis=1)
        ordinary = sizes[largest <= calibrated_cut(largest, self.population_).value]
        errors = np.maximum(ordinary - FOLLOWED, 0) / self.usual_errors_
        return float(squared_lengths(errors).max(initial=0))

    def _errors(self, X: Floats) -> Floats:
        standard = self.scaling_.apply(X)
        inputs = np.clip(standard.take(self.columns_, axis=1), -CLIP, CLIP)
        standard[:, self.columns_] -= self.network_.rebuild(inputs)
        return standard

    def _score(self, X: Floats) -> Floats:
        widest = max(X.shape[1], self.network_.layers[0].shape[1])
        return in_blocks(
            lambda block: squared_lengths(self._errors(block) / self.usual_errors_),
            X,
            widest,
            self.n_jobs,
        )

    def _default_cut(self, scores: Floats) -> Cut:
        return calibrated_through(
            np.sqrt(scores), self.population_, lambda root: max(root * root, self.tail_error_)
        )

    def _compare(self, X: Floats) -> Attribution:
        assert self.embedding_ is not None
        errors = self._errors(X)
        rebuilt = self.scaling_.undo(self.scaling_.apply(X) - errors)
        blame = shares(errors / self.usual_errors_) ** 2
        margins = 2 * self.usual_errors_ * self.scaling_.unit
        return compare_with_expected(self.embedding_, blame, rebuilt, margins)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        inputs = self._axes
        require_shape((inputs,), self.scaling_.unit, self.columns_, self.usual_errors_)
        require_indices(self.columns_, inputs)
        for layer in self.network_.layers:
            require_shape((inputs + 1, None), layer)
            inputs = layer.shape[1]
        require(self.network_.layers and inputs == self._axes)
