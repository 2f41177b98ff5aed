import numpy as np
from findings import accused_rows

import oddrow


def test_a_row_off_a_line_is_given_an_estimate_and_no_suggestion(rng):
    area = rng.uniform(40, 200, 600).round(1)
    area[9] = 60
    rent = (300 + 11 * area + rng.normal(0, 40, 600)).round()
    rent[9] = 2100
    finding = oddrow.scan({"area": area, "rent": rent}).explain()[0]
    assert (finding.row, set(finding.columns), finding.suggestions) == (9, {"area", "rent"}, {})


def test_the_cell_that_upsets_every_relation_is_blamed(rng):
    size = rng.normal(100, 15, 500)
    size[2] = 80
    table = {name: (size + rng.normal(0, 2, 500)).round(1) for name in "abcd"}
    table["c"][2] = 122
    finding = oddrow.scan(table).explain()[0]
    assert (finding.row, [cell.column for cell in finding.cells]) == (2, ["c"])


def test_columns_that_are_never_both_filled(rng):
    score, is_first = rng.normal(20, 4, 90).round(), np.arange(90) % 2 == 0
    halves = {"first": np.where(is_first, score, np.nan), "last": np.where(is_first, np.nan, score)}
    assert not accused_rows(oddrow.scan({"score": score} | halves))
