"""Find the table in a grid of text cells: below any title, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from oddrow.table import names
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
    """`header` and `units` count rows of the grid; the records begin at `start`.

    `is_complete` says that every column is known to belong to the table, even a blank one.
    """

    start: int
    header: int | None = None
    units: int | None = None
    skipped: int = 0
    is_complete: bool = False


def shape_of(cell: str) -> str | None:
    if cell.lower() in NUMBER_GAPS or (cell.startswith("#") and cell.endswith(("!", "?"))):
        return None
    if len(cell) > 60:
        return "word"
    if _MOMENT.fullmatch(cell) and not re.fullmatch(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?", cell):
        return "moment"
    if cell.lower() in ("true", "false"):
        return "truth"
    return "number" if _NUMBER.fullmatch(cell) else "word"


class Head:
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
            shapes = Counter(filter(None, map(shape_of, cells)))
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
        found = [(shape_of(row[at]), shape) for at, shape in self.typed.items() if at < len(row)]
        fits = sum(seen == shape for seen, shape in found)
        return sum(seen is not None for seen, _ in found) - fits, fits

    def is_record(self, index: int) -> bool:
        misfits, fits = self.misfits(index)
        return fits > 0 and not misfits

    def recurring(self, index: int) -> int:
        """How many of a row's words appear again further down their own column."""
        later = [row for row in self.rows[index + 1 :] if row != self.rows[index]]
        return sum(
            any(row[at : at + 1] == [cell] for row in later)
            for at, cell in enumerate(self.rows[index])
            if shape_of(cell) == "word"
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
        cells = [cell for cell in self.rows[index] if shape_of(cell)]
        misfits, fits = self.misfits(index)
        if fits or not misfits or self.recurring(index) or index == self.used[-1]:
            return False
        is_alone = len(cells) == 1 < self.width and not any(map(str.isdigit, cells[0]))
        return misfits > 1 or is_alone or self.is_bracketed(index)

    def is_bracketed(self, index: int) -> bool:
        return all(_BRACKETED.fullmatch(cell) for cell in self.rows[index] if cell)


def _numbers_in(row: Sequence[str]) -> list[float]:
    return [float(cell) for cell in row if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", cell)]


def _is_rising(numbers: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(numbers))


def find_layout(rows: Rows, options: ReadOptions, expected: Sequence[str] = ()) -> Layout:
    """Judge the first rows of a grid. `expected` are the column names of a fitted model, if any."""
    head = Head(rows)
    if not head.used:
        return Layout(len(rows))
    opening = head.used[:1] if options.skip_rows is not None else head.used[:60]
    header = None if options.header is False else _find_header(head, opening, expected)
    first = next((i for i in opening if head.is_full(i) or head.is_record(i)), opening[0])
    if header is None and options.header:
        header = first
    if header is None:
        if all(len(rows[index]) == len(expected) for index in head.used):
            return Layout(0, is_complete=True)
        return Layout(first, skipped=head.used.index(first))
    skipped = head.used.index(header)
    below = head.used[skipped + 1 : skipped + 2]
    if below and head.is_units(below[0]):
        return Layout(below[0] + 1, header, below[0], skipped)
    return Layout(header + 1, header, skipped=skipped)


def _find_header(head: Head, opening: Sequence[int], expected: Sequence[str]) -> int | None:
    wanted = set(map(names.fold, expected))
    for index in opening if wanted else ():
        found = len(wanted.intersection(map(names.fold, head.rows[index])))
        if found and 2 * found > min(len(wanted), _JUDGED_COLUMNS):
            return index
    full = [index for index in opening if head.is_full(index)] or list(opening[:1])
    header, records = None, 0.0
    for index in full:
        if head.is_wordy(index) and _is_better_header(head, index, header, records):
            header, records = index, 0
            continue
        # Narrow rows may be export details, so it takes more of them to show that records began.
        records += 1 if head.filled[index] >= head.width else 0.375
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


def _is_better_header(head: Head, index: int, header: int | None, records: float) -> bool:
    """Whether a row of words ends a block of export details, or is a record with a slip in it."""
    is_clear = head.misfits(index)[0] > 1
    # In a double-spaced file, a blank line sets nothing off.
    is_set_off = (
        index > 0 and not head.filled[index - 1] and any(head.filled[index + 1 : index + 2])
    )
    if header is None:
        return records < 1 or is_set_off or is_clear
    if head.recurring(index) or head.is_bracketed(index):
        return False
    if head.rows[header][0].startswith("# "):
        return True
    is_detail = "moment" in map(shape_of, head.rows[header]) or head.rows[header][0].endswith(":")
    return head.filled[index] > head.filled[header] or (
        is_set_off and (is_clear or is_detail or head.width == 1)
    )
