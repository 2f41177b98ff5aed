"""Edit the cells of an .xlsx workbook where they stand. Its other parts are copied unchanged."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from pathlib import PurePath
from xml.sax.saxutils import escape

import polars as pl
from xlsxwriter.utility import xl_col_to_name

from oddrow.errors import InputError
from oddrow.export.typed import CODE_LIKE
from oddrow.review.edits import Edits
from oddrow.review.notation import PLAIN_NUMBER
from oddrow.review.workbook_parts import Workbook
from oddrow.table.columns.cells import Cells
from oddrow.table.formats.xlsx import PREFIX, Range, cell_position
from oddrow.table.model import EPOCH, Column, Table
from oddrow.table.options import DEFAULT_OPTIONS

_ROW = re.compile(rf"<({PREFIX})row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rf"<({PREFIX})c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FORMULA_RANGE = re.compile(rf"<{PREFIX}f\b([^>]*\bref=[^>]*)>")
_MERGED = re.compile(rf"""<{PREFIX}mergeCell\b[^>]*\bref=["']([A-Z0-9:]+)""")
# Characters that XML cannot hold are written as _x0001_, so text of that form needs escaping too.
_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# The formats that every spreadsheet knows by number.
_DATE, _DATE_AND_TIME, _TIME, _DURATION = 14, 22, 21, 46


def edit_workbook(
    book: Workbook, table: Table, edits: Edits, output: PurePath
) -> tuple[bytes, list[str]]:
    """The new workbook and what to tell its owner."""
    assert table.source is not None
    path = book.sheet_path(table.source.sheet)
    closes_gaps, has_formulas = not book.refers_to_places(), book.has_formulas()
    editor = _SheetEditor(book, _with_places(book.text(path)), table, edits, closes_gaps)
    book.parts[path] = editor.edited().encode()
    book.forget_unused(editor.removed_strings)
    if has_formulas:
        book.recalculate_on_opening()
    notes = book.retype(output.suffix.lower())
    if edits.dropped and not closes_gaps:
        notes.append(
            "Dropped rows were emptied, not removed: formulas or formats refer to rows by place."
        )
    if (edits.dropped or edits.cells) and has_formulas:
        notes.append("Formulas hold their old results until a spreadsheet recalculates and saves.")
    return book.to_bytes(), notes


def _attribute(attributes: str, name: str) -> str | None:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes)
    return found[1] if found else None


def _with_places(sheet: str) -> str:
    """A row or a cell may leave out its place, and then follows the one before."""
    if not re.search(rf"<{PREFIX}(?:row|c)(?=[\s/>])(?![^>]*\sr=)", sheet):
        return sheet
    line, column = 0, -1

    def placed(tag: re.Match[str]) -> str:
        nonlocal line, column
        given = _attribute(tag[3], "r")
        if tag[2] == "row":
            line, column = int(given or line + 1), -1
        else:
            column = cell_position(given)[1] if given else column + 1
        place = line if tag[2] == "row" else f"{xl_col_to_name(column)}{line}"
        return tag[0] if given else f'{tag[1]} r="{place}"{tag[3]}'

    return re.sub(rf"(<{PREFIX}(row|c))(?=[\s/>])([^>]*)", placed, sheet)


def _merged_on(lines: list[int], sheet: str) -> dict[int, list[Range]]:
    """For each of some sorted lines, the merged ranges that cross it."""
    crossing = defaultdict(list)
    for each in map(Range.of, _MERGED.findall(sheet)):
        for line in lines[bisect_right(lines, each.top) : bisect_right(lines, each.bottom + 1)]:
            crossing[line].append(each)
    return crossing


