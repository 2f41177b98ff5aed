"""Edit the cells of an .xlsx workbook where they stand. Its other parts are copied unchanged."""

import io
import posixpath
import re
import zipfile
from bisect import bisect_left
from datetime import datetime, timedelta
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from oddrow.errors import InputError
from oddrow.export.typed import CODE_LIKE
from oddrow.review.edits import PLAIN_NUMBER, Edits
from oddrow.table.model import Column, Table

BOOK, BOOK_LINKS, CHAIN = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"
_ROW = re.compile(r'<row\b[^>]*?\br="(\d+)"[^>]*?(?:/>|>.*?</row>)', re.DOTALL)
_CELL = re.compile(r'<c\b[^>]*?\br="([A-Z]+\d+)"[^>]*?(?:/>|>.*?</c>)', re.DOTALL)
# Parts of a workbook that name cells by their place, and would be wrong once rows had moved up.
_REFERS = re.compile(
    rb"<(?:\w+:)?(?:f|mergeCell|tablePart|hyperlink|conditionalFormatting|dataValidation|drawing"
    rb"|legacyDrawing|worksheetSource|definedName(?![^>]*_FilterDatabase))[ >/]"
)
_FORMULA = re.compile(rb"<f[ >]")
_SHARED_FORMULA = re.compile(r"<f\b[^>]*\bref=")


def edit_workbook(content: bytes, table: Table, edits: Edits) -> tuple[bytes, list[str]] | None:
    """The new workbook and what to tell its owner, or None if its cells cannot be located."""
    assert table.source is not None and table.lines is not None
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    path = _sheet_path(parts, table.source.sheet)
    if path is None:
        return None
    markup = [part for name, part in parts.items() if ".xml" in name]
    closes_gaps = not any(map(_REFERS.search, markup))
    editor = _SheetEditor(table, edits, closes_gaps, parts[BOOK])
    sheet = _ROW.sub(editor.edit_row, parts[path].decode())
    if editor.waiting:
        return None
    parts[path] = sheet.encode()
    _recalculate_on_opening(parts)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    notes = []
    if edits.dropped and not closes_gaps:
        notes.append(
            "Dropped rows were emptied, not removed: formulas or formats refer to rows by place."
        )
    if (edits.dropped or edits.cells) and any(map(_FORMULA.search, markup)):
        notes.append("Formulas hold their old results until a spreadsheet recalculates and saves.")
    return stream.getvalue(), notes


class _SheetEditor:
    """`waiting` holds the rows of the sheet whose edits are still to be made."""

    def __init__(self, table: Table, edits: Edits, closes_gaps: bool, book: bytes) -> None:
        assert table.source is not None and table.lines is not None
        self.table, self.closes_gaps = table, closes_gaps
        self.position = dict(zip(table.raw.columns, table.source.positions, strict=True))
        self.dropped = sorted(int(table.lines[row]) for row in edits.dropped)
        self.cells = {int(table.lines[row]): cells for row, cells in edits.cells.items()}
        self.waiting = {*self.dropped, *self.cells}
        is_1904 = re.search(rb'date1904="(?:1|true)"', book)
        self.day_zero = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)

    def edit_row(self, found: re.Match[str]) -> str:
        row, line = found[0], int(found[1])
        if line in self.waiting and _CELL.search(row):
            self.waiting.remove(line)
            if line not in self.cells:
                return "" if self.closes_gaps else _CELL.sub(self._emptied, row)
            for name, value in self.cells[line].items():
                row = self._with_cell(row, line, name, value)
        if self.closes_gaps and (shift := bisect_left(self.dropped, line)):
            return re.sub(r'(<(?:row|c)\b[^>]*?\br="[A-Z]*)\d+', rf"\g<1>{line - shift}", row)
        return row

    def _with_cell(self, row: str, line: int, name: str, value: str) -> str:
        at, column = self.position[name], self.table.column(name)
        later = (cell for cell in _CELL.finditer(row) if xl_cell_to_rowcol(cell[1])[1] >= at)
        cell, place = next(later, None), f"{xl_col_to_name(at)}{line}"
        start = stop = cell.start() if cell else row.rindex("</row>")
        new, was_text = f'<c r="{place}"/>', column.kind == "text"
        if cell and cell[1] == place:
            new, stop = self._emptied(cell), cell.end()
            if not cell[0].endswith("/>"):
                was_text = bool(re.match(r'<c\b[^>]*\bt="(?:s|str|inlineStr)"', cell[0]))
        if value:
            new = new.removesuffix("/>") + self._content(value, column, was_text)
        return row[:start] + new + row[stop:]

    def _emptied(self, cell: re.Match[str]) -> str:
        if _SHARED_FORMULA.search(cell[0]):
            raise InputError(
                f"Cell {cell[1]} holds a formula that other cells share; change it in the "
                "workbook, or clean to .csv or .parquet."
            )
        style = re.match(r'<c\b[^>]*?( s="\d+")', cell[0])
        return f'<c r="{cell[1]}"{style[1] if style else ""}/>'

    def _content(self, value: str, column: Column, was_text: bool) -> str:
        """The rest of a cell's element. Text goes in as a string, so it is never a formula."""
        is_number = PLAIN_NUMBER.fullmatch(value) and not re.match(CODE_LIKE, value)
        if is_number and (column.kind == "number" or not was_text):
            return f"><v>{value}</v></c>"
        if column.kind in ("date", "time") and not was_text:
            written = value if column.kind == "date" else f"{self.day_zero.date()} {value}"
            try:
                days = (datetime.fromisoformat(written) - self.day_zero) / timedelta(days=1)
            except (ValueError, TypeError):
                raise InputError(
                    f"{value!r} is no {column.kind} for {column.name!r}; write it in ISO form."
                ) from None
            return f"><v>{days!r}</v></c>"
        text = re.sub(r"[\0-\x08\x0b-\x1f]", lambda odd: f"_x{ord(odd[0]):04X}_", escape(value))
        return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _sheet_path(parts: dict[str, bytes], name: str | None) -> str | None:
    if BOOK not in parts or BOOK_LINKS not in parts:
        return None
    links = {link.get("Id"): link for link in ElementTree.fromstring(parts[BOOK_LINKS])}
    for sheet in ElementTree.fromstring(parts[BOOK]).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if sheet.get("name") == name and link in links:
            path = posixpath.join("/xl", links[link].get("Target", "")).lstrip("/")
            return path if path in parts else None
    return None


def _recalculate_on_opening(parts: dict[str, bytes]) -> None:
    """Stored results of formulas may now be stale, and so may the list of cells that hold one."""
    if b"fullCalcOnLoad" not in parts[BOOK]:
        parts[BOOK] = parts[BOOK].replace(b"<calcPr", b'<calcPr fullCalcOnLoad="1"')
    if parts.pop(CHAIN, None) is not None:
        for name in (BOOK_LINKS, "[Content_Types].xml"):
            parts[name] = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", parts[name])
