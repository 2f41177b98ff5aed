"""A new workbook of rows. Every cell is written with its type, so that none becomes a formula."""

import io
from collections.abc import Mapping, Sequence
from datetime import date
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from oddrow.errors import InputError
from oddrow.export.typed import numbers_in, written_text
from oddrow.table.columns.dates import SERIAL_OF_1970, temporal_days
from oddrow.table.model import EPOCH, Table

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
# Spreadsheets disagree about earlier days.
FIRST_DAY = (date(1900, 3, 1) - EPOCH.date()).days
LAST_DAY = (date.max - EPOCH.date()).days
BLAMED = {"bg_color": "#FFD9B3", "font_color": "#7A2E00", "bold": True}


def write_workbook(
    frame: pl.DataFrame, stream: BinaryIO, table: Table, blamed: Mapping[int, Sequence[str]]
) -> None:
    """One sheet with a filter and a frozen header, and the `blamed` cells of rows highlighted."""
    if frame.height > MAX_ROWS or frame.width > MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {MAX_ROWS:,} rows by {MAX_COLUMNS:,} columns; write .csv or .parquet."
        )
    columns = [_sheet_column(cells, table) for cells in frame]
    # XlsxWriter leaves its zip file open and its drafts behind if a write fails.
    content = io.BytesIO()
    with TemporaryDirectory(prefix="oddrow-", ignore_cleanup_errors=True) as drafts:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": drafts})
        sheet = book.add_worksheet("rows")
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#F2F4F7"})
        styles = {
            pattern: [book.add_format({"num_format": pattern} | mark) for mark in ({}, BLAMED)]
            for pattern in {pattern for _, _, pattern in columns}
        }
        for at, (name, (_, texts, _)) in enumerate(zip(frame.columns, columns, strict=True)):
            longest = max(map(len, texts.head(500).drop_nulls()), default=0)
            sheet.set_column(at, at, 60 if not longest else min(60, max(len(name), longest) + 4))
            _write_text(sheet, 0, at, name, heading)
        numbers = pl.DataFrame([each.alias(str(at)) for at, (each, _, _) in enumerate(columns)])
        words = pl.DataFrame([each for _, each, _ in columns])
        names, looks = frame.columns, [styles[pattern] for _, _, pattern in columns]
        for row, both in enumerate(zip(numbers.iter_rows(), words.iter_rows(), strict=True)):
            marked = blamed.get(row, ())
            cells = zip(names, *both, looks, strict=True)
            for at, (name, number, text, look) in enumerate(cells):
                style = look[name in marked]
                if isinstance(number, bool):
                    sheet.write_boolean(row + 1, at, number, style)
                elif number is not None:
                    sheet.write_number(row + 1, at, number, style)
                elif text:
                    _write_text(sheet, row + 1, at, text, style)
                elif name in marked:
                    sheet.write_blank(row + 1, at, None, style)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    stream.write(content.getbuffer())


def _sheet_column(cells: pl.Series, table: Table) -> tuple[pl.Series, pl.Series, str]:
    """Each cell as a number where it can be one, each as text, and the format of the numbers."""
    texts = written_text(cells)
    if (texts.str.len_chars() > MAX_TEXT).any():
        raise InputError(
            f"{cells.name!r} has a cell of over {MAX_TEXT:,} characters, more than a sheet holds; "
            "write .csv or .parquet."
        )
    column = table.column(cells.name) if cells.name in table.raw else None
    nothing = pl.Series(dtype=pl.Float64).clear(len(cells))
    if cells.dtype == pl.Boolean:
        return cells, texts, "General"
    if cells.dtype.is_numeric():
        numbers = cells.cast(pl.Float64)
        largest = 1e308 if cells.dtype.is_float() else 1e15
        numbers = numbers.zip_with((numbers.abs() < largest).fill_null(False), nothing)
        return numbers, texts, _number_pattern(numbers)
    if cells.dtype == pl.Date or (
        isinstance(cells.dtype, pl.Datetime) and not cells.dtype.time_zone
    ):
        days = temporal_days(cells)
    elif column and column.kind == "date" and cells.dtype == pl.String:
        has_zone = texts.str.contains(r":[0-9.]+ ?(?:[A-Z]{3}|Z|[-+][0-9:]+)\s*$").any()
        days = nothing if has_zone else table.values[cells.name]
    elif column and column.kind == "number" and cells.dtype == pl.String:
        numbers = numbers_in(cells, column, table.values[cells.name])
        return numbers, texts, _number_pattern(numbers)
    else:
        return nothing, texts, "General"
    days = days.zip_with(days.is_between(FIRST_DAY, LAST_DAY).fill_null(False), nothing)
    pattern = "yyyy-mm-dd" if (days % 1 == 0).all() else "yyyy-mm-dd hh:mm:ss"
    return days + SERIAL_OF_1970, texts, pattern


def _number_pattern(numbers: pl.Series) -> str:
    """The general format would show a long whole number with an exponent."""
    is_long = (numbers.abs() >= 1e11).any() and (numbers % 1 == 0).all()
    return "0" if is_long else "General"


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own XML, and would not escape it.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
