"""Two-stage outlier detection: cluster the rows, then measure each against all the clusters."""

from typing import NamedTuple, Self

import numpy as np

from oddrow.detectors.clusters.cluster_base import ClusterDetector
from oddrow.detectors.clusters.one_pass import Clusters
from oddrow.detectors.parameters import number
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.cut import TIE, Cut


class FactorMoments(NamedTuple):
    """For each group of scores: how many, their mean, and their summed squared deviations.

    Scores are multiplied by the space's `unit` here, so that their squares fit a float.
    """

    sizes: Floats
    means: Floats
    squares: Floats

    def pooled(self, labels: Ints) -> "FactorMoments":
        sizes = np.asarray(np.bincount(labels, self.sizes), np.float64)
        means = np.bincount(labels, self.sizes * self.means) / sizes
        squares = self.squares + self.sizes * np.square(self.means - means[labels])
        return FactorMoments(sizes, means, np.asarray(np.bincount(labels, squares), np.float64))

    def shifted(self, before: Clusters, after: Clusters) -> "FactorMoments":
        """The rows are gone, so their scores are taken to move as their cluster's own does."""
        shift = before.mean_distances_to(after) - before.mean_distances_to(before)
        return self._replace(means=self.means + shift * after.space.unit)


class TOD(ClusterDetector):
    """Scores a row by its mean distance to one-pass clusters, weighted by their sizes.

    `partial_fit` and `merge` absorb more rows, and `classify` tells new behaviour from old.

    Parameters
    ----------
    beta : float, default=1.0
        Rows more than this many standard deviations above the mean score are flagged. The published
        1 flags a sizeable share of clean data; use `threshold="calibrated"` if the table may hold
        no outlier.

    Attributes
    ----------
    score_mean_, score_sd_ : float
        After an update or a merge they are estimates: the earlier rows are gone, and their scores
        are taken to move as their cluster's own does.

    References
    ----------
    Jiang, Li and Zheng (2011). The example is theirs, reconstructed from the printed centres and
    statistics.

    Examples
    --------
    >>> import oddrow
    >>> x, y = [1, 1, 1, 2, 2, 2, 6, 2, 3, 5, 5], [2, 3, 1, 1, 2, 3, 8, 4, 2, 7, 2]
    >>> model = oddrow.TOD(radius=2.5).fit({"x": x, "y": y})
    >>> model.cluster_sizes_.tolist(), round(model.score_mean_, 2), round(model.score_sd_, 2)
    ([8, 2, 1], 2.94, 1.29)
    >>> model.flagged_.nonzero()[0].tolist()
    [6, 9]
    """

    beta: float = 1.0

    moments_: FactorMoments = fitted()
    score_mean_: float = fitted()
    score_sd_: float = fitted()

    def _judge(self, X: Floats, labels: Ints, before: Clusters) -> Floats:
        scores = self._score(X)
        each = FactorMoments(np.ones(len(X)), scores * before.space.unit, np.zeros(len(X)))
        self._pool(each, labels, before)
        return scores

    def _score(self, X: Floats) -> Floats:
        return self.clusters_.measure(X, self.n_jobs)[2]

    def _merge_state(self, other: Self, theirs: Clusters, labels: Ints, before: Clusters) -> None:
        (sizes, means, squares), ratio = (
            other.moments_,
            before.space.unit / other.clusters_.space.unit,
        )
        added = FactorMoments(sizes, means * ratio, squares * ratio * ratio)
        self._pool(added.shifted(theirs, self.clusters_), labels, before)

    def _pool(self, added: FactorMoments, labels: Ints, before: Clusters) -> None:
        if len(before):
            earlier = self.moments_.shifted(before, self.clusters_)
            added = FactorMoments(*map(np.append, earlier, added))
            labels = np.append(np.arange(len(before)), labels)
        self.moments_ = added.pooled(labels)
        whole = self.moments_.pooled(np.zeros(len(self.clusters_), np.int64))
        (rows, mean, squares), unit = np.ravel(whole), self.clusters_.space.unit
        self.score_mean_ = float(mean / unit)
        self.score_sd_ = float(np.sqrt(squares / max(rows - 1, 1)) / unit)

    def _default_cut(self, scores: Floats) -> Cut:
        beta = number("beta", self.beta, inclusive=True)
        value = self.score_mean_ + max(beta * self.score_sd_, TIE * self.score_mean_)
        return Cut(value, f"scores above {value:.4g}: their mean plus {beta:g} standard deviations")

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((len(self.clusters_),), *self.moments_)
