import naive
import numpy as np
import pytest
from sklearn.neighbors import LocalOutlierFactor

from oddrow import KNN, LOF


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("seed", range(21))
def test_scores_equal_the_oracle(seed, metric):
    table, k = naive.awkward_table(seed), 1 + seed % 6
    matrix = naive.between_others(table, metric)
    assert np.array_equal(KNN(k, metric=metric).fit(table).scores_, naive.k_distances(matrix, k))
    mean = KNN(k, "mean", metric=metric).fit(table)
    np.testing.assert_allclose(mean.scores_, naive.mean_distances(matrix, k))
    lof = LOF(k, metric=metric).fit(table)
    np.testing.assert_allclose(lof.scores_, naive.lof(table, k, metric=metric))
    queries = table[:9] + 0.25
    np.testing.assert_allclose(-lof.score_samples(queries), naive.lof(table, k, queries, metric))


@pytest.mark.parametrize("seed", range(7))
def test_a_range_of_k_gives_the_maximum(seed):
    table = naive.awkward_table(seed + 7)
    sizes = range(2, min(14, len(table)))
    expected = np.max([naive.lof(table, k) for k in sizes], axis=0)
    np.testing.assert_allclose(LOF(sizes).fit(table).scores_, expected)


def test_exactly_k_equals_scikit_learn():
    table = np.random.default_rng(0).normal(size=(400, 4))
    theirs = -LocalOutlierFactor(20).fit(table).negative_outlier_factor_
    np.testing.assert_allclose(LOF(20, "exactly_k").fit(table).scores_, theirs, rtol=1e-8)


def test_the_steps_of_lof_can_be_checked_by_hand():
    lof = LOF(2).fit([0, 1, np.nan, 3, 4.5, 11])
    np.testing.assert_array_equal(lof.k_distance_, [3, 2, np.nan, 2, 3.5, 8])
    neighbours, reach = lof.reachability(5)
    assert (neighbours.tolist(), reach.tolist()) == ([4, 3], [6.5, 8])
    assert lof.lrd_[5] == pytest.approx(1 / reach.mean())


def test_a_pile_does_not_lift_its_neighbours():
    scores = LOF(3).fit([5] * 5 + [5.1, 5.3, 5.6, 6, 40]).scores_
    assert scores[-1] == pytest.approx(58.2534, abs=1e-4)
    assert scores[:-1].max() < 1.25


def test_tied_neighbours_count_in_either_order():
    assert LOF(1).fit([0, 2, 4, 4.5, 5]).scores_.tolist() == [1, 2.5, 1, 1, 1]
    assert LOF(1).fit([5, 4.5, 4, 2, 0]).scores_.tolist() == [1, 1, 1, 2.5, 1]


def test_a_tie_at_the_cut_exceeds_the_quota_and_says_so():
    knn = KNN(5, contamination=0.1).fit([0] * 16 + [9] * 4)
    assert knn.flagged_.tolist() == [False] * 16 + [True] * 4
    assert "exceeded the quota" in knn.cut_.description


@pytest.mark.parametrize("detector", [KNN(), LOF()], ids=repr)
def test_a_huge_offset_costs_no_precision(detector):
    table = np.random.default_rng(0).normal(size=(200, 20))
    table[0] += 4
    before = detector.fit(table).scores_
    table[:, 0] += 1.7e9
    np.testing.assert_allclose(detector.fit(table).scores_, before, rtol=1e-6)
    assert np.flatnonzero(detector.flagged_).tolist() == [0]


def test_a_training_row_is_not_its_own_neighbour():
    rows = [0, 1, 3, 7, 30]
    knn = KNN(1).fit(rows)
    assert knn.scores_.tolist() == (-knn.score_samples(rows)).tolist() == [1, 1, 2, 4, 23]


def test_defaults_suit_a_tiny_table():
    scores = LOF().fit([1, 2, 3, 4, 5, 100]).scores_
    assert scores[-1] > 10 * scores[:-1].max()


def test_a_gap_is_filled_along_the_pattern_of_the_other_columns():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(400, 1)) + 0.05 * rng.normal(size=(400, 2))
    table[0] = 1.8, np.nan
    knn = KNN().fit(table)
    assert knn.scores_[0] < np.quantile(knn.scores_, 0.98)


@pytest.mark.parametrize("seed", range(14))
def test_pruning_finds_the_same_strangest_rows(seed):
    table = naive.awkward_table(seed, 1500)
    scores = naive.k_distances(naive.between_others(table), 3)
    expected = np.argsort(-scores, kind="stable")[: (scores >= np.sort(scores)[-6]).sum()]
    rows, found = KNN(3).strangest(table, 6)
    assert np.array_equal(rows, expected)
    assert np.array_equal(found, scores[expected])
