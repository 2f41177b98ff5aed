"""The rules that every detector keeps, tested once over the registry."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import check_estimator

import oddrow
from oddrow.detectors.registry import METHODS

UNSUPERVISED = [name for name, method in METHODS.items() if not method.needs_labels]
ORDER_FREE = [name for name in UNSUPERVISED if not METHODS[name].assigns_in_order]
COLUMN_RULES = [name for name in UNSUPERVISED if METHODS[name].family == "column rule"]
WHOLE_ROW = [name for name in UNSUPERVISED if name not in COLUMN_RULES]
PUBLISHED_CUT = [*COLUMN_RULES, "dboutlier", "hdoutliers", "stray", "tod", "cbod"]


def over(names, but=()):
    return pytest.mark.parametrize("name", [name for name in names if name not in but])


def make(name, **params):
    return METHODS[name].load()(**params)


def normal(rows, width):
    return np.random.default_rng(0).normal(size=(rows, width))


def with_outlier(rows=150, width=3):
    table = normal(rows, width)
    table[7] = 12
    return table


def mixed_frame():
    rng = np.random.default_rng(0)
    size = rng.normal(10, 2, 120)
    size[[3, 50]] = np.nan, 90
    days = np.datetime64("2024-01-01") + rng.integers(0, 300, 120)
    kinds = rng.choice(["red", "green", "blue"], 120)
    return pl.DataFrame({"size": size, "cost": rng.normal(5, 1, 120), "day": days, "kind": kinds})


def assert_same_outcome(first, second, order=slice(None)):
    assert np.array_equal(first.flagged_[order], second.flagged_)
    a, b = (np.round(s / np.abs(s).max(), 7) for s in (first.scores_[order], second.scores_))
    assert spearmanr(a, b).statistic > 0.999


@over(UNSUPERVISED)
def test_scikit_learn_checks(name):
    # The checks want both labels on clean blobs, which needs a quota.
    reason = "It flags whole clusters, which exceeds a quota, and assigns rows in order."
    exempt = dict.fromkeys(["check_outliers_fit_predict", "check_outliers_train"], reason)
    check_estimator(
        make(name, contamination=0.1),
        expected_failed_checks=exempt if name == "cbod" else None,
        on_skip=None,
    )


@over(UNSUPERVISED)
@pytest.mark.parametrize("data", [with_outlier(), mixed_frame()], ids=["array", "mixed"])
def test_a_row_has_one_score(name, data):
    detector = make(name).fit(data)
    before = pickle.dumps(detector)
    together = detector.score_samples(data)
    alone = [detector.score_samples(data[row : row + 1])[0] for row in range(0, len(data), 17)]
    assert np.array_equal(alone, together[::17])
    assert np.array_equal(pickle.loads(before).score_samples(data), together)
    assert pickle.dumps(detector) == before
    if name in ORDER_FREE:
        assert np.array_equal(-together, detector.scores_)
        assert np.array_equal(detector.predict(data), make(name).fit_predict(data))


@over(UNSUPERVISED)
def test_new_rows_score_the_same_in_any_batch(name):
    detector, new = make(name).fit(with_outlier()), 1.5 * normal(70, 3) + 0.1
    alone = [detector.score_samples(row[None])[0] for row in new[:10]]
    assert np.array_equal(alone, detector.score_samples(new)[:10])


@over(UNSUPERVISED)
def test_containers_and_threads_change_nothing(name):
    table = with_outlier()
    expected = make(name).fit(table).scores_
    columns = dict(zip("abc", table.T, strict=True))
    frozen = np.asfortranarray(table)
    frozen.flags.writeable = False
    for data in (
        table.tolist(),
        frozen,
        pd.DataFrame(columns),
        pl.DataFrame(columns),
        pa.table(columns),
    ):
        assert np.array_equal(make(name, n_jobs=1).fit(data).scores_, expected)


@over(UNSUPERVISED)
def test_sparse_input_scores_as_dense(name):
    matrix = sparse.random(60, 30, density=0.1, format="csr", random_state=0)
    assert np.array_equal(make(name).fit(matrix).scores_, make(name).fit(matrix.toarray()).scores_)


@over(UNSUPERVISED)
@pytest.mark.parametrize(
    "change", [lambda x: x + 1e6, lambda x: x * 1000], ids=["offset", "factor"]
)
def test_an_offset_or_a_common_factor_changes_no_rank(name, change):
    assert_same_outcome(make(name).fit(with_outlier()), make(name).fit(change(with_outlier())))


@over(UNSUPERVISED)
def test_column_order_changes_no_rank(name):
    assert_same_outcome(make(name).fit(with_outlier()), make(name).fit(with_outlier()[:, ::-1]))


@over(ORDER_FREE)
def test_row_order_changes_no_rank(name):
    table, order = with_outlier(600), np.random.default_rng(1).permutation(600)
    assert_same_outcome(make(name).fit(table), make(name).fit(table[order]), order)


@over(UNSUPERVISED)
def test_frames_are_matched_by_name(name):
    frame = pd.DataFrame(normal(80, 2) * [10, 9000] + [40, 50_000], columns=["age", "pay"])
    detector = make(name).fit(frame)
    expected = detector.score_samples(frame)
    assert np.array_equal(detector.score_samples(frame[["pay", "age"]].assign(extra=1)), expected)
    with pytest.raises(ValueError, match="pay"):
        detector.score_samples(frame[["age"]])


@over(UNSUPERVISED)
@pytest.mark.parametrize(
    "rows",
    [
        [[1.0, 2.0], [3.0, 5.0]],
        [1, 2, 3, 4, 5, 100],
        [7] * 30 + [7.001, 900],
        np.column_stack([with_outlier(40, 1), np.zeros(40)]),
        np.column_stack([with_outlier(40, 1), np.full(40, np.nan)]),
        with_outlier(12, 40),
        with_outlier() * 1e300,
        with_outlier() * 1e-305,
        np.vstack([normal(60, 2), [[1.7e308, -1.7e308]]]),
    ],
    ids=["two", "six", "pile", "constant", "empty", "wide", "huge", "tiny", "one huge"],
)
def test_awkward_tables_get_finite_sensible_scores(name, rows):
    scores = make(name).fit(rows).scores_
    assert np.isfinite(scores).all()
    if len(rows) > 12 and name != "ecod":
        assert (
            scores[np.nanmax(np.abs(np.reshape(rows, (len(rows), -1))), axis=1).argmax()]
            == scores.max()
        )
        assert scores.max() > np.median(scores)


@over(UNSUPERVISED)
@pytest.mark.parametrize("params", [{}, {"top": 3}, {"contamination": 0.5}], ids=str)
def test_equal_rows_are_never_flagged(name, params):
    detector = make(name, **params).fit(np.full((30, 2), 4.0))
    assert np.isfinite(detector.scores_).all()
    assert not detector.flagged_.any()


@over(UNSUPERVISED)
def test_a_far_new_row_is_strange_even_in_a_constant_column(name):
    detector = make(name).fit(np.column_stack([normal(200, 1), np.zeros(200)]))
    assert detector.predict([[0, 0], [0, 1e6], [1e6, 0]]).tolist() == [1, -1, -1]


@over(UNSUPERVISED, but=PUBLISHED_CUT)
def test_clean_data_gets_next_to_no_flags(name):
    assert make(name).fit(normal(1000, 2)).flagged_.sum() <= 2
    assert not make(name).fit(np.arange(60.0)[:, None]).flagged_.any()


@over(UNSUPERVISED)
def test_a_scan_puts_columns_on_one_scale(name):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"height": rng.normal(1.7, 0.1, 200), "pay": rng.normal(50_000, 10_000, 200)}
    )
    frame[33, "height"] = 17.0
    first = oddrow.scan(frame, name).findings.row(0, named=True)
    assert (first["row"], first["columns"][0]) == (33, "height")
    assert "height is 17" in first["reason"]


@over(WHOLE_ROW)
def test_a_rare_category_stands_out(name):
    frame = pl.DataFrame({"x": range(30), "kind": ["a"] * 15 + ["b"] * 14 + ["zz"]})
    first = oddrow.scan(frame, name, top=1).findings.row(0, named=True)
    assert (first["row"], first["columns"][0]) == (29, "kind")


@over(["auto", "knn", "lof", "relativedensity", "mcd", "pca", "depth"])
def test_blame_follows_what_made_the_row_odd(name):
    a, noise, c = normal(60, 3).T
    table = np.vstack([np.column_stack([a, a + 0.05 * noise, c]), [1, -1, 1.2]])
    result = oddrow.scan(pl.DataFrame(table, schema=["a", "b", "c"]), name)
    # Without whitening, a broken correlation ranks no higher than the ends of the cloud.
    assert result.flagged[60] or METHODS[name].family in ("distance", "density")
    assert sorted(result.explain(60)[0].columns) == ["a", "b"]


@over(UNSUPERVISED)
def test_no_row_disappears_and_input_is_untouched(name):
    table = with_outlier(60, 2)
    table[0, 0] = table[1] = np.nan
    untouched = table.copy()
    detector = make(name).fit(table)
    for scores in (detector.scores_, -detector.score_samples(table)):
        assert np.flatnonzero(np.isnan(scores)).tolist() == [1]
    assert not detector.flagged_[1]
    assert np.array_equal(table, untouched, equal_nan=True)


@over(UNSUPERVISED)
def test_memory_is_far_from_quadratic_with_massive_ties(name):
    table = np.random.default_rng(0).integers(0, 4, (20_000, 3)).astype(float)
    make(name).fit(table[:300])
    tracemalloc.start()
    try:
        make(name).fit(table)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@over(UNSUPERVISED)
def test_the_cut_moves_without_a_refit(name):
    detector = make(name).fit(with_outlier())
    own = detector.flagged_
    assert detector.recut(top=5).flagged_.sum() >= 5
    assert not detector.recut(contamination=0).flagged_.any()
    assert np.array_equal(detector.recut().flagged_, own)
