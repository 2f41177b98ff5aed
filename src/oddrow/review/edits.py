"""From decisions to edits: the rows to remove, and the text that each changed cell gets."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.review.decisions import Decisions
from oddrow.review.identity import text_cells
from oddrow.table.columns.dates import DAY_FIRST
from oddrow.table.model import EPOCH, SECONDS_PER_DAY, Column, Table

LOG_SCHEMA = {"row": pl.Int64(), "line": pl.Int64()} | dict.fromkeys(
    ("action", "column", "old", "new", "reason", "note"), pl.String()
)
PLAIN_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")
_DAY_PATTERNS = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
_TIME_PATTERNS = ["", " %H:%M:%S", " %H:%M", "T%H:%M:%S", "T%H:%M:%SZ"]


@dataclass(frozen=True)
class Edits:
    """`cells[row][column]` is a cell's new text. `log` has a line for each change and decision."""

    dropped: frozenset[int]
    cells: dict[int, dict[str, str]]
    log: pl.DataFrame

    @classmethod
    def of(cls, decisions: Decisions, table: Table) -> "Edits":
        placed = {each.row: each for each in decisions if each.row is not None}
        rows, names = sorted(placed), decisions.origin.own_names(table)
        before = text_cells(table.raw[np.array(rows, np.int64)]).iter_rows(named=True)
        cells: dict[int, dict[str, str]] = defaultdict(dict)
        log: list[tuple[object, ...]] = []
        for row, old in zip(rows, before, strict=True):
            decision = placed[row]
            place = row, None if table.lines is None else int(table.lines[row]), decision.action
            why = decision.reason or None, decision.note or None
            if not decision.cells:
                whole = json.dumps(old, ensure_ascii=False) if decision.action == "drop" else None
                log.append((*place, None, whole, None, *why))
            for seen, value in decision.cells.items():
                name = names[seen]
                if table.raw.schema[name] == pl.String and value != old[name]:
                    meaning = table.values[name][row]
                    value = respelled(value, table.column(name), old[name] or "", meaning)
                if value != (old[name] or ""):
                    cells[row][name] = value
                    log.append((*place, name, old[name], value or None, *why))
        dropped = frozenset(row for row in rows if placed[row].action == "drop")
        return cls(dropped, dict(cells), pl.DataFrame(log, LOG_SCHEMA, orient="row"))

    def applied_to(self, frame: pl.DataFrame) -> pl.DataFrame:
        by_column: dict[str, dict[int, str]] = defaultdict(dict)
        for row, cells in self.cells.items():
            for name, text in cells.items():
                by_column[name][row] = text
        is_kept = np.ones(frame.height, bool)
        is_kept[list(self.dropped)] = False
        changed = [_with_cells(frame[name], cells) for name, cells in by_column.items()]
        return frame.with_columns(changed).filter(is_kept)


def respelled(value: str, column: Column, old: str, meaning: float | str | None) -> str:
    """A plain number or an ISO date, in the notation of the cell that it replaces."""
    if column.kind == "number" and PLAIN_NUMBER.fullmatch(value):
        number = value.replace(".", ",") if column.spelling == "," else value
        unit = re.escape(column.unit or "\0")
        if before := re.match(rf"[-+( ]*({unit} ?)", old):
            return re.sub("^-?", lambda sign: sign[0] + before[1], number)
        after = re.search(rf"( ?{unit})[) ]*$", old)
        return number + after[1] if after else number
    if column.kind == "date" and isinstance(meaning, float) and _ISO_DATE.fullmatch(value):
        with suppress(ValueError, OverflowError):
            was = EPOCH + timedelta(seconds=round(meaning * SECONDS_PER_DAY))
            return _date_like(datetime.fromisoformat(value), was, old.strip(), column) or value
    return value


def _date_like(moment: datetime, was: datetime, old: str, column: Column) -> str | None:
    order = ("%d", "%m") if column.spelling == DAY_FIRST else ("%m", "%d")
    numeric = [mark.join((*order, "%Y")) for mark in "/.-"]
    for day, time in product(_DAY_PATTERNS + numeric, _TIME_PATTERNS):
        if was.strftime(day + time).replace("0", "") == old.replace("0", ""):
            text = moment.strftime(day + time)
            return text if datetime.strptime(text, day + time) == moment else None
    return None


def _with_cells(column: pl.Series, cells: dict[int, str]) -> pl.Series:
    """A typed column keeps its type, except that a fraction turns integers into floats."""
    text = pl.Series([each or None for each in cells.values()], dtype=pl.String)
    try:
        if column.dtype.is_integer() and text.str.contains(r"\.[0-9]*[1-9]").any():
            widened = column.cast(pl.Float64)
            column = widened if widened.cast(column.dtype).equals(column) else column
        if not text.count() or column.dtype in (pl.Categorical, pl.Enum):
            return _replaced(column, list(cells), text.cast(column.dtype))
        return _replaced(column, list(cells), _parsed(text, column.dtype))
    except pl.exceptions.PolarsError:
        raise InputError(
            f"The column {column.name!r} holds {column.dtype} values, and a new value is not one "
            f"(among {text.drop_nulls().head(3).to_list()}); correct the decision."
        ) from None


def _replaced(column: pl.Series, rows: list[int], values: pl.Series) -> pl.Series:
    sources = np.arange(len(column))
    sources[rows] = len(column) + np.arange(len(rows))
    return pl.concat([column, values]).gather(sources)


def _parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.Datetime):
        # A time without an offset is in UTC, as findings show it.
        return text.str.to_datetime(time_unit=dtype.time_unit).cast(dtype)
    if dtype == pl.Date:
        return text.str.to_date("%Y-%m-%d")
    if dtype == pl.Time:
        return text.str.to_time()
    if dtype == pl.Duration:
        return (
            (text.cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")).cast(dtype)
        )
    if dtype == pl.Boolean:
        truths = {"true": True, "false": False, "1": True, "0": False}
        return text.str.to_lowercase().replace_strict(truths, return_dtype=pl.Boolean)
    if dtype.is_integer():
        return text.str.replace(r"\.0*$", "").cast(dtype)
    return text.cast(dtype)
