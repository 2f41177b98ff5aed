"""An index on scikit-learn's search, for its special metrics."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddrow.kernels.distinct import distinct_rows
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.metric import Metric
from oddrow.space.sparse import SparseRows, is_sparse
from oddrow.support.arrays import Floats, Ints


@dataclass(eq=False)
class LibraryIndex(NeighborIndex):
    """Collapses identical rows as its base does, but holds no points and serves `nearest`."""

    search: Any = None

    @classmethod
    def around(cls, rows: Any, search: Any) -> "LibraryIndex":
        """`search` is a `NearestNeighbors`, which is fitted here on the distinct rows."""
        firsts, locations = distinct_rows(_fingerprints(rows))
        points, counts = np.empty((len(firsts), 0)), np.bincount(locations)
        search.fit(rows[firsts])
        return cls(points, counts, locations, firsts, Metric(), search.n_jobs, search=search)

    def nearest_with_ties(self, k: int, queries: Any = None) -> tuple[Floats, Ints, list[Any]]:
        k = min(k, len(self))
        if queries is not None:
            distances, indices = self.search.kneighbors(queries, k)
            return distances.astype(np.float64), indices.astype(np.int64), []
        distances, indices = np.zeros((len(self), k)), np.empty((len(self), k), np.int64)
        indices[:, 0] = np.arange(len(self))
        if k > 1:
            distances[:, 1:], indices[:, 1:] = self.search.kneighbors(None, k - 1)
        return distances, indices, []


def _fingerprints(rows: Any) -> Floats:
    return SparseRows.of(rows).fingerprints() if is_sparse(rows) else np.asarray(rows + 0.0, float)
