"""Noise under density-based clustering."""

from typing import Literal

import numpy as np

from oddrow.detectors.clusters.connected import connected_clusters
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.lengths import length_or_auto
from oddrow.detectors.parameters import whole_number
from oddrow.kernels.components import least_reach
from oddrow.neighbors.neighborhoods import BLOCK, Neighborhoods
from oddrow.support.arrays import Floats, Ints, for_kernel, spread_over
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted, require
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut


class DBSCAN(NeighborDetector):
    """Scores a row by the smallest `eps` at which it would not be noise, and flags the noise.

    A row is core if `min_samples` rows lie within `eps`. Core rows within `eps` of each other share
    a cluster, other rows within `eps` of one are its border, and the rest are noise. A new row is
    noise unless a core row reaches it or it would be core itself. Memory is linear in rows at any
    `eps`.

    Parameters
    ----------
    eps : float or "auto", default="auto"
        "auto" takes the point where the tail of `k_distance_curve_` runs out, so that clean data
        has next to no noise. To part clusters that touch, give a smaller one.
    min_samples : int, optional
        Counting the row itself: 5 by default, and fewer on a table of under 12 rows.

    Attributes
    ----------
    labels_, core_sample_indices_ : ndarray of int
        As in scikit-learn, numbering included.
    k_distance_curve_ : ndarray of shape (n_rows,)
        The least `eps` at which each row is core, in descending order.
    eps_, min_samples_
        The parameters that were used.

    References
    ----------
    Ester, Kriegel, Sander and Xu (1996), KDD.

    Examples
    --------
    >>> import oddrow
    >>> model = oddrow.DBSCAN(eps=1, min_samples=3).fit([0, 1, 2, 3, 10, 11, 12, 20])
    >>> model.labels_.tolist(), model.scores_[-2:].tolist()
    ([0, 0, 0, 0, 1, 1, 1, -1], [1.0, 8.0])
    >>> model.predict([[1.5], [6]]).tolist()
    [1, -1]
    """

    eps: float | Literal["auto"] = "auto"
    min_samples: int | None = None

    eps_: float = fitted()
    min_samples_: int = fitted()
    labels_: Ints = fitted()
    core_distances_: Floats = fitted()
    location_scores_: Floats = fitted()

    lengths = ("eps",)

    def _fit(self, X: Floats) -> Floats:
        eps = length_or_auto("eps", self.eps)
        index = self._build_index(X)
        if self.min_samples is None:
            self.min_samples_ = self._neighbor_count(None, 4, len(X)) + 1
        else:
            self.min_samples_ = whole_number("min_samples", self.min_samples)
        around = Neighborhoods(index, [min(self.min_samples_, len(X)) - 1])
        self.core_distances_ = around.k_distances[:, 0]
        if eps is None:
            eps = calibrated_cut(self.core_distances_[index.locations]).value
        self.eps_ = eps
        self.notes_.append(f"eps = {eps:.4g}; min_samples = {self.min_samples_}, counting the row.")
        if self.min_samples_ > len(X):
            self.notes_.append(f"{len(X)} rows are too few for any to be core, so all are noise.")
            self.core_distances_ = self.core_distances_ + np.nextafter(eps, np.inf)
        labels = connected_clusters(around, self.core_distances_ <= eps, eps)
        self.labels_ = spread_over(labels[index.locations], self.scored_, -1)
        self.location_scores_ = self._reach(around, self.core_distances_.copy())
        return self.location_scores_[index.locations]

    def _score(self, X: Floats) -> Floats:
        """A new row is no noise if it would be core itself, or a core row reaches it."""
        rows = len(self.index_.locations)
        around = Neighborhoods(self.index_, [min(self.min_samples_ - 1, rows)], X)
        own = around.k_distances[:, 0] if self.min_samples_ <= rows + 1 else np.full(len(X), np.inf)
        twins = around.twins
        return np.where(twins < 0, self._reach(around, own), self.location_scores_[twins])

    def _reach(self, around: Neighborhoods, own: Floats) -> Floats:
        core = for_kernel(self.core_distances_)
        run_blocks(
            lambda start, stop: least_reach(
                around.distances, around.indices, core, start, stop, own
            ),
            len(own),
            4 * BLOCK,
            self.n_jobs,
        )
        return own

    def _default_cut(self, scores: Floats) -> Cut:
        origin = ", where the tail of the k-distance curve ends" if self.eps == "auto" else ""
        return Cut(self.eps_, f"noise at eps = {self.eps_:.4g}{origin}")

    @property
    def core_sample_indices_(self) -> Ints:
        return np.flatnonzero(self.scored_)[
            self.core_distances_[self.index_.locations] <= self.eps_
        ]

    @property
    def k_distance_curve_(self) -> Floats:
        """The least `eps` at which each row is core, in descending order."""
        return np.sort(self.core_distances_[self.index_.locations])[::-1]

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes, self.location_scores_, self.core_distances_)
        require(self.min_samples_ > 0)
