import re

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import Auto
from oddrow.checks import scan
from oddrow.checks.remoteness.check import Remoteness
from oddrow.checks.remoteness.reference import Reference


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def no_other_check(monkeypatch):
    monkeypatch.setattr(scan, "CHECKS", (Remoteness,))


def flagged(table):
    return np.flatnonzero(oddrow.scan(table).flagged).tolist()


@pytest.mark.parametrize("decimals", [0, 6])
def test_distances_match_a_full_sort(decimals, rng):
    points = rng.normal(size=(300, 5)).round(decimals).astype(np.float32)
    rows = np.vstack([points[:7], points[:6] + 0.5])
    ordered = np.sort(np.linalg.norm(rows[:, None].astype(float) - points, axis=2))
    others = np.where(ordered[:, :1] == 0, ordered[:, 1:], ordered[:, :-1])
    distances = Reference(points).distances(rows)
    np.testing.assert_allclose(distances.wide, others[:, :90].mean(axis=1), 1e-3, 1e-5)
    np.testing.assert_allclose(distances.near, others[:, :5].mean(axis=1), 1e-4, 1e-5)


def test_the_neighbours_own_distances_match_a_full_sort(rng):
    points = rng.normal(size=(200, 3)).astype(np.float32)
    between = np.linalg.norm(points[:, None] - points, axis=2)
    near, nearest = np.sort(between)[:, 1:6].mean(axis=1), np.argsort(between)[:, 1:6]
    found = Reference(points).distances(points).neighbors_near
    np.testing.assert_allclose(found, near[nearest].mean(axis=1), 1e-4)


@pytest.mark.parametrize("draw", ["normal", "lognormal"])
@pytest.mark.parametrize("shape", [(20, 1), (20, 5), (100, 2), (100, 50), (1000, 3)])
def test_clean_tables_give_few_flags(draw, shape, rng):
    tables = getattr(rng, draw)(size=(10, *shape))
    assert sum(Auto().fit(table).flagged_.sum() for table in tables) <= 1


def test_a_small_crowd_does_not_hide_itself(rng):
    table = np.vstack([rng.normal(size=(2000, 8)), rng.normal(7, 0.2, (20, 8))])
    assert flagged(table) == list(range(2000, 2020))


def test_a_row_beside_a_dense_cluster(rng):
    sparse, dense = rng.normal(0, 3, (600, 3)), rng.normal(14, 0.05, (400, 3))
    assert flagged(np.vstack([sparse, dense, [12, 14, 16]])) == [1000]


def test_a_rare_combination_is_named_without_the_other_columns(rng):
    table = rng.normal(size=(1000, 4))
    table[:, 1] = table[:, 0] + 0.1 * table[:, 1]
    table[0] = 1.5, -1.5, 0.3, -0.2
    (finding,) = oddrow.scan(table).explain()
    assert (finding.row, set(finding.columns), finding.verdict) == (0, {"x0", "x1"}, "unclear")
    assert "only 1 of the 1,000 rows has x" in finding.reason
    assert "together with" in finding.reason


def test_every_count_in_a_reason_is_true(rng):
    table = pl.DataFrame(
        {
            "size": rng.lognormal(size=400).round(2),
            "visits": rng.poisson(9, 400),
            "depth": np.where(rng.random(400) < 0.1, np.nan, rng.normal(size=400).round(3)),
            "kind": rng.choice(["a", "b", "c"], 400, p=[0.8, 0.17, 0.03]),
        },
        nan_to_null=True,
    )
    claims = [
        re.search(r"only (\d+) of the 400 rows ha\w+ (.*?)\.( |$)", finding.reason)
        for finding in oddrow.scan(table, top=60).explain()
    ]
    assert sum(map(bool, claims)) > 40
    for count, words, _ in (claim.groups() for claim in claims if claim):
        condition = re.sub(r"from (\S+) to", r"between \1 and", words)
        condition = re.sub(r"kind = (\w)", r"kind = '\1'", condition).replace(
            "together with", "and"
        )
        assert len(table.filter(pl.sql_expr(condition))) == int(count), words


def test_a_code_is_no_magnitude(rng):
    vendors = rng.choice([11, 12, 13, 14, 900_000], 1000, p=[0.25, 0.25, 0.25, 0.24, 0.01])
    others = {"price": rng.normal(50, 5, 1000), "weight": rng.normal(9, 1, 1000)}
    far, close = (
        oddrow.scan({"vendor": codes, **others}) for codes in (vendors, np.minimum(vendors, 15))
    )
    assert not far.flagged.any()
    np.testing.assert_allclose(far.scores, close.scores, 1e-3)


def test_an_optional_column_plays_no_part(rng):
    table = {"a": rng.normal(size=500), "b": rng.normal(size=500)}
    seldom = np.where(np.arange(500) < 30, rng.lognormal(0, 3, 500), np.nan)
    with_it = oddrow.scan(table | {"refund": seldom}).scores
    np.testing.assert_allclose(with_it, oddrow.scan(table).scores, 1e-3)
