"""Give text cells their types for formats that have types, wherever no digit is lost by it."""

import polars as pl

from oddrow.table.model import Column, Table
from oddrow.table.text import NUMBER_GAPS, as_text

# A spreadsheet keeps 15 digits, and no number keeps a leading zero or plus sign.
CODE_LIKE = r"^\s*(?:\+|-?0[0-9]|-?[0-9]{16,}\s*$)"


def written_text(cells: pl.Series) -> pl.Series:
    """A duration is written as 51:12:34, which spreadsheets, pandas and a later scan all read."""
    if cells.dtype != pl.Duration:
        return as_text(cells)
    size = pl.lit(cells).abs()
    hours = size.dt.total_hours()
    rest = (size - pl.duration(hours=hours)).dt.total_nanoseconds().cast(pl.Time)
    sign = pl.when(pl.lit(cells).to_physical() < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    text = sign + hours.cast(pl.String).str.zfill(2) + rest.dt.to_string(":%M:%S%.f")
    return pl.select(text.alias(cells.name)).to_series()


def numbers_in(cells: pl.Series, column: Column, values: pl.Series) -> pl.Series:
    """The number in each text cell that can stand as one, and otherwise null."""
    numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
    if column.spelling == ",":
        numbers = numbers.set(cells.str.contains(".", literal=True).fill_null(False), None)
    if column.unit is None:
        numbers = numbers.fill_null(values)
    is_unsafe = cells.str.contains(CODE_LIKE) | ~numbers.is_finite()
    return numbers.set(is_unsafe.fill_null(False), None)


def typed_frame(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Turn a text column of the table into numbers if each of its cells is a number or a gap."""
    typed = []
    for column in table.columns:
        cells = frame[column.name]
        if cells.dtype != pl.String or column.kind != "number":
            continue
        numbers = numbers_in(cells, column, table.values[column.name])
        others = cells.filter(numbers.is_null()).drop_nulls().unique()
        if others.str.strip_chars().str.to_lowercase().is_in(NUMBER_GAPS).all():
            integers = cells.cast(pl.Int64, strict=False)
            is_whole = integers.count() == numbers.count()
            typed.append(integers if is_whole else numbers)
    return frame.with_columns(typed)
