"""One exact neighbour index, which collapses identical rows and picks its own route."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from oddrow.errors import InputError
from oddrow.kernels.distinct import distinct_rows
from oddrow.kernels.lanes import aligned
from oddrow.kernels.neighborhood import Lists
from oddrow.kernels.sink import COLLECT, COUNT, NEAREST, STEP, Sink
from oddrow.kernels.tree_build import Splits
from oddrow.kernels.tree_search import Batches
from oddrow.neighbors import costs, sharing
from oddrow.neighbors.block_route import BlockRoute
from oddrow.neighbors.matrix_route import MatrixRoute
from oddrow.neighbors.metric import HUGE, Metric
from oddrow.neighbors.shortlist import MOST_SHORTLISTED, PROBES, Shortlist, Ties
from oddrow.neighbors.tree_route import TreeRoute, split_space
from oddrow.support.arrays import Floats, Ints, for_kernel, runs
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require, require_indices, require_shape

RouteName: TypeAlias = Literal["auto", "tree", "blocks"]
Route: TypeAlias = TreeRoute | BlockRoute | MatrixRoute

# The most neighbours that a radius search holds at once, and its first guess for each query.
HELD_PAIRS = 4_000_000
FIRST_GUESS = 64
ROUTES = ("route", "tree_route", "_tree_cost")


@dataclass(eq=False)
class NeighborIndex:
    """The distinct rows of a table, called locations, and searches among them.

    Location `i` is `points[i]`, stands for `counts[i]` rows and first occurs at `first_rows[i]`;
    row `r` is at `locations[r]`. Searches return locations. Their `queries` are new rows, an array
    of location numbers, or None for every location; a location finds itself, at distance zero.
    Every route gives the distances of direct float64 differences, and orders ties by location.
    """

    points: Floats
    counts: Ints
    locations: Ints
    first_rows: Ints
    metric: Metric
    n_jobs: int | None = None
    route_name: RouteName = "auto"

    @classmethod
    def build(
        cls,
        rows: Floats,
        metric: Metric | None = None,
        n_jobs: int | None = None,
        route: RouteName = "auto",
    ) -> "NeighborIndex":
        metric = (metric or Metric()).fitted_to(rows)
        if isinstance(known := sharing.index_over(rows, metric), cls):
            return known
        prepared = metric.prepare(rows)
        if metric.name == "precomputed":
            if rows.shape[0] != rows.shape[1] or rows.min() < 0:
                raise InputError("Precomputed distances must be a square matrix, none negative.")
            np.fill_diagonal(prepared, 0.0)
        firsts, labels = distinct_rows(prepared)
        splits = None
        if metric.power is not None:
            firsts, splits = split_space(prepared, firsts)
        location_of_label = np.empty(len(firsts), np.int64)
        location_of_label[labels[firsts]] = np.arange(len(firsts))
        locations = location_of_label[labels]
        points = prepared.take(firsts, axis=0)
        if metric.name == "precomputed":
            points = points.take(firsts, axis=1)
        counts = np.bincount(locations)
        index = cls(points, counts, locations, firsts, metric, n_jobs, route)
        if splits is not None:
            index.splits = splits
        sharing.share(rows, metric, index)
        return index

    def __len__(self) -> int:
        return len(self.points)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ROUTES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def nearest(self, k: int, queries: Floats | Ints | None = None) -> tuple[Floats, Ints]:
        """Distances to the k nearest locations (all, if there are fewer), and their numbers."""
        return self.nearest_with_ties(k, queries)[:2]

    def nearest_with_ties(
        self, k: int, queries: Floats | Ints | None = None
    ) -> tuple[Floats, Ints, list[Ties]]:
        """As `nearest`, and for those queries where the search saw them all, the further ties."""
        k = min(k, len(self))
        shared = sharing.entry_of(self) if queries is None else None
        if shared is None:
            return self._search_nearest(k, self.prepare(queries))
        if shared.nearest is None or shared.nearest[0].shape[1] < k:
            shared.nearest = self._search_nearest(k, None)
        distances, indices, ties = shared.nearest
        return distances[:, :k].copy(), indices[:, :k].copy(), ties * (k == indices.shape[1])

    def _search_nearest(self, k: int, asking: Floats | None) -> tuple[Floats, Ints, list[Ties]]:
        count = len(self if asking is None else asking)
        sink, ties = self._nearest_sink(count, k), list[Ties]()
        shape = count, -(-k // STEP) * STEP
        distances, indices = sink.distances.reshape(shape), sink.indices.reshape(shape)
        if asking is None and (shortlist := self._quicker_shortlist(k)):
            is_settled, ties = shortlist.search(sink)
            if len(left := np.flatnonzero(~is_settled)):
                rest = self._nearest_sink(len(left), k)
                self.route.search(self.points[left], rest, self.n_jobs)
                distances[left] = rest.distances.reshape(len(left), -1)
                indices[left] = rest.indices.reshape(len(left), -1)
        else:
            self.route.search(asking, sink, self.n_jobs)
        self._expand(sink.distances)
        # The kernels that read these lists check no bounds.
        require(indices[:, k - 1] < len(self), "a distance is not a number")
        return distances[:, :k], indices[:, :k], ties

    def count_within(
        self, radius: float | Floats, queries: Floats | Ints | None = None, limit: int | None = None
    ) -> Ints:
        """The number of rows within the radius, inclusive. Counting stops at `limit`."""
        asking = self.prepare(queries)
        bounds = self._bounds(radius, asking)
        limit = len(self.locations) if limit is None else limit
        sink = self._sink(COUNT, limit, bounds, np.zeros(1, np.int64))
        self.route.search(asking, sink, self.n_jobs)
        return np.minimum(sink.found, limit)

    def within(
        self, radius: float | Floats, queries: Floats | Ints | None = None
    ) -> Iterator[Lists]:
        """The locations within the radius, inclusive, a bounded number at a time.

        Each query appears in exactly one of the lists, with its neighbours in location order.
        """
        prepared = self.prepare(queries)
        asking = self.as_queries if prepared is None else prepared
        bounds = self._bounds(radius, asking)
        waiting, room = np.arange(len(asking)), np.full(len(asking), FIRST_GUESS)
        while len(waiting):
            ends = np.flatnonzero(np.diff(np.cumsum(room[waiting]) // HELD_PAIRS)) + 1
            crowded = []
            for rows in np.split(waiting, ends):
                starts = np.append(0, np.cumsum(room[rows]))
                sink = self._sink(COLLECT, 0, bounds[rows], starts)
                self.route.search(asking[rows], sink, self.n_jobs)
                fits = sink.found <= room[rows]
                crowded.append(rows[~fits])
                room[rows] = sink.found
                sizes = sink.found[fits]
                packed = np.append(0, np.cumsum(sizes))
                slots = runs(starts[:-1][fits], sizes)
                distances = self._expand(sink.distances[slots])
                yield Lists(rows[fits], packed, sink.indices[slots], distances)
            waiting = np.concatenate(crowded)

    @property
    def as_queries(self) -> Floats:
        """Every location, as `prepare` would give it."""
        return self.points

    def prepare(self, queries: Floats | Ints | None) -> Floats | None:
        """Queries in the coordinates of `points`."""
        if queries is None:
            return None
        if queries.ndim == 1:
            return self.points[queries.astype(np.int64)]
        prepared = self.metric.prepare(np.asarray(queries, np.float64))
        if self.metric.name == "precomputed":
            return prepared.take(self.first_rows, axis=1)
        require_shape((None, self.points.shape[1]), prepared)
        return prepared

    def require_fit(self, axes: int, *by_location: Floats) -> None:
        """For a stored model: that rows of this width can be sought, and values looked up."""
        is_matrix, extra = self.metric.name == "precomputed", self.metric.name == "cosine"
        require(axes == (len(self.locations) if is_matrix else self.points.shape[1] - extra))
        require_shape((len(self),), *by_location)

    @cached_property
    def splits(self) -> Splits:
        """The tree of a loaded index. Building it as at first gives the order of `points` again."""
        order, splits = split_space(for_kernel(self.points), np.argsort(self.first_rows))
        if np.array_equal(order, np.arange(len(self))):
            return splits
        # Locations must keep their numbers. Halving their run is as exact, though slower to search.
        return split_space(np.zeros((len(self), 1)), np.arange(len(self)))[1]

    @cached_property
    def tree_route(self) -> TreeRoute:
        assert self.metric.power is not None
        return TreeRoute(for_kernel(self.points), self.splits, self.metric.power)

    @cached_property
    def route(self) -> Route:
        if self.metric.power is None:
            return MatrixRoute(self.points, self.metric)
        if self.metric.power != 2 or self.route_name == "tree":
            return self.tree_route
        if self.route_name == "auto" and self._tree_cost < costs.of_blocks(*self.points.shape):
            return self.tree_route
        vars(self).pop("tree_route", None)
        return BlockRoute(for_kernel(self.points), self.n_jobs)

    @cached_property
    def _tree_cost(self) -> float:
        """Count the tree's work on a few leaves: the data's shape decides, not its width."""
        count, width = self.points.shape
        if width > 128:
            return np.inf
        if width <= 6 or self.points.size * count < 1e8:
            return 0.0
        tree = self.tree_route
        leaf_starts = tree.tree.splits.leaf_starts
        leaves = np.linspace(0, len(leaf_starts) - 2, 2 + min(count // 4000, 14)).astype(np.int64)
        rows = np.concatenate([np.arange(*leaf_starts[leaf : leaf + 2]) for leaf in leaves])
        starts = np.append(0, np.cumsum(np.diff(leaf_starts)[leaves]))
        batches = Batches(self.points[rows], np.arange(len(rows)), starts)
        work = tree.search_batches(batches, 0, len(leaves), self._nearest_sink(len(rows), 22))
        return costs.of_tree(width, work / len(rows))

    def _quicker_shortlist(self, k: int) -> Shortlist | None:
        """A shortlist of every location's k nearest, if that promises to beat the route."""
        count, width = self.points.shape
        if self.metric.power != 2 or self.route_name != "auto" or k > MOST_SHORTLISTED:
            return None
        route = self.route
        sketch = route.sketch if isinstance(route, BlockRoute) else None
        blocks = costs.of_blocks(count, width, sketch.effective_width if sketch else None)
        cost = min(self._tree_cost, blocks)
        if cost * count < costs.WORTH_COMPILING or cost < costs.of_shortlist(count, width):
            return None
        axes = sketch.axes if sketch and width > costs.WIDEST_PRUNED else None
        shortlist = Shortlist(for_kernel(self.points), self.splits, self.n_jobs, axes)
        pairs, unsettled = shortlist.probe(self._nearest_sink(PROBES, k))
        # A row that is left over is searched on its own, and so shares no pair with another.
        quicker = costs.of_shortlist(count, width, pairs) + 2 * unsettled * cost < cost
        return shortlist if quicker else None

    def _sink(self, mode: int, limit: int, bounds: Floats, starts: Ints) -> Sink:
        held = (int(starts[-1]),)
        distances = aligned(held, np.inf, np.float64, self.n_jobs)
        indices = aligned(held, len(self), np.int64, self.n_jobs)
        found = np.zeros(len(bounds), np.int64)
        return Sink(mode, limit, bounds, found, self.counts, starts, distances, indices)

    def _nearest_sink(self, count: int, k: int) -> Sink:
        starts = np.arange(count + 1) * (-(-k // STEP) * STEP)
        return self._sink(NEAREST, k, np.full(count, np.inf), starts)

    def _bounds(self, radius: float | Floats, asking: Floats | None) -> Floats:
        count = len(self if asking is None else asking)
        return np.broadcast_to(self.metric.reduce(np.atleast_1d(radius)), count).copy()

    def _expand(self, distances: Floats) -> Floats:
        run_blocks(
            lambda start, stop: self.metric.expand(distances[start:stop]),
            len(distances),
            1 << 19,
            self.n_jobs,
        )
        return distances

    def _validate_stored(self, width: int) -> None:
        require_shape((None, len(self) if self.metric.name == "precomputed" else None), self.points)
        require_shape((len(self),), self.counts, self.first_rows)
        require_shape((None,), self.locations)
        require_indices(self.locations, len(self))
        require_indices(self.first_rows, len(self.locations))
        require(self.locations[self.first_rows] == np.arange(len(self)))
        require(len(self) and np.array_equal(self.counts, np.bincount(self.locations)))
        require(0 < self.metric.unit < np.inf)
        self._validate_points()

    def _validate_points(self) -> None:
        require(self.points.size)
        if self.metric.power is not None:
            require(self.points.min() >= -HUGE and self.points.max() <= HUGE)
