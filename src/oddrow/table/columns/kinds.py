"""Find out what a column's cells hold, and how the table spells its numbers and dates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from oddrow.errors import InputError
from oddrow.table import text
from oddrow.table.columns import dates, numbers
from oddrow.table.columns.cells import Cells
from oddrow.table.model import Column, Issue, Kind, RawTable

_FLOAT_DIGITS = 15
_COMPACT_DATE = re.compile(r"(?:19|20)[0-9]{6}")
_CLEAR_POINT = re.compile(r"^-?0\.|\.(?![0-9]{3}$)")
_PADDED_OR_LONG = r"^ *(?:0[0-9]{2}|[0-9]{16})"
_NUMBERING_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|code|room)|[\W_](?:no|nr|num|number))\W*$|[a-z](?:I[dD]|No|Code)$"
)
# I and O are slips for digits.
_NUMBERING = r"^(?:[A-HJ-NP-Z]?[0-9]+|[0-9]+(?:[A-HJ-NP-Za-h]|[-/][0-9]+))$"


class KindFinder:
    """Decides each column by its own cells, and asks the other columns only where they are silent.

    `notes` gathers the choices that the data could not settle but that change no finding.
    """

    def __init__(self, table: RawTable, columns: Sequence[Cells], numbers_as_given: bool) -> None:
        self.numbers_as_given = numbers_as_given
        self.table = table
        self.columns = columns
        self.separator = table.source.separator if table.source else None
        self.notes: list[Issue] = []

    def find(self, cells: Cells, wanted: Kind | None = None) -> Column:
        """The column's kind and spelling; its role is only a first guess."""
        name, dtype = cells.raw.name, cells.raw.dtype
        as_text = Column(name, "text", "text")
        if dtype == pl.Boolean or dtype.is_nested():
            return Column(name, "numeric") if wanted == "number" else as_text
        if dtype == pl.Time:
            return Column(name, "time", "time")
        if wanted in (None, "date") and cells.plain_dates is not None:
            return Column(name, "date", "date", dates.ISO if dtype == pl.String else None)
        if wanted is None and _holds_digit_strings(cells):
            return as_text
        if wanted is None and self._holds_compact_dates(cells):
            return Column(name, "date", "date", dates.ISO)
        if wanted in (None, "number") and cells.is_typed_number:
            return Column(name, "numeric")
        if wanted in (None, "number") and self._is_plain(cells):
            return Column(name, "numeric", spelling=".")
        for kind in (wanted,) if wanted else _likely_kinds(cells):
            column = self._trial(cells, kind)
            if wanted or _reads_well(cells, column):
                return self._settle(cells, column)
        return as_text

    def _holds_compact_dates(self, cells: Cells) -> bool:
        """20240131 is a number too, but few eight-digit numbers are dates."""
        if cells.is_typed_number and self.numbers_as_given:
            return False
        if not any(map(_COMPACT_DATE.fullmatch, cells.opening)) or len(cells.counts) < 3:
            return False
        return _mostly(cells, cells.date_readings[dates.DAY_FIRST].is_not_null(), share=0.95)

    def _trial(self, cells: Cells, kind: Kind) -> Column:
        name = cells.raw.name
        if kind == "number":
            return Column(name, "numeric", unit=numbers.common_unit(cells.number_readings))
        if kind == "date":
            order = dates.YEAR_FIRST if _starts_with_year(cells) else dates.DAY_FIRST
            return Column(name, kind, kind, order)
        return Column(name, kind, kind)

    def _settle(self, cells: Cells, column: Column) -> Column:
        if column.kind == "number":
            return replace(column, spelling=self._decimal_mark(cells))
        if column.spelling == dates.YEAR_FIRST:
            return replace(column, first_year=dates.find_first_year(cells.year_first_readings))
        if column.kind == "date":
            first_year = dates.find_first_year(cells.date_readings)
            return replace(column, spelling=self._date_order(cells), first_year=first_year)
        return column

    def _is_plain(self, cells: Cells) -> bool:
        """Whether the numbers can be taken as a computer writes them: 1.234 is not 1234."""
        if cells.plain_numbers is None or cells.options.decimal == ",":
            return False
        if cells.options.decimal == "." or any(map(_CLEAR_POINT.search, cells.opening)):
            return True
        has_point = cells.raw.str.contains(".", literal=True)
        if not has_point.any():
            # Whole numbers take the mark of their table, which later rows may come to use.
            return self.separator != ";" or self._table_decimal != ","
        return not cells.raw.filter(has_point).str.contains(numbers.TWO_WAYS).all()

    def _decimal_mark(self, cells: Cells) -> str:
        readings = cells.number_readings
        if cells.options.decimal:
            return cells.options.decimal
        if votes := numbers.decimal_votes(readings):
            return "." if votes > 0 else ","
        if self._table_decimal:
            return self._table_decimal
        two_ways = (readings["."] != readings[","]).fill_null(False)
        if not two_ways.any() or self.separator == ",":
            return "."
        example = str(cells.tidied.filter(two_ways).min())
        # Whole hundreds beside cells that all end in three digits: the mark groups thousands.
        hundreds = readings["."].filter(~two_ways).abs().is_between(100, 999).sum() >= 2
        doubt = f"{example!r} in {cells.raw.name!r} may have decimals or grouped thousands"
        if "," in example and hundreds:
            return "."
        if hundreds or (self.separator == ";" and readings["."].filter(~two_ways).abs().sum() > 0):
            if self.separator:
                raise InputError(f"{doubt}; say which with --decimal '.' or --decimal ','.")
            return "."
        mark = "," if self.separator == ";" and "," in example else "."
        if "," in example or self.separator == ";":
            message = f"{doubt}; {mark!r} was taken as the decimal mark (--decimal changes that)."
            self.notes.append(Issue("ambiguous", message, cells.raw.name, example))
        return mark

    def _date_order(self, cells: Cells) -> str:
        readings, day_first = cells.date_readings, cells.options.day_first
        two_ways = (readings[dates.DAY_FIRST] != readings[dates.MONTH_FIRST]).fill_null(False)
        example = str(cells.tidied.filter(two_ways).min())
        if day_first is None:
            for_day, for_month = dates.order_votes(readings)
            if not (for_day or for_month or two_ways.any()):
                return dates.ISO
            votes, against = for_day - for_month, min(for_day, for_month)
            is_mixed = two_ways.any() and against > max(1, abs(votes) // 10)
            votes = votes or self._table_order_votes or int("." in example.split()[0])
            if is_mixed or (two_ways.any() and not votes):
                row = cells.spread(cells.tidied == example).arg_true()[0]
                raise InputError(
                    f"{example!r} in {cells.raw.name!r} ({self.table.place(row)}) may have the day "
                    "or the month first; say which with --day-first or --month-first."
                )
            day_first = votes > 0
        return dates.DAY_FIRST if day_first else dates.MONTH_FIRST

    @cached_property
    def _table_decimal(self) -> str | None:
        marked = [
            cells.raw.filter(cells.raw.str.contains(r"^[^\p{L}]*[0-9][.,][0-9][^\p{L}]*$"))
            for cells in self.columns
            if cells.raw.dtype == pl.String
        ]
        # The least and the greatest cells are a sample that row order does not change.
        ends = [end for cells in marked for end in (cells.top_k(50), cells.bottom_k(50))]
        if not ends:
            return None
        votes = numbers.decimal_votes(numbers.read_numbers(text.tidy(pl.concat(ends))))
        return None if votes == 0 else "." if votes > 0 else ","

    @cached_property
    def _table_order_votes(self) -> int:
        votes = (
            dates.order_votes(cells.date_readings)
            for cells in self.columns
            if cells.raw.dtype == pl.String
            and cells.plain_numbers is None
            and _mostly(cells, cells.tidied.str.contains(dates.DATE_SHAPE))
        )
        return sum(for_day - for_month for for_day, for_month in votes)


def _mostly(cells: Cells, passes: pl.Series, share: float = 0.5) -> bool:
    """Whether this share of the rows that hold anything pass a test made on distinct cells."""
    passed = int(cells.counts.filter(cells.is_filled & passes).sum())
    return passed > 0 and passed >= share * int(cells.counts.filter(cells.is_filled).sum())


def _starts_with_year(cells: Cells) -> bool:
    """Whether 24-03-25 is in 2024. Most such dates are valid both ways, but years vary less."""
    ends = dates.end_fields(cells.tidied)
    if not _mostly(cells, ends["first"].is_not_null()):
        return False
    if cells.options.year_first or cells.options.day_first is not None:
        return cells.options.year_first
    if not _mostly(cells, cells.year_first_readings[dates.DAY_FIRST].is_not_null(), share=0.9):
        return False
    either = pl.coalesce(dates.DAY_FIRST, dates.MONTH_FIRST).is_not_null()
    if not _mostly(cells, cells.date_readings.select(either).to_series(), share=0.9):
        return True
    if ends["first"].n_unique() >= ends["last"].n_unique():
        return False
    example = cells.tidied.filter(ends["first"].is_not_null()).min()
    raise InputError(
        f"{example!r} in {cells.raw.name!r} may start with the year; "
        "say which with --year-first, --day-first or --month-first."
    )


def _likely_kinds(cells: Cells) -> list[Kind]:
    """The kinds worth a trial. Dates go before numbers, as a spreadsheet mixes the two."""

    def has(pattern: str, share: float) -> bool:
        return _mostly(cells, cells.tidied.str.contains(pattern), share)

    if not cells.tidied.str.contains("[0-9]").any():
        return []
    shapes: tuple[tuple[Kind, str, float], ...] = (
        ("date", dates.DATE_SHAPE, 0.2),
        ("time", f"^[0-9]{{1,2}}(?::|[.][0-9]{{2}}[.])|{dates.DURATION_SHAPE}", 0.5),
        ("number", numbers.NUMBER_SHAPE, 0.5),
    )
    return [kind for kind, pattern, share in shapes if has(pattern, share)]


def _reads_well(cells: Cells, column: Column) -> bool:
    """A few cells that cannot be read are slips; many mean that the column is something else."""
    filled = cells.is_filled
    is_read = cells.read_distinct(column).is_not_null()
    good, bad = cells.counts.filter(filled & is_read), cells.counts.filter(filled & ~is_read)
    good_rows, bad_rows = int(good.sum()), int(bad.sum())
    if bad_rows and column.kind == "number" and _is_numbering(cells):
        return False
    if column.unit and column.unit.isalpha() and len(column.unit) < 3 and len(good) < 3:
        # "4G" and "5G" are labels.
        return False
    if bad_rows <= 1:
        return good_rows >= 1 + bad_rows
    if column.kind == "date":
        # Few other things look like dates, so a column of them bears more slips.
        return 2 * bad_rows <= good_rows or (len(bad) <= 3 < len(good) and bad_rows <= good_rows)
    if len(good) <= 10:
        # "1", "2", "3+" are labels.
        is_slips = bad_rows <= 0.01 * good_rows or bad.max() == 1
        return is_slips and 4 * bad_rows <= good_rows
    # A word or two that recur among many numbers ("refused", "<0.5") stand for gaps.
    return 9 * bad_rows <= good_rows or (len(bad) <= 3 and bad_rows <= good_rows)


def _is_numbering(cells: Cells) -> bool:
    """Whether they are the numbers of such things as rooms or houses, where 15A follows 15."""
    is_named = _NUMBERING_NAME.search(cells.raw.name) is not None
    return is_named and _mostly(cells, cells.tidied.str.contains(_NUMBERING), share=1)


def _holds_digit_strings(cells: Cells) -> bool:
    """Whether the cells are codes that a float would spoil: padded with zeros, or too long."""
    raw = cells.raw
    if raw.dtype.is_integer():
        ends = (raw.min(), raw.max())
        if not any(isinstance(end, int) and abs(end) >= 10**_FLOAT_DIGITS for end in ends):
            return False
    elif raw.dtype != pl.String or not raw.str.contains(_PADDED_OR_LONG).any():
        return False
    digits = cells.tidied.str.contains("^[0-9]+$")
    if not _mostly(cells, digits, share=0.9):
        return False
    lengths = cells.tidied.str.len_bytes()
    if _mostly(cells, digits & (lengths > _FLOAT_DIGITS), share=0.9):
        return True
    padded = lengths.filter(digits & (lengths > 2) & cells.tidied.str.starts_with("0"))
    return not padded.is_empty() and _mostly(cells, lengths == padded.mode().max(), share=0.9)
