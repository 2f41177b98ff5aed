"""scikit-learn's `LocalOutlierFactor`, on oddrow's engine."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import neighbors
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from oddrow.neighbors.density import LocalDensity
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.library_index import LibraryIndex
from oddrow.neighbors.metric import Metric
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.neighbors.sparse_index import SparseIndex
from oddrow.space.sparse import SparseRows, is_worth_keeping_sparse
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require

Base: Any = neighbors.LocalOutlierFactor


def _scores_new_rows(estimator: Any) -> bool:
    if not estimator.novelty:
        raise AttributeError("score_samples is not available when novelty=False; set it to True.")
    return True


@dataclass(init=False, repr=False, eq=False)
class LocalOutlierFactor(Base):  # type: ignore[misc]
    """A drop-in for `sklearn.neighbors.LocalOutlierFactor`, and a subclass of it.

    The signature, both `novelty` modes, the attributes, `kneighbors`, dtypes, errors and warnings
    are scikit-learn's, as are exactly k neighbours and a cut at 1.5.

    Parameters
    ----------
    n_neighbors : int, default=20
        k, not counting the row.
    algorithm, leaf_size
        They are checked, but the engine picks its own route.
    metric, p, metric_params
        The distance, as in scikit-learn. Minkowski, cosine and dense precomputed distances use
        oddrow's engine; other metrics use scikit-learn's search, and are no faster.
    contamination : "auto" or float, default="auto"
        The share of the training rows to flag; "auto" cuts at 1.5.
    novelty : bool, default=False
        Whether new rows are to be scored, in place of the training rows.
    n_jobs : int, optional
        The number of threads; None means all cores.

    Attributes
    ----------
    negative_outlier_factor_ : ndarray of shape (n_rows,)
        Minus each training row's factor.
    offset_ : float
        Rows below it are outliers.
    n_neighbors_, n_samples_fit_, n_features_in_ : int
        The k that was used, and the shape of the training data.

    Notes
    -----
    A pile of more than `n_neighbors` identical rows gets finite scores, as in `LOF`; scikit-learn
    gives the rows beside it scores in the billions. Where rows tie for the k-th place, either
    library may pick any of them. A sparse precomputed graph is left to scikit-learn altogether,
    piles included, since it does not hold the distances beyond them.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.LocalOutlierFactor(2).fit_predict([[0], [1], [2], [3], [30]]).tolist()
    [1, 1, 1, 1, -1]
    """

    negative_outlier_factor_: Any = fitted()
    offset_: float = fitted()
    n_neighbors_: int = fitted()
    n_samples_fit_: int = fitted()
    n_features_in_: int = fitted()
    feature_names_in_: Any = fitted(optional=True)
    effective_metric_: Any = fitted()
    effective_metric_params_: Any = fitted()
    _index: NeighborIndex | None = fitted()
    _density: LocalDensity = fitted()
    _dtype: Any = fitted()

    def fit(self, X: Any, y: Any = None) -> Self:
        self._index = None
        is_graph = self.metric == "precomputed" and sparse.issparse(X)
        if is_graph or isinstance(X, BaseEstimator):
            # The search has been done or prepared already.
            super().fit(X, y)
            return self
        self._validate_params()
        X = self._checked(X, reset=True)
        self._index = self._build_index(X)
        self.n_samples_fit_, self._dtype = X.shape[0], _float_type(X)
        if self.n_neighbors > self.n_samples_fit_:
            warnings.warn(
                f"n_neighbors ({self.n_neighbors}) is greater than the total number of samples "
                f"({self.n_samples_fit_}). n_neighbors will be set to (n_samples - 1) for "
                "estimation.",
                stacklevel=2,
            )
        self.n_neighbors_ = max(1, min(self.n_neighbors, self.n_samples_fit_ - 1))
        self._check_count(self.n_neighbors_, None)
        self._density = LocalDensity.fit(self._neighborhoods(None))
        factors = self._density.factors[self._index.locations, 0]
        self.negative_outlier_factor_ = _negated(factors, self._dtype)
        self.offset_ = (
            -1.5
            if self.contamination == "auto"
            else np.percentile(self.negative_outlier_factor_, 100.0 * self.contamination)
        )
        return self

    @available_if(_scores_new_rows)  # type: ignore[untyped-decorator]
    def score_samples(self, X: Any) -> Any:
        """The opposite of each new row's local outlier factor: lower is stranger."""
        check_is_fitted(self)
        if self._index is None:
            return super().score_samples(X)
        X = self._queries(check_array(X, accept_sparse="csr"))
        factors = self._density.factors_of(self._neighborhoods(X))[:, 0]
        return _negated(factors, np.result_type(self._dtype, _float_type(X)))

    def kneighbors(
        self, X: Any = None, n_neighbors: Any = None, return_distance: bool = True
    ) -> Any:
        """The nearest training rows to each row of `X`, or to each training row but itself."""
        check_is_fitted(self)
        if self._index is None:
            return super().kneighbors(X, n_neighbors, return_distance)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        queries = None if X is None else self._queries(X)
        self._check_count(count, queries)
        distances, rows = _nearest_rows(self._index, count, queries)
        return (distances, rows) if return_distance else rows

    def _build_index(self, X: Any) -> NeighborIndex:
        names = "n_neighbors", "algorithm", "leaf_size", "metric", "p", "metric_params"
        search = neighbors.NearestNeighbors(**{name: getattr(self, name) for name in names})
        # A few rows bring out all of scikit-learn's errors and warnings about the metric.
        is_matrix = self.metric == "precomputed"
        search.fit(X if is_matrix else X[: 2 * (self.n_neighbors or 0) + 2])
        self.effective_metric_ = search.effective_metric_
        self.effective_metric_params_ = search.effective_metric_params_
        options = {k: v for k, v in self.effective_metric_params_.items() if v is not None}
        metric = Metric(self.effective_metric_, options.pop("p", 2), options or None)
        stays_sparse = is_worth_keeping_sparse(X)
        if stays_sparse and SparseIndex.can_measure(metric):
            return SparseIndex.over(SparseRows.of(X), metric, self.n_jobs)
        if is_matrix or (not stays_sparse and metric.power is not None):
            return NeighborIndex.build(
                _dense(X).astype(np.float64, copy=False), metric, self.n_jobs
            )
        with warnings.catch_warnings(action="ignore"):
            return LibraryIndex.around(X, search.set_params(n_jobs=self.n_jobs))

    def _neighborhoods(self, queries: Any) -> Neighborhoods:
        assert self._index is not None
        return Neighborhoods(
            self._index, [self.n_neighbors_], queries, exactly_k=True, widen_piles=True
        )

    def _checked(self, X: Any, *, reset: bool) -> Any:
        finite = "allow-nan" if self.metric == "nan_euclidean" else True
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=finite)

    def _queries(self, X: Any) -> Any:
        X = self._checked(X, reset=False)
        if self.metric == "precomputed":
            check_array(X, accept_sparse="csr", ensure_non_negative=True, input_name="X")
            if sparse.issparse(X):
                # In a graph of distances, an absent entry is far away and not at zero.
                graph, X = X.tocoo(), np.full(X.shape, np.finfo(X.dtype).max)
                X[graph.row, graph.col] = graph.data
        return X if isinstance(self._index, LibraryIndex | SparseIndex) else _dense(X)

    def _check_count(self, count: Any, queries: Any) -> None:
        if count <= 0:
            raise ValueError(f"Expected n_neighbors > 0. Got {int(count)}")
        if not isinstance(count, Integral):
            raise TypeError(f"n_neighbors does not take {type(count)} value, enter integer value")
        if int(count) + (queries is None) > self.n_samples_fit_:
            sign, rows = ("<", self.n_samples_fit_) if queries is None else ("<=", queries.shape[0])
            raise ValueError(
                f"Expected n_neighbors {sign} n_samples_fit, but n_neighbors = {count}, "
                f"n_samples_fit = {self.n_samples_fit_}, n_samples = {rows}"
            )

    def _validate_stored(self, width: int) -> None:
        if self._index is None:
            raise ValueError("there is no index")
        self._index.require_fit(self.n_features_in_)
        self._density.require_fit(len(self._index), [self.n_neighbors_])
        require(self.n_samples_fit_ == len(self._index.locations))


