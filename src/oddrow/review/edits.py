"""From decisions to edits: the rows to remove, and the text that each changed cell gets."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.review.decisions import Decisions
from oddrow.review.identity import text_cells
from oddrow.review.notation import Notation
from oddrow.review.records import Decision, Fix
from oddrow.table.model import Table
from oddrow.table.options import ReadOptions
from oddrow.table.text import as_text

LOG_SCHEMA = {"row": pl.Int64(), "line": pl.Int64()} | dict.fromkeys(
    ("action", "column", "old", "new", "reason", "note"), pl.String()
)
EXAMPLES = {"number": "1234.5", "date": "2024-05-18", "time": "17:25:00"}


@dataclass(frozen=True)
class _Step:
    """A line of the log: about a cell if it has a `column`, and otherwise about the whole row."""

    row: int
    action: str
    why: Decision | Fix
    column: str | None = None
    old: str | None = None
    new: str = ""


@dataclass(frozen=True)
class Edits:
    """`cells[row][column]` is a cell's new text. `log` has a line for each change and decision."""

    dropped: frozenset[int]
    cells: dict[int, dict[str, str]]
    log: pl.DataFrame

    @classmethod
    def of(cls, decisions: Decisions, table: Table) -> "Edits":
        names, options = decisions.origin.own_names(table), decisions.origin.reading()
        by_column: dict[str | None, list[_Step]] = defaultdict(list)
        for step in _steps(decisions):
            by_column[None if step.column is None else names[step.column]].append(step)
        steps = _row_steps(table, by_column.pop(None, []))
        for name, own in by_column.items():
            assert name is not None
            steps += _cell_steps(table, name, own, options)
        cells: dict[int, dict[str, str]] = defaultdict(dict)
        log = []
        for step in sorted(steps, key=lambda step: step.row):
            if step.column is not None and step.action != "keep":
                cells[step.row][step.column] = step.new
            line = None if table.lines is None else int(table.lines[step.row])
            texts = (each or None for each in (step.new, step.why.reason, step.why.note))
            log.append((step.row, line, step.action, step.column, step.old, *texts))
        dropped = frozenset(step.row for step in steps if step.action == "drop")
        return cls(dropped, dict(cells), pl.DataFrame(log, LOG_SCHEMA, orient="row"))

    def applied_to(self, frame: pl.DataFrame, drops_rows: bool = True) -> pl.DataFrame:
        by_column: dict[str, dict[int, str]] = defaultdict(dict)
        for row, cells in self.cells.items():
            for name, text in cells.items():
                by_column[name][row] = text
        is_kept = np.ones(frame.height, bool)
        is_kept[list(self.dropped)] = not drops_rows
        changed = [_with_cells(frame[name], cells) for name, cells in by_column.items()]
        return frame.with_columns(changed).filter(is_kept)


def accepted_values(table: Table, name: str) -> dict[str, Any]:
    """What a column can hold, so that a report refuses the values that `clean` would."""
    column, dtype = table.column(name), table.raw[name].dtype
    if dtype == pl.Boolean:
        return {"kind": "choice", "choices": ["true", "false"]}
    if isinstance(dtype, pl.Enum):
        return {"kind": "choice", "choices": dtype.categories.to_list()}
    if dtype.is_integer():
        bounds = pl.lit(0, dtype).lower_bound().alias("low"), pl.lit(0, dtype).upper_bound()
        return {"kind": "number", "range": list(map(float, pl.select(bounds).row(0)))}
    if dtype.is_numeric() or dtype == pl.Duration:
        return {"kind": "number"}
    if dtype.is_temporal():
        return {"kind": "time" if dtype == pl.Time else "date", "isWholeDay": dtype == pl.Date}
    kind = column.kind if dtype == pl.String else "text"
    return {"kind": kind, "spelling": column.spelling, "unit": column.unit}


def _steps(decisions: Decisions) -> list[_Step]:
    """A row's own decision about a cell outranks a fix, and an accepted row is not dropped."""
    placed = {each.row: each for each in decisions if each.row is not None}
    steps: dict[tuple[int, str | None], _Step] = {}
    for fix in (each for each in decisions.fixes if each.mends):
        column = None if fix.action == "drop" else fix.column
        for row, new in zip(fix.rows, fix.values or [""] * len(fix.rows), strict=True):
            steps[row, column] = _Step(row, fix.action, fix, column, new=new)
    for row, own in placed.items():
        for column in own.kept:
            steps.pop((row, column), None)
        kept = [] if own.accepts else own.kept
        steps |= {(row, name): _Step(row, "keep", own, name) for name in kept}
        steps |= {(row, name): _Step(row, "set", own, name, new=v) for name, v in own.cells.items()}
        if own.action == "drop" or own.accepts:
            steps[row, None] = _Step(row, own.action, own)
        elif own.action == "undecided" and own.note:
            steps.setdefault((row, None), _Step(row, own.action, own))
    dropped = {step.row for step in steps.values() if step.action == "drop"}
    return [step for step in steps.values() if step.action == "drop" or step.row not in dropped]