class _SheetEditor:
    """`removed_strings` collects the numbers of the shared strings that changed cells held."""

    def __init__(
        self, book: Workbook, sheet: str, table: Table, edits: Edits, closes_gaps: bool
    ) -> None:
        assert table.source is not None and table.lines is not None
        self.book, self.sheet, self.table, self.closes_gaps = book, sheet, table, closes_gaps
        self.position = dict(zip(table.raw.columns, table.source.positions, strict=True))
        self.first_line = int(table.lines[0])
        self.dropped = sorted(int(table.lines[row]) for row in edits.dropped)
        self.is_dropped = set(self.dropped)
        self.cells = {int(table.lines[row]): cells for row, cells in edits.cells.items()}
        self.merged = _merged_on(sorted({*self.dropped, *self.cells}), sheet)
        self.arrays = [
            Range.of(_attribute(each, "ref") or "A1")
            for each in _FORMULA_RANGE.findall(sheet)
            if _attribute(each, "t") != "shared"
        ]
        self.removed_strings: set[int] = set()
        self._usual: dict[int, tuple[str | None, str | None]] = {}

    def edited(self) -> str:
        return _ROW.sub(self._edit_row, self.sheet)

    def _edit_row(self, found: re.Match[str]) -> str:
        prefix, attributes, cells = found[1], found[2], found[3] or ""
        line = int(_attribute(attributes, "r") or 0)
        if line in self.is_dropped:
            cells = _CELL.sub(self._of_dropped_row, cells)
            if self.closes_gaps:
                return ""
        for name, value in self.cells.get(line, {}).items():
            cells = self._with_cell(cells, prefix, line, name, value)
        is_same = cells == (found[3] or "")
        row = found[0] if is_same else f"<{prefix}row{attributes}>{cells}</{prefix}row>"
        if self.closes_gaps and (shift := bisect_left(self.dropped, line)):
            places = rf"""(<{PREFIX}(?:row|c)\b[^>]*?\sr=["'][A-Z]*)\d+"""
            return re.sub(places, rf"\g<1>{line - shift}", row)
        return row

    def _of_dropped_row(self, cell: re.Match[str]) -> str:
        """A label that is merged down its rows stays for those that remain."""
        place = _attribute(cell[2], "r") or ""
        row, column = cell_position(place)
        for each in (each for each in self.merged[row + 1] if each[:2] == (row, column)):
            if not self.is_dropped.issuperset(range(each.top + 1, each.bottom + 2)):
                return cell[0]
        self._release(cell, place)
        return _element(cell[1], place, _attribute(cell[2], "s"), "/>")

    def _with_cell(self, cells: str, prefix: str, line: int, name: str, value: str) -> str:
        at = self.position[name]
        place = f"{xl_col_to_name(at)}{line}"
        merged = (each for each in self.merged[line] if each.holds(line - 1, at))
        if any(each.top != each.bottom or each.left != at for each in merged):
            raise _refusal(place, "is merged with others")
        later = (each for each in _CELL.finditer(cells) if _column_of(each) >= at)
        old = next(later, None)
        start = stop = old.start() if old else len(cells)
        style, kind = self._usual_look(at)
        if old and _column_of(old) == at:
            stop = old.end()
            own = _attribute(old[2], "s"), _attribute(old[2], "t")
            style, kind = own if old[3] else (own[0] or style, kind)
            self._release(old, place)
        else:
            self._check_outside_arrays(place)
        rest = "/>"
        if value:
            rest, number_format = self._content(prefix, value, self.table.column(name), kind)
            if number_format and not self.book.shows_moments(style):
                style = self.book.style_like(style, number_format)
        return cells[:start] + _element(prefix, place, style, rest) + cells[stop:]

    def _usual_look(self, at: int) -> tuple[str | None, str | None]:
        """The commonest style and type in a column, for a cell that was empty."""
        if at not in self._usual:
            filled = rf"""<{PREFIX}c\b([^>]*\sr=["']{xl_col_to_name(at)}(\d+)["'][^>]*)(?<!/)>"""
            looks = Counter(
                (_attribute(attributes, "s"), _attribute(attributes, "t"))
                for attributes, line in re.findall(filled, self.sheet)
                if int(line) >= self.first_line
            )
            self._usual[at] = max(looks, key=looks.__getitem__, default=(None, None))
        return self._usual[at]

    def _release(self, cell: re.Match[str], place: str) -> None:
        self._check_outside_arrays(place)
        formula = _FORMULA_RANGE.search(cell[0])
        if formula and _attribute(formula[1], "t") == "shared":
            raise _refusal(place, "holds a formula that other cells share")
        if _attribute(cell[2], "t") == "s" and (number := re.search(r">\s*(\d+)\s*<", cell[0])):
            self.removed_strings.add(int(number[1]))

    def _check_outside_arrays(self, place: str) -> None:
        for each in self.arrays:
            if each.holds(*cell_position(place)) and each[:2] != each[2:]:
                raise _refusal(place, "is part of an array formula")

    def _content(
        self, prefix: str, value: str, column: Column, kind: str | None
    ) -> tuple[str, int | None]:
        """The rest of a cell's element, and the format that it needs. Text is never a formula."""

        def holding(number: object, marks: str = "") -> str:
            return f"{marks}><{prefix}v>{number}</{prefix}v></{prefix}c>"

        was_text = kind in ("s", "str", "inlineStr")
        if kind == "b" and value.lower() in ("true", "false", "0", "1"):
            return holding(int(value.lower() in ("true", "1")), ' t="b"'), None
        if (
            column.kind in ("date", "time")
            and not was_text
            and (moment := self._serial(value, column))
        ):
            return holding(moment[0]), moment[1]
        is_number = PLAIN_NUMBER.fullmatch(value) and not re.match(CODE_LIKE, value)
        if is_number and (column.kind == "number" or not was_text):
            return holding(value), None
        text = _ESCAPED.sub(lambda odd: f"_x{ord(odd[0]):04X}_", escape(value))
        inner = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
        return f' t="inlineStr"><{prefix}is>{inner}</{prefix}is></{prefix}c>', None

    def _serial(self, value: str, column: Column) -> tuple[float, int] | None:
        """A moment as the sheet counts it. One before the start of its calendar has to be text."""
        days = Cells(pl.Series([value]), DEFAULT_OPTIONS).parse(column)[0].item()
        if days is None:
            return None
        if column.kind == "time":
            return days, _TIME if 0 <= days < 1 else _DURATION
        # The 1900 system has a 29 February that never was, so spreadsheets disagree before it.
        zero, first = (
            (datetime(1904, 1, 1), 1) if self.book.is_1904 else (datetime(1899, 12, 30), 61)
        )
        serial = days + (EPOCH - zero) / timedelta(days=1)
        return (serial, _DATE_AND_TIME if days % 1 else _DATE) if serial >= first else None


def _column_of(cell: re.Match[str]) -> int:
    return cell_position(_attribute(cell[2], "r") or "")[1]


def _element(prefix: str, place: str, style: str | None, rest: str) -> str:
    return f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "") + rest


def _refusal(place: str, problem: str) -> InputError:
    return InputError(
        f"Cell {place} {problem}; change it in the workbook, or clean to .csv or .parquet."
    )
