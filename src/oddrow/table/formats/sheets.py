"""A sheet of a workbook, as raw cells."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from oddrow.errors import InputError
from oddrow.table import limits
from oddrow.table.formats import xlsx
from oddrow.table.formats.header import HEAD_ROWS, find_layout
from oddrow.table.formats.layout import cut_table
from oddrow.table.formats.merged import fill_down, fold_headings, ranges_in_ods
from oddrow.table.formats.sheet_cells import column_text, typed
from oddrow.table.model import Issue, RawTable, Source
from oddrow.table.names import list_names
from oddrow.table.options import ReadOptions

_ODS_CONTENT = "content.xml"


def read_sheet(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
) -> RawTable:
    """Read the chosen sheet, or else the first visible one that is more than a cover."""
    parts = workbook_parts(content, source.name)
    sheet, others = _choose_sheet(content, options.sheet, parts)
    grid, merged = _grid(sheet, source.name, _ODS_CONTENT in parts), _merged_ranges(sheet, parts)
    skipped = options.skip_rows or 0
    head = [[cell or "" for cell in row] for row in grid.slice(skipped, HEAD_ROWS).rows()]
    shifted = [
        each._replace(top=each.top - skipped, bottom=each.bottom - skipped) for each in merged
    ]
    folded = head if options.header is False else fold_headings(head, shifted)
    layout = find_layout(folded, options, expected)
    first = skipped + layout.start
    records = fill_down(grid.slice(first), merged, first)
    lines = np.arange(records.height) + first + 1
    table = cut_table(records, lines, folded, layout, replace(source, sheet=sheet.name))
    issues = _formula_issues(parts.get(xlsx.sheet_path(parts, sheet.name) or "", b""), table)
    if others:
        message = f"Read the sheet {sheet.name!r}; --sheet reads {list_names(others)} instead."
        issues.append(Issue("sheet", message, value=sheet.name))
    cells = pl.DataFrame([typed(cells) for cells in table.cells])
    return replace(table, cells=cells, issues=(*issues, *table.issues))


def read_grids(content: bytes, name: str) -> dict[str, pl.DataFrame]:
    """Every sheet of an .xlsx workbook as text, from A1 on, with merged labels filled down."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (
        book.get_sheet_by_name(each.name, load_merged_cells=True)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
    )
    return {each.name: fill_down(_grid(each, name), _merged_ranges(each, {}), 0) for each in sheets}


def workbook_parts(content: bytes, name: str) -> dict[str, bytes]:
    """The files inside a workbook that is within the limits. An .xls file has none."""
    if not content.startswith(b"PK"):
        return {}
    parts = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(size, len(content), name)
        for member in archive.namelist():
            with archive.open(member) as stream:
                parts[member] = limits.read_unpacked(stream, len(content), name)
            if xlsx.SHEET_PART.search(member):
                xlsx.check_rectangle(parts[member], name)
    return parts


def _choose_sheet(
    content: bytes, wanted: str | int | None, parts: dict[str, bytes]
) -> tuple[CalamineSheet, list[str]]:
    """The sheet to read and, if the user chose none, the others that hold something."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names

    def load(name: str) -> CalamineSheet:
        return book.get_sheet_by_name(name, load_merged_cells=_ODS_CONTENT not in parts)

    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names)}
        known = by_position | {name.lower(): name for name in names}
        name = (
            known.get(wanted.lower()) if isinstance(wanted, str) else by_position.get(str(wanted))
        )
        if name is None:
            raise InputError(f"There is no sheet {wanted!r}; choose from {list_names(names)}.")
        return load(name), []
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [load(each.name) for each in listed if each.visible == SheetVisibleEnum.Visible]
    shown = [sheet for sheet in visible if sheet.height] or [load(each.name) for each in listed]
    largest = max(sheet.height * sheet.width for sheet in shown)
    chosen = next(sheet for sheet in shown if 4 * sheet.height * sheet.width >= largest)
    return chosen, [sheet.name for sheet in shown if sheet is not chosen and sheet.height]


def _grid(sheet: CalamineSheet, name: str, is_ods: bool = False) -> pl.DataFrame:
    """Every cell from A1 on, as text."""
    if sheet.end is None:
        return pl.DataFrame()
    limits.check_filled_in(sheet.end[0] + 1, sheet.end[1] + 1, name)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    columns = (column_text(cells, is_ods) for cells in zip(*rows, strict=True))
    return pl.DataFrame([cells.alias(str(at)) for at, cells in enumerate(columns)])


def _merged_ranges(sheet: CalamineSheet, parts: dict[str, bytes]) -> list[xlsx.Range]:
    if _ODS_CONTENT in parts:
        return ranges_in_ods(parts[_ODS_CONTENT], sheet.name)
    return [xlsx.Range(*first, *last) for first, last in sheet.merged_cell_ranges or ()]


def _formula_issues(sheet: bytes, table: RawTable) -> list[Issue]:
    """Only a spreadsheet calculates, so a workbook that a program wrote may hold no results."""
    assert table.source is not None and table.lines is not None
    if not (cells := xlsx.uncalculated_cells(sheet)):
        return []
    count = "1 formula has" if len(cells) == 1 else f"{len(cells):,} formulas have"
    message = f"{count} no stored result (first: {cells[0]})"
    remedy = "open the workbook in a spreadsheet and save it"
    if not table.cells.height:
        raise InputError(f"In {table.source.name}, {message}; {remedy}.")
    lines = np.unique([xlsx.cell_position(cell)[0] + 1 for cell in cells])
    rows = np.flatnonzero(np.isin(table.lines, lines))
    # Formulas in a single row are totals, which would not be scored anyway.
    return [
        Issue(
            "uncalculated",
            f"{message}; such cells count as gaps until you {remedy}.",
            count=len(cells),
            rows=tuple(rows.tolist()),
            severity="fault" if len(lines) > 1 else "note",
        )
    ]
