import numpy as np
import pytest
from findings import accused_rows, only_finding

import oddrow


def test_answers_off_a_shared_scale(rng):
    answers = {f"q{item}": rng.integers(1, 6, 300) for item in range(4)}
    answers["q0"][3], answers["q1"][5], answers["q2"][8] = 7, 6, 0
    result = oddrow.scan(answers)
    assert sorted(result.flagged_rows.tolist()) == [3, 5, 8]
    assert accused_rows(result) == [3]


@pytest.mark.parametrize(("name", "verdict"), [("smoker", "likely_error"), ("cars", "unclear")])
def test_a_lone_nine_is_a_code_unless_the_column_counts(rng, name, verdict):
    values = rng.integers(0, 3, 200)
    values[4] = 9
    finding = only_finding({name: values, "weight": rng.normal(70, 9, 200)})
    assert (finding.row, finding.verdict, finding.suggestions) == (4, verdict, {})


def test_a_count_that_thins_out_has_no_end(rng):
    result = oddrow.scan({f"x{at}": rng.poisson(0.8, 400) for at in range(5)})
    assert "limit" not in {cell.check for each in result.explain() for cell in each.cells}


@pytest.mark.parametrize(
    ("name", "low", "high", "value", "is_wrong"),
    [
        ("age", 18, 80, 178, True),
        ("age", 1, 80, 178, False),
        ("age_months", 18, 80, 178, False),
        ("month", 1, 12, 31, True),
        ("birth_year", 1950, 2005, 2897, True),
        ("children", 0, 4, -1, True),
        ("literacy_pct", 80, 100, 104, True),
        ("occupancy_pct", 80, 100, 104, False),
    ],
)
def test_what_a_name_rules_out(name, low, high, value, is_wrong):
    rng = np.random.default_rng(0)
    values = rng.integers(low, high + 1, 300)
    values[7] = value
    assert accused_rows(oddrow.scan({name: values, "x": rng.normal(size=300)})) == [7] * is_wrong


def test_a_lone_price_of_nothing_is_odd(rng):
    price = rng.lognormal(3, 0.7, 300).round(2)
    price[9] = 0
    finding = only_finding({"price": price})
    assert (finding.row, finding.verdict) == (9, "unclear")


@pytest.mark.parametrize(("name", "mean", "spread"), [("maths", 68, 11), ("calls", 300, 30)])
def test_a_true_zero_is_no_code(name, mean, spread):
    values = np.random.default_rng(0).normal(mean, spread, 200).round()
    values[2] = 0
    result = oddrow.scan({name: values})
    assert (accused_rows(result), list(result.issues)) == ([], [])


@pytest.mark.parametrize("name", ["amount", "profit", "growth_pct"])
def test_a_lone_refund_or_loss_is_no_wrong_sign(rng, name):
    values = rng.normal(50, 8, 300).round(2)
    values[2] = -54.2
    finding = only_finding({name: values})
    assert (finding.row, finding.verdict) == (2, "unclear")


@pytest.mark.parametrize("usual", [-122.2, 151.1])
def test_a_longitude_with_the_wrong_sign(rng, usual):
    values = rng.normal(usual, 0.1, 200).round(4)
    values[2] = -usual
    assert only_finding({"longitude": values}).suggestions == {"longitude": str(usual)}
