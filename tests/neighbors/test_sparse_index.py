"""Sparse rows stay sparse, and score as they would if they were dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import oddrow
from oddrow.neighbors.sparse_index import SparseIndex
from oddrow.space import sparse as sparse_rows

METHODS = ["KNN", "LOF", "RelativeDensity", "DBOutlier", "DistanceSum", "DBSCAN"]


@pytest.fixture(autouse=True)
def small_tables_stay_sparse(monkeypatch):
    monkeypatch.setattr(sparse_rows, "DENSE_CELLS", 0)


def table(seed, rows=120):
    """With signs, copies, a near copy, and a column that all rows share so that none tie."""
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(rows, 200)) * (rng.random((rows, 200)) < 0.04)
    cells[:, 7] = 1 + rng.random(rows)
    cells[1:4], cells[5] = cells[0], cells[4] + 1e-7 * (cells[6] > 0)
    return cells


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("name", METHODS)
def test_scores_equal_those_of_dense_rows(name, metric, tmp_path):
    known, new = table(0), np.vstack([table(1, 20), table(0)[:6]])
    dense = getattr(oddrow, name)(metric=metric).fit(known)
    model = getattr(oddrow, name)(metric=metric).fit(sparse.coo_array(known))
    assert isinstance(model.index_, SparseIndex)
    np.testing.assert_allclose(model.scores_, dense.scores_, rtol=1e-11)
    oddrow.save(model, tmp_path / "model")
    scores = oddrow.load(tmp_path / "model").score_samples(sparse.csc_matrix(new))
    np.testing.assert_allclose(scores, dense.score_samples(new), rtol=1e-11)
    assert np.array_equal(scores, model.score_samples(new))
    assert np.array_equal(scores[-6:], -model.scores_[:6])


@pytest.mark.parametrize("factor", [1, 2.0**-700, 2.0**700])
def test_counts_tie_exactly_at_any_magnitude(factor):
    counts = np.abs(table(0)).round()
    counts[9:12], counts[:, 7] = 0, 0
    for method in (oddrow.LOF, oddrow.DistanceSum, oddrow.KNN):
        scores = method().fit(sparse.csr_array(counts * factor)).scores_
        np.testing.assert_allclose(scores, method().fit(counts * factor).scores_, rtol=1e-12)


def test_near_copies_keep_their_digits_and_empty_rows_have_a_direction_of_their_own():
    cells = table(0)
    cells[10:12] = 0
    for metric in ("euclidean", "cosine"):
        scores = oddrow.KNN(1, metric=metric).fit(sparse.csr_array(cells)).scores_
        np.testing.assert_allclose(scores, oddrow.KNN(1, metric=metric).fit(cells).scores_, 1e-9)
    model = oddrow.KNN(3, metric="cosine").fit(sparse.eye_array(50, format="csr") * 0.3)
    assert set(model.scores_) == {1.0}


def test_the_input_is_not_changed_and_its_spelling_does_not_matter():
    values, columns, starts = [2.0, 1, 0, 1, 1, 1, 5], [9, 3, 4, 3, 9, 9, 0], [0, 3, 6, 7]
    matrix = sparse.csr_array((values, columns, starts), (3, 99))
    assert oddrow.KNN(1).fit(matrix).scores_[:2].tolist() == [0, 0]
    assert matrix.indices.tolist() == columns


def test_gaps_scaling_and_other_metrics_make_it_dense():
    cells = table(0)
    for model in (oddrow.KNN(scale="robust"), oddrow.KNN(metric="chebyshev")):
        assert not isinstance(model.fit(sparse.csr_array(cells)).index_, SparseIndex)
    cells[3, 3] = np.nan
    assert np.isfinite(oddrow.KNN().fit(sparse.csr_array(cells)).scores_).all()


def test_the_shortcut_and_the_reasons_work_too():
    model = oddrow.KNN(top=3).fit(matrix := sparse.csr_array(table(0)))
    assert set(model.strangest(matrix, 3)[0]) == set(np.flatnonzero(model.flagged_))
    assert len(oddrow.score(table(0), model).findings) == 3


def test_memory_follows_the_stored_values():
    matrix = sparse.random_array((2000, 10_000), density=0.002, format="csr", random_state=0)
    oddrow.LOF().fit(matrix[:50])
    tracemalloc.start()
    oddrow.LOF(n_jobs=2).fit(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(matrix.shape) / 10
