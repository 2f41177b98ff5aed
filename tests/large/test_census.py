"""A scan in pieces counts categories and keys over the whole table."""

import numpy as np
import polars as pl
import pytest

import oddrow

ROWS, SMALL = 12_000, "2MB"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rng = np.random.default_rng(0)
    depot = rng.choice(["Northgate", "Southfield", "Westbrook"], ROWS).astype(object)
    depot[[11, 9000]], depot[7::150] = "Island", "Westbrok"
    # A sample would miss these, and take them for new.
    kinds = rng.choice(["bulk", "crate"], ROWS).astype(object)
    kinds[50::400], kinds[51::400], kinds[52::400] = "tank", "reefer", "drum"
    tickets = np.array([f"T{100_000 + at}" for at in range(ROWS)], object)
    tickets[8000] = tickets[20]
    table = pl.DataFrame({"ticket": list(tickets), "depot": list(depot), "load": rng.random(ROWS)})
    table = table.with_columns(kind=pl.Series(list(kinds)))
    path = tmp_path_factory.mktemp("census") / "loads.csv"
    pl.concat([table, table[30]]).write_csv(path)
    return path


@pytest.fixture(scope="module")
def pieces(path):
    return oddrow.scan(path, memory=SMALL)


def test_rare_categories_and_shared_faults_are_as_in_memory(path, pieces):
    whole = oddrow.scan(path)
    assert set(whole.flagged_rows) - {20, 8000, ROWS} == set(pieces.flagged_rows) == {11, 9000}
    assert pieces.explain(11)[0].reason == whole.explain(11)[0].reason
    (expected,), found = whole.faults, pieces.faults[0]
    assert (found.kind, found.rows, found.remedy) == ("spelling", expected.rows, expected.remedy)
    assert f"{expected.count} in all" in found.message


def test_keys_are_counted_across_pieces(pieces):
    found = {each.kind: each.rows for each in pieces.faults[1:]}
    assert found == {"repeated_rows": (ROWS,), "repeated_key": (20, 8000)}


def test_what_could_not_be_checked_is_said(path, pieces):
    assert "not checked: rows entered twice under a new number" in pieces.notes[0]
    assert pieces.to_dict()["method"]["blind"]
    too_small = oddrow.score(path, pieces.detector, memory="400KB")
    assert "under a new number" not in too_small.notes[0]
    assert "not checked: rows entered twice" in too_small.notes[0]
    assert not oddrow.score(path, pieces.detector).blind_spots
