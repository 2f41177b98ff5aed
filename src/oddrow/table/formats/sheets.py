"""A sheet of a workbook, as raw cells."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.table import limits
from oddrow.table.columns.dates import SERIAL_OF_1970, SHEET_DAY_ZERO, temporal_days
from oddrow.table.formats.header import HEAD_ROWS, find_layout
from oddrow.table.formats.layout import cut_table
from oddrow.table.model import Issue, RawTable, Source
from oddrow.table.names import list_names
from oddrow.table.options import ReadOptions
from oddrow.table.text import as_text

_MIDNIGHT = " 00:00:00"
_SHEET_MEMBER = re.compile(r"worksheets/[^/]+\.xml$")
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*?\bt=)"e"')


def read_sheet(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
) -> RawTable:
    """Read the chosen sheet, or else the first visible one that is more than a cover."""
    book = fastexcel.read_excel(_prepared(content, source.name))
    sheet, others = _choose_sheet(book, options.sheet)
    skipped = options.skip_rows or 0
    grid = _grid(book, sheet).slice(skipped)
    head = [[cell or "" for cell in row] for row in grid.head(HEAD_ROWS).rows()]
    layout = find_layout(head, options, expected)
    records = grid.slice(layout.start)
    lines = np.arange(records.height) + skipped + layout.start + 1
    table = cut_table(records, lines, head, layout, replace(source, sheet=sheet.name))
    table = replace(table, cells=pl.DataFrame([_typed(cells) for cells in table.cells]))
    if not others:
        return table
    message = f"Read the sheet {sheet.name!r}; --sheet reads {list_names(others)} instead."
    return replace(table, issues=(Issue("sheet", message, value=sheet.name), *table.issues))


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | int | None
) -> tuple[fastexcel.ExcelSheet, list[str]]:
    """The sheet to read and, if the user chose none, the others that hold something."""
    names = book.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names)}
        known = by_position | {name.lower(): name for name in names}
        name = (
            known.get(wanted.lower()) if isinstance(wanted, str) else by_position.get(str(wanted))
        )
        if name is None:
            raise InputError(f"There is no sheet {wanted!r}; choose from {list_names(names)}.")
        return _load(book, name, "string"), []
    sheets = []
    for name in names:
        try:
            sheets.append(_load(book, name, "string"))
        except fastexcel.CalamineError:
            if len(names) == 1:  # Among several, it may be a chart.
                raise
    shown = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height] or sheets
    largest = max(sheet.height * sheet.width for sheet in shown)
    chosen = next(sheet for sheet in shown if 4 * sheet.height * sheet.width >= largest)
    return chosen, [sheet.name for sheet in shown if sheet is not chosen and sheet.height]


def _grid(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """Every cell as text. fastexcel rounds numbers in text, so those are read a second time."""
    if not sheet.width:
        return pl.DataFrame()
    numbers = _load(book, sheet.name, "float").to_polars()
    columns = [_column(*readings) for readings in zip(sheet.to_polars(), numbers, strict=True)]
    first = sheet.available_columns()[0].absolute_index
    margin = [pl.Series(dtype=pl.String).clear(len(columns[0]))] * first
    return pl.DataFrame([cells.alias(str(at)) for at, cells in enumerate([*margin, *columns])])


def _column(text: pl.Series, numbers: pl.Series) -> pl.Series:
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    text = as_text(numbers).zip_with(is_rounded, text)
    # Durations come as moments just after the sheet's day zero; past a day, they are numbers.
    is_early = text.str.contains("^(?:1899|1900)-").fill_null(False)
    is_long = text.str.contains("^1900-") & ~text.str.ends_with(_MIDNIGHT)
    if is_long.any() and 2 * int(is_early.sum()) > text.count():
        moments = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
        serials = temporal_days(moments) + SERIAL_OF_1970
        # The sheet's calendar has a 29 February 1900, its day 60.
        days = (serials - (serials < 61).cast(pl.Float64)).round(10)
        text = as_text(days).zip_with(is_early, text)
    return text.str.strip_prefix(SHEET_DAY_ZERO).str.strip_suffix(_MIDNIGHT)


def _typed(cells: pl.Series) -> pl.Series:
    """Numbers go back to being numbers where that changes no digit."""
    numbers = cells.cast(pl.Float64, strict=False)
    if not cells.count() or not as_text(numbers).equals(cells):
        return cells
    integers = cells.cast(pl.Int64, strict=False)
    return integers if integers.count() == cells.count() else numbers


def _prepared(content: bytes, name: str) -> bytes:
    """The workbook, if it is within the limits, with its error cells turned into text.

    The reader unpacks everything, allots memory for a sheet's whole rectangle, and would give
    #DIV/0! as an empty cell.
    """
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        limits.check_unpacked(sum(member.file_size for member in members), len(content), name)
        retyped = {}
        for member in filter(_SHEET_MEMBER.search, archive.namelist()):
            with archive.open(member) as stream:
                sheet = limits.read_unpacked(stream, len(content), name)
            _check_rectangle(sheet, name)
            if b't="e"' in sheet:
                retyped[member] = _ERROR_CELL.sub(rb'\1"str"', sheet)
        if not retyped:
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
            for member in archive.namelist():
                with archive.open(member) as stream:
                    part = retyped.get(member) or limits.read_unpacked(stream, len(content), name)
                written.writestr(member, part)
    return copy.getvalue()


def _check_rectangle(sheet: bytes, name: str) -> None:
    places = pl.Series([sheet]).cast(pl.String).str.extract_all(r' r="[A-Z]+[0-9]+"[^>/]*>')[0]
    if places.is_empty():
        return
    letters = places.str.extract("([A-Z]+)").unique()
    width = max(
        sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(column)))
        for column in letters
    )
    rows = places.str.extract("([0-9]+)").cast(pl.Int64).to_numpy()
    limits.check_filled_in(int(rows.max()), width, name)
