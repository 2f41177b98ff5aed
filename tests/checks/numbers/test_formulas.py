import numpy as np
import pytest
from findings import accused_rows, only_finding

import oddrow

FORMULAS = {
    "a + b": lambda a, b, flag: (a + b).round(1),
    "a * b": lambda a, b, flag: (a * b).round(2),
    "100 * a / b": lambda a, b, flag: (100 * a / b).round(2),
    "10000 * a / b^2": lambda a, b, flag: (1e4 * a / b**2).round(3),
    "a^2": lambda a, b, flag: a**2,
    "log(a)": lambda a, b, flag: np.log(a).astype(np.float32).astype(float),
    "log10(b)": lambda a, b, flag: np.log10(b).round(4),
    "a * flag": lambda a, b, flag: a * flag,
    "1.8 * a + 32": lambda a, b, flag: (1.8 * a + 32).round(2),
}


@pytest.fixture
def inputs(rng):
    a, b = rng.uniform(20, 80, (2, 400)).round(1)
    flag = rng.integers(0, 2, 400)
    a[3], b[3], flag[3] = 47.3, 52.9, 1
    return {"a": a, "b": b, "flag": flag}


@pytest.mark.parametrize("written", FORMULAS)
def test_a_formula_is_found_and_a_small_breach_is_an_error(written, inputs):
    table = inputs | {"result": FORMULAS[written](**inputs)}
    clean = oddrow.scan(table)
    assert clean.detector.purposes.of["result"] == "formula"
    assert not accused_rows(clean)
    table["result"][3] = round(table["result"][3] * 1.03, 2)
    finding = oddrow.scan(table).explain(3)[0]
    assert finding.verdict == "likely_error" and "result" in finding.columns
    assert f"in 399 of 400 rows result = {written}," in finding.reason


def test_a_sum_of_many_parts_of_which_one_is_nearly_always_zero(rng):
    parts = {name: rng.integers(0, 900, 500) for name in ("rent", "food", "fuel", "fees")}
    parts["fine"] = np.zeros(500, int)
    parts["fine"][[10, 20, 30]] = 40, 55, 70
    total = sum(parts.values())
    total[77] += 1
    assert accused_rows(oddrow.scan(parts | {"total": total})) == [77]


def test_rounded_parts_need_not_add_up_exactly(rng):
    exact = rng.uniform(100, 900, (3, 600))
    table = dict(zip("abc", exact.round(), strict=True)) | {"total": exact.sum(axis=0).round()}
    table["total"][5] += 9
    assert accused_rows(oddrow.scan(table)) == [5]


def test_days_between_two_dates(rng):
    arrived = np.datetime64("2030-01-01") + rng.integers(0, 500, 300)
    nights = rng.integers(1, 30, 300)
    table = {"arrived": arrived, "left": arrived + nights, "nights": nights.copy()}
    table["nights"][40] += 2
    finding = only_finding(table)
    assert (finding.row, finding.verdict, finding.suggestions) == (40, "likely_error", {})
    assert "nights = left - arrived" in finding.reason


def test_a_cell_is_dictated_only_if_it_alone_can_be_wrong(inputs):
    table = inputs | {"total": (inputs["a"] + inputs["b"]).round(1)}
    table["total"][3] += 7.7
    assert only_finding(table).suggestions == {}
    table["product"] = (inputs["a"] * inputs["b"]).round(2)
    assert only_finding(table).suggestions == {"total": "100.2"}


def test_an_intact_formula_bears_out_an_extreme_input(rng):
    items, price = rng.integers(1, 9, 400), rng.uniform(5, 50, 400).round(2)
    items[12] = 300
    finding = only_finding({"items": items, "price": price, "due": (items * price).round(2)})
    assert (finding.row, finding.verdict, finding.columns[0]) == (12, "possible_finding", "items")


def test_columns_that_are_nearly_always_equal_may_truly_differ(rng):
    due = rng.uniform(20, 200, 500).round()
    due[4] = 120
    paid = due.copy()
    paid[4] = 85
    result = oddrow.scan({"due": due, "paid": paid})
    assert result.flagged[4] and not accused_rows(result)


