"""Find the table in a grid of text cells: below any title, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from oddrow.arrays import Ints
from oddrow.table import names
from oddrow.table.model import Issue, RawTable, Source
from oddrow.table.options import ReadOptions
from oddrow.table.text import NUMBER_GAPS

HEAD_ROWS = 200
# Enough columns to tell a header from a record.
_JUDGED_COLUMNS = 300
_NUMBER = re.compile(
    r"(?:[A-Z]{0,2}[$€£¥₹]|[-+(\u2212 '])*(?:[.,]?\d[\d.,'\s]*(?:e[-+]?\d+)?|inf(?:inity)?)"
    r"[-)]?(?:\s?[%$€£¥₹]|\s[^\W\d]{1,4})?\)?",
    re.IGNORECASE,
)
_MOMENT = re.compile(r"\d{1,4}[-/.年]\w{1,9}[-/.月]\d.*|\d\d?:\d\d.*|(?:\d+ )?\w{3,9} [\d, ]*\d{4}")
_BRACKETED = re.compile(r"[(\[].*[)\]]")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """`header` and `units` count rows of the grid; the records begin at `start`."""

    start: int
    header: int | None = None
    units: int | None = None
    skipped: int = 0


def _shape(cell: str) -> str | None:
    if cell.lower() in NUMBER_GAPS or (cell.startswith("#") and cell.endswith(("!", "?"))):
        return None
    if len(cell) > 60:
        return "word"
    if _MOMENT.fullmatch(cell) and not re.fullmatch(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?", cell):
        return "moment"
    if cell.lower() in ("true", "false"):
        return "truth"
    return "number" if _NUMBER.fullmatch(cell) else "word"


class _Head:
    """The first rows of a grid, and what its later rows say that each column holds."""

    def __init__(self, rows: Rows) -> None:
        self.rows = [[cell.strip() for cell in row[:_JUDGED_COLUMNS]] for row in rows]
        self.filled = [sum(map(bool, row)) for row in self.rows]
        self.used = [index for index, count in enumerate(self.filled) if count]
        self.body = [self.rows[index] for index in self.used[len(self.used) // 2 :][-40:]]
        self.typed: dict[int, str] = {}
        self.width = 0
        for position in range(max(map(len, self.body), default=0)):
            cells = [row[position] for row in self.body if len(row) > position and row[position]]
            self.width += 4 * len(cells) > len(self.body)
            shapes = Counter(filter(None, map(_shape, cells)))
            for shape, count in shapes.most_common(1):
                if shape != "word" and count >= 0.6 * shapes.total():
                    self.typed[position] = shape

    def is_full(self, index: int) -> bool:
        row = self.rows[index]
        is_comment = row[0].startswith("#") and self.filled[index] < self.width
        # A saved index has no name, so its header starts with a blank.
        has_index = len(row) > 1 and not row[0] and self.filled[index] == self.width - 1
        return not is_comment and (2 * self.filled[index] > self.width or has_index)

    def misfits(self, index: int) -> tuple[int, int]:
        """How many of a row's cells in typed columns are of another shape, and how many fit."""
        row = self.rows[index]
        found = [(_shape(row[at]), shape) for at, shape in self.typed.items() if at < len(row)]
        fits = sum(seen == shape for seen, shape in found)
        return sum(seen is not None for seen, _ in found) - fits, fits

    def recurring(self, index: int) -> int:
        """How many of a row's words appear again further down their own column."""
        later = [row for row in self.rows[index + 1 :] if row != self.rows[index]]
        return sum(
            any(row[at : at + 1] == [cell] for row in later)
            for at, cell in enumerate(self.rows[index])
            if _shape(cell) == "word"
        )

    def is_wordy(self, index: int) -> bool:
        misfits, fits = self.misfits(index)
        return misfits > 0 and misfits >= fits and self.recurring(index) < misfits + 1

    def has_number_names(self, index: int) -> bool:
        """Whether a row names its columns by position, by year or by a rising measure."""
        numbers = _numbers_in(self.rows[index])
        others = [_numbers_in(self.rows[i]) for i in self.used if i > index][:20]
        if len(numbers) < 2 or not others or not _is_rising(numbers) or numbers in others:
            return False
        if len(numbers) >= 8 and not any(map(_is_rising, others)):
            return True
        steps = {after - before for before, after in pairwise(numbers)}
        rest = [number for row in others for number in row]
        if 1800 <= numbers[0] < numbers[-1] <= 2100 and steps <= {1, 5, 10}:
            return 2 * sum(1800 <= number <= 2100 for number in rest) < len(rest)
        counts_up = steps == {1} and numbers[0] in (0, 1) and "." not in "".join(self.rows[index])
        has_fractions = 2 * sum(not number.is_integer() for number in rest) > len(rest)
        return counts_up and (has_fractions or (numbers[0] == 0 and len(numbers) >= 4))

    def is_units(self, index: int) -> bool:
        cells = [cell for cell in self.rows[index] if cell]
        misfits, fits = self.misfits(index)
        if fits or not misfits or self.recurring(index) or index == self.used[-1]:
            return False
        is_alone = len(cells) == 1 < self.width and not any(map(str.isdigit, cells[0]))
        return misfits > 1 or is_alone or all(map(_BRACKETED.fullmatch, cells))


