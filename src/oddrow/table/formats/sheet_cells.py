"""A sheet's typed cells as text, which is how a header and a record can share a column."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl

from oddrow.table.text import as_text

_DAY = timedelta(days=1)
_ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def column_text(cells: Sequence[Any], is_ods: bool) -> pl.Series:
    cells = [*map(_ods_duration, cells)] if is_ods else cells
    numbers = [cell if type(cell) in (float, int) else None for cell in cells]
    text = as_text(pl.Series(numbers, dtype=pl.Float64, strict=False))
    rows = [row for row in text.is_null().arg_true().to_list() if cells[row] is not None]
    others = _with_durations([cells[row] for row in rows], text.count())
    written = [cell if type(cell) is str else _write(cell) for cell in others]
    return text.scatter(rows, pl.Series(written, dtype=pl.String)).replace("", None)


def _ods_duration(cell: Any) -> Any:
    """Calamine leaves a time of 24 hours or more as OpenDocument writes it: PT51H12M34S."""
    if type(cell) is not str or not (found := _ISO_DURATION.fullmatch(cell)) or cell.endswith("T"):
        return cell
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    return timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if found[1] else 1)


def _with_durations(cells: list[Any], number_count: int) -> list[Any]:
    """Under a clock's format, 24 hours or more come as a moment just after the sheet's day zero."""
    if set(map(type, cells)) <= {str, date}:
        return cells
    moments = [cell for cell in cells if isinstance(cell, date | time | timedelta)]
    early = [cell for cell in moments if _since_day_zero(cell) or not isinstance(cell, date)]
    if 2 * len(early) <= len(moments) + number_count or all(type(each) is date for each in early):
        return cells
    return [_since_day_zero(cell) or cell for cell in cells]


def _since_day_zero(cell: Any) -> timedelta | None:
    if not isinstance(cell, date) or cell.year not in (1900, 1904):
        return None
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    elapsed = moment - datetime(cell.year, 1, 1)
    # The 1900 system counts from 1, and has a 29 February that never was.
    return elapsed if cell.year == 1904 else elapsed + _DAY * (1 + (cell.month > 2))


def _write(cell: Any) -> str:
    if type(cell) is date:
        return cell.isoformat()
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell < timedelta())}{hours:02}{_write((datetime.min + rest).time())[2:]}"
    if isinstance(cell, datetime | time):
        exact = cell.isoformat(timespec="milliseconds").replace("T", " ")
        return exact.removesuffix(".000").removesuffix(" 00:00:00")
    # What is left is an error such as #DIV/0!.
    return str(getattr(cell, "value", cell))


def typed(cells: pl.Series) -> pl.Series:
    """Numbers go back to being numbers where that changes no digit."""
    numbers = cells.cast(pl.Float64, strict=False)
    if not cells.count() or not as_text(numbers).equals(cells):
        return cells
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.count() == cells.count() else numbers
