"""`oddrow.chart`, against limits worked out by hand."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from series import hourly

import oddrow
from oddrow.report.figures.control import outline

VALUES = np.random.default_rng(0).normal(10, 1, 80).round(2)
VALUES[[50, 51, 70]] = 19, 21, 0
DAYS = [date(2024, 1, 1) + timedelta(days) for days in range(80)]
SHUFFLED = pl.DataFrame({"day": DAYS, "level": VALUES}).sample(fraction=1, shuffle=True, seed=1)


def test_rows_are_charted_in_time_order_against_their_baseline():
    chart = oddrow.chart(SHUFFLED, baseline=40, sigma="sd")
    mean, sigma = VALUES[:40].mean(), VALUES[:40].std(ddof=1)
    expected = mean, sigma, mean - 2 * sigma, mean + 2 * sigma, mean - 3 * sigma, mean + 3 * sigma
    assert chart.limits.row(0)[1:] == pytest.approx(expected)
    beyond = np.flatnonzero(abs(VALUES - mean) > 3 * sigma)
    assert chart.violations["time"].to_list() == [str(DAYS[at]) for at in beyond]
    assert chart.violations["sigmas"].to_list() == pytest.approx((VALUES[beyond] - mean) / sigma)
    assert SHUFFLED["level"].gather(chart.violations["row"]).to_list() == VALUES[beyond].tolist()
    assert chart.plot().data[0].y == pytest.approx(VALUES)
    assert chart.sections()[0].blocks[2].rows[0][1:4] == ["2024-02-20 to 2024-02-21", "2", "21"]


def test_sigma_comes_from_the_moving_range_so_that_ten_values_can_fail():
    values = [10.1, 9.8, 10.0, 10.2, 9.9, 25.0, 10.1, 9.7, 10.0, 10.3]
    chart = oddrow.chart({"weight": values})
    assert chart.limits["sigma"][0] == pytest.approx(np.abs(np.diff(values)).mean() / 1.128)
    assert chart.violations["row"].to_list() == [5]
    assert oddrow.chart({"weight": values}, sigma="sd").violations.is_empty()


def test_limits_follow_a_cycle_and_stay_above_zero():
    rng = np.random.default_rng(0)
    values = np.exp(3 * np.sin(np.arange(480) * np.pi / 12) + rng.normal(0, 0.05, 480))
    values[246] /= 3
    chart = oddrow.chart(hourly(values).reverse())
    assert chart.result.flagged_rows[0] == 479 - 246 and len(chart.violations) <= 4
    assert "daily cycle" in " ".join(chart.result.notes)
    assert chart.series["load"].limits.min() > 0
    low, high = chart.result.explain()[0].expected
    assert low < 3 * values[246] < high
    assert oddrow.chart(hourly(values), sigma="sd").limits["lower"][0] < 0


def test_a_trend_is_followed_but_a_step_is_shown():
    noise, steps = np.random.default_rng(1).normal(size=120), np.arange(120)
    assert len(oddrow.chart({"x": noise + steps / 5}).violations) <= 1
    assert len(oddrow.chart({"x": noise + 5 * (steps > 100)}).violations) >= 10
    assert len(oddrow.chart({"x": noise + steps / 5}, center="mean").violations) > 50


def test_a_counter_can_order_the_rows_and_runs_are_named():
    frame = pl.DataFrame({"step": range(9, -1, -1), "x": [0.5] * 8 + [-1, 4.0]})
    chart = oddrow.chart(frame, "x", time="step", center=0, sigma=1, run_rules=True)
    assert chart.violations.select("row", "rule").rows() == [(9, 1), (0, 4)]


def test_a_column_without_numbers_is_refused():
    with pytest.raises(oddrow.InputError, match=r"chart one of .*quantity"):
        oddrow.chart(oddrow.sample_path(), "region")


def test_thinning_keeps_every_peak():
    values = np.random.default_rng(0).normal(size=100_001)
    values[[7, 40_000, 100_000]] = 30, -30, 30
    kept = outline(values, 1000)
    assert len(kept) <= 1004 and {7, 40_000, 100_000} <= set(kept.tolist())


def test_a_chart_says_that_it_mixes_several_series():
    rng = np.random.default_rng(0)
    levels = np.tile([10, 500, 9000], 30) + rng.normal(size=90)
    table = {"year": np.repeat(np.arange(1990, 2020), 3), "site": [*"ABC"] * 30, "flow": levels}
    (issue,) = oddrow.chart(table, "flow").to_dict()["issues"]
    assert issue["kind"] == "several_series" and "for each site" in issue["message"]
