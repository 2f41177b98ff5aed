"""One value, far from all the others, that many rows share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.numbers.crowds import is_explained
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices
from oddrow.table.model import Issue

FEWEST_ROWS, LARGEST_SHARE = 5, 0.35
# Beside fewer distinct values than this, it may be one more level of a design.
FEWEST_OTHERS = 12
# It lies this many widths of the other values beyond them.
LEAST_WIDTHS = 2.0


@dataclass(frozen=True)
class JunkValues(Check):
    """`piles` are (column, value)."""

    piles: tuple[tuple[int, float], ...]

    name = "junk"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        piles = tuple(
            (column, value)
            for column in sample.columns_for("measurement", "count", "time")
            for value in _far_piles(sample.ordered(column))
            if not is_explained(sample, column, sample.by_column[column] == value, study.rng())
        )
        return cls(piles) if piles else None

    def issues(self, rows: Rows) -> Iterator[Issue]:
        for (holders, column), (_, value) in zip(self.set_aside(rows), self.piles, strict=True):
            if count := len(holders):
                name, shown = rows.names[column], rows.show(column, value)
                message = (
                    f"{name}: {shown}, in {count:,} row{'s' * (count > 1)}, lies far from all the "
                    "other values. That looks like a placeholder."
                )
                cell = value if rows.schema.columns[column].kind == "number" else shown
                yield Issue("junk_value", message, name, cell, count, (*holders.tolist(),), "fault")

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        return ((np.flatnonzero(rows.by_column[at] == value), at) for at, value in self.piles)

    def _validate_stored(self, width: int) -> None:
        require_indices([column for column, _ in self.piles], width)


def _far_piles(ordered: Floats) -> Iterator[float]:
    """Zero is left out: it is more often "none" than a placeholder."""
    for value in ordered[[0, -1]].tolist() if len(ordered) > FEWEST_OTHERS else ():
        count = np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value)
        if value == 0 or not FEWEST_ROWS <= count <= LARGEST_SHARE * len(ordered):
            continue
        others = np.unique(ordered[ordered != value]).tolist()
        apart = max(others[0] - value, value - others[-1])
        if len(others) >= FEWEST_OTHERS and apart > LEAST_WIDTHS * (others[-1] - others[0]):
            yield value
