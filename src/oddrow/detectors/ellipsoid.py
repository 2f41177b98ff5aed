"""Mahalanobis distances, and the cells to blame for them."""

from dataclasses import dataclass

import numpy as np

from oddrow.arrays import Floats
from oddrow.detectors.comparison import Comparison
from oddrow.kernels.product import in_blocks, product
from oddrow.table.embedding import Embedding
from oddrow.table.scaling import CONSTANT_UNIT, Scaling

# In standardised units, a variance under this is none: the rows lie on a hyperplane.
FLAT = 1e-10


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

    def compare(self, rows: Floats, embedding: Embedding) -> Comparison:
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


def classical_fit(rows: Floats) -> tuple[Scaling, Floats]:
    """Means and standard deviations, and the correlation matrix (0 for a constant column)."""
    # Halving and measuring from the first row keep sums finite, and constant columns exact.
    steps = rows / 2
    steps -= rows[0] / 2
    reach = np.maximum(np.abs(steps).max(axis=0), np.finfo(float).tiny)
    steps /= reach
    mean = np.ones(len(rows)) @ steps / len(rows)
    steps -= mean
    covariance = steps.T @ steps / (len(rows) - 1)
    spread = np.sqrt(np.diag(covariance))
    center = 2 * (rows[0] / 2 + mean * reach)
    constant = CONSTANT_UNIT * np.where(center == 0, 1, np.abs(center))
    scaling = Scaling(center, np.where(spread > 0, 2 * spread * reach, constant))
    spread = np.where(spread > 0, spread, 1)
    return scaling, covariance / np.outer(spread, spread)


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Variances, largest first and none under what rounding can resolve; axes as columns."""
    variances, axes = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], max(FLAT, 1e-14 * variances[-1])), axes[:, ::-1]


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
) -> Comparison:
    """A comparison over the columns, from blame and expected points in the embedded space."""
    typical, low, high = (embedding.undo(expected + side * margin) for side in (0, -1, 1))
    return Comparison(embedding.by_column(blame), typical, low, high, "most rows like it")
