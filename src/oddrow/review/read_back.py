"""Read a cleaned file back before it replaces anything; refuse it unless it is as decided."""

from dataclasses import replace

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.export.rows import SEPARATORS
from oddrow.review.edits import Edits
from oddrow.support.arrays import Bools, Ints
from oddrow.table.columns.cells import Cells
from oddrow.table.columns.dates import ISO
from oddrow.table.formats.decoding import to_utf8
from oddrow.table.formats.delimited import body_offset, find_dialect, split_records
from oddrow.table.formats.layout import blank_rows
from oddrow.table.formats.sources import read_bytes
from oddrow.table.model import SECONDS_PER_DAY, Column, Kind, Source, Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.table.text import as_text

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_KINDS: dict[object, Kind] = {pl.Date: "date", pl.Datetime: "date", pl.Time: "time"}


def check_edited(old: bytes, new: bytes, table: Table, edits: Edits, options: ReadOptions) -> None:
    """For a file that was edited where it stands. Only an edited cell may change its spelling."""
    source = table.source
    assert source is not None
    wanted = edits.applied_to(table.raw)
    rows = np.delete(np.arange(len(table)), list(edits.dropped))
    if source.format in ("csv", "excel"):
        grid = (
            _text_grid(old, new, source, options)
            if source.format == "csv"
            else _sheet_grid(old, new, table)
        )
        found = _columns_at(grid, source.positions, wanted.columns)
        # A row with nothing in it is no row.
        rows = np.delete(rows, blank_rows(wanted))
        wanted, found = _without_blank_rows(wanted), _without_blank_rows(found)
    else:
        found = read_bytes(new, source, options).cells if wanted.height else wanted
    edited = {name: list[int]() for name in wanted.columns}
    for row, cells in edits.cells.items():
        for name in cells:
            edited[name].append(row)
    _check(wanted, found, table, rows, edited)


def check_converted(content: bytes, format: str, table: Table, edits: Edits) -> None:
    """For the table's values in another format, where any cell may change its spelling."""
    wanted = edits.applied_to(table.raw)
    if not wanted.height:
        return
    if format in SEPARATORS:
        grid = pl.read_csv(content, separator=SEPARATORS[format], infer_schema=False)
    elif format == "excel":
        from oddrow.table.formats.sheets import read_grids

        (grid,) = (each.slice(1) for each in read_grids(content, "The output").values())
        grid = pl.concat([grid, grid.clear(max(0, wanted.height - grid.height))])
    else:
        grid = read_bytes(content, Source("The output", "csv"), DEFAULT_OPTIONS).cells
    is_named = format in ("json", "jsonl")
    found = grid if is_named else _columns_at(grid, tuple(range(wanted.width)), wanted.columns)
    # Each format has its own way of writing these, which no reader turns back.
    opaque = [
        name
        for name, kind in wanted.schema.items()
        if format != "parquet" and (kind.is_nested() or kind in (pl.Duration, pl.Binary))
    ]
    rows = np.delete(np.arange(len(table)), list(edits.dropped))
    _check(wanted.drop(opaque), found, table, rows, None)


def _text_grid(old: bytes, new: bytes, source: Source, options: ReadOptions) -> pl.DataFrame:
    """The old text says where the table is, as fewer rows might be laid out differently."""
    before, after = (to_utf8(each, source.encoding, source.name)[0] for each in (old, new))
    dialect = find_dialect(before, source.name, options)
    start = body_offset(before, dialect)
    if after[:start] != before[:start]:
        raise _harm("the lines above the table")
    return split_records(after[start:], dialect, source.name, dialect.lines_before + 1)[0]


def _sheet_grid(old: bytes, new: bytes, table: Table) -> pl.DataFrame:
    from oddrow.table.formats.sheets import read_grids

    assert table.source is not None and table.lines is not None
    before, after = (read_grids(each, table.source.name) for each in (old, new))
    own, first = table.source.sheet or "", int(table.lines[0]) - 1
    for name, grid in before.items():
        if name not in after or (name != own and not grid.equals(after[name])):
            raise _harm(f"the sheet {name!r}")
    return after[own].slice(first)


