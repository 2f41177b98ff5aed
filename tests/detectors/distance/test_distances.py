"""DB outliers, distance sums, relative density and LOF's bounds against full distance matrices."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import oddrow
from oddrow import LOF, DBOutlier, DistanceSum, RelativeDensity

RNG = np.random.default_rng(0)
TABLES = {"smooth": RNG.normal(size=(330, 3)), "tied": RNG.integers(0, 7, (330, 3)).astype(float)}
over_tables = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@over_tables
@pytest.mark.parametrize(("pct", "most"), [(0, 330), (70, 99), (90, 33), (99, 3), (100, 0)])
@pytest.mark.parametrize("dmin", [1, 2])
def test_db_outliers_follow_the_counts(table, pct, most, dmin):
    model = DBOutlier(pct, dmin).fit(table)
    counts = (cdist(table, table) <= dmin).sum(axis=1)
    assert np.array_equal(model.counts_, counts)
    assert np.array_equal(model.flagged_, counts <= most)
    assert np.array_equal(model.predict(table) == -1, model.flagged_)
    if most:
        new = table[:60] + 0.5
        with_itself = 1 + (cdist(new, table) <= dmin).sum(axis=1)
        assert np.array_equal(model.predict(new) == -1, with_itself <= most)


def test_db_scores_stop_at_dmin_until_a_quota_needs_them():
    table = TABLES["smooth"]
    exact = np.sort(cdist(table, table))[:, 3]
    model = DBOutlier(99, 1.2).fit(table)
    assert np.array_equal(model.scores_, np.maximum(exact, 1.2))
    assert model.recut(top=100).flagged_.sum() == 100
    assert np.array_equal(model.scores_, exact)
    assert np.array_equal(DBOutlier(99, 1.2, top=100).fit(table).scores_, exact)


@pytest.mark.parametrize("pct", [None, 98.5])
def test_dmin_is_proposed(pct):
    table = np.vstack([[[9, 9]], np.random.default_rng(0).normal(size=(5000, 2))])
    model = DBOutlier(pct).fit(table)
    assert model.flagged_[0] and model.flagged_.sum() <= 3
    assert np.array_equal(model.flagged_, model.counts_ <= model.max_count_)


@over_tables
@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "chebyshev", "sqeuclidean", "minkowski", "canberra"]
)
def test_distance_sums(table, metric):
    options = {"p": 3} if metric == "minkowski" else {}
    model, new = DistanceSum(metric=metric, **options).fit(table), table[:70] + 0.3
    np.testing.assert_allclose(model.scores_, cdist(table, table, metric, **options).sum(axis=1))
    expected = cdist(new, table, metric, **options).sum(axis=1)
    np.testing.assert_allclose(-model.score_samples(new), expected)


def test_distance_sums_do_not_depend_on_threads():
    table = np.random.default_rng(0).normal(size=(3000, 2))
    one, three = (DistanceSum(n_jobs=jobs).fit(table).scores_ for jobs in (1, 3))
    assert np.array_equal(one, three)


def test_distance_sum_on_a_staff_list():
    staff = [
        (date(1980 - 9 * rank + row % 7, 1 + row % 12, 1 + row), degree, title)
        for rank, (degree, title) in enumerate([("master", "lecturer"), ("doctor", "professor")])
        for row in range(20)
    ]
    staff.append((date(2001, 5, 5), "bachelor", "professor"))
    frame = pl.DataFrame(staff, ["born", "degree", "title"], orient="row")
    assert np.flatnonzero(oddrow.scan(frame, "distancesum", top=1).flagged).tolist() == [40]


@over_tables
def test_relative_density_of_training_and_new_rows(table):
    def neighbourhoods(distances):
        inside = distances <= np.sort(distances)[:, [7]]
        return inside, inside.sum(axis=1) / np.where(inside, distances, 0).sum(axis=1)

    new, model = table[:40] + 0.3, RelativeDensity(8).fit(table)
    inside, density = neighbourhoods(cdist(table, table) + np.diag(np.full(len(table), np.inf)))
    np.testing.assert_allclose(model.scores_, inside @ density / inside.sum(axis=1) / density)
    inside, own = neighbourhoods(cdist(new, table))
    np.testing.assert_allclose(-model.score_samples(new), inside @ density / inside.sum(1) / own)


@pytest.mark.parametrize("copies", [5, 5000])
@pytest.mark.parametrize("beside", [5.1, 5.000001])
def test_a_pile_does_not_lift_its_neighbours(copies, beside):
    scores = RelativeDensity(3).fit([5] * copies + [beside, 5.3, 5.6, 6, 40]).scores_
    assert scores[-1] > 50
    assert scores[:-1].max() < 3


@over_tables
@pytest.mark.parametrize("k", [2, 6])
def test_theorem_1(table, k):
    model = LOF(k).fit(table)
    distances = cdist(table, table) + np.diag(np.full(len(table), np.inf))
    inside = distances <= model.k_distance_[:, None]
    direct = np.where(inside, np.maximum(distances, model.k_distance_), np.nan)
    least, most = np.nanmin(direct, axis=1), np.nanmax(direct, axis=1)
    lower, upper = model.row_bounds()
    np.testing.assert_allclose(lower, least / np.where(inside, most, 0).max(axis=1))
    np.testing.assert_allclose(upper, most / np.where(inside, least, np.inf).min(axis=1))
    assert ((lower <= model.scores_ + 1e-12) & (model.scores_ <= upper + 1e-12)).all()


def test_lemma_1_needs_a_pair():
    with pytest.raises(oddrow.InputError, match="two rows"):
        LOF(2).fit([1, 2, 4, 8]).cluster_bounds([0])
