from collections import Counter

import numpy as np
import polars as pl

import oddrow
from oddrow.checks.labels.decisions import Determination
from oddrow.checks.rows import Rows
from oddrow.table.schema import Schema


def ruled_out(result):
    return {each.row: each for each in result.explain() if "dependency" in each.cells[0].check}


def orders(rng, count=3000):
    item = rng.integers(0, 150, count)
    return {
        "item": np.array([f"P{each:03}" for each in item], object),
        "price": rng.uniform(5, 90, 150).round(2)[item],
        "aisle": np.array(list("abcdefghij"), object)[item % 10],
    }


def test_a_decision_matches_plain_counting(rng):
    cells = rng.integers(0, [40, 3], (200, 2)).astype(float)
    cells[rng.random((200, 2)) < 0.1] = np.nan
    decision = Determination.fit(Rows(Schema.of_numbers(2), cells), "x0", "x1")
    for key, value, size, agreeing in zip(
        decision.keys, decision.values, *decision.counts, strict=True
    ):
        counts = Counter(each for own, each in cells if own == key and each == each)
        assert (size, agreeing) == (counts.total(), max(counts.values(), default=0))
        assert counts[value] == agreeing


def test_a_price_that_its_product_rules_out(rng):
    table = orders(rng)
    true = table["price"][7]
    table["price"][7] += 0.5
    (finding,) = ruled_out(oddrow.scan(table)).values()
    assert (finding.row, finding.verdict) == (7, "likely_error")
    assert float(finding.suggestions["price"]) == true
    size = (table["item"] == table["item"][7]).sum()
    assert f"{size - 1} of the {size} rows with item = {table['item'][7]}" in finding.reason


def test_a_wrong_key_is_blamed_and_its_row_left_as_it_is(rng):
    table = orders(rng)
    table["item"][7] = table["item"][table["aisle"] != table["aisle"][7]][0]
    finding = ruled_out(oddrow.scan(table))[7]
    assert finding.columns[0] == "item"
    assert not finding.suggestions.keys() & {"price", "aisle"}


def test_where_either_cell_may_be_wrong_neither_is_mended(rng):
    table = orders(rng)
    del table["price"]
    table["aisle"][7] = "a" if table["aisle"][7] != "a" else "b"
    finding = ruled_out(oddrow.scan(table))[7]
    assert (finding.columns, finding.suggestions) == (("aisle", "item"), {})


def test_a_change_that_several_rows_share_accuses_no_one(rng):
    table = orders(rng)
    table["price"][np.flatnonzero(table["item"] == "P001")[:3]] += 1
    assert all(each.verdict != "likely_error" for each in oddrow.scan(table).explain())


def test_a_model_remembers_the_rule(rng):
    table = pl.DataFrame({name: list(each) for name, each in orders(rng).items()})
    later = table[:2].with_columns(pl.col("price") + pl.Series([0.0, 0.5]))
    assert list(ruled_out(oddrow.score(later, oddrow.scan(table).detector))) == [1]


def test_a_subject_keeps_its_height(rng):
    heights = np.repeat(rng.integers(150, 195, 60), 5)
    heights[12] += 1
    table = {"subject_id": np.repeat(np.arange(60), 5), "height": heights, "pulse": rng.random(300)}
    assert ruled_out(oddrow.scan(table))[12].suggestions == {"height": str(heights[11])}
