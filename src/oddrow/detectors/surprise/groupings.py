"""Ways to split the rows into groups by one column: its levels, its few values, or its ranges."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.comparison import Condition
from oddrow.kernels.tails import NO_GROUP
from oddrow.support.arrays import Floats
from oddrow.table.schema import Schema

MOST_LEVELS = 120
FEW_VALUES = 16
MOST_RANGES = 16
ROWS_PER_RANGE = 60
END_WIDTHS = 2


@dataclass(frozen=True)
class Grouping:
    """Group `g` holds the rows whose cell lies from `lows[g]` to `highs[g]`."""

    column: int
    lows: Floats
    highs: Floats
    is_discrete: bool

    @classmethod
    def fit(cls, column: int, ordered: Floats, is_category: bool) -> "Grouping | None":
        """From a column's sorted values; None if they cannot be split."""
        firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))[: len(ordered)]
        if is_category or len(firsts) <= min(FEW_VALUES, len(ordered) / 5):
            counts = np.diff(firsts, append=len(ordered))
            least = np.sort(counts)[-MOST_LEVELS - 1] if len(counts) > MOST_LEVELS else 0
            values = ordered[firsts[counts > least]]
            return cls(column, values, values, True) if len(values) > 1 else None
        ranges = min(MOST_RANGES, len(ordered) // ROWS_PER_RANGE)
        if ranges < 2:
            return None
        marks = np.arange(ranges) * len(ordered) // ranges
        starts = np.unique(firsts[np.minimum(np.searchsorted(firsts, marks), len(firsts) - 1)])
        lows, highs = ordered[starts], ordered[np.append(starts[1:], len(ordered)) - 1]
        if len(lows) > 2:
            # A long, thin tail is no group: the rows at its far end are unlike the rest of it.
            with np.errstate(over="ignore"):
                lows[0] = max(lows[0], lows[1] - END_WIDTHS * (lows[2] - lows[1]))
                highs[-1] = min(highs[-1], lows[-1] + END_WIDTHS * (lows[-1] - lows[-2]))
        return cls(column, lows, highs, False)

    def __len__(self) -> int:
        return len(self.lows)

    def codes(self, cells: Floats) -> NDArray[np.uint8]:
        values = cells[:, self.column]
        codes = np.maximum(np.searchsorted(self.lows, values, "right") - 1, 0)
        belongs = self.lows[codes] == values if self.is_discrete else values <= self.highs[-1]
        return np.where(belongs & (values >= self.lows[0]), codes, NO_GROUP).astype(np.uint8)

    def condition(self, group: int) -> Condition:
        return Condition(self.column, float(self.lows[group]), float(self.highs[group]))

    def describe(self, group: int, schema: Schema) -> str:
        name = schema.names[self.column]
        low, high = (schema.show(self.column, ends[group], 4) for ends in (self.lows, self.highs))
        return f"{name} = {low}" if low == high else f"{name} from {low} to {high}"


def group_codes(groupings: tuple[Grouping, ...], cells: Floats) -> NDArray[np.uint8]:
    """(rows, groupings + 1); the last column is the one group that holds every row."""
    codes = np.zeros((len(cells), len(groupings) + 1), np.uint8)
    for position, grouping in enumerate(groupings):
        codes[:, position] = grouping.codes(cells)
    return codes
