import numpy as np
import pytest
from series import flagged, growth, hourly, panel

import oddrow


def sales(factors, wanders=True):
    rng = np.random.default_rng(1)
    values = 3000 * np.exp(rng.normal(0, 0.04, 400) + wanders * np.sin(np.arange(400) / 30) / 5)
    for row, factor in factors.items():
        values[row] *= factor
    return hourly(values.round(2))


def accused(result):
    return sorted(each.row for each in result.explain() if each.verdict == "likely_error")


EVENTS = {
    "bursts of all sizes": {50: 6, 51: 4, 150: 30, 151: 45, 300: 400, 301: 250},
    "holiday": {200: 0.04},
    "strike": {200: 0.03, 201: 0.02, 202: 0.04},
    "promotion": {200: 6},
    "fading peak": {200: 40, 201: 14, 202: 4, 203: 2},
    "unfinished last step": {399: 0.2},
}


@pytest.mark.parametrize("wanders", [True, False])
@pytest.mark.parametrize("name", EVENTS)
def test_a_true_leap_or_dip_is_flagged_and_not_accused(name, wanders):
    result = oddrow.scan(sales(EVENTS[name], wanders))
    assert set(flagged(result)) & set(EVENTS[name]) and accused(result) == []


@pytest.mark.parametrize("rows", [[200], [200, 201, 202], [50, 130, 333]])
@pytest.mark.parametrize("factor", [10, 37, 500_000, 0.1, 0.001])
def test_a_slip_in_a_steady_series_is_accused(rows, factor):
    assert accused(oddrow.scan(sales(dict.fromkeys(rows, factor)))) == rows


def test_a_round_value_in_a_burst_is_no_slipped_point():
    table = sales(EVENTS["bursts of all sizes"] | {151: 170})
    table[150, "load"] = 100 * table[149, "load"]
    assert accused(oddrow.scan(table)) == []


def test_a_promotion_does_not_excuse_a_far_larger_slip():
    assert accused(oddrow.scan(sales({100: 4, 200: 1000}))) == [200]


def test_entities_that_start_stop_or_suffer_together_are_not_accused():
    rng = np.random.default_rng(2)
    values = growth(rng) * rng.lognormal(0, 0.03, (20, 30))
    values[:3, 0] *= [0.02, 0.1, 0.25]
    values[5, -1] *= 0.04
    values[8:12, 15] *= [0.03, 0.06, 0.15, 0.25]
    result = oddrow.scan(panel(values))
    assert len(flagged(result)) >= 8 and accused(result) == []


def test_a_factor_that_is_no_power_of_ten_gets_no_suggestion():
    values = growth(np.random.default_rng(0))
    values[8, 10:13] *= 500_000
    findings = oddrow.scan(panel(values)).explain()
    assert [(each.verdict, each.suggestions) for each in findings] == [("likely_error", {})] * 3
