import naive
import numpy as np
import pytest

from oddrow.neighbors import block_route, neighborhoods
from oddrow.neighbors import index as index_module
from oddrow.neighbors.block_route import BlockRoute
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.metric import Metric
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.neighbors.sharing import shared_searches
from oddrow.neighbors.tree_route import TreeRoute

EXACT_ROUTES = [
    ("euclidean", "tree"),
    ("euclidean", "blocks"),
    ("manhattan", "auto"),
    ("chebyshev", "auto"),
]


def new_rows(table, seed):
    rng = np.random.default_rng(seed)
    pairs = table[rng.integers(0, len(table), (2, 40))]
    return np.vstack([pairs.mean(axis=0), table[:3], table[:1] + 1e12])


@pytest.mark.parametrize(("metric", "route"), EXACT_ROUTES)
@pytest.mark.parametrize("seed", range(21))
def test_searches_equal_direct_differences(seed, metric, route):
    table = naive.awkward_table(seed, 700)
    index = NeighborIndex.build(table, Metric(metric), route=route)
    assert np.array_equal(index.points[index.locations], table)
    assert len(index) == len(np.unique(table, axis=0))
    for queries in (None, new_rows(table, seed)):
        matrix = naive.distances(index.points if queries is None else queries, index.points, metric)
        k = 1 + seed * 2
        order = np.argsort(matrix, axis=1, kind="stable")[:, :k]
        distances, indices = index.nearest(k, queries)
        assert np.array_equal(distances, np.take_along_axis(matrix, order, 1))
        assert np.array_equal(distances, np.take_along_axis(matrix, indices, 1))
        assert (np.diff(np.sort(indices)) > 0).all()

        radii = distances[:, -1].copy()
        inside = matrix <= radii[:, None]
        assert np.array_equal(index.count_within(radii, queries), inside @ index.counts)
        assert np.array_equal(
            index.count_within(radii, queries, 4), (inside @ index.counts).clip(0, 4)
        )
        found = np.full(matrix.shape, -1.0)
        for lists in index.within(radii, queries):
            found[np.repeat(lists.rows, np.diff(lists.starts)), lists.indices] = lists.distances
        assert np.array_equal(found, np.where(inside, matrix, -1))


@pytest.mark.parametrize("seed", [1, 3, 8, 10])
def test_routes_and_threads_break_ties_alike(seed):
    table = naive.awkward_table(seed, 3000)
    first, *others = (
        NeighborIndex.build(table, n_jobs=jobs, route=route).nearest(9)[1]
        for route in ("tree", "blocks")
        for jobs in (1, 3)
    )
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("metric", "p", "route"),
    [
        ("minkowski", 3, "auto"),
        ("minkowski", 1.5, "auto"),
        ("cosine", 2, "tree"),
        ("cosine", 2, "blocks"),
    ],
)
def test_other_metrics(metric, p, route):
    table, queries = np.split(np.random.default_rng(0).normal(size=(340, 6)), [300])
    index = NeighborIndex.build(table, Metric(metric, p), route=route)
    matrix = naive.distances(queries, table, metric, p)
    np.testing.assert_allclose(index.nearest(7, queries)[0], np.sort(matrix)[:, :7], rtol=1e-11)
    radius = np.median(matrix)
    assert np.array_equal(index.count_within(radius, queries), (matrix <= radius).sum(axis=1))


@pytest.mark.parametrize("seed", range(7))
def test_precomputed_distances(seed):
    table = naive.awkward_table(seed)
    index = NeighborIndex.build(naive.distances(table, table), Metric("precomputed"))
    means = Neighborhoods(index, [3]).mean_distance()[index.locations, 0]
    np.testing.assert_allclose(means, naive.mean_distances(naive.between_others(table), 3))


@pytest.mark.parametrize("route", ["tree", "blocks"])
@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_extreme_magnitudes_scale_exactly(factor, route):
    table = np.random.default_rng(0).normal(size=(100, 3))
    plain, scaled = (NeighborIndex.build(rows, route=route) for rows in (table, table * factor))
    assert np.array_equal(plain.nearest(4, table)[0] * factor, scaled.nearest(4, table * factor)[0])


def test_massive_ties_are_streamed(monkeypatch):
    monkeypatch.setattr(index_module, "HELD_PAIRS", 2000)
    monkeypatch.setattr(neighborhoods, "HELD_PAIRS", 2000)
    table = np.eye(200)
    around = Neighborhoods(NeighborIndex.build(table), [2])
    sizes = [len(lists.indices) for lists in around.overflow()]
    assert sum(sizes) == 200 * 200
    assert max(sizes) <= 2200
    np.testing.assert_allclose(around.mean_distance(), np.sqrt(2))


def test_route_follows_the_shape_of_the_data_not_its_width():
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(20_000, 2)) @ rng.normal(size=(2, 40))
    assert isinstance(NeighborIndex.build(flat).route, TreeRoute)
    assert isinstance(NeighborIndex.build(rng.normal(size=(20_000, 40))).route, BlockRoute)


def test_shared_searches_run_once(monkeypatch):
    table, searches = naive.awkward_table(0), []
    expected = NeighborIndex.build(table).nearest(3)
    search = TreeRoute.search
    monkeypatch.setattr(TreeRoute, "search", lambda *given: searches.append(search(*given)))
    with shared_searches():
        NeighborIndex.build(table).nearest(8)
        assert np.array_equal(NeighborIndex.build(table.copy()).nearest(3), expected)
    assert len(searches) == 1


@pytest.mark.parametrize("kind", ["plain", "whole numbers", "far outlier", "far cluster"])
def test_a_sketch_loses_no_neighbour(kind, monkeypatch):
    monkeypatch.setattr(block_route, "SKETCHED_WORK", 0)
    rng = np.random.default_rng(0)
    table = rng.normal(size=(1500, 6)) @ rng.normal(size=(6, 150)) + 0.3 * rng.normal(
        size=(1500, 150)
    )
    table = table.round() if kind == "whole numbers" else table
    table[: {"far outlier": 1, "far cluster": 40}.get(kind, 0)] += 1e9
    index = NeighborIndex.build(table, route="blocks")
    assert index.route.sketch is not None
    for queries in (None, new_rows(table, 0)):
        matrix = naive.distances(index.points if queries is None else queries, index.points)
        assert np.array_equal(index.nearest(9, queries)[0], np.sort(matrix)[:, :9])
