"""The distinct values of any column, and which of them each row holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.support.arrays import Floats, Ints
from oddrow.table.text import as_text

GAP = -1


@dataclass(frozen=True)
class Levels:
    """`codes` gives each row's position in `values`, or GAP. A category's are the schema's, and
    values that it has never seen follow them.
    """

    values: pl.Series
    codes: Ints

    @classmethod
    def of(cls, rows: Rows, name: str) -> "Levels":
        """A column that these rows lack is all gaps."""
        return rows.remember(("levels", name), lambda: cls._of(rows, name))

    @classmethod
    def _of(cls, rows: Rows, name: str) -> "Levels":
        text = rows.text(name)
        if name not in rows.names:
            return cls.of_series(
                pl.Series(dtype=pl.String).clear(len(rows)) if text is None else text
            )
        column = rows.names.index(name)
        cells = rows.by_column[column]
        if rows.schema.columns[column].kind != "text":
            return cls.of_numbers(cells)
        known, codes = pl.Series(rows.schema.levels[column], dtype=pl.String), codes_in(cells)
        if text is None or not len(new := np.flatnonzero(codes == len(known))):
            return cls(known, np.where(codes < len(known), codes, GAP))
        unseen = cls.of_series(text.gather(new))
        codes[new] += unseen.codes
        return cls(pl.concat([known, unseen.values]), codes)

    @classmethod
    def of_series(cls, cells: pl.Series) -> "Levels":
        if cells.dtype.is_float():
            return cls.of_numbers(cells.to_numpy())
        values = cells.drop_nulls().unique()
        # An Enum is slow to build from very many values.
        if 2 * len(values) > len(cells):
            ranks = (cells.rank("dense").cast(pl.Int64) - 1).fill_null(GAP).to_numpy()
            holders = np.zeros(len(values) + 1, np.int64)
            holders[ranks] = np.arange(len(cells))
            return cls(cells.gather(holders[:GAP]).alias(""), ranks)
        values = values.sort().alias("")
        codes = cells.cast(pl.Enum(values)).to_physical().cast(pl.Int64).fill_null(GAP)
        return cls(values, codes.to_numpy())

    @classmethod
    def of_numbers(cls, cells: Floats) -> "Levels":
        values = pl.Series(cells + 0.0).drop_nans().unique().sort()
        return cls(values, positions_in(values.to_numpy(), cells))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self) + 1)[1:]

    @cached_property
    def written(self) -> pl.Series:
        return as_text(self.values)


def codes_in(cells: Floats) -> Ints:
    """A category's cells as whole numbers."""
    return np.where(np.isnan(cells), GAP, cells).astype(np.int64)


def positions_in(ordered: Floats, cells: Floats) -> Ints:
    """Where each cell stands among sorted values, or GAP if it is none of them."""
    if not len(ordered):
        return np.full(len(cells), GAP)
    positions = np.searchsorted(ordered, cells).clip(max=len(ordered) - 1)
    return np.where(ordered[positions] == cells, positions, GAP)


def categories(rows: Rows) -> list[int]:
    """The positions of the scored columns of text."""
    return np.flatnonzero(rows.schema.is_category).tolist()


def unscored_columns(rows: Rows) -> list[str]:
    """Keys and free text. A model stores none of their values."""
    if rows.table is None:
        return []
    types = rows.table.raw.schema
    return [
        each.name
        for each in rows.schema.inputs
        if each.role in ("identifier", "text")
        and each.name in types
        and not types[each.name].is_nested()
    ]


def free_text(rows: Rows) -> list[str]:
    """The unscored columns that hold text."""
    kinds = {each.name: each.kind for each in rows.schema.inputs}
    return [name for name in unscored_columns(rows) if kinds[name] == "text"]


def rows_in_words(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
