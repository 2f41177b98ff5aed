"""Depth, Deviation and Autoencoder: naive oracles, and rows that no column rule can see."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import IQR, MAD, Autoencoder, Depth, Deviation


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def assert_only_it_finds_row_zero(detector, table):
    assert np.flatnonzero(detector.fit(table).flagged_).tolist() == [0]
    assert not MAD().fit(table).flagged_[0]
    assert not IQR().fit(table).flagged_[0]


def outlyingness(table, directions):
    projections = table @ directions
    deviations = np.abs(projections - np.median(projections, axis=0))
    return (deviations / (1.4826 * np.median(deviations, axis=0))).max(axis=1)


def smoothing_factor(table, removed):
    rest = np.delete(table, list(removed), axis=0)
    return len(rest) * (table.var(axis=0).sum() - rest.var(axis=0).sum())


def bowl():
    rng = np.random.default_rng(0)
    u, v = rng.uniform(-1, 1, (2, 1000))
    return np.column_stack([u, v, u * u + v * v]) + 0.02 * rng.normal(size=(1000, 3))


def test_depth_finds_a_row_off_the_axis():
    table = normal(300, 1) + 0.1 * normal(300, 4, 1)
    table[0] = 1, -1, 1, -1
    assert_only_it_finds_row_zero(Depth(), table)


def test_depth_in_one_column_is_the_robust_z_score():
    column = normal(51, 1) ** 3
    assert Depth().fit(column).scores_ == pytest.approx(outlyingness(column, np.eye(1)))


def test_depth_nears_the_maximum_over_all_directions():
    table = normal(80, 2) @ [[3, 1], [0, 0.5]]
    angles = np.linspace(0, np.pi, 20_000)
    exact = outlyingness(table, np.stack([np.cos(angles), np.sin(angles)]))
    fitted = Depth().fit(table)
    assert fitted.scores_ == pytest.approx(exact, rel=0.03)
    assert fitted.depth_ == pytest.approx(1 / (1 + exact), rel=0.03)


@pytest.mark.parametrize("width", [2, 5, 25])
def test_depth_is_affine_invariant(width):
    table = normal(150, width) ** 3
    moved = table @ normal(width, width, 1) + 100
    assert Depth().fit(moved).scores_ == pytest.approx(Depth().fit(table).scores_, rel=1e-5)


def test_depth_is_not_masked_by_a_far_crowd():
    table = normal(300, 6)
    table[:60] += 1000
    scores = Depth().fit(table).scores_
    assert scores[:60].min() > 100 * scores[60:].max()


def test_deviation_on_four_values():
    fitted = Deviation().fit([1, 4, 4, 4])
    assert fitted.exception_set_.tolist() == [True, False, False, False]
    assert fitted.smoothing_factor_ == pytest.approx(3 * 1.6875)


@pytest.mark.parametrize("seed", range(8))
def test_deviation_finds_the_best_of_all_exception_sets(seed):
    table = normal(10, 1 + seed % 3, seed) ** 3
    sets = (each for size in range(1, 6) for each in combinations(range(10), size))
    best = max(sets, key=lambda removed: smoothing_factor(table, removed))
    fitted = Deviation(max_share=0.5).fit(table)
    assert tuple(np.flatnonzero(fitted.exception_set_)) == best
    assert fitted.smoothing_factor_ == pytest.approx(smoothing_factor(table, best))
    rest = table[~fitted.exception_set_]
    alone = [smoothing_factor(np.vstack([row, rest]), [0]) for row in table]
    assert fitted.scores_ == pytest.approx(alone / rest.var(axis=0).sum())


def test_deviation_finds_a_row_a_little_high_in_every_column():
    table = normal(300, 40)
    table[0] = 2
    assert_only_it_finds_row_zero(Deviation(), table)


def test_autoencoder_finds_a_row_off_a_curved_surface():
    table = bowl()
    table[0] = 0, 0, 0.9
    assert not any(blind().fit(table).flagged_[0] for blind in (IQR, MAD, oddrow.PCA))
    result = oddrow.scan(pl.DataFrame(table, schema=["u", "v", "height"]), "autoencoder")
    assert result.flagged_rows.tolist() == [0]
    assert result.findings["columns"][0][0] == "height"


def test_autoencoder_does_not_learn_a_crowd_of_outliers():
    table = bowl()
    table[:20] = [0, 0, 1.2] + 0.02 * normal(20, 3)
    scores = Autoencoder().fit(table).scores_
    assert scores[:20].min() > scores[20:].max()


def test_autoencoder_scores_are_a_plain_forward_pass():
    fitted = Autoencoder(steps=50).fit(table := normal(60, 5) ** 3)
    standard = ((table - fitted.scaling_.center) / fitted.scaling_.unit)[:, fitted.columns_]
    signal = standard.clip(-3, 3)
    for layer, bend in zip(fitted.network_.layers, [np.tanh, np.positive] * 2, strict=True):
        signal = bend(signal @ layer[:-1] + layer[-1])
    errors = standard - signal
    usual = np.mean(errors.clip(-3, 3) ** 2, axis=0) + 0.01
    assert fitted.scores_ == pytest.approx((errors**2 / usual).sum(axis=1))
    assert Autoencoder(steps=50).fit(table[:, ::-1]).scores_ == pytest.approx(fitted.scores_)
