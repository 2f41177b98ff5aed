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

    A new row takes the score of its nearest cluster, or one above the cut if that cluster is beyond
    the radius. Clusters with equal factors are flagged together, and `top` and `contamination` flag
    whole clusters too. `partial_fit` and `merge` absorb more rows.

    Parameters
    ----------
    epsilon : float, default=0.05
        The remotest clusters are flagged until they hold this share of the rows, also in clean
        data.
    max_share : float, default=0.5
        The last of them is left out if it would flag more than this. 1 gives the published rule.

    Attributes
    ----------
    outlier_clusters_ : ndarray of int
        The clusters that are flagged.

    References
    ----------
    Jiang and An (2008), FSKD.

    Examples
    --------
    >>> import oddrow
    >>> x, y = [1, 1, 1, 2, 2, 2, 6, 2, 3, 5, 5], [2, 3, 1, 1, 2, 3, 8, 4, 2, 7, 2]
    >>> model = oddrow.CBOD(radius=2.5).fit({"x": x, "y": y})
    >>> model.cluster_factors_.round(2).tolist(), model.outlier_clusters_.tolist()
    ([1.47, 5.19, 3.37], [1])
    >>> model.classify([[2, 2.5], [6, 7], [12, 12]]).tolist()
    ['normal', 'outlier', 'unknown']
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
