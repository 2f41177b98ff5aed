"""Tables that are wide, piled, crowded or finely divided by their categories."""

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import KNN, MCD, PCA, Depth, DistanceSum, HDOutliers, Stray, Supervised, Wavelet
from oddrow.errors import InputError


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("method", [MCD, PCA, Depth, Wavelet])
def test_a_far_row_leads_a_table_with_more_columns_than_rows(method):
    table = normal(40, 300)
    table[3] += 5
    detector = method().fit(table)
    assert detector.scores_.argmax() == 3
    assert detector.flagged_[3]


@pytest.mark.parametrize("method", [MCD, PCA, Depth])
def test_too_many_columns_are_refused_at_once(method):
    with pytest.raises(InputError, match="10,000 are too many"):
        method().fit(normal(5, 10_000))


@pytest.mark.parametrize("method", [KNN, DistanceSum, Stray, MCD, Depth, oddrow.DBSCAN])
def test_a_value_beside_a_pile_neither_hides_nor_joins_a_gross_one(method):
    assert np.flatnonzero(method().fit([7] * 6 + [7.001, 900]).flagged_).tolist() == [7]


@pytest.mark.parametrize("method", [MCD, Depth])
def test_a_far_crowd_is_flagged_or_else_counted(method):
    table = normal(400, 4)
    assert not method().fit(table).blind_spots_
    table[:40] += 30
    assert np.flatnonzero(method().fit(table).flagged_).tolist() == list(range(40))
    table[40:80] += 30
    assert "top=80 flags them" in method().fit(table).blind_spots_[0]
    assert np.flatnonzero(method(top=80).fit(table).flagged_).tolist() == list(range(80))


@pytest.mark.parametrize("method", [HDOutliers, Stray])
@pytest.mark.parametrize("seed", range(6))
def test_categories_that_seldom_meet_by_chance_are_ordinary(method, seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(rng.normal(size=(300, 2))).with_columns(
        size=rng.choice(list("abcd"), 300, p=[0.5, 0.3, 0.15, 0.05]),
        shape=rng.choice(list("xyz"), 300, p=[0.7, 0.2, 0.1]),
    )
    assert not method().fit(table).flagged_.any()
    table[0, "size"], table[1, "column_0"] = "zz", 30.0
    assert np.flatnonzero(method().fit(table).flagged_).tolist() == [0, 1]


def test_column_order_does_not_steer_the_supervised_trees():
    table, labels = normal(150, 4), np.arange(150) < 5
    table[:5, 1] += 4
    forwards, backwards = (
        Supervised(methods=["knn"]).fit(each, labels).scores_ for each in (table, table[:, ::-1])
    )
    assert forwards == pytest.approx(backwards)
