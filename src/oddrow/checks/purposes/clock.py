"""How one or more columns tell the time."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from oddrow.support.arrays import Floats
from oddrow.support.stored import require
from oddrow.table.model import SECONDS_PER_DAY, Table
from oddrow.table.text import as_text

Hand: TypeAlias = Literal[
    "days",
    "yyyymmdd",
    "yymmdd",
    "yyyymm",
    "period",
    "season",
    "seconds",
    "milliseconds",
    "microseconds",
    "nanoseconds",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "hhmm",
    "steps",
]

YEAR = 365.2425
MONTH = YEAR / 12
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS_IN: dict[Hand, float] = {
    "seconds": 1 / SECONDS_PER_DAY,
    "milliseconds": 0.001 / SECONDS_PER_DAY,
    "microseconds": 1e-6 / SECONDS_PER_DAY,
    "nanoseconds": 1e-9 / SECONDS_PER_DAY,
    "hour": 1 / 24,
    "minute": 60 / SECONDS_PER_DAY,
}
# Such as Jan-80. The year is of the last century from the pivot on.
SHORT_MONTH, PIVOT = r"(?i)^[a-z]{3,9}[- /']{1,2}(\d\d)$", 40


@dataclass(frozen=True)
class Clock:
    """Each of the `columns` is read as its entry in `hands` says, and a moment is their sum.

    Moments count days from 1970, unless the first hand is "steps" or "hour", with no calendar.
    """

    columns: tuple[str, ...]
    hands: tuple[Hand, ...]

    @property
    def has_calendar(self) -> bool:
        return self.hands[0] not in ("steps", "hour")

    def moments(self, table: Table) -> Floats:
        """NaN for a row whose time is not known."""
        if not set(self.columns) <= set(table.values.columns):
            return np.full(len(table), np.nan)
        values = [
            read_hand(table.values[name], hand)
            for name, hand in zip(self.columns, self.hands, strict=True)
        ]
        parts, moments = list(zip(self.hands, values, strict=True)), np.zeros(len(table))
        if self.hands[:3] == ("year", "month", "day"):
            parts, moments = parts[3:], _date(*values[:3])
        elif self.hands == ("year", "week"):
            return _week(*values)
        for hand, own in parts:
            moments += _in_days(own, hand)
        return moments

    def show(self, table: Table, row: int) -> str:
        """A row's time as the table has it."""
        return " ".join(show_cell(table, name, row) for name in self.columns)

    def _validate_stored(self, width: int) -> None:
        require(len(self.columns) == len(self.hands) > 0)


def show_cell(table: Table, name: str, row: int) -> str:
    column, value = table.column(name), table.values[name][row]
    if value is not None and column.kind in ("date", "time"):
        return column.show(value)
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.7g}"
    return str(value or as_text(table.raw[name][row : row + 1]).item() or "empty")


def read_hand(cells: pl.Series, hand: Hand) -> Floats:
    """The numbers in a column. A "period", such as 2024-Q3 or Jan 2024, gives a decimal year,
    and a "season", such as 2019/20, its first year.
    """
    if cells.dtype != pl.String:
        return np.asarray(cells.to_numpy(), float)
    labels = cells.drop_nulls().unique()
    text = labels.str.to_lowercase()
    numbers = text.cast(pl.Float64, strict=False)
    if hand == "month":
        numbers = numbers.fill_null(_month_named(text, r"^([a-z]{3})[a-z]*\.?$"))
    elif hand == "quarter":
        numbers = _digits(text, r"^(?:q|qtr)? ?([1-4])$")
    elif hand == "period":
        year = _digits(text, r"^([12]\d{3})\D.{1,9}$").fill_null(_digits(text, r"\D([12]\d{3})$"))
        rest = text.str.replace(r"[12]\d{3}", "").str.strip_chars(" -/._:")
        month = _digits(rest, r"^m?(0?[1-9]|1[0-2])$").fill_null(_month_named(rest, "^([a-z]{3})"))
        short = _digits(text, SHORT_MONTH)
        year = year.fill_null(1900 + PIVOT + (short + 100 - PIVOT) % 100)
        share = ((month - 1) / 12).fill_null((_digits(rest, r"^q([1-4])$") - 1) / 4)
        numbers = year + share.fill_null((_digits(rest, r"^w([0-5]?\d)$") - 1) * 7 / YEAR)
    elif hand == "season":
        year = _digits(text, r"^(?:fy ?)?([12]\d{3})[-/\u2013](?:[12]\d)?\d\d$")
        numbers = year.set((year + 1) % 100 != _digits(text, r"(\d\d)$"), None)
    read = cells.replace_strict(labels, numbers, default=None, return_dtype=pl.Float64)
    return np.asarray(read.to_numpy(), float)


def _digits(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.extract(pattern).cast(pl.Float64)


def _month_named(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.extract(pattern).replace_strict(
        MONTHS, range(1, 13), default=None, return_dtype=pl.Float64
    )


def _in_days(values: Floats, hand: Hand) -> Floats:
    match hand:
        case "year" | "period" | "season":
            return (values - 1970) * YEAR
        case "quarter":
            return (values - 1) * 3 * MONTH
        case "month":
            return (values - 1) * MONTH
        case "hhmm":
            return values // 100 / 24 + values % 100 * _DAYS_IN["minute"]
        case "yyyymm":
            return _date(values // 100, values % 100, np.ones(len(values)))
        case "yyyymmdd":
            return _date(values // 10_000, values // 100 % 100, values % 100)
        case "yymmdd":
            years = values // 10_000
            return _date(
                years + np.where(years < 50, 2000, 1900), values // 100 % 100, values % 100
            )
    return values * _DAYS_IN.get(hand, 1.0)


def _week(years: Floats, weeks: Floats) -> Floats:
    """The Monday of an ISO week. A part week, 0 or 53 by other counts, falls between two."""
    ones = np.ones(len(years))
    # Week 1 holds 4 January, and day 4 of the count is a Monday.
    first, following = ((_date(years + each, ones, 4 * ones) - 4) // 7 * 7 + 4 for each in (0, 1))
    return np.asarray(np.clip(first + 7 * (weeks - 1), first - 2, following - 4))


def _date(years: Floats, months: Floats, days: Floats) -> Floats:
    is_valid = (abs(years) < 1e4) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)
    count = np.where(is_valid, (years - 1970) * 12 + months - 1, 0).astype(np.int64)
    firsts = count.astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(is_valid, firsts + days - 1, np.nan)
