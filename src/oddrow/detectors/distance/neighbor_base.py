"""What the detectors that work from nearest neighbours have in common."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number, whole_number
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.metric import Metric
from oddrow.neighbors.sparse_index import SparseIndex
from oddrow.space.embedding import Embedding
from oddrow.space.sparse import SparseRows
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require

COMPARED_ROWS = 20


class NeighborDetector(Detector):
    """Keeps the training rows in `index_`.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        "euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "precomputed", or anything
        else that scikit-learn's `pairwise_distances` takes. Sparse input stays
        sparse under the Euclidean, Manhattan and cosine distances, unless it is to be scaled.
    p : float, default=2
        The exponent of the Minkowski distance.
    """

    _: KW_ONLY
    metric: str | Callable[..., float] = "euclidean"
    p: float = 2

    index_: NeighborIndex = fitted()

    far_rows = "seen"

    def _metric(self) -> Metric:
        return Metric(self.metric, self.p if self.p == np.inf else number("p", self.p))

    def _build_index(self, X: Floats | SparseRows) -> NeighborIndex:
        if isinstance(X, SparseRows):
            self.index_ = SparseIndex.over(X, self._metric(), self.n_jobs)
        else:
            self.index_ = NeighborIndex.build(X, self._metric(), self.n_jobs)
        return self.index_

    def _can_fit_sparse(self) -> bool:
        return self.scale != "robust" and SparseIndex.can_measure(self._metric())

    def _is_fit_sparse(self) -> bool:
        return isinstance(self.index_, SparseIndex)

    def _neighbor_count(
        self, asked: Any, usual: int, rows: int, distinct: int | None = None
    ) -> int:
        """The k to use. By default it shrinks with few (distinct) rows, or all would look alike."""
        fitting = min(usual, max(1, (distinct or rows) // 3))
        if asked is None:
            return fitting
        if whole_number("n_neighbors", asked) < rows:
            return int(asked)
        self.notes_.append(f"{rows} rows cannot have {asked} neighbours each; {fitting} were used.")
        return fitting

    def _needs_own_units(self) -> bool:
        return self.metric == "precomputed"

    def _compare(self, X: Floats) -> Attribution | None:
        assert self.embedding_ is not None
        flagged = self.index_.locations[self.flagged_[self.scored_]]
        return compare_with_nearest(self.index_, self.embedding_, X, flagged)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require(len(self.index_.locations) == self.scored_.sum())


def compare_with_nearest(
    index: NeighborIndex, embedding: Embedding, X: Floats, flagged: Ints | None = None
) -> Attribution | None:
    """Blame the columns in which rows lie off the nearest locations, preferring unflagged ones."""
    if index.metric.name in ("cosine", "precomputed") or len(index) < 2 or not index.points.size:
        return None
    count = min(COMPARED_ROWS, max(1, len(index) // 6))
    distances, nearest = index.nearest(3 * count + 1, X)
    is_flagged = np.isin(nearest, [] if flagged is None else flagged)
    preference = np.argsort(is_flagged + 2 * (distances == 0), axis=1, kind="stable")
    around = index.points[np.take_along_axis(nearest, preference[:, :count], 1)] / index.metric.unit
    steps = np.abs(X - np.quantile(around, 0.5, axis=1, method="lower"))
    steps /= np.maximum(steps.max(axis=1, keepdims=True), np.finfo(float).tiny)
    cells = embedding.undo(around.reshape(-1, X.shape[1])).reshape(len(X), count, -1)
    cells.sort(axis=1)
    basis = f"the {count} most similar rows" if count > 1 else "the most similar rows"
    blame = embedding.by_column(steps * steps)
    return Attribution(blame, cells[:, count // 2], cells[:, 0], cells[:, -1], basis)
