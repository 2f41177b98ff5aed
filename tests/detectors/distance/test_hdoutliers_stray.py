import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import oddrow
from oddrow import HDOutliers, InputError, Stray
from oddrow.neighbors.leader import group_rows

both = pytest.mark.parametrize("method", [HDOutliers, Stray])


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def flagged(detector, data):
    return np.flatnonzero(detector.fit(data).flagged_).tolist()


def naive_leader(points, radius):
    exemplars, of_row = [0], [0]
    for row in range(1, len(points)):
        distances = cdist(points[row : row + 1], points[exemplars])[0]
        if distances.min() >= radius:
            exemplars.append(row)
        of_row.append(exemplars[distances.argmin() if distances.min() < radius else -1])
    return exemplars, of_row


def wide_with_twins():
    points = normal(900, 40)
    points[400::7] = points[:72] + 0.05 * normal(72, 40, 1)
    points[-3:] = points[5]
    return points


@pytest.mark.parametrize(
    ("points", "radius"),
    [
        (normal(2500, 2), 0.1),
        (normal(2500, 2).cumsum(axis=0), 1.5),
        (np.sort(normal(2000, 1), axis=0), 0.003),
        (np.random.default_rng(0).integers(0, 17, (2000, 3)).astype(float), 2.0),
        (wide_with_twins(), 0.32),
    ],
    ids=["cloud", "walk", "sorted", "ties", "wide"],
)
def test_grouping_equals_the_plain_leader_loop(points, radius):
    exemplars, of_row = naive_leader(points, radius)
    assert 256 < len(exemplars) < len(points)
    grouping = group_rows(points, radius, in_order=True)
    assert grouping.exemplars[grouping.groups].tolist() == of_row
    nearest = group_rows(points, radius, in_order=False)
    assert nearest.exemplars.tolist() == exemplars
    np.testing.assert_allclose(nearest.offsets, cdist(points, points[exemplars]).min(axis=1))


@pytest.mark.parametrize("k", [1, 4, 10])
def test_stray_equals_its_definition_with_copies(k):
    table = normal(60, 3)[np.random.default_rng(1).geometric(0.06, 150) % 60]
    scaled = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    distances = np.sort(cdist(scaled, scaled), axis=1)[:, : k + 1]
    expected = distances[np.arange(150), 1 + np.diff(distances).argmax(axis=1)]
    np.testing.assert_allclose(Stray(k).fit(table).scores_, expected)


