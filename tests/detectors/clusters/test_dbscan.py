"""DBSCAN against scikit-learn and against its definition."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster

import oddrow
from oddrow import DBSCAN
from oddrow.detectors.clusters import dbscan, plane


def tables():
    rng = np.random.default_rng(0)
    centers = rng.uniform(0, 12, (150, 2))
    return {
        "uniform": rng.uniform(0, 20, (1500, 2)),
        "lattice": rng.integers(0, 25, (700, 2)).astype(float),
        "clumps": np.repeat(centers, 12, axis=0) + rng.normal(0, 0.01, (1800, 2)),
        "five columns": rng.normal(size=(900, 5)),
        "line": rng.exponential(20, (300, 1)),
    }


def assert_as_scikit_learn(table, **params):
    ours = DBSCAN(**params).fit(table)
    theirs = cluster.DBSCAN(**params).fit(table)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert np.array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    assert np.array_equal(ours.flagged_, theirs.labels_ == -1)


@pytest.mark.parametrize("name", tables())
@pytest.mark.parametrize("min_samples", [1, 2, 5, 14])
def test_labels_are_scikit_learns(name, min_samples):
    table = np.random.default_rng(1).permutation(tables()[name])
    for eps in (0.3, 0.7, 1.0, 2.0, 40.0):
        assert_as_scikit_learn(table, eps=eps, min_samples=min_samples)


@pytest.mark.parametrize(
    ("metric", "eps"), [("manhattan", 0.9), ("chebyshev", 0.6), ("cosine", 1e-4), ("canberra", 0.1)]
)
def test_other_metrics(metric, eps):
    assert_as_scikit_learn(tables()["clumps"][:600], eps=eps, min_samples=4, metric=metric)


def test_wide_rows():
    rng = np.random.default_rng(0)
    table = np.repeat(rng.normal(size=(150, 150)), 10, axis=0) + rng.normal(0, 0.01, (1500, 150))
    assert_as_scikit_learn(table, eps=15.0, min_samples=5)


def test_too_few_rows_are_all_noise():
    assert_as_scikit_learn(np.arange(4.0)[:, None], eps=10.0, min_samples=5)


def test_the_score_is_the_least_eps_that_takes_the_row_in():
    table = tables()["lattice"][:200]
    distances = cdist(table, table)
    core = np.sort(distances)[:, 4]
    model = DBSCAN(min_samples=5).fit(table)
    assert np.array_equal(model.scores_, np.maximum(distances, core).min(axis=1))
    assert np.array_equal(model.k_distance_curve_, np.sort(core)[::-1])
    new = table[:50] + 0.25
    to_new = cdist(new, table)
    expected = np.minimum(np.sort(to_new)[:, 3], np.maximum(to_new, core).min(axis=1))
    assert np.array_equal(-model.score_samples(new), expected)


def test_a_large_offset_changes_nothing():
    table = np.random.default_rng(0).normal(size=(200, 20))
    table[0] += 4
    expected = DBSCAN(eps=6).fit(table)
    table[:, 0] += 1.7e9
    model = DBSCAN(eps=6).fit(table)
    assert model.scores_.argmax() == 0
    assert np.array_equal(model.labels_, expected.labels_)


def test_the_automatic_eps_follows_the_scale():
    table = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [[9, 9]]])
    for factor in (1, 100):
        assert np.flatnonzero(DBSCAN().fit(table * factor).flagged_).tolist() == [200]


def test_a_wide_radius_takes_linear_memory():
    table = np.random.default_rng(0).random((200_000, 2))
    DBSCAN(eps=2).fit(table[:500])
    tracemalloc.start()
    try:
        assert not DBSCAN(eps=2).fit(table).labels_.any()
        assert tracemalloc.get_traced_memory()[1] < 500 * len(table)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("seed", range(24))
def test_a_grid_gives_the_clusters_of_the_search(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(1500, 2)) * rng.choice([0.3, 1, 4], (1500, 1)) + [0, 1e6 * (seed % 2)]
    # Rounded points are copies of each other, and lie at exactly eps.
    table = table.round(1) if seed % 3 else table
    table[5], table[6, 0] = np.nan, np.nan
    model = oddrow.DBSCAN(rng.choice([0.1, 0.2, 0.5, 3]), int(rng.choice([1, 3, 10, 40])))
    searched = copy.deepcopy(model).fit(table)
    monkeypatch.setattr(dbscan, "FEWEST_IN_A_GRID", 0)
    monkeypatch.setattr(plane, "BLOCK", 50)
    model.fit(table[:100]).predict(table[:1])
    model.fit(table)
    for name in ("labels_", "core_sample_indices_", "flagged_", "cut_", "offset_", "notes_"):
        assert np.array_equal(getattr(model, name), getattr(searched, name)), name
    assert "scores_" not in vars(model)
    table[:], model.eps = 0, 99
    np.testing.assert_array_equal(model.scores_, searched.scores_)


def test_a_model_whose_scores_wait_is_saved_and_pickled_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(dbscan, "FEWEST_IN_A_GRID", 0)
    table = np.random.default_rng(0).normal(size=(300, 2))
    model = oddrow.DBSCAN(0.3).fit(table)
    unpickled = pickle.loads(pickle.dumps(model))
    oddrow.save(model, tmp_path / "model")
    for other in (unpickled, oddrow.load(tmp_path / "model")):
        assert np.array_equal(other.predict(table) == -1, model.flagged_)


@pytest.mark.parametrize("far", [1e12, 1.7e308])
def test_a_plane_too_wide_for_a_grid_is_searched(far, monkeypatch):
    monkeypatch.setattr(dbscan, "FEWEST_IN_A_GRID", 0)
    model = oddrow.DBSCAN(1, 2).fit([[0, 0], [0, 1], [far, 0], [-far, 0]])
    assert model.labels_.tolist() == [0, 0, -1, -1] and len(model.notes_) == 2
