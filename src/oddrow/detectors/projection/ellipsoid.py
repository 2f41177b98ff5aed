"""Mahalanobis distances, and the cells to blame for them."""

from dataclasses import dataclass

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.errors import InputError
from oddrow.kernels.product import in_blocks, product
from oddrow.space.embedding import Embedding
from oddrow.space.envelope import Envelope
from oddrow.space.scaling import CONSTANT_UNIT, Scaling
from oddrow.support.arrays import Bools, Floats
from oddrow.support.stored import require_shape

# In standardised units, a variance under this is none: the rows lie on a hyperplane.
FLAT = 1e-10
# Memory grows with the square of the columns, and time with their cube.
WIDEST = 2500


@dataclass(frozen=True)
class Ellipsoid:
    """Rows standardised by `scaling`, then multiplied by `whitener`, have unit covariance."""

    scaling: Scaling
    whitener: Floats

    @classmethod
    def of(cls, scaling: Scaling, covariance: Floats) -> "Ellipsoid":
        """From the covariance of standardised rows, which may be singular."""
        variances, axes = principal_axes(covariance)
        return cls(scaling, axes / np.sqrt(variances))

    def whiten(self, rows: Floats) -> Floats:
        return product(self.scaling.apply(rows), self.whitener)

    def squared_distances(self, rows: Floats, n_jobs: int | None = None) -> Floats:
        return in_blocks(
            lambda block: squared_lengths(self.whiten(block)), rows, len(self.whitener), n_jobs
        )

    def compare(self, rows: Floats, embedding: Embedding) -> Attribution:
        """Blame a cell by how much of the distance goes when it takes its expected value."""
        standard = self.scaling.apply(rows)
        precisions = squared_lengths(self.whitener)
        surplus = standard @ self.whitener @ self.whitener.T / precisions
        falls = shares(surplus * np.sqrt(precisions)) ** 2
        # A wild cell makes its correlates look wrong too, so its own size breaks the deadlock.
        blame = falls * shares(0.5 + np.abs(standard))
        expected = self.scaling.undo(standard - surplus)
        return compare_with_expected(
            embedding, blame, expected, 2 * self.scaling.unit / np.sqrt(precisions)
        )

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.scaling.unit),) * 2, self.whitener)


def check_width(rows: Floats, method: str) -> None:
    if rows.shape[1] > WIDEST:
        raise InputError(
            f"{method} relates every pair of columns, and {rows.shape[1]:,} are too many (the "
            f"limit is {WIDEST:,}); choose fewer, or use the method knn or hdoutliers."
        )


def classical_fit(rows: Floats) -> tuple[Scaling, Floats]:
    """Means and standard deviations, and the correlation matrix (0 for a constant column)."""
    # Measuring from the middle of the range keeps sums finite, and constant columns exact.
    box = Envelope.around(rows)
    reach = box.high / 2 - box.low / 2
    middle, reach = box.low + reach, np.maximum(reach, np.finfo(float).tiny)
    steps = rows - middle
    steps /= reach
    mean = np.ones(len(rows)) @ steps / len(rows)
    steps -= mean
    covariance = steps.T @ steps / (len(rows) - 1)
    spread = np.sqrt(np.diag(covariance))
    center = middle + mean * reach
    constant = CONSTANT_UNIT * np.where(center == 0, 1, np.abs(center))
    scaling = Scaling(center, np.where(spread > 0, spread * reach, constant))
    spread = np.where(spread > 0, spread, 1)
    return scaling, covariance / np.outer(spread, spread)


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Variances, largest first and none under what rounding can resolve; axes as columns."""
    variances, axes = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], max(FLAT, 1e-14 * variances[-1])), axes[:, ::-1]


def piled_axes(departures: Floats, embedding: Embedding) -> Bools:
    """The axes in which a robust fit would find next to no spread, though leaving the median is
    ordinary there: categories and, if columns were scaled, those that are mostly one value.

    `departures` is each axis's share of rows off its median.
    """
    is_indicator = np.arange(len(departures)) >= len(embedding.numbers)
    # A pile a little under half still draws the tightest half towards itself.
    is_piled: Bools = (departures > 0) & (departures <= 0.6) & embedding.is_scaled
    return is_piled | is_indicator


def squared_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.square(rows).sum(axis=1)
    return lengths


def shares(amounts: Floats) -> Floats:
    """Magnitudes as shares of the largest in their row."""
    sizes = np.abs(amounts)
    relative: Floats = sizes / np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
    return relative


def compare_with_expected(
    embedding: Embedding, blame: Floats, expected: Floats, margin: Floats
) -> Attribution:
    """A comparison over the columns, from blame and expected points in the embedded space."""
    typical, low, high = (embedding.undo(expected + side * margin) for side in (0, -1, 1))
    return Attribution(embedding.by_column(blame), typical, low, high, "most rows like it")
