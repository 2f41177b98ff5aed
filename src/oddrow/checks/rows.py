"""The rows that a check is shown."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from oddrow.checks.purposes.model import Purpose, Purposes
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_each
from oddrow.table.model import Table
from oddrow.table.schema import Schema

Item = TypeVar("Item")
Value = TypeVar("Value")

# From this many cells on, work is worth sharing among threads.
MANY_CELLS = 100_000


@dataclass(frozen=True)
class Rows:
    """`cells` are the schema's scored columns, and a column is a position among those.

    `table` has the same rows with their text, keys and raw cells. A bare array has none.
    """

    schema: Schema
    cells: Floats
    table: Table | None = None
    purposes: Purposes = field(default_factory=Purposes)
    n_jobs: int | None = None
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def is_whole(self) -> bool:
        """Whether these are all the rows of a table, so that history and repeats can be seen."""
        return self.table is not None and not self.table.is_part

    @cached_property
    def names(self) -> list[str]:
        return self.schema.names

    @cached_property
    def by_column(self) -> Floats:
        """The cells as (columns, rows)."""
        columns = np.empty(self.cells.shape[::-1])
        self.for_blocks(lambda block: np.copyto(columns[:, block], self.cells[block].T))
        return columns

    def for_blocks(self, work: Callable[[slice], Value]) -> list[Value]:
        """As `for_each`, for runs of rows that fit in the processor's cache."""
        size = max(MANY_CELLS // max(self.cells.shape[1], 1), 256)
        return self.for_each(work, [slice(at, at + size) for at in range(0, len(self), size)])

    def for_each(self, work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
        """The outcomes in order, from several threads if there are many cells."""
        return run_each(work, items, self.n_jobs if self.cells.size > MANY_CELLS else 1)

    def logs(self, column: int) -> Floats:
        """A column's logarithms, with NaN where there is none."""
        values = self.by_column[column]
        return self.remember(("logs", column), lambda: np.log(np.where(values > 0, values, np.nan)))

    def ordered(self, column: int) -> Floats:
        """A column's values, sorted and without its gaps."""
        values = self.by_column[column]
        return self.remember(("ordered", column), lambda: np.sort(values[~np.isnan(values)]))

    def columns_for(self, *purposes: Purpose) -> list[int]:
        return [at for at, name in enumerate(self.names) if self.purposes.of.get(name) in purposes]

    def filled_columns_for(self, *purposes: Purpose) -> list[int]:
        """As `columns_for`, without those that are optional."""
        columns = self.columns_for(*purposes)
        return [at for at in columns if self.names[at] not in self.purposes.optional]

    def text(self, name: str) -> pl.Series | None:
        """The values of any column, scored or not, if these rows come with it."""
        return None if self.table is None else self.table.values.get_column(name, default=None)

    def show(self, column: int, value: float, digits: int = 10) -> str:
        """Write a value of a column as a person would."""
        if (circle := self.purposes.circles.get(self.names[column])) and value < circle.start:
            value += circle.period
        return self.schema.show(column, value, digits)

    def show_range(self, column: int, *values: float) -> list[str]:
        """Rising values, with four digits or as many more as it takes to tell the ends apart."""
        size = max(abs(values[0]), abs(values[-1])) / 2
        width = values[-1] / 2 - values[0] / 2
        digits = min(max(4, 4 + int(math.log10(size / width))), 10) if 0 < width < math.inf else 10
        # The nudge rounds 292.05 up, as a person would.
        nudge = 1 + 1e-12 * (self.schema.columns[column].kind == "number")
        return [self.show(column, value * nudge, digits) for value in values]

    def under(self, purposes: Purposes) -> "Rows":
        """With circles cut open, and without noise in the last bits."""
        if not purposes.circles and not purposes.decimals:
            return replace(self, purposes=purposes)
        cells, changed = np.empty_like(self.cells), {*purposes.circles, *purposes.decimals}
        columns = [(column, name) for column, name in enumerate(self.names) if name in changed]

        def settle(block: slice) -> None:
            cells[block] = self.cells[block]
            for column, name in columns:
                values = cells[block, column]
                if name in purposes.decimals:
                    np.round(values, purposes.decimals[name], out=values)
                if name in purposes.circles:
                    start, period, seam = purposes.circles[name]
                    values[(values >= seam) & (values <= start + period)] -= period

        self.for_blocks(settle)
        return replace(self, cells=cells, purposes=purposes)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something about these rows only once."""
        if key not in self._memory:
            # Threads that race for a key must end up with the same object.
            self._memory.setdefault(key, compute())
        value: Value = self._memory[key]
        return value

    def remember_with_table(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The same for a small result that follows from the table and the key alone."""
        memory = self._memory if self.table is None else self.table.memory
        if key not in memory:
            memory[key] = compute()
        value: Value = memory[key]
        return value

    def take(self, rows: Ints) -> "Rows":
        return replace(
            self,
            cells=self.cells[rows],
            table=None if self.table is None else self.table.take(rows),
        )

    def cells_of(self, rows: Ints | slice) -> "Rows":
        """As `take`, but quicker and without the text."""
        return replace(self, cells=self.cells[rows], table=None)

    def skim(self, size: int) -> "Rows":
        """The cells of up to `size` evenly spaced rows."""
        return self if len(self) <= size else self.cells_of(slice(0, None, -(-len(self) // size)))

    def without(self, cells: Iterable[tuple[Ints, int | str]]) -> "Rows":
        """These rows with gaps at some (rows, column), where a column may go by its name."""
        blanks = [(rows, column) for rows, column in cells if len(rows)]
        if not blanks:
            return self
        blanked, table = self.cells.copy(), self.table
        for rows, column in blanks:
            if not isinstance(column, str):
                blanked[rows, column] = np.nan
            elif column in self.names:
                blanked[rows, self.names.index(column)] = np.nan
            elif table is not None:
                text = table.values[column].clone().scatter(rows, None)
                table = replace(table, values=table.values.with_columns(text))
        return replace(self, cells=blanked, table=table)