def _columns_at(grid: pl.DataFrame, positions: tuple[int, ...], names: list[str]) -> pl.DataFrame:
    blank = pl.Series(dtype=pl.String).clear(grid.height)
    columns = (grid.to_series(at) if at < grid.width else blank for at in positions)
    return pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])


def _without_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    return cells[np.delete(np.arange(cells.height), blank_rows(cells))]


def _check(
    wanted: pl.DataFrame,
    found: pl.DataFrame,
    table: Table,
    rows: Ints,
    respelt: dict[str, list[int]] | None,
) -> None:
    """`rows` are the input's numbers for the wanted rows. `respelt` is None if any cell may be."""
    if found.height != wanted.height:
        raise _harm(f"the number of rows ({found.height:,} for {wanted.height:,})")
    for cells in wanted:
        other = found.get_column(cells.name, default=None)
        other = cells.clear(len(cells)) if other is None else other
        if not len(suspects := _differing(cells, other)):
            continue
        is_same = _mean_the_same(cells[suspects], other[suspects], table.column(cells.name))
        # In JSON, one cell can change the type of its column, and so how the others are spelt.
        is_retyped = (
            table.source and table.source.format.startswith("json") and cells.dtype != other.dtype
        )
        if respelt is not None and not is_retyped:
            is_same &= np.isin(rows[suspects], respelt[cells.name])
        for at in suspects[~is_same]:
            raise _harm(f"{cells.name!r} on {table.place(int(rows[at]))}")


def _differing(wanted: pl.Series, found: pl.Series) -> Ints:
    # Polars reads Arrow's date64 as moments, and the same days as dates once they are rewritten.
    if found.dtype == pl.Date and wanted.dtype == pl.Datetime:
        found = found.cast(wanted.dtype)
    if wanted.dtype == found.dtype and wanted.equals(found):
        return np.empty(0, np.int64)
    one, other = (as_text(each).str.strip_chars().fill_null("") for each in (wanted, found))
    return np.flatnonzero((one != other).to_numpy())


def _mean_the_same(wanted: pl.Series, found: pl.Series, column: Column) -> Bools:
    """Whether cells that are spelt differently hold the same number, moment, truth or gap."""
    one, other = (as_text(each).str.strip_chars() for each in (wanted, found))
    # An apostrophe keeps a spreadsheet from running a cell.
    is_same = one.eq_missing(other.str.strip_prefix("'").str.strip_chars()).to_numpy()
    truths = (
        each.str.to_lowercase().replace_strict(_TRUTHS, default=None) for each in (one, other)
    )
    is_same = is_same | (next(truths) == next(truths)).fill_null(False).to_numpy()
    if column.kind == "text":
        kind = _KINDS.get(wanted.dtype.base_type(), "number")
        column = Column(column.name, "numeric", kind)
    value, unreadable = Cells(wanted, DEFAULT_OPTIONS).parse(column)
    # A sheet keeps 15 digits, and moments to the millisecond.
    digits = 1e-6 if wanted.dtype == pl.Float32 else 1e-14
    slack = (digits, 0.0) if column.kind == "number" else (0.0, 1e-3 / SECONDS_PER_DAY)
    for spelling in {column.spelling, "." if column.kind == "number" else ISO}:
        seen, unread = Cells(found, DEFAULT_OPTIONS).parse(replace(column, spelling=spelling))
        are_gaps_real = unreadable is None and unread is None
        is_same |= np.isclose(value.to_numpy(), seen.to_numpy(), *slack, equal_nan=are_gaps_real)
    return np.asarray(is_same)


def _harm(what: str) -> InputError:
    return InputError(
        f"Nothing was written, because {what} would not have come out as decided; "
        "make the change by hand, or clean to another format."
    )
