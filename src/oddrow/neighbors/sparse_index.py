"""The index of sparse rows, in memory linear in their values."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oddrow.kernels.distinct import distinct_rows
from oddrow.kernels.sink import Sink
from oddrow.kernels.sparse import LANES, Compressed, Side, search_sparse, sparse_distances
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.matrix_route import MatrixRoute
from oddrow.neighbors.metric import HUGE, Metric
from oddrow.space.sparse import SparseRows
from oddrow.support.arrays import Floats, for_kernel
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require


@dataclass(eq=False)
class SparseIndex(NeighborIndex):
    """Its locations are `rows`, and `points` has no columns. Queries may be dense or sparse.

    Distances between whole numbers are exact, and others within about 1e-13 of direct differences.
    Rows that share no column tie exactly under the cosine distance.
    """

    rows: SparseRows = field(kw_only=True)

    @staticmethod
    def can_measure(metric: Metric) -> bool:
        return metric.power in (1, 2)

    @classmethod
    def over(cls, rows: SparseRows, metric: Metric, n_jobs: int | None) -> "SparseIndex":
        metric = metric.fitted_to(rows.values)
        rows = _prepared(rows, metric)
        firsts, locations = distinct_rows(rows.fingerprints())
        points, counts = np.empty((len(firsts), 0)), np.bincount(locations)
        return cls(points, counts, locations, firsts, metric, n_jobs, rows=rows[firsts])

    @property
    def as_queries(self) -> Any:
        return self.rows

    def prepare(self, queries: Any) -> Any:
        if queries is None:
            return None
        if queries.ndim == 1:
            return self.rows[queries.astype(np.int64)]
        prepared = _prepared(SparseRows.of(queries), self.metric)
        require(prepared.width == self.rows.width)
        return prepared

    def require_fit(self, axes: int, *by_location: Floats) -> None:
        require(self.rows.width == axes + (self.metric.name == "cosine"))
        super().require_fit(-(self.metric.name == "cosine"), *by_location)

    @cached_property
    def route(self) -> MatrixRoute:
        return _SparseRoute(self.rows, self.metric)

    def _quicker_shortlist(self, k: int) -> None:
        return None

    def _validate_points(self) -> None:
        require(self.can_measure(self.metric) and len(self.rows) == len(self))
        require(np.abs(self.rows.values) <= HUGE)


class _SparseRoute(MatrixRoute):
    def __init__(self, points: Any, metric: Metric) -> None:
        super().__init__(points, metric)
        self.side, self.by_column = self._side(points), _compressed(points.transposed())

    def _side(self, rows: SparseRows) -> Side:
        sizes, square = np.ones(-(-len(rows) // LANES) * LANES), self.metric.power == 2
        if self.metric.name != "cosine":
            sizes[: len(rows)] = rows.sums(rows.values**2 if square else np.abs(rows.values))
        return Side(_compressed(rows), sizes, square)

    def measure(self, queries: Any) -> Floats:
        out = np.empty((len(queries), len(self.side.sizes)))
        sparse_distances(self._side(queries), self.side, self.by_column, out)
        return out[:, : len(self.points)]

    def search(self, queries: Any, sink: Sink, n_jobs: int | None) -> None:
        asking = self.side if queries is None else self._side(queries)
        run_blocks(
            lambda start, stop: search_sparse(asking, start, stop, self.side, self.by_column, sink),
            len(sink.bounds),
            2 * self.block_cells // len(self.points),
            n_jobs,
            "Finding neighbours",
        )


def _compressed(rows: SparseRows) -> Compressed:
    starts, places = (for_kernel(each, np.int64) for each in (rows.starts, rows.columns))
    return Compressed(starts, places, for_kernel(rows.values))


def _prepared(rows: SparseRows, metric: Metric) -> SparseRows:
    """As `Metric.prepare` does for dense rows."""
    if metric.name == "cosine":
        rows, metric = _directions(rows), Metric()
    values = metric.prepare(rows.values[:, None])[:, 0]
    if values.all():
        return replace(rows, values=values)
    kept = np.append(0, np.cumsum(values != 0))
    return SparseRows(kept[rows.starts], rows.columns[values != 0], values[values != 0], rows.width)


def _directions(rows: SparseRows) -> SparseRows:
    """Unit vectors. An empty row gets a column of its own."""
    largest, is_empty = np.zeros(len(rows)), np.diff(rows.starts) == 0
    np.maximum.at(largest, rows.rows, np.abs(rows.values))
    values = rows.values / largest[rows.rows]
    values /= np.sqrt(rows.sums(values * values))[rows.rows]
    places = rows.starts[:-1][is_empty]
    return replace(
        rows,
        starts=rows.starts + np.append(0, np.cumsum(is_empty)),
        columns=np.insert(rows.columns, places, rows.width),
        values=np.insert(values, places, 1.0),
        width=rows.width + 1,
    )
