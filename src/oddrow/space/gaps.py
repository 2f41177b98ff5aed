"""What the other numbers of a row lead one to expect of a cell. This is how gaps are filled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddrow.kernels.columns import fill_gaps
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, for_kernel
from oddrow.support.stored import require_shape

# Above this many columns, a cell is expected to be its column's median.
WIDEST = 128
CLIP = 4.0
RIDGE = 0.01


@dataclass(frozen=True)
class Associations:
    """A normal model of standardised numbers, with outliers clipped before it was fitted.

    Filling a gap with the median would push its row off the pattern that correlated columns
    follow, and so make an outlier of it.
    """

    scaling: Scaling
    precision: Floats | None

    @classmethod
    def fit(cls, sample: Floats, scaling: Scaling | None = None) -> "Associations":
        scaling = scaling or Scaling.fit(sample)
        rows, width = sample.shape
        if not 1 < width <= WIDEST:
            return cls(scaling, None)
        standard = np.clip(scaling.apply(sample), -CLIP, CLIP)
        present = np.isfinite(standard).astype(float)
        standard[present == 0] = 0.0
        squares = np.sqrt(np.square(standard).T @ present)
        correlation = standard.T @ standard / np.maximum(squares * squares.T, 1e-12)
        # Few shared rows say little about a pair; pairwise estimates also need repair to be valid.
        shared = present.T @ present
        correlation *= shared / (shared + 1 + width * (1 - shared / rows) + width / 4)
        np.fill_diagonal(correlation, 1.0)
        variances, axes = np.linalg.eigh(correlation)
        spread = np.maximum(np.diag(squares) / np.sqrt(np.maximum(np.diag(shared), 1)), 0.1)
        precision = (axes / np.maximum(variances, RIDGE)) @ axes.T / np.outer(spread, spread)
        return cls(scaling, precision)

    @cached_property
    def correlation(self) -> Floats:
        if self.precision is None:
            return np.eye(len(self.scaling.unit))
        covariance = np.linalg.inv(self.precision)
        spread = np.sqrt(np.diag(covariance))
        return np.asarray(covariance / np.outer(spread, spread))

    def fill(self, values: Floats) -> Floats:
        """The values with every gap filled; the same array if there is none."""
        is_gap = np.isnan(values)
        if not is_gap.any():
            return values
        rows = np.flatnonzero(is_gap.any(axis=1))
        filled = values.copy()
        expected = self.scaling.undo(self._standard_without_gaps(values[rows]))
        filled[rows] = np.where(is_gap[rows], expected, values[rows])
        return filled

    def expect(self, values: Floats) -> tuple[Floats, Floats]:
        """For every cell, its expectation given the rest of its row; and each column's error."""
        if self.precision is None:
            return np.broadcast_to(self.scaling.center, values.shape), self.scaling.unit
        # One wild cell must not make the others look wrong.
        standard = np.clip(self._standard_without_gaps(values), -CLIP, CLIP)
        diagonal = np.diag(self.precision)
        expected = standard - standard @ self.precision / diagonal
        return self.scaling.undo(expected), self.scaling.unit / np.sqrt(diagonal)

    def _standard_without_gaps(self, values: Floats) -> Floats:
        standard = np.ascontiguousarray(self.scaling.apply(values))
        if self.precision is None or not np.isnan(standard).any():
            return np.nan_to_num(standard)
        width = len(self.precision)
        require_shape((None, width), standard)
        workspace = np.empty(width, np.int64), np.empty((width, width + 1))
        fill_gaps(standard, for_kernel(self.precision), *workspace)
        return standard

    def _validate_stored(self, width: int) -> None:
        if self.precision is not None:
            require_shape((len(self.scaling.unit),) * 2, self.precision)
