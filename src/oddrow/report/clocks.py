"""What a column's cells say about its clock, which their parsed values no longer show."""

from dataclasses import replace
from typing import Any

import numpy as np

from oddrow.review.notation import EXAMPLE_CELLS, split_offset, zone_of
from oddrow.table.model import Column, Table
from oddrow.table.names import list_names
from oddrow.table.text import as_text

MOST_NAMES = 5


def offset_in(table: Table, name: str) -> str | None:
    """An offset from UTC, other than zero, that the column's dates are written with."""
    offsets = (split_offset(cell)[1] for cell in _dates(table, name))
    return next((each for each in offsets if zone_of(each).utcoffset(None)), None)


def clock_limits(table: Table, name: str) -> dict[str, Any]:
    """What a date or time that is typed for this column must have, or may have."""
    if table.column(name).kind == "time":
        return {"isDuration": bool((table.values[name] >= 1).any())}
    dates, limits = _dates(table, name), {"offset": offset_in(table, name)}
    if not dates or table.raw[name].dtype.is_temporal():
        return limits if dates else {}
    has_clock = any(":" in each for each in dates) or (table.values[name] % 1 > 0).any()
    return limits | {"keepsOffset": True, "isWholeDay": not has_clock}


def titled(table: Table, column: Column) -> Column:
    """The column under the name that its axis gets."""
    is_moved = column.kind == "date" and column.name in table.raw and offset_in(table, column.name)
    return replace(column, name=f"{column.name} (UTC)") if is_moved else column


def offset_notes(table: Table) -> list[str]:
    """Says why a reason gives another hour than its cell."""
    names = [each.name for each in table.columns if each.is_scored and offset_in(table, each.name)]
    words = f"Reasons and pictures give the times of {list_names(names, MOST_NAMES)} in UTC."
    return [words] if names else []


def _dates(table: Table, name: str) -> list[str]:
    """Some readable cells from all over a column of dates."""
    if table.column(name).kind != "date":
        return []
    rows = table.values[name].is_not_null().arg_true()
    spread = np.linspace(0, len(rows) - 1, min(len(rows), EXAMPLE_CELLS)).astype(np.int64)
    return as_text(table.raw[name].gather(rows[spread])).drop_nulls().to_list()
