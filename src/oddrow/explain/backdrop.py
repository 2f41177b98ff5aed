"""One row against the ordinary rows of its table: is a cell absurd, and do others agree with it?"""

import math
from dataclasses import dataclass

import numpy as np

from oddrow.checks.evidence import Expected
from oddrow.checks.purposes.model import Purposes
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats
from oddrow.table.schema import Schema

# An amount is absurd from so many times the largest ordinary one, or that share of the smallest, if
# that is also such a power of the factor between the median and that end: (times, power).
ABSURD_STEPS = ((2.0, 4.0), (4.0, 2.5), (16.0, 2.0), (64.0, 1.5))
# Even a constant column is given this much room.
NARROWEST = 1.15
# A column keeps away from zero if its least value is this share of its median.
AWAY_FROM_ZERO = 0.25
# Where values have both signs, or are dates, it takes this many widths of their range.
ABSURD_WIDTHS = 10.0
ABSURD_YEARS = 25
# Among this many rows it takes twice as much, and among fewer still more.
FEW_ROWS = 40
# Columns go together from this correlation, and closely from the second.
CORRELATED, CLOSELY = 0.3, 0.8


@dataclass(frozen=True)
class Backdrop:
    schema: Schema
    profile: Profile
    purposes: Purposes
    positions: dict[str, int]
    cells: Floats

    def measured(self, name: str) -> int | None:
        """The position of a cell that holds a measurement, count or date, and not a label."""
        column = self.positions.get(name)
        if column is None or self.schema.columns[column].kind == "text":
            return None
        is_label = self.purposes.of.get(name) in ("code", "key", "entity", "angle")
        is_known = not math.isnan(self.cells[column] + self.profile.quantiles[column, 0])
        return column if is_known and not is_label else None

    def ordinary(self, column: int) -> Expected:
        """The least, usual and greatest value of a column's ordinary rows. Zero is never usual."""
        (low, high), usual = self.profile.span(column), self.profile.quantile(column, 0.5)
        positive = self.profile.quantiles[column][self.profile.quantiles[column] > 0]
        return Expected(low, usual or float(positive[0] if len(positive) > 3 else 0), high)

    def is_absurd(self, column: int, expected: Expected, rows: int, doubt: float = 1.0) -> bool:
        """Beyond the range of so many rows by more than even a heavy tail explains.

        The largest values of a Pareto tail stand apart by factors like that between the median and
        themselves. An absurd one exceeds a power of that, and `doubt` times the least factor.
        """
        value, (low, usual, high) = float(self.cells[column]), expected
        doubt *= 1 + FEW_ROWS / rows
        widths = max(low - value, value - high) / (high - low) if high > low else 0
        if self.schema.columns[column].kind != "number":
            return widths > ABSURD_WIDTHS / 3 and abs(value - usual) > ABSURD_YEARS * 365
        if low < 0:
            return ABSURD_WIDTHS * doubt < widths
        if value > high:
            return high >= usual > 0 and _exceeds(value / high, high / usual, doubt)
        # Many amounts can truly be tiny or negative, unless they keep well away from zero.
        if value >= low or value == 0 or low < usual * AWAY_FROM_ZERO:
            return False
        return value < -low / 2 or (value > 0 and _exceeds(low / value, usual / low, doubt))

    def companions(self, column: int, is_absurd: bool) -> list[str]:
        """The columns that go with this one, and are extreme in step with it.

        To bear out an absurd value, they must lie beyond all the ordinary rows.
        """
        associations = self.profile.associations
        if associations.precision is None:
            return []
        numbers = np.flatnonzero(~self.schema.is_category)
        quantiles, values = self.profile.quantiles[numbers], self.cells[numbers]
        end = 0 if is_absurd else 3
        sides = (values > quantiles[:, -1 - end]).astype(int) - (values < quantiles[:, end])
        own = int(np.searchsorted(numbers, column))
        standard = np.abs(associations.scaling.apply(values))
        correlation = associations.correlation[own]
        in_step = (correlation * sides * sides[own] > CORRELATED) & (
            standard > CORRELATED * np.abs(correlation) * standard[own]
        )
        # A formula's result merely repeats the cells that it is made from.
        strongest = [
            at
            for at in np.argsort(-np.abs(correlation)).tolist()
            if at != own
            and self.purposes.of.get(self.schema.columns[numbers[at]].name) != "formula"
        ]
        if not strongest:
            return []
        # The column that follows it most closely must not contradict it.
        closest = strongest[0]
        if abs(correlation[closest]) > CLOSELY and not (in_step | np.isnan(values))[closest]:
            return []
        return [self.schema.columns[numbers[at]].name for at in strongest if in_step[at]]


def _exceeds(factor: float, usual: float, doubt: float) -> bool:
    """The greater the factor, the heavier the tail that it must rule out."""
    power = math.log(factor) / math.log(max(usual, NARROWEST))
    return any(factor > least * doubt and power > needed for least, needed in ABSURD_STEPS)
