"""Noise under density-based clustering."""

from copy import copy
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.detectors.base import Detector
from oddrow.detectors.clusters.connected import connected_clusters
from oddrow.detectors.clusters.plane import clusters_in_plane
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.estimator import clone
from oddrow.detectors.lengths import length_or_auto
from oddrow.detectors.parameters import number, whole_number
from oddrow.kernels.components import least_reach
from oddrow.neighbors.neighborhoods import BLOCK, Neighborhoods
from oddrow.support.arrays import Floats, Ints, for_kernel, spread_over
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted, require
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut

# Fewer rows are searched too soon for a grid to be worth compiling.
FEWEST_IN_A_GRID = 20_000
# What only a neighbour search can give.
SEARCHED = ("scores_", "index_", "core_distances_", "location_scores_", "overrides_")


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

    Notes
    -----
    For many rows of two columns, with `eps` given, a grid finds the labels and flags. The scores
    take several times as long, and are worked out when first used.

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

    def fit_rows(self, rows: Rows, *, is_scan: bool = False, population: int | None = None) -> Self:
        """In two columns a grid finds the clusters, and the scores wait until they are used."""
        vars(self).pop("_waiting", None)
        if is_scan or not self._suits_a_grid(rows):
            return super().fit_rows(rows, is_scan=is_scan, population=population)
        X = self._encode(self._start(rows, is_scan, population))
        self.min_samples_ = self._least_rows(len(X))
        self._adopt_eps(number("eps", self.eps))
        if not (found := clusters_in_plane(X, self.eps_, self.min_samples_, self.n_jobs)):
            return super().fit_rows(rows, population=population)
        for name in SEARCHED:
            vars(self).pop(name, None)
        self._waiting = clone(self), Rows(rows.schema, rows.cells.copy()), found[1]
        self.labels_ = spread_over(found[0], self.scored_, -1)
        self.flagged_, self.profile_ = (self.labels_ < 0) & self.scored_, None
        self.default_cut_ = self.cut_ = self._default_cut(X)
        self.threshold_, self.offset_ = self.eps_, -self.eps_
        return self

    def _suits_a_grid(self, rows: Rows) -> bool:
        cuts = self.top, self.contamination, self.threshold
        return (
            len(rows) >= FEWEST_IN_A_GRID
            and [(each.kind, each.valid) for each in rows.schema.columns] == [("number", None)] * 2
            and isinstance(rows.cells, np.ndarray)
            and (self.metric, *cuts) == ("euclidean", None, None, None)
            and isinstance(self.eps, Real)
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in SEARCHED and (waiting := vars(self).get("_waiting")):
                searched = Detector.fit_rows(copy(waiting[0]), waiting[1])
                vars(self).update({each: getattr(searched, each) for each in SEARCHED})
                vars(self).pop("_waiting", None)
            return object.__getattribute__(self, name)

    def _least_rows(self, rows: int) -> int:
        if self.min_samples is None:
            return self._neighbor_count(None, 4, rows) + 1
        return whole_number("min_samples", self.min_samples)

    def _adopt_eps(self, eps: float) -> None:
        self.eps_ = eps
        self.notes_.append(f"eps = {eps:.4g}; min_samples = {self.min_samples_}, counting the row.")

    def _fit(self, X: Floats) -> Floats:
        eps = length_or_auto("eps", self.eps)
        index = self._build_index(X)
        self.min_samples_ = self._least_rows(len(X))
        around = Neighborhoods(index, [min(self.min_samples_, len(X)) - 1])
        self.core_distances_ = around.k_distances[:, 0]
        if eps is None:
            eps = calibrated_cut(self.core_distances_[index.locations]).value
        self._adopt_eps(eps)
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
        if waiting := vars(self).get("_waiting"):
            return np.flatnonzero(self.scored_).compress(waiting[2])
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
