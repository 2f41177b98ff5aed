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


def test_a_price_may_have_changed_at_its_latest_sale(rng):
    table = orders(rng) | {"day": np.datetime64("2030-01-01") + np.arange(3000) // 4}
    table["price"][[1500, 2999]] += 0.5
    found = ruled_out(oddrow.scan(table))
    assert {row: each.verdict for row, each in found.items()} == {
        1500: "likely_error",
        2999: "possible_finding",
    }


def test_two_towns_may_share_a_name(rng):
    states = {"Portland": "OR", "Salem": "OR", "Bangor": "ME", "Austin": "TX", "Miami": "FL"}
    towns = ["Portland", *rng.choice(list(states), 300)]
    table = {"town": towns, "state": ["ME", *map(states.get, towns[1:])]}
    (finding,) = oddrow.scan(table).explain()
    assert (finding.row, finding.verdict) == (0, "unclear")


def test_a_new_name_under_a_code_is_real_unless_it_is_mistyped(rng):
    names = np.array(
        [f"{one}{two}" for one in ("Ash", "Elm", "Oak") for two in ("ford", "by", "ley")]
    )
    codes = np.arange(54).repeat(6)
    towns = names[codes % 9].astype(object)
    towns[0], towns[6] = "Little Marsh", "Asbhi"
    found = ruled_out(oddrow.scan({"zip": 10_000 + 13 * codes, "town": towns}))
    assert (found[0].verdict, found[0].suggestions) == ("unclear", {})
    assert found[6].suggestions == {"town": "Ashby"}
