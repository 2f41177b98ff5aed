"""Columns that name a row or its time, and are no measurements: a feed can break in those too."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import polars as pl

from oddrow.checks.rows import Rows
from oddrow.checks.time.norms import FEWEST_VALUES, has_emptied
from oddrow.checks.time.number_norms import UNIT_FACTOR
from oddrow.table.model import Issue

# One value may fill this many times as many rows as any has.
FULLER = 4
# So many rows show that identifiers differ.
STUDIED_ROWS = 20_000


@dataclass(frozen=True)
class NameNorm:
    """Of `rows` rows, a share was `filled`, and at `most` so many had one value.

    `is_whole` if it held only whole numbers. `size` is the median of years, epoch seconds and such.
    """

    name: str
    rows: int
    filled: float
    most: int
    is_whole: bool
    size: float | None

    def issue(self, rows: Rows) -> Issue | None:
        assert rows.table is not None
        if self.name not in rows.table.values:
            return None
        cells, count = rows.table.values[self.name].drop_nulls(), len(rows)
        is_number = cells.dtype.is_numeric()
        if 2 * len(cells) < self.filled * count and has_emptied(
            len(cells), count, self.filled, self.rows
        ):
            kind, text = "emptied", f"is filled in only {len(cells):,} of {count:,} rows"
        elif len(cells) < FEWEST_VALUES:
            return None
        elif FULLER * self.most < min(len(cells), self.rows) and cells.n_unique() == 1:
            kind, text = "stuck", f"is the same in all {len(cells):,} rows; it used to vary"
        elif is_number and self.is_whole and (cells % 1 != 0).sum() > len(cells) / 2:
            kind, text = "changed_type", "has fractions, and used to hold whole numbers"
        elif (
            is_number and self.size and not 1 / UNIT_FACTOR < _size(cells) / self.size < UNIT_FACTOR
        ):
            kind, text = "changed_unit", "is of another size than before, as if in another unit"
        else:
            return None
        return Issue(kind, f"{self.name} {text}.", self.name, count=count, severity="fault")


def name_norms(rows: Rows) -> Iterator[NameNorm]:
    assert rows.table is not None
    purposes, values, clock = rows.purposes, rows.table.values, rows.purposes.clock
    types = values.schema
    for column in (each for each in rows.schema.inputs if each.name in types):
        is_time, is_number = column.name in purposes.time[:1], types[column.name].is_numeric()
        is_ordering = is_time or (is_number and column.name in purposes.entity)
        is_name = is_ordering or column.role == "identifier"
        if is_name and len(cells := values[column.name].drop_nulls()):
            most = (cells if is_ordering else cells.tail(STUDIED_ROWS)).unique_counts().max()
            is_whole = column.kind == "number" and is_number and bool((cells % 1 == 0).all())
            is_dated = is_time and clock is not None and clock.hands[0] not in ("days", "steps")
            size = _size(cells) if is_dated and is_number else None
            filled = len(cells) / len(rows)
            yield NameNorm(column.name, len(rows), filled, cast(int, most), is_whole, size)


def _size(cells: pl.Series) -> float:
    return cast(float, cells.median())
