"""Give the cells of one column the meaning that its Column states, each cell on its own."""

from functools import cached_property

import polars as pl

from oddrow.table import text
from oddrow.table.columns import dates, numbers
from oddrow.table.model import Column
from oddrow.table.options import ReadOptions

# Numbers among dates are day counts of a spreadsheet if they fall between 1910 and 2119.
_SERIAL_RANGE = (3_654, 80_000)


class Cells:
    """A raw column and the readings of it made so far. Text is read once per distinct cell."""

    def __init__(self, raw: pl.Series, options: ReadOptions) -> None:
        self.raw = raw
        self.options = options

    @cached_property
    def text(self) -> pl.Series:
        return text.as_text(self.raw)

    @cached_property
    def opening(self) -> list[str]:
        """The first cells. In a wide table, a glance at them spares most calls into Polars."""
        cells = self.raw.head(20).to_list()
        return [str(cell) for cell in cells if cell is not None]

    @cached_property
    def _tally(self) -> pl.DataFrame:
        return self.text.rename("cell").value_counts().drop_nulls()

    @property
    def counts(self) -> pl.Series:
        """How many rows hold each distinct cell."""
        return self._tally["count"]

    @cached_property
    def tidied(self) -> pl.Series:
        return text.tidy(self._tally["cell"])

    @cached_property
    def is_gap(self) -> pl.Series:
        return text.is_gap(self.tidied, text.NUMBER_GAPS, self.options.missing)

    @cached_property
    def labels(self) -> pl.Series:
        return text.without_gaps(self.tidied, self.options.missing)

    @cached_property
    def is_filled(self) -> pl.Series:
        return ~self.is_gap & self.labels.is_not_null()

    @cached_property
    def number_readings(self) -> pl.DataFrame:
        return numbers.read_numbers(self.tidied)

    @cached_property
    def date_readings(self) -> pl.DataFrame:
        return dates.read_dates(self.tidied)

    @cached_property
    def year_first_readings(self) -> pl.DataFrame:
        return dates.read_dates(dates.with_year_last(self.tidied))

    @cached_property
    def is_typed_number(self) -> bool:
        return self.raw.dtype.is_numeric() or self.raw.dtype == pl.Duration

    @cached_property
    def plain_numbers(self) -> pl.Series | None:
        """The quick route: the column's numbers, if all but its gaps are in a computer's form."""
        if self.raw.dtype == pl.Duration:
            return self.raw.dt.total_microseconds() / 10**6
        if self.is_typed_number:
            return self.raw.cast(pl.Float64)
        if self.raw.dtype != pl.String:
            return None
        opening = self.raw.head(100)
        if len(self.raw) > 100 and not self._is_plain(
            opening, opening.cast(pl.Float64, strict=False)
        ):
            return None
        values = self.raw.cast(pl.Float64, strict=False)
        return values if self._is_plain(self.raw, values) else None

    def _is_plain(self, cells: pl.Series, values: pl.Series) -> bool:
        if values.null_count() == cells.null_count():
            return True
        others = cells.filter(values.is_null()).unique().drop_nulls()
        gaps = {*text.NUMBER_GAPS, *(extra.lower() for extra in self.options.missing)}
        return len(others) < 20 and all(cell.strip().lower() in gaps for cell in others)

    @cached_property
    def plain_dates(self) -> pl.Series | None:
        if self.raw.dtype in (pl.Date, pl.Datetime):
            return dates.temporal_days(self.raw)
        if self.raw.dtype != pl.String or not self.opening:
            return None
        return dates.read_iso_dates(self.raw, self.opening[0])

    def spread(self, distinct: pl.Series) -> pl.Series:
        """From one value per distinct cell to one per row."""
        if distinct.is_empty():
            return distinct.clear(len(self.raw))
        if distinct.dtype == pl.String and distinct.equals(self._tally["cell"]):
            return self.text
        return self.text.replace_strict(
            self._tally["cell"], distinct, default=None, return_dtype=distinct.dtype
        )

    def read_distinct(self, column: Column) -> pl.Series:
        """The value of each distinct cell, or null."""
        if column.kind == "number":
            decimal = self.options.decimal or column.spelling or "."
            return numbers.choose_numbers(self.number_readings, decimal, column.unit)
        if column.kind == "time":
            return dates.read_times(self.tidied)
        if column.kind == "date":
            days = self._read_days(column)
            serials = self.tidied.cast(pl.Float64, strict=False)
            serials = serials.set(~serials.is_between(*_SERIAL_RANGE).fill_null(False), None)
            return days.fill_null(serials - dates.SERIAL_OF_1970)
        labels = self.labels
        if column.spelling:
            # These labels were numbers, so 1, 1.0 and 1,0 are one label.
            values = numbers.choose_numbers(self.number_readings, column.spelling, column.unit)
            labels = text.as_text(values).fill_null(labels).set(self.is_gap, None)
        return text.respell(labels, column.labels) if column.is_scored else labels

    def _read_days(self, column: Column) -> pl.Series:
        if column.spelling == dates.YEAR_FIRST:
            return dates.choose_dates(self.year_first_readings, dates.DAY_FIRST, column.first_year)
        order = {True: dates.DAY_FIRST, False: dates.MONTH_FIRST, None: column.spelling}
        return dates.choose_dates(
            self.date_readings, order[self.options.day_first], column.first_year
        )

    def parse(self, column: Column) -> tuple[pl.Series, pl.Series | None]:
        """The column's values, and which rows hold a cell that could not be read, if any do."""
        plain = self._parse_plain(column)
        if plain is not None:
            return plain.alias(column.name), None
        distinct = self.read_distinct(column)
        if column.kind == "text":
            failed = self.tidied.str.contains(text.SPREADSHEET_ERROR)
        else:
            distinct = distinct.set(self.is_gap, None)
            failed = distinct.is_null() & ~self.is_gap
        unreadable = self.spread(failed).fill_null(False) if failed.any() else None
        return self.spread(distinct).alias(column.name), unreadable

    def _parse_plain(self, column: Column) -> pl.Series | None:
        if column.kind == "number":
            if self.raw.dtype == pl.Boolean:
                return self.raw.cast(pl.Float64)
            has_point = (self.options.decimal or column.spelling) != ","
            return self.plain_numbers if has_point or self.is_typed_number else None
        if column.kind == "time" and self.raw.dtype == pl.Time:
            return dates.temporal_days(self.raw)
        return self.plain_dates if column.kind == "date" and not self.options.missing else None
