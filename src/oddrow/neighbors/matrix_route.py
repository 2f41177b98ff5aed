"""The route for precomputed distances and for metrics that only scikit-learn knows."""

import numpy as np

from oddrow.errors import InputError
from oddrow.kernels.sink import Sink, offer_matrix
from oddrow.neighbors.metric import Metric
from oddrow.support.arrays import Floats, for_kernel
from oddrow.support.pool import run_blocks


def _distance_matrix(metric: Metric, queries: Floats, points: Floats) -> Floats:
    """Distances under a metric that has no power; precomputed queries are their own answer."""
    if metric.name == "precomputed":
        return queries.copy()
    from sklearn.metrics import pairwise_distances

    options = dict(metric.options or {})
    if metric.name == "minkowski":
        options.setdefault("p", metric.p)
    try:
        return for_kernel(pairwise_distances(queries, points, metric.name, **options))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The metric {metric.name!r} cannot be used here; try euclidean, manhattan, "
            "chebyshev, minkowski, cosine or precomputed."
        ) from error


class MatrixRoute:
    block_cells = 1_000_000

    def __init__(self, points: Floats, metric: Metric) -> None:
        self.points, self.metric = points, metric

    def measure(self, queries: Floats) -> Floats:
        """The reduced distance from each query to each point."""
        return _distance_matrix(self.metric, queries, self.points)

    def search(self, queries: Floats | None, sink: Sink, n_jobs: int | None) -> None:
        asking = self.points if queries is None else queries

        def search_rows(start: int, stop: int) -> None:
            distances = self.measure(asking[start:stop])
            if queries is None:
                # A point comes first in its own list, even if others are at distance zero.
                np.fill_diagonal(distances[:, start:stop], -1.0)
            offer_matrix(sink, start, distances)

        block = self.block_cells // len(self.points)
        run_blocks(search_rows, len(asking), block, n_jobs, "Finding neighbours")
        np.maximum(sink.distances, 0.0, out=sink.distances)
