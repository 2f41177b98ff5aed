"""Cluster-based outlier detection: whole clusters are outliers."""

import math
from fractions import Fraction

import numpy as np

from oddrow.detectors.clusters.cluster_base import ClusterDetector
from oddrow.detectors.clusters.one_pass import Clusters
from oddrow.detectors.parameters import number
from oddrow.support.arrays import Floats, Ints
from oddrow.thresholds.cut import TIE, Cut, above_all, below


class CBOD(ClusterDetector):
    """Scores a row by its cluster's mean distance to the other clusters, weighted by their sizes.

    The remotest clusters are flagged until they hold `epsilon` of the rows; the last is left out if
    that would flag more than `max_share` (1 gives the book's plain rule). `outlier_clusters_` lists
    them. A new row takes the score of its nearest cluster, or one above the cut if that cluster is
    beyond the radius.
    """

    epsilon: float = 0.05
    max_share: float = 0.5

    def _judge(self, X: Floats, labels: Ints, before: Clusters) -> Floats:
        return self.clusters_.factors[labels]

    def _score(self, X: Floats) -> Floats:
        labels, distances, _ = self.clusters_.measure(X, self.n_jobs)
        scores, excess = self.clusters_.factors[labels], distances - self.radius_
        unknown = np.nextafter(np.maximum(scores, self.default_cut_.value) + excess, np.inf)
        return np.where(excess > 0, unknown, scores)

    def _default_cut(self, scores: Floats) -> Cut:
        epsilon, max_share = (
            Fraction(str(number(name, getattr(self, name), 0, 1, inclusive=True)))
            for name in ("epsilon", "max_share")
        )
        factors, sizes = self.cluster_factors_, self.cluster_sizes_
        order, rows = np.argsort(-factors, kind="stable"), int(sizes.sum())
        value = above_all(factors)
        if epsilon:
            last = factors[order[np.searchsorted(sizes[order].cumsum(), math.ceil(epsilon * rows))]]
            value = below(factors, last)
            if int(sizes[factors > value].sum()) > max_share * rows:
                value = float(last + TIE * last)
        is_outlier = factors > value
        return Cut(
            value,
            f"the remotest clusters, taken whole, towards {100 * self.epsilon:g}% of the rows: "
            f"{is_outlier.sum():,} of {len(sizes):,}, holding {sizes[is_outlier].sum() / rows:.1%}",
        )

    @property
    def outlier_clusters_(self) -> Ints:
        return np.flatnonzero(self.cluster_factors_ > self.threshold_)