def _row_steps(table: Table, steps: list[_Step]) -> list[_Step]:
    """The log keeps all the cells of a dropped row."""
    rows = text_cells(table.raw[np.array([step.row for step in steps], np.int64)])
    return [
        replace(step, old=json.dumps(cells, ensure_ascii=False)) if step.action == "drop" else step
        for step, cells in zip(steps, rows.iter_rows(named=True), strict=True)
    ]


def _cell_steps(table: Table, name: str, steps: list[_Step], options: ReadOptions) -> list[_Step]:
    """The steps in one column with their old and new text, less those that change nothing."""
    filled = {step.row: step.new for step in steps if step.new}
    written = _written(table, name, filled, options) if filled else {}
    done = []
    for step, old in zip(steps, as_text(table.raw[name][[s.row for s in steps]]), strict=True):
        new = written.get(step.row, "")
        action = step.action if step.action == "keep" else "set" if new else "blank"
        if action == "keep" or new != (old or ""):
            done.append(_Step(step.row, action, step.why, name, old, new))
    return done


def _written(table: Table, name: str, new: dict[int, str], options: ReadOptions) -> dict[int, str]:
    """New values as their column writes them. One that it cannot hold is refused."""
    raw, column, texts = table.raw[name], table.column(name), list(new.values())
    written: Iterable[str | None]
    if raw.dtype == pl.String:
        written = Notation(column, raw, table.values[name], options).written(list(new), texts)
        holds = f"{column.kind}s, such as {EXAMPLES.get(column.kind)}"
    else:
        all_fit = _fits(raw, new)
        written = (v if all_fit or _fits(raw, {row: v}) else None for row, v in new.items())
        holds = "seconds, such as 90.5" if raw.dtype == pl.Duration else f"{raw.dtype} values"
    cells = {}
    for (row, text), cell in zip(new.items(), written, strict=True):
        if cell is None or text.isspace():
            place = f"Row {row}" + ("" if table.lines is None else f" (line {table.lines[row]})")
            problem = "is only spaces" if text.isspace() else f"does not fit: it holds {holds}"
            raise InputError(
                f"{place}: the new value {text[:40]!r} for the column {name!r} {problem}. "
                "Correct the decision, or blank the cell."
            )
        cells[row] = cell
    return cells


def _fits(column: pl.Series, cells: dict[int, str]) -> bool:
    try:
        new = _with_cells(column, cells).gather(list(cells))
    except pl.exceptions.PolarsError:
        return False
    if new.dtype == pl.Decimal:
        # A cast rounds away the digits that the type has no room for.
        return all(Decimal(text) == cell for text, cell in zip(cells.values(), new, strict=True))
    return not new.dtype.is_float() or bool(new.is_finite().all())


def _with_cells(column: pl.Series, cells: dict[int, str]) -> pl.Series:
    """A typed column keeps its type, except that a fraction turns integers into floats."""
    text = pl.Series([each or None for each in cells.values()], dtype=pl.String)
    if column.dtype.is_integer() and text.str.contains(r"\.[0-9]*[1-9]").any():
        widened = column.cast(pl.Float64)
        column = widened if widened.cast(column.dtype).equals(column) else column
    if not text.count() or column.dtype in (pl.Categorical, pl.Enum):
        return _replaced(column, list(cells), text.cast(column.dtype))
    return _replaced(column, list(cells), _parsed(text, column.dtype))


def _replaced(column: pl.Series, rows: list[int], values: pl.Series) -> pl.Series:
    sources = np.arange(len(column))
    sources[rows] = len(column) + np.arange(len(rows))
    return pl.concat([column, values]).gather(sources)


def _parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.Datetime):
        # A time without an offset is in UTC, as findings show it.
        moments = text.str.replace(r"^([0-9-]{10})$", "${1} 00:00")
        moments = moments.str.replace(r"^([0-9-]{10})[ T]([0-9:]{5})$", "${1} ${2}:00")
        return moments.str.to_datetime(time_unit=dtype.time_unit).cast(dtype)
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
