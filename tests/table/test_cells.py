"""Spellings of numbers, dates, times and labels."""

import io
from datetime import datetime

import polars as pl
import pytest

from oddrow.errors import InputError
from oddrow.table.load import load_table
from oddrow.table.options import ReadOptions


def values(cells, **options):
    return load_table({"v": cells}, ReadOptions(**options)).values["v"].to_list()


def days(*moment):
    return (datetime(*moment) - datetime(1970, 1, 1)).total_seconds() / 86_400


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\N{NO-BREAK SPACE}234,5", 1234.5),
        ("1'234.50", 1234.5),
        ("12,34,567.5", 1234567.5),
        ("-$1,200.00", -1200),
        ("($7.25)", -7.25),
        ("$ (7.25)", -7.25),
        ("7.25-", -7.25),
        ("\N{MINUS SIGN}7.25", -7.25),
        ("EUR 7,25", 7.25),
        ("12.5 %", 12.5),
        ("1,5E-3", 0.0015),
        (" .5 ", 0.5),
        ("\N{FULLWIDTH DIGIT ONE}\N{FULLWIDTH DIGIT TWO}", 12),
    ],
)
def test_number_spellings(cell, number):
    assert values([cell]) == [number]


@pytest.mark.parametrize("slip", ["1o", "1.2.3", "12,34,5", "3 4", "(5", "12 lb", "#DIV/0!"])
def test_a_slip_is_reported_and_never_guessed(slip):
    table = load_table({"v": ["1.5 kg", "2 kg", slip, "4.25 kg", "?"]})
    assert table.values["v"].to_list() == [1.5, 2, None, 4.25, None]
    assert [(i.kind, i.value, i.rows) for i in table.issues] == [("unreadable", slip, (2,))]
    assert table.column("v").unit == "kg"


def test_thousands_or_decimals():
    assert values(["950", "1,200", "870"]) == [950, 1200, 870]
    content = b"a;b\nx;950\ny;1.200\nx;870\n"
    with pytest.raises(InputError, match=r"'1\.200'.*--decimal"):
        load_table(io.BytesIO(content))
    for mark, number in ((",", 1200), (".", 1.2)):
        assert load_table(io.BytesIO(content), ReadOptions(decimal=mark)).values["b"][1] == number


def test_infinities_and_extremes():
    table = load_table({"v": ["1e308", "-1e308", "1e-308", "inf", "-1e999", "NaN"]})
    assert table.values["v"].to_list() == [1e308, -1e308, 1e-308, None, None, None]
    assert [(issue.kind, issue.rows) for issue in table.issues] == [("infinite", (3, 4))]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25 18:00",
        "2024-03-25T18:00:00.000Z",
        "2024-03-25T23:30:00+05:30",
        "2024-03-25 13:00:00 -0500",
        "25/03/2024 18:00",
        "3/25/24 6:00 PM",
        "25.3.2024 18:00:00",
        "25-Mar-24 18:00",
        "Mon, 25 Mar 2024 18:00:00 GMT",
        "March 25th, 2024, 6:00 p.m.",
        "2024年3月25日 18:00",
    ],
)
def test_date_spellings(cell):
    assert values([cell]) == [days(2024, 3, 25, 18)]


def test_months_compact_dates_and_times():
    assert values(["2024-03", "Apr 2024"]) == [days(2024, 3, 1), days(2024, 4, 1)]
    assert values([20231231, 20240101, 20240229])[:2] == [days(2023, 12, 31), days(2024, 1, 1)]
    assert values(["18.00.00", "12:00 AM", "6:00"]) == [0.75, 0, 0.25]


def test_every_route_gives_the_same_moment():
    moments = [datetime(2024, 3, 25, 18, 1, 2, micro) for micro in range(1, 10**6, 7919)]
    written = [moment.isoformat() for moment in moments]
    assert values(moments) == values(written) == values([*written, "?"])[:-1]


def test_day_or_month_first():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match="--day-first or --month-first"):
        values(cells)
    assert values(cells, day_first=True)[0] == days(2024, 2, 1)
    assert values(cells, day_first=False)[0] == days(2024, 1, 2)
    table = load_table({"a": cells, "b": ["25/12/2024", "01/01/2024"]})
    assert table.values["a"][0] == days(2024, 2, 1)
    with pytest.raises(InputError, match="--day-first"):
        values([*cells, "13/01/2024", "14/01/2024", "01/13/2024", "01/14/2024"])


def test_two_digit_years_stay_together():
    years = (1955, 1968, 1969, 1999, 2003)
    assert values([f"25/06/{year % 100:02}" for year in years]) == [days(y, 6, 25) for y in years]


def test_a_year_that_may_come_first_is_never_guessed():
    cells = [f"24-03-{day}" for day in range(10, 29)]
    with pytest.raises(InputError, match="--year-first"):
        values(cells)
    assert values(cells, day_first=True)[0] == days(2010, 3, 24)
    assert values(cells, year_first=True) == [days(2024, 3, day) for day in range(10, 29)]
    assert values([f"{day}-03-24" for day in range(10, 29)])[0] == days(2024, 3, 10)
    assert values(["98/03/05 18:00", "01/02/03"]) == [days(1998, 3, 5, 18), days(2001, 2, 3)]


def test_labels_are_merged_and_raw_cells_kept():
    cells = ["North", " north", "North ", "NORTH", "Cafe\u0301", "Café", "None", "?", "tRUE"]
    table = load_table({"v": cells})
    assert table.values["v"].to_list() == [*["North"] * 4, "Café", "Café", "None", None, "true"]
    assert table.raw["v"].to_list() == cells


def test_extra_gap_spellings_and_codes():
    table = load_table(
        pl.DataFrame({"v": ["1.5", "x", "7.0", "2"], "w": ["a", "x", "b", "a"]}),
        ReadOptions(missing=("x", "7")),
    )
    assert table.values.rows() == [(1.5, "a"), (None, None), (None, "b"), (2, "a")]
    assert table.column("v").missing_codes == (7,)
