"""`oddrow.chart`, against limits worked out by hand."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.report.figures.control import outline

VALUES = np.random.default_rng(0).normal(10, 1, 80).round(2)
VALUES[[50, 51, 70]] = 19, 21, 0
DAYS = [date(2024, 1, 1) + timedelta(days) for days in range(80)]
SHUFFLED = pl.DataFrame({"day": DAYS, "level": VALUES}).sample(fraction=1, shuffle=True, seed=1)


def test_rows_are_charted_in_time_order_against_their_baseline():
    chart = oddrow.chart(SHUFFLED, baseline=40)
    mean, sigma = VALUES[:40].mean(), VALUES[:40].std(ddof=1)
    expected = mean, sigma, mean - 2 * sigma, mean + 2 * sigma, mean - 3 * sigma, mean + 3 * sigma
    assert chart.limits.row(0)[1:] == pytest.approx(expected)
    beyond = np.flatnonzero(abs(VALUES - mean) > 3 * sigma)
    assert chart.violations["time"].to_list() == [str(DAYS[at]) for at in beyond]
    assert chart.violations["sigmas"].to_list() == pytest.approx((VALUES[beyond] - mean) / sigma)
    assert SHUFFLED["level"].gather(chart.violations["row"]).to_list() == VALUES[beyond].tolist()
    assert chart.plot().data[0].y == pytest.approx(VALUES)
    assert chart.sections()[0].blocks[2].rows[0][1:4] == ["2024-02-20 to 2024-02-21", "2", "21"]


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
