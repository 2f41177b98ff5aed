"""TOD and CBOD against a plain one-pass clustering, and their updates and merges."""

import copy
import pickle

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import CBOD, TOD

over_methods = pytest.mark.parametrize("method", [TOD, CBOD])


def mixed(rows, seed=0, kinds="abcd"):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, rows))
    return pl.DataFrame({"x": x, "kind": rng.choice(list(kinds), rows), "y": y})


def naive_distance(row, members):
    x, kinds, y = zip(*members, strict=True)
    steps = row[0] - sum(x) / len(x), 1 - kinds.count(row[1]) / len(x), row[2] - sum(y) / len(x)
    return sum(step * step for step in steps) ** 0.5


def naive_clusters(rows, radius):
    clusters, labels = [], []
    for row in rows:
        distances = [naive_distance(row, members) for members in clusters]
        if min(distances, default=np.inf) > radius:
            clusters.append([])
            distances.append(0)
        labels.append(int(np.argmin(distances)))
        clusters[labels[-1]].append(row)
    return clusters, labels


@pytest.mark.parametrize("radius", [0.4, 1.2])
def test_clusters_and_object_factors(radius):
    frame = mixed(250)
    clusters, labels = naive_clusters(frame.rows(), radius)
    model = TOD(radius, scale=None).fit(frame)
    assert model.labels_.tolist() == labels
    expected = [
        sum(len(each) * naive_distance(row, each) for each in clusters) / 250
        for row in frame.rows()
    ]
    np.testing.assert_allclose(model.scores_, expected)


@over_methods
def test_updating_equals_one_pass_over_all_rows(method):
    first, second = mixed(300, 0, "bd"), mixed(300, 1, "abcde")
    whole = method(1.1, scale=None).fit(pl.concat([first, second]))
    updated = method(1.1, scale=None).fit(first).partial_fit(second)
    assert np.array_equal(updated.labels_, whole.labels_[300:])
    np.testing.assert_allclose(updated.scores_, whole.scores_[300:])
    assert updated.threshold_ == pytest.approx(whole.threshold_, rel=0.02)


def test_many_clusters_of_wide_rows():
    table = np.random.default_rng(0).normal(size=(400, 20)) * np.geomspace(3, 0.2, 20)
    clusters, labels = [], []
    for row in table:
        distances = [np.linalg.norm(row - np.mean(each, axis=0)) for each in clusters]
        labels.append(int(np.argmin([*distances, 5.0])))
        clusters += [[]] * (labels[-1] == len(clusters))
        clusters[labels[-1]].append(row)
    assert len(clusters) > 64
    assert CBOD(5.0).fit(table).labels_.tolist() == labels


def test_a_repeated_anomaly_becomes_normal():
    model, odd = CBOD(3.0).fit(np.random.default_rng(0).normal(size=(200, 2))), [[30.0, 30.0]]
    assert model.classify(odd) == ["unknown"]
    assert model.partial_fit(odd).classify(odd) == ["outlier"]
    assert model.partial_fit(odd * 2000).classify(odd) == ["normal"]
    assert model.classify([[np.nan, np.nan]]) == ["not scored"]


@over_methods
@pytest.mark.parametrize("scale", [None, "auto"])
def test_merging_keeps_every_row_and_level(method, scale):
    first, second = mixed(2000, 0, "bd"), mixed(2000, 1, "abc")
    both = pl.concat([first, second])
    other = method(scale=scale).fit(second)
    untouched = pickle.dumps(other)
    model = method(scale=scale).fit(first)
    updated, merged = copy.deepcopy(model).partial_fit(second), model.merge(other)
    assert pickle.dumps(other) == untouched
    summaries, sizes = merged.cluster_summaries_, merged.cluster_sizes_
    for kind, count in both["kind"].value_counts().rows():
        assert sum(each["kind"].get(kind, 0) for each in summaries) == count
    mean = np.average([each["x"] for each in summaries], weights=sizes)
    assert mean == pytest.approx(both["x"].mean(), abs=1e-12 if scale is None else 0.02)
    assert merged.threshold_ == pytest.approx(updated.threshold_, rel=0.25)


@over_methods
def test_parts_summarised_apart_merge_into_one_model(method):
    frame = mixed(3000)
    model = method().fit(frame[:500])
    untouched, cells = pickle.dumps(model), model.cells(frame)
    whole = model.summary_of(cells[:0])
    for part in np.split(cells, [1, 1, 1200]):
        whole.merge(model.summary_of(part))
    assert pickle.dumps(model) == untouched
    assert (whole.cluster_sizes_.sum(), whole.radius_) == (3000, model.radius_)
    one_pass = model.summary_of(cells)
    assert len(one_pass.clusters_) / 2 < len(whole.clusters_) < 2 * len(one_pass.clusters_)
    # Which cluster ends CBOD's quota is too coarse to compare; mean distances are not.
    np.testing.assert_allclose(
        *(each.clusters_.measure(cells, 1)[2].mean() for each in (whole, one_pass)), rtol=0.1
    )


@over_methods
@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_extreme_magnitudes_change_no_flag(method, factor):
    table = np.random.default_rng(0).normal(size=(200, 2))
    assert np.array_equal(method().fit(table * factor).flagged_, method().fit(table).flagged_)


def test_only_like_models_merge():
    with pytest.raises(oddrow.InputError, match="like with like"):
        CBOD().fit(mixed(50)).merge(CBOD().fit(mixed(50).drop("y")))


def test_cbod_leaves_out_a_last_cluster_that_holds_most_rows():
    rows = [0.0] * 99 + [50.0]
    assert np.flatnonzero(CBOD(1.0).fit(rows).flagged_).tolist() == [99]
    assert CBOD(1.0, max_share=1).fit(rows).flagged_.all()
    assert not CBOD(1.0, epsilon=0).fit(rows).flagged_.any()


@over_methods
def test_a_gross_value_does_not_hide_a_lesser_one(method):
    table = np.random.default_rng(0).normal(size=(300, 2))
    table[[100, 200], 0] = 1e12, 12
    assert np.argsort(-oddrow.scan(table, method()).scores)[:2].tolist() == [100, 200]


@over_methods
def test_a_value_that_the_sample_misses_is_scaled_by_its_column(method):
    table = np.random.default_rng(0).normal(size=(60_000, 2))
    table[:, 1] = 0
    table[5, 1], table[9, 0] = 1, 500
    assert oddrow.scan(table, method()).scores.argmax() == 9


@pytest.mark.parametrize(
    "model", [CBOD(-1), CBOD("wide"), CBOD(epsilon=2), CBOD(max_share=-1), TOD(beta="2")], ids=str
)
def test_bad_parameters_are_named(model):
    with pytest.raises(oddrow.InputError, match=r"^(radius|epsilon|max_share|beta) is"):
        model.fit(mixed(20))
