"""The local outlier factor."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from oddrow.detectors.distance.locations import by_row
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.detectors.parameters import one_of, whole_number
from oddrow.errors import InputError
from oddrow.kernels.neighborhood import largest_over_sizes
from oddrow.neighbors.density import LocalDensity
from oddrow.neighbors.density_bounds import ClusterBounds, cluster_bounds, row_bounds
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted


class LOF(NeighborDetector):
    """The local outlier factor: a row's neighbours' density over its own, about 1 in a cluster.

    Parameters
    ----------
    n_neighbors : int or range, optional
        k, not counting the row: 20 by default, or a third of the distinct rows if that is less. A
        range, such as `range(10, 51)`, gives the maximum over it from one search, as the paper
        advises. The attributes, `reachability` and the bounds are then for its largest k.
    ties : {"include", "exactly_k"}, default="include"
        "include" keeps every row tied with the k-th neighbour, as the LOF paper and R's dbscan do;
        "exactly_k" follows scikit-learn.

    Attributes
    ----------
    n_neighbors_ : int
        The k that was used.
    k_distance_, lrd_ : ndarray of shape (n_rows,)
        Each row's distance to its k-th nearest other row, and its local reachability density.

    Notes
    -----
    A row with k or more copies would have an infinite density. Such a row, and only such a row,
    takes the distance to its k-th nearest other location as its k-distance.

    References
    ----------
    Breunig, Kriegel, Ng and Sander (2000), SIGMOD.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.LOF(2).fit([0, 1, 3, 7, 30]).scores_.round(2).tolist()
    [0.92, 1.2, 0.92, 1.83, 7.5]
    >>> oddrow.LOF(3).fit([5] * 5 + [5.1, 5.3, 5.6, 6, 40]).scores_[-2:].round(1).tolist()
    [1.2, 58.3]
    """

    n_neighbors: int | range | None = None
    ties: Literal["include", "exactly_k"] = "include"

    sizes_: list[int] = fitted()
    n_neighbors_: int = fitted()
    density_: LocalDensity = fitted()

    def _fit(self, X: Floats) -> Floats:
        one_of("ties", self.ties, ("include", "exactly_k"))
        index = self._build_index(X)
        self.sizes_ = self._sizes(len(X))
        first, self.n_neighbors_ = self.sizes_[0], self.sizes_[-1]
        size = (
            f"k = {first}"
            if len(self.sizes_) == 1
            else f"The maximum over k = {first} to {self.n_neighbors_}"
        )
        tied = "included" if self.ties == "include" else "left out"
        self.notes_.append(f"{size}, not counting the row itself; further tied rows are {tied}.")
        self.density_ = LocalDensity.fit(self._neighborhoods(None))
        return largest_over_sizes(self.density_.factors)[index.locations]

    def _score(self, X: Floats) -> Floats:
        return largest_over_sizes(self.density_.factors_or_twins(self._neighborhoods(X)))

    @property
    def k_distance_(self) -> Floats:
        return by_row(self.density_.floors[:, -1], self.index_, self.scored_)

    @property
    def lrd_(self) -> Floats:
        return by_row(self.density_.lrd[:, -1] * self.index_.metric.unit, self.index_, self.scored_)

    def reachability(self, row: int) -> tuple[Ints, Floats]:
        """A training row's neighbours, nearest first, and its reachability distance to each."""
        if not self.scored_[row]:
            raise InputError(f"Row {row} has no values, so no neighbours; choose another row.")
        rows = np.flatnonzero(self.scored_)
        own = self.index_.locations[np.searchsorted(rows, row % len(self.scored_))]
        k_distances = self.density_.floors[:, -1]
        distances = np.full(len(self.index_), np.inf)
        for found in self.index_.within(k_distances[own], np.array([own])):
            distances[found.indices] = found.distances
        locations = self.index_.locations
        near = np.flatnonzero(np.isfinite(distances[locations]) & (rows != row % len(self.scored_)))
        near = near[np.lexsort((locations[near], distances[locations[near]]))]
        if self.ties == "exactly_k":
            near = near[: self.n_neighbors_]
        return rows[near], np.maximum(distances, k_distances)[locations[near]]

    def row_bounds(self) -> tuple[Floats, Floats]:
        """Theorem 1: for each training row, a lower and an upper bound on its factor.

        Call a row's reachability distances to its neighbours direct, and theirs indirect. The
        factor lies from min direct / max indirect to max direct / min indirect.
        """
        lower, upper = row_bounds(self.index_, self.density_.floors[:, -1])
        return by_row(lower, self.index_, self.scored_), by_row(upper, self.index_, self.scored_)

    def cluster_bounds(self, rows: ArrayLike) -> ClusterBounds:
        """Lemma 1: bounds for any row that is among `rows` with its neighbours and theirs.

        With `epsilon` the largest reachability distance between two of the rows over the smallest,
        minus 1, the factor lies from 1 / (1 + epsilon) to 1 + epsilon.
        """
        is_member = np.zeros(len(self.scored_), bool)
        is_member[np.asarray(rows)] = True
        members = self.index_.locations[is_member[self.scored_]]
        if len(members) < 2:
            raise InputError("Bounds need a pair of rows with values; give two rows or more.")
        return cluster_bounds(self.index_, self.density_.floors[:, -1], members)

    def _sizes(self, rows: int) -> list[int]:
        if isinstance(self.n_neighbors, str):
            raise InputError(
                f"n_neighbors is {self.n_neighbors!r}; give a whole number or a range, which the "
                "command line writes as 10..50."
            )
        if not isinstance(self.n_neighbors, range):
            return [self._neighbor_count(self.n_neighbors, 20, rows, len(self.index_))]
        smallest = whole_number("The start of n_neighbors", min(self.n_neighbors, default=0))
        sizes = sorted(size for size in self.n_neighbors if size < rows)
        return sizes or [self._neighbor_count(smallest, 20, rows)]

    def _neighborhoods(self, queries: Floats | None) -> Neighborhoods:
        exactly_k = self.ties == "exactly_k"
        return Neighborhoods(
            self.index_, self.sizes_, queries, exactly_k=exactly_k, widen_piles=True
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes)
        self.density_.require_fit(len(self.index_), self.sizes_)