@both
@pytest.mark.parametrize("rows", [12, 100, 50_000])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("size", [40, 1e9])
def test_one_gross_outlier_is_found(method, rows, width, size):
    table = normal(rows, width)
    table[0, 0] = size
    found = flagged(method(), table)
    assert found[0] == 0
    assert len(found) <= 1 + min(rows // 25, 10)


@both
@pytest.mark.parametrize("apart", [0, 0.01, 0.3, 1, 3])
@pytest.mark.parametrize("rows", [12, 200])
def test_near_equal_outliers_do_not_hide_each_other(method, apart, rows):
    table = normal(rows, 2)
    table[[3, 8]] = [15, 15], [15, 15 + apart]
    assert flagged(method(), table) == [3, 8]


@both
def test_a_gross_outlier_does_not_hide_a_lesser_one(method):
    table = normal(300, 2)
    table[:2, 0] = 1e6, 10
    assert flagged(method(), table) == [0, 1]


@both
@pytest.mark.parametrize(
    "table",
    [
        np.indices((10, 10)).reshape(2, -1).T * 0.1 + 7,
        np.indices((5, 60)).reshape(2, -1).T * 1.0,
        np.arange(1.0, 101)[:, None],
        normal(500, 2).round(1),
        normal(500, 1).round(1),
        normal(2000, 2).round(),
        np.random.default_rng(0).poisson(0.3, (1000, 2)) * 1.0,
        normal(200, 2) + 1000 * (np.arange(200) < 60)[:, None],
    ],
    ids=["grid", "strip", "integers", "rounded", "one column", "piles", "counts", "two clusters"],
)
def test_regular_data_gives_no_flood_but_an_outlier_is_still_found(method, table):
    assert len(flagged(method(), table)) <= len(table) // 200
    found = flagged(method(), np.vstack([table.max(axis=0) + 2 * np.ptp(table, axis=0), table]))
    assert found[0] == 0
    assert len(found) <= 1 + len(table) // 200


@both
def test_an_outlier_beside_one_pile_is_found(method):
    assert flagged(method(), [5.0] * 40 + [9]) == [40]


@both
def test_category_names_and_their_order_change_nothing(method):
    codes = np.append(np.random.default_rng(0).integers(0, 4, 199), 4)
    first, second = (
        method().fit(
            pl.DataFrame({"x": normal(200, 1)[:, 0], "kind": np.array(list(names))[codes]})
        )
        for names in ("abcde", "dzbya")
    )
    np.testing.assert_allclose(first.scores_, second.scores_)
    assert first.flagged_[199]
    assert np.array_equal(first.flagged_, second.flagged_)


@both
@pytest.mark.parametrize("variant", ["default", "r"])
def test_a_new_alpha_equals_a_new_fit(method, variant):
    table = np.random.default_rng(0).standard_t(4, (400, 3))
    detector, counts = method(variant=variant).fit(table), set()
    for alpha in (1e-9, 0.05, 0.9):
        again = method(alpha=alpha, variant=variant).fit(table)
        assert np.array_equal(detector.recut(alpha=alpha).flagged_, again.flagged_)
        assert np.array_equal(detector.score_samples(9 * table), again.score_samples(9 * table))
        tail = detector.tail_
        assert tail.cut == detector.cut_
        assert (tail.ordered > tail.limits).any() == detector.flagged_.any()
        counts.add(detector.flagged_.sum())
    assert len(counts) > 1


def test_exemplars_and_members_refer_to_input_rows():
    table = normal(400, 2)
    table[0] = np.nan
    detector = HDOutliers().fit(table)
    assert (detector.exemplar_of_row_[0], detector.exemplars_[0]) == (-1, 1)
    assert [len(each) for each in detector.members_] == detector.member_counts_.tolist()
    for exemplar, members, score in zip(
        detector.exemplars_, detector.members_, detector.exemplar_scores_, strict=True
    ):
        assert exemplar in members
        np.testing.assert_allclose(detector.scores_[members], score)
    np.testing.assert_array_equal(-detector.score_samples(table), detector.scores_)


def test_updates_and_merges_follow_one_fit():
    table = np.random.default_rng(0).random((900, 2))
    table[:2], table[850] = [[0, 0], [1, 1]], 1.7
    head = HDOutliers(radius=0.04).fit(table[:300])
    merged = head.merge(head.summary_of(table[:0])).merge(head.summary_of(table[300:]))
    updated = head.partial_fit(table[300:600]).partial_fit(table[600:])
    assert updated.exemplars_.tolist() == naive_leader(table, 0.04)[0]
    assert np.flatnonzero(updated.flagged_).tolist() == [250]
    assert [850] in [each.tolist() for each in updated.members_]
    for detector in (updated, merged):
        assert detector.member_counts_.sum() == detector.rows_seen_ == 900
        assert np.flatnonzero(detector.predict(table) < 0).tolist() == [850]


def test_very_wide_data_is_projected():
    table = normal(30, 10_001)
    table[4] += 3
    detector = HDOutliers().fit(table)
    assert detector.index_.points.shape == (30, 785)
    assert np.flatnonzero(detector.flagged_).tolist() == [4]
    assert detector.score_samples(table[4:5])[0] == -detector.scores_[4]


def test_r_says_when_it_has_too_few_exemplars():
    detector = HDOutliers(variant="r").fit([*range(10), 1e6])
    assert not detector.flagged_.any()
    assert "needs 12 exemplars" in detector.blind_spots_[0]


@both
def test_a_saved_model_scores_the_same(method, tmp_path):
    frame = pl.DataFrame({"x": normal(60, 1)[:, 0], "kind": ["a", "b"] * 30})
    detector, new = method().fit(frame), frame.with_columns(pl.col("x") * 2)
    oddrow.save(detector, tmp_path / "model")
    loaded = oddrow.load(tmp_path / "model")
    assert np.array_equal(loaded.score_samples(new), detector.score_samples(new))
    assert loaded.recut(alpha=0.3).cut_ == detector.recut(alpha=0.3).cut_


@pytest.mark.parametrize(
    "detector",
    [
        HDOutliers(alpha=0),
        HDOutliers(variant="R2"),
        HDOutliers(radius=-1),
        Stray(20),
        Stray(p=2),
        Stray(normalize="none"),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused(detector):
    with pytest.raises(InputError):
        detector.fit(normal(20, 2))
