"""Find out what a column's cells hold, and how the table spells its numbers and dates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from oddrow.errors import InputError
from oddrow.table import dates, numbers, text
from oddrow.table.cells import Cells
from oddrow.table.model import Column, Issue, Kind, RawTable

_FLOAT_DIGITS = 15
_DATE_OR_TIME = f"{dates.DATE_SHAPE}|[0-9][:.][0-9]{{2}}"


class KindFinder:
    """Decides each column by its own cells, and asks the other columns only where they are silent.

    `notes` gathers the choices that the data could not settle but that change no finding.
    """

    def __init__(self, table: RawTable, columns: Sequence[Cells]) -> None:
        self.table = table
        self.columns = columns
        self.separator = table.source.separator if table.source else None
        self.notes: list[Issue] = []

    def find(self, cells: Cells, wanted: Kind | None = None) -> Column:
        """The column's kind and spelling; its role is only a first guess."""
        name, dtype = cells.raw.name, cells.raw.dtype
        as_text = Column(name, "text", "text")
        if wanted is None and _holds_digit_strings(cells):
            return as_text
        if cells.is_typed_number and wanted in (None, "number"):
            return Column(name, "numeric")
        if dtype in (pl.Date, pl.Datetime, pl.Time) and wanted is None:
            return (
                Column(name, "time", "time") if dtype == pl.Time else Column(name, "date", "date")
            )
        if dtype == pl.Boolean or dtype.is_nested():
            return as_text
        if wanted in (None, "number") and self._is_plain(cells):
            return Column(name, "numeric", spelling=".")
        if wanted is None and not _mostly(cells, cells.tidied.str.contains("[0-9]")):
            return as_text
        for kind in (wanted,) if wanted else self._likely_kinds(cells):
            column = self._trial(cells, kind)
            if wanted or _reads_well(cells, column):
                return self._settle(cells, column)
        return as_text

    def _likely_kinds(self, cells: Cells) -> tuple[Kind, ...]:
        shaped = cells.tidied.str.contains(_DATE_OR_TIME)
        if not _mostly(cells, shaped, share=0.2):
            return ("number",)
        # A spreadsheet leaves some dates as day counts, so dates are tried before numbers.
        dotted = _mostly(cells, cells.tidied.str.contains(r"^[0-9]{2}\.[0-9]{2}\.[0-9]{2}$"))
        if dotted:
            return ("date", "time")
        if _mostly(cells, cells.tidied.str.contains(dates.DATE_SHAPE), share=0.2):
            return ("time", "date", "number")
        return ("time", "number")

    def _trial(self, cells: Cells, kind: Kind) -> Column:
        name = cells.raw.name
        if kind == "number":
            return Column(name, "numeric", unit=numbers.common_unit(cells.number_readings))
        return Column(name, kind, kind, dates.DAY_FIRST if kind == "date" else None)

    def _settle(self, cells: Cells, column: Column) -> Column:
        if column.kind == "number":
            return replace(column, spelling=self._decimal_mark(cells))
        if column.kind == "date":
            return replace(column, spelling=self._date_order(cells))
        return column

    def _is_plain(self, cells: Cells) -> bool:
        """Whether the numbers can be taken as a computer writes them: 1.234 is not 1234."""
        if cells.plain_numbers is None or cells.options.decimal == ",":
            return False
        if cells.options.decimal == "." or self.separator == ",":
            return True
        marked = cells.raw.filter(cells.raw.str.contains(".", literal=True))
        grouped = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
        if marked.is_empty():
            return self.separator != ";" or self._table_decimal != ","
        return not marked.str.contains(grouped).all()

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
            votes = dates.order_votes(readings)
            if not votes and not two_ways.any():
                return dates.ISO
            against = (
                min(readings.null_count().row(0))
                - cells.read_distinct(Column("", "date", "date", dates.DAY_FIRST)).null_count()
            )
            is_mixed = two_ways.any() and against > max(1, abs(votes) // 10)
            votes = votes or self._table_order_votes or int("." in example.split()[0])
            if is_mixed or not votes:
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
        return sum(
            dates.order_votes(cells.date_readings)
            for cells in self.columns
            if cells.raw.dtype == pl.String
            and cells.plain_numbers is None
            and _mostly(cells, cells.tidied.str.contains(dates.DATE_SHAPE))
        )


def _mostly(cells: Cells, passes: pl.Series, share: float = 0.5) -> bool:
    """Whether this share of the rows that hold anything pass a test made on distinct cells."""
    filled = ~cells.is_gap & cells.labels.is_not_null()
    passed = cells.counts.filter(filled & passes).sum()
    return passed > 0 and passed >= share * float(cells.counts.filter(filled).sum())


def _reads_well(cells: Cells, column: Column) -> bool:
    """A few cells that cannot be read are slips; many mean that the column is something else."""
    filled = ~cells.is_gap & cells.labels.is_not_null()
    is_read = cells.read_distinct(column).is_not_null()
    good, bad = cells.counts.filter(filled & is_read), cells.counts.filter(filled & ~is_read)
    good_rows, bad_rows = int(good.sum()), int(bad.sum())
    if column.unit and column.unit.isalpha() and len(good) < 3:
        return False
    if bad_rows <= 1:
        return good_rows >= 1 + bad_rows
    if len(good) <= 10:
        # "1", "2", "3+" are labels.
        is_slips = bad_rows <= 0.01 * good_rows or bad.max() == 1
        return is_slips and 4 * bad_rows <= good_rows
    # A word or two that recur among many numbers ("refused", "<0.5") stand for gaps.
    return 9 * bad_rows <= good_rows or (len(bad) <= 3 and bad_rows <= good_rows)


def _holds_digit_strings(cells: Cells) -> bool:
    """Whether the cells are codes that a float would spoil: padded with zeros, or too long."""
    raw = cells.raw
    if raw.dtype.is_integer():
        return _is_long(raw)
    if raw.dtype != pl.String:
        return False
    if cells.plain_numbers is not None:
        is_padded = raw.str.starts_with("00").any() or raw.str.contains("^0[0-9]{2}").any()
        if not is_padded and (raw.str.len_bytes() <= _FLOAT_DIGITS).all():
            return False
    digits = cells.tidied.str.contains("^[0-9]+$")
    if not _mostly(cells, digits, share=0.9):
        return False
    lengths = cells.tidied.str.len_bytes()
    if _mostly(cells, digits & (lengths > _FLOAT_DIGITS)):
        return True
    padded = lengths.filter(digits & (lengths > 2) & cells.tidied.str.starts_with("0"))
    return not padded.is_empty() and _mostly(cells, lengths == padded.mode().max(), share=0.9)


def _is_long(integers: pl.Series) -> bool:
    return (
        2 * int((integers.cast(pl.Float64).abs() >= 10.0**_FLOAT_DIGITS).sum()) > integers.count()
    )