def _nearest_rows(index: NeighborIndex, count: int, queries: Any) -> tuple[Floats, Ints]:
    """The nearest rows, where the index gives the nearest locations."""
    wanted = count + (queries is None)
    distances, locations = index.nearest(wanted, queries)
    taken = np.diff(np.minimum(index.counts[locations].cumsum(axis=1), wanted), prepend=0).ravel()
    member_starts = index.counts.cumsum() - index.counts
    offsets = np.repeat(member_starts[locations].ravel() - (taken.cumsum() - taken), taken)
    members = np.argsort(index.locations, kind="stable")
    rows = members[offsets + np.arange(len(offsets))].reshape(-1, wanted)
    distances = np.repeat(distances.ravel(), taken).reshape(-1, wanted)
    if queries is not None:
        return distances, rows
    rows, distances = rows[index.locations], distances[index.locations]
    is_other = rows != np.arange(len(rows))[:, None]
    # A row deep in a pile is not in its own list, and drops a copy instead.
    is_other[is_other.all(axis=1), -1] = False
    return distances[is_other].reshape(-1, count), rows[is_other].reshape(-1, count)


def _dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else X


def _float_type(X: Any) -> Any:
    return np.dtype(np.float32 if X.dtype == np.float32 else np.float64)


def _negated(factors: Floats, dtype: Any) -> Any:
    return -np.minimum(factors, np.finfo(dtype).max).astype(dtype)
