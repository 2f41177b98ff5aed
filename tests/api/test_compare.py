"""`oddrow.compare`, against separate scans."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import oddrow
from oddrow.neighbors.index import NeighborIndex

ROWS = np.random.default_rng(0).standard_t(4, size=(300, 3))
METHODS = ["lof", "knn", "dbscan", "mad"]


@pytest.fixture(scope="module")
def comparison():
    return oddrow.compare(ROWS, METHODS, top=8)


def test_agreement_is_that_of_separate_scans(comparison):
    scans = {name: oddrow.scan(ROWS, name, top=8) for name in METHODS}
    flags = {name: set(scan.flagged_rows.tolist()) for name, scan in scans.items()}
    assert set(comparison.rows["row"]) == set.union(*flags.values())
    assert comparison.rows["votes"].is_sorted(descending=True)
    for row in comparison.rows.iter_rows(named=True):
        assert row["flagged_by"] == [name for name in METHODS if row["row"] in flags[name]]
        assert row["rank_lof"] == rankdata(-scans["lof"].scores, "min")[row["row"]]
    for name, count, alone, _ in comparison.methods.rows():
        others = set.union(*(flags[other] for other in METHODS if other != name))
        assert (count, alone) == (len(flags[name]), len(flags[name] - others))
        assert comparison.agreement[name].to_list() == [
            len(flags[name] & each) for each in flags.values()
        ]
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["rows"] == 300


def test_lof_ranks_follow_k(comparison):
    for size in (5, 50):
        ranks = rankdata(-oddrow.scan(ROWS, "lof", n_neighbors=size).scores, "min")
        assert (
            comparison.lof_ranks[f"k={size}"].to_list()
            == ranks[comparison.lof_ranks["row"]].tolist()
        )
    assert len(comparison.plot("lof").data) == comparison.lof_ranks.height


def test_one_search_serves_all_methods_and_sizes(monkeypatch):
    searches, search = [], NeighborIndex._search_nearest
    monkeypatch.setattr(
        NeighborIndex, "_search_nearest", lambda *given: searches.append(given[1]) or search(*given)
    )
    oddrow.compare(ROWS, ["knn", "dbscan", "lof"])
    assert len(searches) == 1


def test_one_column_gets_every_quartile_definition():
    comparison = oddrow.compare(pl.DataFrame({"x": [1, 2, 3, 4, 5, 9]}))
    fences = {rule: (upper, rows) for _, rule, _, upper, _, rows in comparison.fences.rows()}
    assert len(fences) == 12
    assert fences["IQR, type 7 (linear)"] == (8.5, [5])
    assert fences["IQR, Tukey's hinges"] == (9.5, [])
    assert fences["IQR, type 6 (weibull)"] == (12.375, [])
    assert fences["z-score"][0] == pytest.approx(4 + 3 * np.sqrt(8))
    assert fences["MAD"][0] == pytest.approx(3.5 + 3.5 * 1.4826 * 1.5)
    assert comparison.plot("fences").data[2].x == (9, 9)


def test_parameters_go_to_the_methods_that_have_them():
    found = oddrow.compare(ROWS, ["mad", oddrow.KNN(aggregate="mean")], n_neighbors=3)
    assert list(found.results) == ["mad", "knn"]
    assert found.results["knn"].detector.n_neighbors == 3
    with pytest.raises(oddrow.InputError, match="'eps'"):
        oddrow.compare(ROWS, "knn,mad", eps=1)


def test_a_large_table_is_not_searched_beyond_the_usual_k(monkeypatch):
    assert max(oddrow.compare(ROWS, "lof").lof_scores) == 50
    monkeypatch.setattr("oddrow.api.compare.MOST_NEIGHBORS", len(ROWS))
    assert list(oddrow.compare(ROWS, "lof").lof_scores) == [5, 10, 20]


def test_rows_are_named_as_in_a_scan_and_the_reader_is_told_what_to_conclude():
    table = {"id": [f"A-{at}" for at in range(41)], "x": [*np.linspace(0, 1, 40), 50]}
    advice, _, agreed, *_ = oddrow.compare(table, "mad,iqr").sections()
    assert "Look first at the 1 row that most" in advice.blocks[0]
    assert agreed.blocks[1].rows[0][0] == "row 40 (A-40)"
    assert "--top 10" in oddrow.compare(table["x"][:40], "mad,iqr").sections()[0].blocks[1]
