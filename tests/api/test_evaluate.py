import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import oddrow
from oddrow import InputError
from oddrow.metrics import Labels, measure


def traffic():
    rng = np.random.default_rng(0)
    values, kinds = rng.normal(size=(200, 2)), ["normal."] * 200
    values[:4, 0] += 20
    kinds[:7] = ["<b>flood"] * 4 + ["quiet"] * 3
    return pl.DataFrame({"a": values[:, 0], "b": values[:, 1], "kind": kinds})


@pytest.mark.parametrize("seed", range(10))
def test_metrics_equal_scikit_learns_on_tied_scores(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(80) < 15
    scores = (rng.normal(size=80) + truth).round(seed % 3)
    got = measure(Labels.of(pl.Series(truth)), scores, scores > 1)
    assert [got.tn, got.fp, got.fn, got.tp] == list(
        metrics.confusion_matrix(truth, scores > 1).flat
    )
    assert got.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert got.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    curve = got.curves.false_positive_rate, got.curves.detection_rate, got.curves.scores
    np.testing.assert_allclose(curve, metrics.roc_curve(truth, scores, drop_intermediate=False))


def test_rows_tied_at_the_nth_place_count_in_proportion():
    scores = np.array([9.0, 5, 5, 5, 5, 1])
    got = measure(Labels.of(pl.Series([1, 1, 0, 0, 0, 0])), scores, scores > 6)
    assert got.precision_at_n == (1 + 1 / 4) / 2


def test_unscored_rows_rank_last_and_unlabelled_rows_are_left_out():
    scores = np.array([np.nan, 3, 1, 2, 99])
    got = measure(Labels.of(pl.Series([1, 1, 0, 0, None])), scores, scores > 2.5)
    assert (got.tp, got.fn, got.fp, got.tn, got.unscored, got.roc_auc) == (1, 1, 0, 2, 1, 0.5)
    json.dumps(got.to_dict(), allow_nan=False)


def test_figures_are_undefined_without_their_class():
    got = measure(Labels.of(pl.Series([0, 0, 0])), np.arange(3.0), np.arange(3) > 1)
    assert (got.detection_rate, got.roc_auc, got.precision_at_n, got.curves) == (None,) * 4
    assert got.false_positive_rate == 1 / 3


@pytest.mark.parametrize(
    ("cells", "normal", "outliers"),
    [
        ([1, 1, 0], [], [0, 1]),
        (["0.0", "1.0", "0"], [], [1]),
        ([True, False, False], [], [0]),
        (["smurf.", "smurf.", "Normal."], [], [0, 1]),
        ([1, 1, -1], [], [2]),
        (["outlier", "outlier", "usual"], [], [0, 1]),
        (["a", "b", "c", "c"], ["a,b"], [2, 3]),
        ([1.0, 1.0, 0.0], [1], [2]),
    ],
)
def test_which_label_is_normal(cells, normal, outliers):
    assert np.flatnonzero(Labels.of(pl.Series(cells), normal).is_outlier).tolist() == outliers


@pytest.mark.parametrize(
    "options", [{}, {"columns": ["a", "b", "kind"]}, {"roles": {"KIND": "category"}}], ids=str
)
def test_the_label_never_reaches_a_detector(options):
    result = oddrow.evaluate(traffic(), "kind", "knn", **options).results["knn"]
    assert result.detector.schema_.names == ["a", "b"]
    assert np.array_equal(result.scores, oddrow.scan(traffic().drop("kind"), "knn").scores)


def test_several_methods_share_the_parameters_that_they_take():
    methods = ["mad,lof", oddrow.KNN(aggregate="mean"), oddrow.KNN()]
    found = oddrow.evaluate(traffic(), "kind", methods, n_neighbors=12, top=4)
    names = ["mad", "lof", "KNN(aggregate='mean')", "KNN()"]
    assert found.to_frame()["method"].to_list() == names
    assert found.results["lof"].detector.n_neighbors == 12
    rates = {each.label: each.rate for each in found.metrics["mad"].by_class}
    assert rates == {"normal.": 0, "<b>flood": 1, "quiet": 0}
    assert [trace.name for trace in found.plot("precision_recall").data[:-1:2]] == names


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_labels_may_stand_beside_the_data(container):
    rows, labels = traffic().drop("kind").to_numpy(), container([1] * 4 + [0] * 196)
    assert oddrow.evaluate(rows, labels, "mad").metrics["mad"].roc_auc == 1


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("knid", {}, "did you mean 'kind'"),
        ("a,b", {}, "one column"),
        ([0, 1], {}, "one for each of the 200 rows"),
        (["x", "y"] * 100, {}, "equally common"),
        ("kind", {"normal": "fine"}, "No row has the label 'fine'"),
        ("kind", {"by": "kind"}, "give the label away"),
        ("kind", {"nonsense": 1}, "no parameter 'nonsense'"),
    ],
)
def test_bad_requests_are_refused(label, options, message):
    with pytest.raises(InputError, match=message):
        oddrow.evaluate(traffic(), label, "mad", **options)


def test_the_command_prints_tables_or_json_and_writes_a_page(tmp_path):
    traffic().write_csv(tmp_path / "t.csv")

    def run(*words):
        command = [sys.executable, "-m", "oddrow", "evaluate", "t.csv", "--label", "kind", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    text = run("-m", "mad", "--report", "page.html").stdout
    assert "7 of 200 labelled rows are outliers" in text
    assert "<b>flood" in text
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;flood" in page
    assert "<b>flood" not in page
    printed = json.loads(run("-m", "mad,iqr", "--normal", "normal.,quiet", "--json").stdout)
    assert printed["outliers"] == 4
    assert [(each["name"], each["tp"]) for each in printed["methods"]] == [("mad", 4), ("iqr", 4)]


def test_the_reader_is_told_what_to_conclude():
    def advice(amounts, labels):
        return " ".join(oddrow.evaluate(amounts, labels, "zscore").sections()[0].blocks)

    amounts = [10, 11, 12, 13, 14, 15, 16, 17, 30, 31]
    words = advice(amounts, [0] * 8 + [1, 1])
    assert "average precision of 1.000; a random order gives about 0.200" in words
    assert "Nothing is flagged by zscore" in words and "--top 2, zscore would find about 2" in words
    assert "no better than chance" in advice(amounts, [0] * 6 + [1, 1, 0, 0])
    assert "need both" in advice(amounts, [0] * 10)


def test_outliers_that_are_reported_as_one_fault_are_not_called_ordinary():
    rng = np.random.default_rng(0)
    in_grams = np.arange(400) >= 360
    table = {"weight": (rng.normal(70, 8, 400) * np.where(in_grams, 1000, 1)).round(1)}
    words = " ".join(oddrow.evaluate(table, in_grams).sections()[0].blocks)
    assert "it reports 40 within a fault" in words
    assert "may not be unusual" not in words
    assert "divided by 1000" in oddrow.compare(table, "auto,lof").sections()[0].blocks[0]
