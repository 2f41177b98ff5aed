"""MCD and PCA, against exhaustive search, plain formulas and scikit-learn."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn import covariance, decomposition

import oddrow
from oddrow import MCD, PCA


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def log_determinant(rows):
    return np.linalg.slogdet(np.atleast_2d(np.cov(rows.T, bias=True)))[1]


def mahalanobis(rows, center, spread):
    steps = rows - center
    return np.einsum("ri,ij,rj->r", steps, np.linalg.inv(spread), steps)


@pytest.mark.parametrize(("width", "seed"), [(1, 0), (2, 1), (2, 2), (3, 3)])
def test_mcd_finds_the_least_determinant_of_all_subsets(width, seed):
    table = normal(12, width, seed) ** 3
    support = MCD().fit(table).raw_support_
    subsets = combinations(range(12), support.sum())
    least = min(log_determinant(table[list(subset)]) for subset in subsets)
    assert log_determinant(table[support]) == pytest.approx(least)


def test_mcd_is_as_tight_as_scikit_learns_and_sees_through_a_crowd():
    table = normal(400, 4) @ normal(4, 4, 1)
    table[:100] = 30 + 0.5 * normal(100, 4, 2)
    ours, theirs = MCD().fit(table), covariance.MinCovDet(random_state=0).fit(table)
    assert ours.raw_support_.sum() == theirs.raw_support_.sum()
    tightness = [log_determinant(table[each.raw_support_]) for each in (ours, theirs)]
    assert tightness[0] <= tightness[1] + 1e-9
    assert ours.scores_ == pytest.approx(mahalanobis(table, ours.location_, ours.covariance_))
    assert ours.location_ == pytest.approx(table[ours.support_].mean(axis=0))
    assert ours.scores_[:100].min() > 5 * ours.scores_[100:].max()


def test_mcd_estimates_a_normal_covariance_without_bias():
    assert MCD().fit(normal(20_000, 2)).covariance_ == pytest.approx(np.eye(2), abs=0.04)


def test_mcd_about_the_origin():
    fitted = MCD(assume_centered=True, support_fraction=1.0).fit(table := normal(50, 2) + 1)
    assert not fitted.location_.any()
    assert fitted.raw_covariance_ == pytest.approx(table.T @ table / 50)


def test_mcd_with_no_spread():
    fitted = MCD().fit([2] * 7 + [1, 3, 50])
    assert fitted.scores_.argmax() == 9
    assert np.isfinite(fitted.scores_).all()


@pytest.mark.parametrize("slope", [0, 2])
def test_rows_off_an_exact_fit_rank_first(slope):
    x, off = normal(100, 2).T
    table = np.column_stack([x, slope * x + 5 + off * (np.arange(100) < 30)])
    fitted = MCD().fit(table)
    assert fitted.scores_[:30].min() > fitted.scores_[30:].max()
    assert "hyperplane" in fitted.notes_[-1]


def test_a_mostly_zero_column_is_ordinary_and_drowns_nothing_in_a_scan():
    rng = np.random.default_rng(0)
    bonus = rng.uniform(10, 300, 500) * (rng.random(500) < 0.2)
    frame = pl.DataFrame({"age": rng.normal(40, 10, 500), "bonus": bonus})
    assert not MCD().fit(frame).flagged_.any()
    frame[7, "age"] = 455.0
    kinds = pl.Series("kind", rng.choice(list("abc"), 500))
    assert oddrow.scan(frame.with_columns(kinds), "mcd").flagged_rows.tolist() == [7]


@pytest.mark.parametrize("kind", [MCD, PCA])
def test_a_column_that_repeats_the_others_changes_no_rank(kind):
    table = normal(200, 2)
    table[0] = 7
    fitted = kind().fit(np.column_stack([table, table.sum(axis=1)]))
    assert np.flatnonzero(fitted.flagged_).tolist() == [0]
    assert fitted.predict([[1, 1, 2], [1, 1, 2.1]]).tolist() == [1, -1]


def test_pca_with_every_component_is_the_mahalanobis_distance():
    table = normal(80, 5) @ normal(5, 5, 1) * [1e-6, 1, 1, 1, 1e6]
    expected = mahalanobis(table, table.mean(axis=0), np.cov(table.T))
    assert PCA().fit(table).scores_ == pytest.approx(expected)


@pytest.mark.parametrize("n_components", [2, 0.9])
def test_pca_with_fewer_components_follows_probabilistic_pca(n_components):
    table = normal(80, 6) @ normal(6, 6, 1)
    theirs = decomposition.PCA(n_components, svd_solver="full").fit(table)
    ours = PCA(n_components).fit(table)
    assert ours.n_components_ == theirs.n_components_
    assert ours.scores_ == pytest.approx(mahalanobis(table, theirs.mean_, theirs.get_covariance()))


def test_pca_says_when_the_table_is_too_small_for_it():
    assert "MCD" in PCA().fit([1, 2, 3, 4, 5, 7]).blind_spots_[0]


def test_a_wild_cell_does_not_get_its_correlate_blamed():
    a, noise = normal(200, 2).T
    frame = pl.DataFrame({"a": a, "b": a + 0.1 * noise})
    frame[0, "a"] = 50.0
    assert oddrow.scan(frame, "mcd").findings["columns"].to_list() == [["a"]]
