"""Distance to the nearest neighbours."""

from typing import Literal

import numpy as np

from oddrow.arrays import Floats
from oddrow.detectors.neighbor_base import NeighborDetector
from oddrow.detectors.parameters import one_of
from oddrow.neighbors.neighborhoods import Neighborhoods


class KNN(NeighborDetector):
    """Scores a row by its distance to its k-th nearest other row, or its mean distance to them.

    `n_neighbors` is 5 by default, and fewer on a table of under 15 rows. With `aggregate="mean"`,
    rows tied with the k-th neighbour count too.
    """

    n_neighbors: int | None = None
    aggregate: Literal["kth", "mean"] = "kth"

    def _fit(self, X: Floats) -> Floats:
        one_of("aggregate", self.aggregate, ("kth", "mean"))
        self.n_neighbors_ = self._neighbor_count(self.n_neighbors, 5, len(X))
        self.notes_.append(f"k = {self.n_neighbors_}, not counting the row itself.")
        index = self._build_index(X)
        self.location_scores_ = self._measure(Neighborhoods(index, [self.n_neighbors_]))
        return self.location_scores_[index.locations]

    def _score(self, X: Floats) -> Floats:
        around = Neighborhoods(self.index_, [self.n_neighbors_], X)
        return np.where(
            around.twins < 0, self._measure(around), self.location_scores_[around.twins]
        )

    def _measure(self, around: Neighborhoods) -> Floats:
        return (around.k_distances if self.aggregate == "kth" else around.mean_distance())[:, 0]
