"""What the detectors built on one-pass clustering have in common."""

from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import UpdatableDetector
from oddrow.detectors.clusters.mixed_space import MixedSpace
from oddrow.detectors.clusters.one_pass import Clusters
from oddrow.detectors.lengths import length_or_auto
from oddrow.errors import InputError
from oddrow.space.profile import LEVELS
from oddrow.support.arrays import Floats, Ints, spread_over
from oddrow.support.stored import fitted

# The automatic radius lies this many standard deviations above the mean distance between rows.
DEVIATIONS = 0.5


class ClusterDetector(UpdatableDetector):
    """Keeps cluster summaries in `clusters_`, and no rows.

    Parameters
    ----------
    radius : float or "auto", default="auto"
        Rows are visited once, in order. One joins the nearest cluster if that is within the radius,
        and otherwise starts its own. "auto" is the mean distance between rows plus half its
        standard deviation, over all pairs or a seeded 20,000.

    Attributes
    ----------
    labels_ : ndarray of int of shape (n_rows,)
        Each row's cluster, numbered by creation.
    cluster_sizes_, cluster_factors_ : ndarray of shape (n_clusters,)
        Each cluster's rows, and its mean distance to the others, weighted by their sizes.
    cluster_summaries_ : list of dict
        Each cluster's means, in the data's units, and its counts of categories.
    radius_ : float
        The radius that was used.
    pair_distances_ : (float, float) or None
        The mean and the standard deviation that an automatic radius came from.
    """

    radius: float | Literal["auto"] = "auto"

    clusters_: Clusters = fitted()
    labels_: Ints = fitted()
    pair_distances_: tuple[float, float] | None = fitted()

    takes_cells = True
    lengths = ("radius",)

    def _judge(self, X: Floats, labels: Ints, before: Clusters) -> Floats:
        """Score the rows that have just taken `before` to `clusters_`."""
        raise NotImplementedError

    def _merge_state(self, other: Self, theirs: Clusters, labels: Ints, before: Clusters) -> None:
        """Take in what `other` knows beside its clusters, which have joined those in `labels`."""

    def _fit(self, X: Floats) -> Floats:
        radius, rng, is_scaled = (
            length_or_auto("radius", self.radius),
            self._rng(),
            self._is_scaled(),
        )
        space = MixedSpace.fit(X, self.schema_, is_scaled, rng)
        self.notes_.append(
            "Numbers were scaled so that the bulk of each column spans about 1, the distance "
            "between two categories; values beyond it count by their logarithm."
            if is_scaled
            else "Numbers were used in their own units."
        )
        self.pair_distances_ = None
        if radius is None:
            self.pair_distances_ = mean, spread = space.pair_distances(X, rng)
            radius = mean + DEVIATIONS * spread
        self.notes_.append(f"Rows were clustered in their given order, with radius {radius:.4g}.")
        self.clusters_ = Clusters.empty(space, radius)
        return self._update(X)

    def _update(self, X: Floats) -> Floats:
        before = self._with_known_levels()
        self.clusters_, labels = before.absorb(X)
        self.labels_ = spread_over(labels, self.scored_, -1)
        return self._judge(X, labels, before)

    def _compare(self, X: Floats) -> Attribution:
        """Both scores measure distance from the bulk, so that is what a row is compared with."""
        blame, typical = self.clusters_.departures(X)
        low, high = np.full((2, X.shape[1]), np.nan)
        if self.profile_ is not None:
            low, high = self.profile_.quantiles[:, np.searchsorted(LEVELS, [0.05, 0.95])].T
        typical, low, high = (np.broadcast_to(each, X.shape) for each in (typical, low, high))
        return Attribution(blame, typical, low, high, "9 in 10 ordinary rows")

    def classify(self, X: Any) -> NDArray[np.str_]:
        """For each row "normal", "outlier", or "unknown" if no cluster is within the radius."""
        cells = self.cells(X)
        scores, distances = self.score_cells(cells), self.clusters_.measure(cells, self.n_jobs)[1]
        cases = [np.isnan(scores), distances > self.radius_, scores > self.threshold_]
        return np.select(cases, ["not scored", "unknown", "outlier"], "normal")

    def nearest_cluster(self, X: Any) -> tuple[Ints, Floats]:
        """Each row's nearest cluster, and its distance from it."""
        cells = self.cells(X)
        return self.clusters_.measure(cells, self.n_jobs)[:2]

    def summary_of(self, cells: Floats) -> Self:
        """A model to `merge`, with this radius and scaling, that has absorbed only these cells."""
        self._check_fitted()
        part, cells = copy(self), cells[~np.isnan(cells).all(axis=1)]
        part.clusters_ = Clusters.empty(self.clusters_.space, self.radius_)
        if len(cells):
            part.scored_ = np.ones(len(cells), bool)
            part.scores_ = part._update(cells)
            part._follow_clusters(cells, float(part.scores_.max()))
            part.adopt_cut(part.cut_)
        return part

    def merge(self, other: Self) -> Self:
        """Absorb the clusters of a model fitted on other rows, keeping this radius and scaling.

        Clusters move whole, so the outcome can differ from that of one pass over all the rows.
        `scores_` and `flagged_` still describe this model's last rows, as they were then scored.
        """
        self._check_fitted()
        other._check_fitted()
        own, given = ([(c.name, c.kind) for c in each.schema_.columns] for each in (self, other))
        if type(other) is not type(self) or own != given:
            raise InputError("The models differ in method or columns; merge only like with like.")
        if not len(other.clusters_):
            return self
        levels = tuple(map(_union, self.schema_.levels, other.schema_.levels))
        self.schema_ = replace(self.schema_, levels=levels)
        before = self._with_known_levels()
        theirs = other.clusters_.moved_to(before.space, other.schema_, self.schema_)
        self.clusters_, labels = before.merge(theirs)
        self._merge_state(other, theirs, labels, before)
        box = other.overrides_.envelope
        assert box is not None
        corners = np.stack([box.low, box.high])
        corners[np.isinf(corners)] = np.nan
        # Only one level or several matters of a category's codes, which differ between the models.
        for at in np.flatnonzero(self.schema_.is_category):
            corners[:, at] = 0, max(len(levels[at]) - 1, 0)
        self._follow_clusters(corners, other.overrides_.ceiling)
        return self

    def _follow_clusters(self, cells: Floats, highest_score: float) -> None:
        """Bring the cut, and the range outside which a row is far, up to date."""
        follows_model = self.cut_ == self.default_cut_
        self.default_cut_ = self._default_cut(self.scores_)
        self.overrides_ = self.overrides_.updated(cells, np.array([highest_score]), self._bar())
        self.cut_ = self.default_cut_ if follows_model else self.cut_
        self.threshold_, self.offset_ = self.cut_.value, -self.cut_.value

    @property
    def radius_(self) -> float:
        return self.clusters_.radius

    @property
    def cluster_sizes_(self) -> Ints:
        return self.clusters_.sizes.astype(np.int64)

    @property
    def cluster_factors_(self) -> Floats:
        return self.clusters_.factors

    @property
    def cluster_summaries_(self) -> list[dict[str, Any]]:
        return self.clusters_.describe(self.schema_)

    def _with_known_levels(self) -> Clusters:
        """The clusters, with a slot for each level that has since been appended to the schema."""
        space = self.clusters_.space
        widths = np.diff(space.placement.slot_starts) - 2
        levels = list(self.schema_.levels)
        for at, width in zip(space.placement.categories, widths, strict=True):
            levels[at] = levels[at][:width]
        was = replace(self.schema_, levels=tuple(levels))
        return self.clusters_.moved_to(space.with_levels_of(self.schema_), was, self.schema_)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.clusters_.space.require_columns_of(self.schema_)


def _union(known: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    folded = {level.lower() for level in known}
    return known + tuple(level for level in more if level.lower() not in folded)
