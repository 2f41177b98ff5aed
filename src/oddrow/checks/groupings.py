"""Ways to split the rows into groups by one column: its levels, its few values, or its ranges."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddrow.checks.evidence import Peers
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Floats

Groups: TypeAlias = NDArray[np.int32]

NO_GROUP = -1
# A column of numbers with up to this many values, each held by several rows, is split by value.
FEW_VALUES, ROWS_PER_VALUE = 16, 5
MOST_RANGES, ROWS_PER_RANGE = 32, 20
# An end range reaches at most this many widths of the next one: a long, thin tail is no group.
END_WIDTHS = 2


@dataclass(frozen=True)
class Grouping:
    """Group `g` holds the rows whose cell lies from `lows[g]` to `highs[g]`."""

    column: int
    lows: Floats
    highs: Floats
    is_discrete: bool

    @classmethod
    def fit(cls, rows: Rows, column: int) -> "Grouping | None":
        """None if the column cannot be split."""
        return rows.remember(("grouping", column), lambda: cls._fit(rows, column))

    @classmethod
    def _fit(cls, rows: Rows, column: int) -> "Grouping | None":
        ordered = rows.ordered(column)
        firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))[: len(ordered)]
        is_label = rows.purposes.of.get(rows.names[column]) in ("category", "code", "entity")
        if is_label or len(firsts) <= min(FEW_VALUES, len(ordered) / ROWS_PER_VALUE):
            return cls(column, ordered[firsts], ordered[firsts], True) if len(firsts) > 1 else None
        ranges = min(MOST_RANGES, len(ordered) // ROWS_PER_RANGE)
        if ranges < 3:
            return None
        cuts = np.arange(ranges) * len(ordered) // ranges
        starts = np.unique(firsts[np.minimum(np.searchsorted(firsts, cuts), len(firsts) - 1)])
        lows, highs = ordered[starts], ordered[np.append(starts[1:], len(ordered)) - 1]
        if len(lows) > 2:
            with np.errstate(over="ignore"):
                lows[0] = max(lows[0], lows[1] - END_WIDTHS * (lows[2] - lows[1]))
                highs[-1] = min(highs[-1], lows[-1] + END_WIDTHS * (lows[-1] - lows[-2]))
        return cls(column, lows, highs, False)

    def __len__(self) -> int:
        return len(self.lows)

    def groups(self, rows: Rows) -> Groups:
        key = "groups", self.column, self.lows.tobytes(), self.is_discrete
        return rows.remember(key, lambda: self._groups(rows.by_column[self.column]))

    def _groups(self, values: Floats) -> Groups:
        groups = np.maximum(np.searchsorted(self.lows, values, "right") - 1, 0)
        belongs = self.lows[groups] == values if self.is_discrete else values <= self.highs[-1]
        return np.where(belongs & (values >= self.lows[0]), groups, NO_GROUP).astype(np.int32)

    def peers(self, group: int, rows: Rows) -> Peers:
        return Peers.of(rows.schema, self.column, self.lows[group], self.highs[group])

    def describe(self, group: int, rows: Rows) -> str:
        low, high = rows.show_range(self.column, self.lows[group], self.highs[group])
        name = rows.names[self.column]
        return f"{name} = {low}" if low == high else f"{name} from {low} to {high}"
