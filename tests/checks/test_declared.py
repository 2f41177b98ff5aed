import json

import numpy as np
import polars as pl
import pytest
from command import oddrow_command
from findings import accused_rows

import oddrow


@pytest.fixture
def bookings(rng):
    start = np.datetime64("2030-01-01") + rng.integers(0, 60, 120)
    return pl.DataFrame(
        {
            "ref": [f"B{number}" for number in range(1000, 1120)],
            "start": start,
            "end": start + rng.integers(-5, 20, 120),
            "Room Type": rng.choice(["single", "double"], 120),
            "guests": rng.integers(1, 5, 120),
        }
    )


RULES = {
    "end >= start": pl.col("end") >= pl.col("start"),
    "start < '2030-02-20'": pl.col("start") < pl.date(2030, 2, 20),
    "\"Room Type\" = 'double' or GUESTS < 4": (pl.col("Room Type") == "double")
    | (pl.col("guests") < 4),
    "ref not like '%77'": ~pl.col("ref").str.ends_with("77"),
}


@pytest.mark.parametrize("method", ["auto", "knn"])
@pytest.mark.parametrize("rule", RULES)
def test_a_model_remembers_a_rule_and_accuses_what_breaks_it(rule, method, bookings, tmp_path):
    broken = bookings.select(~RULES[rule]).to_series().arg_true().to_list()
    scanned = oddrow.scan(bookings, method, rules=[rule])
    assert broken and accused_rows(scanned) == broken
    assert f"breaks the rule {rule}" in scanned.explain(broken[0])[0].reason
    oddrow.save(scanned.detector, tmp_path / "model.oddrow")
    assert accused_rows(oddrow.score(bookings, tmp_path / "model.oddrow")) == broken


def test_a_rule_holds_within_groups_and_in_batches(bookings, tmp_path):
    rule = "\"Room Type\" = 'double' or GUESTS < 4"
    broken = bookings.select(~RULES[rule]).to_series().arg_true().to_list()
    assert accused_rows(oddrow.scan(bookings, by="Room Type", rules=rule)) == broken
    pl.concat([bookings.drop("ref")] * 400).write_csv(tmp_path / "many.csv")
    in_batches = oddrow.scan(tmp_path / "many.csv", "zscore", rules=rule, memory="1MB")
    assert len(in_batches.flagged_rows) == 400 * len(broken)


def test_a_gap_breaks_no_rule():
    table = {"low": [1, None, 3, 2, 9], "high": [2, 3, None, 4, 5]}
    assert accused_rows(oddrow.scan(table, rules="low <= high")) == [4]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("gests > 0", "did you mean 'guests'"),
        ("guests +", "cannot be used"),
        ("guests > 0 oops", "cannot be used"),
        ("guests + 1", "is no condition"),
        ("ref > 3", "cannot be used"),
        ("1 = 1", "names no column"),
        ("guests < 3 * avg(guests)", "beyond one row"),
        ("ref in (select ref from read_csv('other.csv'))", "beyond one row"),
        ("ref in (from \"read_csv\"('other.csv'))", "beyond one row"),
    ],
)
def test_a_bad_rule_is_refused(rule, message, bookings):
    with pytest.raises(oddrow.InputError, match=message):
        oddrow.scan(bookings, rules=[rule])


def test_a_rule_on_the_command_line(tmp_path):
    (tmp_path / "spans.csv").write_text("start,end\n1,4\n2,6\n5,3\n3,7\n4,5\n")
    done = oddrow_command("scan", tmp_path / "spans.csv", "--rule", "end >= start", "--json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["row"], finding["cells"][0]["check"]) == (2, "rule")
