"""Conformal and Supervised."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import false_discovery_control
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import oddrow
from oddrow import IQR, KNN, PCA, Conformal, InputError, Supervised
from oddrow.detectors.labelled.boosting import export_trees
from oddrow.detectors.labelled.labels import read_labels
from oddrow.kernels.forest import leaf_sums
from oddrow.space.scaling import Scaling


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def hidden_group(seed=0):
    """The first 50 rows are outliers that lie inside the bulk."""
    table = normal(1000, 4, seed)
    table[:50, :2] = [1, -1] + 0.05 * table[:50, :2]
    return table, np.arange(1000) < 50


def first_ten(rows=1000):
    return [True] * 10 + [None] * (rows - 10)


@pytest.mark.parametrize("decimals", [0, 9])
def test_p_values_count_the_held_out_rows_that_score_as_high(decimals):
    model = Conformal(KNN(), alpha=0.05).fit(normal(200, 2).round(decimals))
    new = 2 * normal(300, 2, 1).round(decimals)
    raw = -model.detector_.score_samples(new)
    expected = np.array([1 + np.sum(model.calibration_ >= score) for score in raw]) / 101
    assert model.p_values(new) == pytest.approx(expected)
    assert np.array_equal(model.predict(new) == -1, expected <= 0.05)
    assert np.array_equal(model.discoveries(new, 0.2), false_discovery_control(expected) <= 0.2)


def test_the_stated_rates_hold():
    alarms, false_shares, found = [], [], []
    for seed in range(150):
        model = Conformal(PCA(), alpha=0.05, fdr=0.2).fit(np.exp(normal(398, 2, seed)))
        batch = np.exp(normal(200, 2, seed + 1000))
        batch[:20] += 40
        alarms.append(np.mean(model.predict(batch[20:]) == -1))
        flagged = model.discoveries(batch)
        false_shares.append(flagged[20:].sum() / max(flagged.sum(), 1))
        found.append(flagged[:20].mean())
    assert np.mean(alarms) == pytest.approx(0.05, abs=3 * np.std(alarms) / np.sqrt(150))
    assert np.mean(false_shares) <= 0.2
    assert np.mean(found) > 0.95


def test_conformal_finds_a_broken_relation_and_keeps_far_rows_ranked():
    table = normal(400, 1) + 0.1 * normal(400, 2, 1)
    model, new = Conformal(PCA()).fit(table), [[1, 1], [1, -1], [9, -9], [np.nan, np.nan]]
    scores = -model.score_samples(new)
    assert scores[0] < model.threshold_ < scores[1] < scores[2]
    assert model.p_values(new)[1:] == pytest.approx([1 / 201, 1 / 201, np.nan], nan_ok=True)
    assert IQR().fit(table).predict(new[1:2]).tolist() == [1]
    assert np.array_equal(-model.score_samples(table), model.scores_)


def test_conformal_ignores_row_order():
    table = normal(100, 2)
    forwards, backwards = (Conformal(KNN()).fit(rows).scores_ for rows in (table, table[::-1]))
    assert forwards == pytest.approx(backwards[::-1])


def test_a_rate_that_the_rows_cannot_support_is_refused():
    with pytest.raises(InputError, match="2,000 normal rows"):
        Conformal(KNN(), alpha=0.001).fit(normal(100, 2))
    assert "0.0196" in Conformal(KNN()).fit(normal(100, 2)).cut_.description
    with pytest.raises(InputError, match="series"):
        Conformal(oddrow.Wavelet(order=True)).fit(normal(100, 2))


@pytest.mark.parametrize(
    "labels",
    [
        [True, False, None],
        [1, 0, np.nan],
        np.array([[1.0], [-0.0], [np.nan]]),
        np.ma.array([1, 0, 0], mask=[0, 0, 1]),
        pl.Series([True, False, None]),
        pl.Series([" Yes", "normal", ""]),
        pd.Series([True, False, pd.NA], dtype="boolean"),
    ],
)
def test_labels_in_any_spelling(labels):
    assert np.array_equal(read_labels(labels, 3), [1, 0, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([-1, 1, 1, 1], "ambiguous"),
        ([0, 1, 2, 0], "no known meaning"),
        ([0, 1], "2 labels for 4 rows"),
        ([0, 0, None, None], "No row is labelled an outlier"),
        ([1, 1, 1, 1], "Every row"),
        (None, "--label"),
    ],
)
def test_unusable_labels_are_refused(labels, words):
    with pytest.raises(InputError, match=words):
        Supervised().fit(normal(4, 2), labels)


@pytest.mark.parametrize("depth", [1, 3, 12])
def test_exported_trees_give_scikit_learns_log_odds(depth):
    table = normal(300, 4).round(1)
    model = GradientBoostingClassifier(init="zero", n_estimators=20, max_depth=depth)
    model.fit(table, table[:, 0] * table[:, 1] + normal(300, 1, 1)[:, 0] > 0)
    trees = export_trees(model, Scaling(np.zeros(4), np.ones(4)))
    new = np.vstack([table, normal(300, 4, 2).round(2)])
    assert leaf_sums(trees, new, None) == pytest.approx(model.decision_function(new), abs=1e-5)


def test_ten_labels_reveal_what_no_unsupervised_method_sees():
    (table, truth), (new, new_truth) = hidden_group(), hidden_group(1)
    model = Supervised().fit(table, first_ten())
    assert model.flagged_[:10].all()
    assert roc_auc_score(truth[10:], model.scores_[10:]) > 0.95
    assert roc_auc_score(new_truth, -model.score_samples(new)) > 0.95
    for blind in (oddrow.Auto(), IQR()):
        assert roc_auc_score(truth, blind.fit(table).scores_) < 0.75


def test_supervised_gives_a_row_one_score_whatever_its_place():
    table, _ = hidden_group()
    frame = pl.DataFrame(table).with_columns(kind=pl.Series(["a", "b", None, "a"] * 250))
    model = Supervised(n_estimators=20).fit(frame, first_ten())
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(-copy.score_samples(frame), model.scores_)
    assert [-model.score_samples(frame[row])[0] for row in range(5)] == list(model.scores_[:5])
    backwards = Supervised(n_estimators=20).fit(frame[::-1], first_ten()[::-1])
    assert backwards.scores_[::-1] == pytest.approx(model.scores_, abs=1e-6)
    assert model.predict(frame[500].with_columns(column_3=1e9)).tolist() == [-1]


def test_rows_marked_normal_stop_being_flagged():
    table, _ = hidden_group()
    table[900:] += 12
    labels = first_ten()
    labels[900:905] = [False] * 5
    model = Supervised().fit(table, labels)
    assert not model.flagged_[900:].any()
    assert np.median(model.scores_[10:50]) > model.scores_[900:].max()


def test_a_saved_model_says_what_a_row_shares_with_the_labelled_outliers(tmp_path):
    frame = pl.DataFrame(hidden_group()[0].round(3), schema=list("abcd"))
    oddrow.save(Supervised().fit(frame, first_ten()), tmp_path / "model")
    first = oddrow.score(frame, oddrow.load(tmp_path / "model")).findings.row(0, named=True)
    assert first["row"] < 50
    assert first["columns"][0] in "ab"
    assert "labelled outliers" in first["reason"]


def test_a_single_labelled_outlier_is_flagged_and_little_else():
    flagged = Supervised().fit(normal(500, 4), [True] + [None] * 499).flagged_
    assert flagged[0]
    assert flagged.sum() <= 3


def test_decisions_count_as_labels():
    frame = pl.DataFrame(hidden_group()[0], schema=list("abcd"))
    decisions = oddrow.scan(frame, "pca").review().keep(range(10)).dismiss([700])
    labels = first_ten()
    labels[700] = False
    marked, listed = (Supervised(scale="robust").fit(frame, y) for y in (decisions, labels))
    assert np.array_equal(marked.scores_, listed.scores_)
