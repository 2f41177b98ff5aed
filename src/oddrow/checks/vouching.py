"""A cell that one check holds to be ordinary for its time is not held against its row by others."""

from dataclasses import dataclass, field

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Floats, Ints

# Rows less surprising than this are not worth a second scoring.
LEAST_SURPRISE = 1.5


@dataclass(frozen=True)
class Vouchings:
    """The (rows, column) that each check has vouched for so far, by its name."""

    cells: dict[str, list[tuple[Ints, int]]] = field(default_factory=dict)

    def after(self, check: Check, rows: Rows) -> "Vouchings":
        own = [each for each in check.vouches_for(rows) if len(each[0])]
        return Vouchings(self.cells | {check.name: own}) if own else self

    def shown_to(self, check: Check, rows: Rows) -> Rows:
        """The rows with gaps at the cells on which the check gives way."""
        names = tuple(name for name in check.gives_way_to if name in self.cells)
        cells = [each for name in names for each in self.cells[name]]
        return rows.remember(("vouched", names), lambda: rows.without(cells)) if names else rows

    def surprise(self, check: Check, rows: Rows, of: Ints | None = None) -> Floats:
        """Of all the rows, or `of` some: no more than their other cells leave of it."""
        if of is None or check.needs_other_rows:
            surprise = check.surprise(rows)[slice(None) if of is None else of]
        else:
            surprise = check.surprise(rows.take(of))
        doubted = np.flatnonzero(surprise > LEAST_SURPRISE)
        if not len(doubted) or (shown := self.shown_to(check, rows)) is rows:
            return surprise
        surprise = surprise.copy()
        again = check.surprise(shown.take(doubted if of is None else of[doubted]))
        surprise[doubted] = np.minimum(again, surprise[doubted])
        return surprise
