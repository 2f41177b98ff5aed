"""Relative density, also known as simplified LOF."""

from typing import Literal

import numpy as np

from oddrow.detectors.distance.locations import by_row
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.parameters import one_of
from oddrow.neighbors.density import LocalDensity
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted


class RelativeDensity(NeighborDetector):
    """Scores a row by its neighbours' mean density over its own: about 1 inside a cluster.

    This is LOF without the smoothing by reachability, also called simplified LOF. It is easier to
    explain, and noisier at small k.

    Parameters
    ----------
    n_neighbors : int, optional
        k, not counting the row: 20 by default, or a third of the distinct rows if that is less.
    ties : {"include", "exactly_k"}, default="include"
        Whether rows tied with the k-th neighbour count, as for `LOF`.

    Attributes
    ----------
    n_neighbors_ : int
        The k that was used.
    density_ : ndarray of shape (n_rows,)
        One over the mean distance to a row's neighbours.

    Notes
    -----
    A pile of more than k identical rows is taken to be spread out: no distance to it counts as less
    than its mean distance to the k + 1 nearest locations, its own included. The rows beside it then
    keep ordinary scores. Data without such a pile gives the published formula.

    References
    ----------
    Jiang, Li and Zheng (2011).

    Examples
    --------
    >>> import oddrow
    >>> model = oddrow.RelativeDensity(2).fit([0, 1, 3, 7, 30])
    >>> model.density_.round(2).tolist(), model.scores_[-1:].round(2).tolist()
    ([0.5, 0.67, 0.4, 0.2, 0.04], [7.5])
    """

    n_neighbors: int | None = None
    ties: Literal["include", "exactly_k"] = "include"

    n_neighbors_: int = fitted()
    local_density_: LocalDensity = fitted()

    def _fit(self, X: Floats) -> Floats:
        one_of("ties", self.ties, ("include", "exactly_k"))
        index = self._build_index(X)
        self.n_neighbors_ = k = self._neighbor_count(self.n_neighbors, 20, len(X), len(index))
        self.notes_.append(f"k = {k}, not counting the row itself.")
        around, piles = self._neighborhoods(None), index.counts > k
        spreads = np.zeros((len(index), 1))
        spreads[piles, 0] = around.distances[piles, : k + 1].mean(axis=1)
        self.local_density_ = LocalDensity.fit(around, spreads)
        scores: Floats = self.local_density_.factors[index.locations, 0]
        return scores

    def _score(self, X: Floats) -> Floats:
        return self.local_density_.factors_or_twins(self._neighborhoods(X))[:, 0]

    @property
    def density_(self) -> Floats:
        densities = self.local_density_.lrd[:, 0] * self.index_.metric.unit
        return by_row(densities, self.index_, self.scored_)

    def _neighborhoods(self, queries: Floats | None) -> Neighborhoods:
        exactly_k = self.ties == "exactly_k"
        return Neighborhoods(
            self.index_, [self.n_neighbors_], queries, exactly_k=exactly_k, widen_piles=True
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes)
        self.local_density_.require_fit(len(self.index_), [self.n_neighbors_])
