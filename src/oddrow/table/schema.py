"""The columns that a model was fitted on, and the step from a table to a matrix of cells."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import run_blocks, run_each
from oddrow.support.stored import require
from oddrow.table.model import Column, Table

CELLS_AT_ONCE, MANY_ROWS = 200_000, 20_000


@dataclass(frozen=True)
class Schema:
    """`columns` are the scored ones among `inputs`; `levels` lists each one's categories, if any.

    In a matrix of cells, numbers stand as they are, dates as days from 1970 and gaps as NaN. A
    category is its position in `levels`, and one never seen is the position after the last.
    """

    inputs: tuple[Column, ...]
    columns: tuple[Column, ...]
    levels: tuple[tuple[str, ...], ...]
    is_named: bool = True

    @classmethod
    def of_numbers(cls, width: int, names: list[str] | None = None) -> "Schema":
        titles = names or [f"x{position}" for position in range(width)]
        # Sparse data has very many columns, and a frozen dataclass is slow to set its fields.
        columns, plain = tuple(object.__new__(Column) for _ in titles), vars(Column("", "numeric"))
        for column, title in zip(columns, titles, strict=True):
            object.__setattr__(column, "__dict__", plain | {"name": title})
        return cls(columns, columns, ((),) * width, names is not None)

    @classmethod
    def of_table(cls, table: Table) -> "Schema":
        scored = tuple(column for column in table.columns if column.is_scored)
        # A model must not carry the labels of a column that was left out.
        inputs = (each if each.is_scored else replace(each, labels=()) for each in table.columns)
        return cls(tuple(inputs), scored, ((),) * len(scored)).with_levels_of(table)

    def with_levels_of(self, table: Table) -> "Schema":
        """Append the categories that are new in `table`, so that known ones keep their codes."""
        levels = []
        for column, known in zip(self.columns, self.levels, strict=True):
            if column.kind == "text":
                known += _new_levels(table.values[column.name], known)
            levels.append(known)
        return replace(self, levels=tuple(levels))

    def select(self, positions: Ints) -> "Schema":
        columns = tuple(self.columns[position] for position in positions)
        ruled = tuple(each for each in self.inputs if each.rules and each not in columns)
        return Schema(
            columns + ruled, columns, tuple(self.levels[position] for position in positions)
        )

    def has_codes_of(self, other: "Schema") -> bool:
        """Whether a matrix of cells means the same under both."""
        return self.levels == other.levels and np.array_equal(self.is_category, other.is_category)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_category(self) -> Bools:
        return np.array([column.kind == "text" for column in self.columns], bool)

    @property
    def is_all_numbers(self) -> bool:
        return {column.kind for column in self.columns} == {"number"}

    def cells(self, table: Table) -> Floats:
        series = {each.name: each for each in table.values.get_columns()}

        def code(at: int) -> pl.Series:
            cells = series[self.columns[at].name]
            return _codes(cells, self.levels[at]) if self.columns[at].kind == "text" else cells

        coded = run_each(code, range(len(self.columns)), None if len(table) > MANY_ROWS else 1)
        if not coded:
            return np.empty((len(table), 0))
        frame, cells = pl.DataFrame(coded), np.empty((len(table), len(coded)))

        def transpose(start: int, stop: int) -> None:
            cells[start:stop] = frame[start:stop].to_numpy()

        run_blocks(transpose, len(table), max(1024, CELLS_AT_ONCE // len(coded)))
        return cells

    def show(self, position: int, value: float, digits: int = 10) -> str:
        """Write one cell as a person would."""
        column, levels = self.columns[position], self.levels[position]
        if math.isnan(value):
            return "empty"
        if column.kind != "text":
            return column.show(value, digits)
        return levels[int(value)] if value < len(levels) else "a new category"

    def _validate_stored(self, width: int) -> None:
        require(len(self.levels) == len(self.columns))
        require(len(set(self.names)) == len(self.columns), "two columns have one name")


def _new_levels(cells: pl.Series, known: tuple[str, ...]) -> tuple[str, ...]:
    found = pl.Series(sorted(set(cells.unique().to_list()) - {None, *known}), dtype=pl.String)
    if found.is_empty():
        return ()
    folded = found.str.to_lowercase()
    is_new = folded.is_first_distinct()
    if known:
        is_new &= ~folded.is_in(_folded(known).implode())
    return tuple(found.filter(is_new).gather(folded.filter(is_new).arg_sort()))


def _folded(levels: tuple[str, ...]) -> pl.Series:
    return pl.Series(levels, dtype=pl.String).str.to_lowercase()


def _codes(text: pl.Series, levels: tuple[str, ...]) -> pl.Series:
    codes = text.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Float64)
    if codes.null_count() == text.null_count():
        return codes
    others = text.filter(codes.is_null()).drop_nulls().unique()
    other_codes = others.str.to_lowercase().replace_strict(
        _folded(levels), np.arange(len(levels)), default=len(levels), return_dtype=pl.Float64
    )
    return codes.fill_null(
        text.replace_strict(others, other_codes, default=None, return_dtype=pl.Float64)
    )
