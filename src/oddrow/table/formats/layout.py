"""Cut the table out of a grid: name its columns, and set aside what is not a record."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from oddrow.support.arrays import Ints
from oddrow.table import names
from oddrow.table.formats.header import Layout, Rows, shape_of
from oddrow.table.model import Issue, RawTable, Severity, Source


def cut_table(
    records: pl.DataFrame,
    lines: Ints,
    head: Rows,
    layout: Layout,
    source: Source,
    is_last: bool = True,
) -> RawTable:
    """Name the columns of the records below the header, and drop blank rows and columns.

    Only the last batch of a file can end in footnotes.
    """
    header = [] if layout.header is None else [" ".join(c.split()) for c in head[layout.header]]
    header += [""] * (records.width - len(header))
    blank = blank_rows(records)
    if len(blank):
        is_kept = np.ones(records.height, dtype=bool)
        is_kept[blank] = False
        records, lines = records.filter(is_kept), lines[is_kept]
    columns = records.get_columns()
    positions = [at for at, cells in enumerate(columns) if header[at] or not _is_blank(cells).all()]
    if layout.is_complete:
        positions = list(range(records.width))
    elif layout.header is None and positions:
        # Without names, only its place identifies a column, so inner ones stay even if blank.
        positions = list(range(positions[0], positions[-1] + 1))
    labels = names.unique_names(header[at] for at in positions)
    cells = pl.DataFrame([columns[at].alias(n) for at, n in zip(positions, labels, strict=True)])
    named = layout.header is not None
    source = replace(source, positions=tuple(positions), has_header=named)
    table = RawTable(cells, lines, source, _layout_issues(head, layout), named)
    if not cells.height:
        return table
    if is_last:
        table = void(table, _footnotes(table), "footnote", "a note below the table")
    if named:
        repeats = _repeats_of(cells, [header[at] for at in positions])
        table = void(table, repeats, "repeated_header", "a copy of the header")
    return table


def void(table: RawTable, rows: Sequence[int], kind: str, what: str) -> RawTable:
    """Mark rows that are not records, and report them."""
    rows = sorted(set(rows).difference(table.void_rows))
    if not rows:
        return table
    more = f", as are {len(rows) - 1:,} more" if len(rows) > 1 else ""
    message = f"{table.place(rows[0]).capitalize()} is {what}{more}; such rows are not scored."
    severity: Severity = "note" if kind in ("footnote", "repeated_header") else "fault"
    issue = Issue(kind, message, count=len(rows), rows=tuple(rows), severity=severity)
    return replace(table, issues=(*table.issues, issue), void_rows=(*table.void_rows, *rows))


def _layout_issues(head: Rows, layout: Layout) -> tuple[Issue, ...]:
    issues = []
    if layout.skipped:
        first = next(cell.strip() for row in head for cell in row if cell.strip())
        count = "1 line" if layout.skipped == 1 else f"{layout.skipped} lines"
        message = (
            f"Skipped {count} above the table, from {first[:40]!r} (--skip-rows changes that)."
        )
        issues.append(Issue("title", message, count=layout.skipped))
    if layout.units is not None:
        units = names.list_names([cell.strip() for cell in head[layout.units] if cell.strip()], 4)
        issues.append(Issue("units", f"The row below the header holds units: {units}.", count=1))
    return tuple(issues)


def _is_blank(cells: pl.Series) -> pl.Series:
    return (
        cells.is_null()
        if cells.dtype != pl.String
        else (cells.str.strip_chars() == "").fill_null(True)
    )


def blank_rows(records: pl.DataFrame) -> Ints:
    """Narrow the candidates column by column: the first usually settles it."""
    rows = np.arange(records.height)
    for cells in records.iter_columns():
        rows = rows[_is_blank(cells if len(rows) == len(cells) else cells[rows]).to_numpy()]
        if not len(rows):
            break
    return rows


def _repeats_of(cells: pl.DataFrame, header: Sequence[str]) -> list[int]:
    named = [(column, name) for column, name in zip(cells, header, strict=True) if name]
    if len(named) < 2 or any(column.dtype != pl.String for column, _ in named):
        return []
    rows = (named[-1][0] == named[-1][1]).arg_true()
    for column, name in named[:-1]:
        if rows.is_empty():
            break
        rows = rows.filter(column[rows].str.strip_chars() == name)
    return rows.to_list()


def _footnotes(table: RawTable) -> list[int]:
    """Closing rows with words in their first cell only, set off by a blank line or a mark."""
    assert table.lines is not None
    notes: list[int] = []
    trailing: list[int] = []
    for row in range(table.cells.height - 1, max(0, table.cells.height - 20), -1):
        first, *rest = (str(cell or "").strip() for cell in table.cells.row(row))
        if not rest or any(rest) or shape_of(first) != "word":
            break
        trailing.append(row)
        if table.lines[row] > table.lines[row - 1] + 1 or re.match(r"[#*(]|\w+: ", first):
            notes = trailing.copy()
    return notes
