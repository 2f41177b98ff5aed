import numpy as np
import pytest
from findings import accused_rows, flagged_rows, only_finding, suggestions

import oddrow
from oddrow.checks.numbers.tails import fit_upper_tail


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_gross_value_is_found_at_every_size(factor, rng):
    for count in [*range(5, 24), 40, 300]:
        mass = rng.normal(12, 1.5, count).round(2)
        wrong = [2] if count < 8 else [2, 4]
        mass[wrong] *= factor
        assert set(wrong) <= set(flagged_rows({"mass": mass})), count


def test_errors_of_many_sizes_do_not_hide_each_other(rng):
    fees = rng.lognormal(3, 0.3, 5000).round(2)
    fees[:30] *= np.geomspace(60, 1e6, 30)
    assert set(range(30)) <= set(flagged_rows({"fee": fees}))


def test_a_minority_is_not_flagged_row_by_row(rng):
    ages = np.r_[rng.normal(22, 2, 300), rng.normal(40, 3, 12)].round()
    assert len(flagged_rows({"age": ages})) <= 1


@pytest.mark.parametrize(
    ("draw", "chance"),
    [
        (lambda rng: rng.exponential(size=2000), lambda value: np.exp(-value)),
        (lambda rng: rng.pareto(4, 2000), lambda value: (1 + value) ** -4.0),
    ],
    ids=["exponential", "pareto"],
)
def test_a_fitted_tail_is_near_the_true_one_beyond_the_last_row(draw, chance, rng):
    beyond = np.linspace(0, 40, 4000)
    at_four = beyond[np.argmax(chance(beyond) < 1e-4)]
    surprises = [fit_upper_tail(np.sort(draw(rng)), 1e-6).surprise(at_four) for _ in range(40)]
    assert abs(np.median(surprises) - 4) < 0.7


def test_a_tail_follows_a_change_of_units(rng):
    values = np.sort(rng.gamma(2, size=400))
    plain, moved = fit_upper_tail(values, 1e-6), fit_upper_tail(50 * values + 7, 5e-5)
    np.testing.assert_allclose(moved.surprise(50 * values + 7), plain.surprise(values), 1e-9)


def test_an_outlier_in_a_dozen_rows_accuses_no_one():
    result = oddrow.scan({"visits": [31, 28, 35, 30, 33, 29, 32, 34, 27, 30, 31, 160]})
    assert result.flagged_rows.tolist() == [11]
    assert not accused_rows(result)


def test_a_low_value_is_given_no_unit_that_nothing_speaks_for(rng):
    levels = rng.normal(9, 0.2, 400).round(3)
    levels[60] = 9 / 2.54
    result = oddrow.scan({"level": levels})
    assert result.flagged[60] and not suggestions(result)


def test_every_wrong_cell_of_a_row_is_named(rng):
    table = {name: rng.normal(50, 4, 300).round(1) for name in ("first", "second", "third")}
    table["first"][9], table["third"][9] = 5130, 0.487
    finding = only_finding(table)
    assert {cell.column: cell.suggestion for cell in finding.cells} == {
        "first": "51.3",
        "third": "48.7",
    }
    assert "first is 5130" in finding.reason and "third is 0.487" in finding.reason
