"""Distance to the nearest neighbours."""

from typing import Any, Literal

import numpy as np

from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.estimator import clone
from oddrow.detectors.inputs import learn_rows
from oddrow.detectors.parameters import one_of, whole_number
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.neighbors.pruning import most_distant
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require_indices


class KNN(NeighborDetector):
    """Scores a row by its distance to its k-th nearest other row, or its mean distance to them.

    A row is never its own neighbour, but its copies are. If only the first few rows matter,
    `strangest` finds them without measuring the rest.

    Parameters
    ----------
    n_neighbors : int, optional
        k: 5 by default, and fewer on a table of under 15 rows.
    aggregate : {"kth", "mean"}, default="kth"
        With "mean", rows tied with the k-th neighbour count too.

    Attributes
    ----------
    n_neighbors_ : int
        The k that was used.

    References
    ----------
    Ramaswamy, Rastogi and Shim (2000), SIGMOD.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.KNN(1).fit([0, 1, 3, 7, 30]).scores_.tolist()
    [1.0, 1.0, 2.0, 4.0, 23.0]
    >>> oddrow.KNN(2, aggregate="mean").fit([0, 1, 3, 7, 30]).scores_.tolist()
    [2.0, 1.5, 2.5, 5.0, 25.0]
    """

    n_neighbors: int | None = None
    aggregate: Literal["kth", "mean"] = "kth"

    n_neighbors_: int = fitted()
    location_scores_: Floats = fitted()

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

    def strangest(self, X: Any, count: int) -> tuple[Ints, Floats]:
        """The `count` highest-scoring rows, with ties, and their scores, as `fit` would give them.

        This is quicker than `fit`, since it gives up on a row once it cannot be among them. The
        detector is not fitted by it.
        """
        one_of("aggregate", self.aggregate, ("kth",))
        worker = clone(self)
        usable = worker._start(learn_rows(X, keep_sparse=self._can_fit_sparse()))
        k = worker._neighbor_count(self.n_neighbors, 5, len(usable))
        index = worker._build_index(worker._encode(usable))
        rows, scores = most_distant(index, k, whole_number("count", count))
        return np.flatnonzero(worker.scored_)[rows], scores

    def _measure(self, around: Neighborhoods) -> Floats:
        return (around.k_distances if self.aggregate == "kth" else around.mean_distance())[:, 0]

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes, self.location_scores_)
        require_indices(self.n_neighbors_, len(self.index_.locations), 1)
