from datetime import date, time, timedelta

import numpy as np
import polars as pl
import pytest
from series import growth, panel

import oddrow

COUNT = np.arange(48)
DAYS = [date(2030, 1, 1) + timedelta(days) for days in range(48)]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
CLOCKS = {
    "dates": {"seen": DAYS},
    "date and time": {
        "day": [DAYS[at // 4] for at in COUNT],
        "at": [time(6 * (at % 4)) for at in COUNT],
    },
    "years": {"year": 1970 + COUNT},
    "decimal years": {"time": 1970 + COUNT / 12},
    "year and month": {"year": 2020 + COUNT // 12, "month": COUNT % 12 + 1},
    "named months": {"year": 2020 + COUNT // 12, "month": MONTHS * 4},
    "quarters": {"quarter": [f"{2010 + at // 4} Q{at % 4 + 1}" for at in COUNT]},
    "epoch seconds": {"timestamp": 1_900_000_000 + 300 * COUNT},
    "short dates": {"date": [int(f"{each:%y%m%d}") for each in DAYS]},
    "year and week": {"year": 2021 + (COUNT + 30) // 52, "week": (COUNT + 30) % 52 + 1},
    "hour and minute": {"hour": 8 + COUNT // 6, "minute": COUNT % 6 * 10},
    "date, hour and minute": {
        "date": [DAYS[0] for _ in range(30)] + [DAYS[1] for _ in range(18)],
        "hour": (COUNT + 18) % 48 // 2,
        "minute": COUNT % 2 * 30,
    },
    "past midnight": {
        "day": 346 + (COUNT >= 45),
        "time": (99 + COUNT) // 6 % 24 * 100 + (99 + COUNT) % 6 * 10,
    },
    "microseconds": {"timestamp": (1_900_000_000 + 300 * COUNT) * 10**6},
    "nanoseconds": {"timestamp": (1_900_000_000 + 300 * COUNT) * 10**9},
    "short years": {"month": [f"{MONTHS[at % 12]}-{(98 + at // 12) % 100:02}" for at in COUNT]},
    "seasons": {"season": [f"{1975 + at}/{(1976 + at) % 100:02}" for at in COUNT]},
    "steps": {"t": COUNT},
}


def found(table, **options):
    purposes = oddrow.scan(table, **options).detector.purposes
    return purposes.time, purposes.entity


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_is_found_and_orders_the_rows(name):
    level = 100 + 3.0 * COUNT + np.random.default_rng(0).normal(0, 0.3, 48)
    level[20] += 40
    result = oddrow.scan(pl.DataFrame(CLOCKS[name] | {"level": level}).reverse())
    assert result.detector.purposes.time == tuple(CLOCKS[name])
    assert result.flagged_rows.tolist() == [27]
    assert result.history(27).values.tolist() == level.tolist()


def test_the_entity_is_the_label_within_which_time_runs():
    table = panel(growth(np.random.default_rng(0)))
    table = table.with_columns(zone=pl.Series(np.repeat(["east", "west"], 300)))
    assert found(table) == (("year",), ("country",))
    both = pl.concat(table.with_columns(sex=pl.lit(each)) for each in ("female", "male"))
    assert found(both) == (("year",), ("country", "sex"))
    assert found(table, entity="none") == (("year",), ())
    assert found(table, time="none") == ((), ())


def test_durations_and_birthdays_are_no_running_time():
    rng = np.random.default_rng(0)
    table = {"time": rng.integers(1, 900, 48), "born": DAYS, "arm": ["a", "b"] * 24}
    assert found(table) == ((), ())
    assert found(table, time="born")[0] == ("born",)
    with pytest.raises(oddrow.InputError, match="cannot be read as a time"):
        found(table, time="arm")


def test_days_of_months_are_no_years():
    assert found({"date": [f"{each:%b-%d}" for each in DAYS], "level": COUNT**1.5}) == ((), ())


def test_a_month_goes_with_the_year_of_its_name():
    months = np.arange(60)
    table = {"sale_year": 2020 + months // 12, "sale_month": months % 12 + 1, "sales": months**1.5}
    purposes = oddrow.scan(table).detector.purposes
    assert (purposes.time, purposes.entity) == (("sale_year", "sale_month"), ())