def _numbers_in(row: Sequence[str]) -> list[float]:
    return [float(cell) for cell in row if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", cell)]


def _is_rising(numbers: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(numbers))


def find_layout(rows: Rows, options: ReadOptions, expected: Sequence[str] = ()) -> Layout:
    """Judge the first rows of a grid. `expected` are the column names of a fitted model, if any."""
    head = _Head(rows)
    if not head.used:
        return Layout(len(rows))
    opening = head.used[:1] if options.skip_rows is not None else head.used[:60]
    header = None if options.header is False else _find_header(head, opening, expected)
    first = next((i for i in opening if head.is_full(i) or _is_record(head, i)), opening[0])
    if header is None and options.header:
        header = first
    if header is None:
        return Layout(first, skipped=head.used.index(first))
    skipped = head.used.index(header)
    below = head.used[skipped + 1 : skipped + 2]
    if below and head.is_units(below[0]):
        return Layout(below[0] + 1, header, below[0], skipped)
    return Layout(header + 1, header, skipped=skipped)


def _is_record(head: _Head, index: int) -> bool:
    misfits, fits = head.misfits(index)
    return fits > 0 and not misfits


def _find_header(head: _Head, opening: Sequence[int], expected: Sequence[str]) -> int | None:
    wanted = set(map(names.fold, expected))
    for index in opening if wanted else ():
        found = len(wanted.intersection(map(names.fold, head.rows[index])))
        if found and 2 * found > min(len(wanted), _JUDGED_COLUMNS):
            return index
    full = [index for index in opening if head.is_full(index)] or list(opening[:1])
    header, records = None, 0
    for index in full:
        if head.is_wordy(index):
            follows_blank = index > 0 and not head.filled[index - 1]
            if header is None:
                is_better = not records or follows_blank or head.misfits(index)[0] > 1
            else:
                is_wider = head.filled[index] > head.filled[header]
                ends_block = follows_blank and (records or index > header + 2)
                is_better = (is_wider or ends_block) and not head.recurring(index)
            if is_better:
                header, records = index, 0
                continue
        records += head.filled[index] >= head.width
        if records >= (3 if head.width > 2 else 8):
            break
    if header is not None:
        return header
    first = full[0]
    if head.typed:
        return first if head.has_number_names(first) else None
    if names.are_made_up(expected) and expected:
        return None
    return None if 2 * head.recurring(first) >= head.filled[first] else first


def cut_table(
    records: pl.DataFrame, lines: Ints, head: Rows, layout: Layout, source: Source
) -> RawTable:
    """Name the columns of the records below the header, and drop blank rows and columns."""
    header = [] if layout.header is None else [" ".join(c.split()) for c in head[layout.header]]
    header += [""] * (records.width - len(header))
    blank = _blank_rows(records)
    if len(blank):
        is_kept = np.ones(records.height, dtype=bool)
        is_kept[blank] = False
        records, lines = records.filter(is_kept), lines[is_kept]
    columns = records.get_columns()
    positions = [at for at, cells in enumerate(columns) if header[at] or not _is_blank(cells).all()]
    if layout.header is None and positions:
        # Without names, only its place identifies a column, so inner ones stay even if blank.
        positions = list(range(positions[0], positions[-1] + 1))
    labels = names.unique_names(header[at] for at in positions)
    cells = pl.DataFrame([columns[at].alias(n) for at, n in zip(positions, labels, strict=True)])
    named = layout.header is not None
    source = replace(source, positions=tuple(positions), has_header=named)
    table = RawTable(cells, lines, source, _layout_issues(head, layout), named)
    if not cells.height:
        return table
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
    issue = Issue(kind, message, count=len(rows), rows=tuple(rows))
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


def _blank_rows(records: pl.DataFrame) -> Ints:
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
        if not rest or any(rest) or _shape(first) != "word":
            break
        trailing.append(row)
        if table.lines[row] > table.lines[row - 1] + 1 or re.match(r"[#*(]|\w+: ", first):
            notes = trailing.copy()
    return notes
