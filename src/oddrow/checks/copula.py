"""Ranks that do not go together as they usually do, whatever the shapes of their columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.histogram import Histogram
from oddrow.checks.purposes.model import DESCRIPTIVE
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.kernels.crowds import rotate
from oddrow.support.arrays import Floats, Singles, for_kernel
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require_shape

MOST_COLUMNS, COVARIANCE_ROWS, ROWS_AT_ONCE = 300, 20_000, 8192
LEAST_RIDGE = 0.01


@dataclass(frozen=True)
class Copula(Check):
    """The Mahalanobis distance of normal scores. It helps to order rows, and flags none."""

    histograms: tuple[Histogram, ...]
    whitening: Singles

    name = "copula"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        fitted = (
            Histogram.fit(sample, at) for at in sample.filled_columns_for(*DESCRIPTIVE, "formula")
        )
        # More than two labels have no order.
        histograms = tuple(each for each in fitted if each.levels is None or len(each.levels) == 2)
        if not 1 < len(histograms) <= min(MOST_COLUMNS, len(sample)):
            return None
        scores = _normal_scores(histograms, sample.skim(COVARIANCE_ROWS), slice(None)).astype(float)
        variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
        ridge = LEAST_RIDGE + (len(histograms) / len(scores)) ** 2
        return cls(histograms, (axes / np.sqrt(variances + ridge)).astype(np.float32))

    def signals(self, rows: Rows) -> dict[str, Floats]:
        def measure(start: int, stop: int) -> Floats:
            scores = _normal_scores(self.histograms, rows, slice(start, stop))
            whitened = np.zeros_like(scores)
            rotate(scores, for_kernel(self.whitening, np.float32), whitened)
            return np.asarray(np.linalg.norm(whitened, axis=1), float)

        parts = run_blocks(measure, len(rows), ROWS_AT_ONCE, rows.n_jobs)
        return {"rank distance": np.concatenate([np.empty(0), *parts])}

    def _validate_stored(self, width: int) -> None:
        require_shape((max(len(self.histograms), 1),) * 2, self.whitening)


def _normal_scores(histograms: tuple[Histogram, ...], rows: Rows, part: slice) -> Singles:
    scores = [each.normal_scores[each.bins(rows)[part]] for each in histograms]
    return np.stack(scores, axis=1, dtype=np.float32)