@pytest.mark.parametrize("exception", ["one factor", "beyond a limit"])
def test_breaches_that_follow_a_rule_of_their_own_accuse_no_one(exception, rng):
    hours, rate = rng.integers(20, 41, 900), rng.uniform(15, 40, 900).round(2)
    hours[:8] = 42 + np.arange(8) if exception == "beyond a limit" else hours[:8]
    extra = 0.5 * (hours - 40).clip(0) if exception == "beyond a limit" else 0.1 * hours
    pay = (rate * (hours + extra * (np.arange(900) < 8))).round(2)
    pay[500] *= 100
    assert accused_rows(oddrow.scan({"hours": hours, "rate": rate, "pay": pay})) == [500]


def test_a_wrong_input_does_not_hide_a_wrong_result(inputs):
    table = inputs | {"total": (inputs["a"] + inputs["b"]).round(1)}
    table["a"][3], table["total"][3] = 4730, 0.1002
    assert {cell.column for cell in only_finding(table).cells} == {"a", "total"}


def test_breaches_by_one_amount_follow_a_rule_of_their_own(inputs):
    total = (inputs["a"] + inputs["b"]).round(1)
    total[[5, 50, 90]] += 4.5
    result = oddrow.scan(inputs | {"total": total})
    assert result.flagged.nonzero()[0].tolist() == [5, 50, 90]
    assert not accused_rows(result)


def test_weights_fitted_to_few_rows_accuse_no_one(rng):
    parts = {name: rng.integers(100, 90_000, 40) for name in "abc"}
    total = (0.9873 * parts["a"] + 1.1391 * parts["b"] + 1.0568 * parts["c"]).round()
    total[7] *= 1.02
    result = oddrow.scan(parts | {"total": total.round()})
    assert result.flagged[7] and not accused_rows(result)


def test_single_precision_noise_in_a_remainder_of_zero_is_no_breach(rng):
    shares = rng.dirichlet(np.ones(5), 400)
    shares[9] = *rng.dirichlet(np.ones(4)), 0
    table = dict(zip("abcde", shares.astype(np.float32).astype(float).T, strict=True))
    assert not accused_rows(oddrow.scan(table))


def test_a_product_with_a_discount(rng):
    quantity, price = rng.integers(1, 20, 200), rng.lognormal(3, 0.6, 200).round(2)
    discount = rng.choice([0, 0, 5, 10, 15], 200)
    net = (quantity * price * (1 - discount / 100)).round(2)
    net[4] += 3.17
    finding = only_finding({"quantity": quantity, "price": price, "discount": discount, "net": net})
    assert "net = quantity * price * (1 - discount / 100)" in finding.reason
    assert (finding.row, finding.verdict) == (4, "likely_error")


def test_a_waiver_a_round_discount_and_overtime_are_no_errors(rng):
    hours, rate = rng.integers(10, 41, 300), rng.uniform(12, 30, 300).round(2)
    hours[2] = 48
    pay = hours * rate
    pay[:4] *= 0, 0.9, 52 / 48, 0.9317
    result = oddrow.scan({"hours": hours, "wage": rate, "pay": pay.round(2)})
    assert (sorted(result.flagged_rows.tolist()), accused_rows(result)) == ([0, 1, 2, 3], [3])


def test_another_rate_of_tax_is_no_error(rng):
    net = rng.lognormal(5, 0.5, 300).round(2)
    vat = (net * np.r_[0, 0.05, [0.2] * 298]).round(2)
    result = oddrow.scan({"net": net, "vat": vat, "gross": (net + vat).round(2)})
    assert (sorted(result.flagged_rows.tolist()), accused_rows(result)) == ([0, 1], [])


def test_of_two_copies_neither_is_mended_for_being_large():
    mass = np.random.default_rng(0).lognormal(3, 1.3, 60)
    copy = mass.copy()
    copy[mass.argmax()] /= 100
    finding = oddrow.scan({"mass": mass, "copy": copy}).explain(int(mass.argmax()))[0]
    assert "mass" not in finding.suggestions
