"""One row against the ordinary rows of its table: is a cell absurd, and do others agree with it?"""

import math

from oddrow.checks.evidence import Expected
from oddrow.checks.purposes.vocabulary import names_a_signed_amount
from oddrow.explain.ordinary import CORRELATED, Ordinary, Standing
from oddrow.support.arrays import Floats

# An amount is absurd from so many times the largest ordinary one, or that share of the smallest, if
# that is also such a power of the factor between the median and that end: (times, power).
ABSURD_STEPS = ((2.0, 4.0), (4.0, 2.5), (16.0, 2.0), (64.0, 1.5))
# A count that goes down to this many can go down to 1.
FEW_UNITS = 10
# Even a constant column is given this much room.
NARROWEST = 1.15
# A column keeps away from zero if its least value is this share of its median; in doubt, more.
AWAY_FROM_ZERO, FAR_FROM_ZERO = 0.25, 0.4
# Where values have both signs, or are dates, it takes this many widths of their range.
ABSURD_WIDTHS = 10.0
ABSURD_YEARS = 25
# Among this many rows it takes twice as much, and among fewer still more.
FEW_ROWS = 40
# Where ordinary values differ from their median by more than this factor, any size may come.
WIDEST = 1e6
# Far values are alike within this factor.
ALIKE = 3.0
# Columns go closely together from this correlation.
CLOSELY = 0.8


class Backdrop:
    def __init__(self, ordinary: Ordinary, cells: Floats, standing: Standing) -> None:
        self._ordinary, self.cells, self._standing = ordinary, cells, standing
        self.schema, self.profile = ordinary.schema, ordinary.profile
        self.purposes = ordinary.purposes

    def measured(self, name: str) -> int | None:
        """The position of a cell that holds a measurement, count or date, and not a label."""
        column = self._ordinary.measured.get(name)
        if column is None or math.isnan(self.cells.item(column) + self.ordinary(column).low):
            return None
        return column

    def ordinary(self, column: int) -> Expected:
        return self._ordinary.ranges[column]

    def telling_rows(self, column: int) -> float:
        return self._ordinary.telling_rows[column]

    def company(self, column: int) -> int:
        """How many rows lie beyond the ordinary ones, and about as far as this one."""
        strays, value = self._ordinary.strays(column), self.cells.item(column)
        start, stop = strays.searchsorted(sorted((value / ALIKE, value * ALIKE)))
        return int(stop - start)

    def could_hold(self, column: int) -> bool:
        """Whether the value is within the column's range, or small where values can be."""
        value, (low, usual, high) = self.cells.item(column), self.ordinary(column)
        return value <= high and (value >= low or low < AWAY_FROM_ZERO * usual)

    def is_absurd(self, column: int, expected: Expected, rows: float, doubt: float = 1.0) -> bool:
        """Beyond the range of so many rows by more than even a heavy tail explains.

        The largest values of a Pareto tail stand apart by factors like that between the median and
        themselves. An absurd one exceeds a power of that, and `doubt` times the least factor.
        """
        value, (low, usual, high) = float(self.cells[column]), expected
        if not rows or max(-low, high) > WIDEST * abs(usual) > 0 or abs(usual) > WIDEST * low > 0:
            return False
        least_low = usual * min(AWAY_FROM_ZERO * doubt, FAR_FROM_ZERO)
        doubt *= 1 + FEW_ROWS / rows
        widths = max(low - value, value - high) / (high - low) if high > low else 0
        if self.schema.columns[column].kind != "number":
            return widths > ABSURD_WIDTHS / 3 and abs(value - usual) > ABSURD_YEARS * 365
        if low < 0:
            return ABSURD_WIDTHS * doubt < widths
        if value < 0 and names_a_signed_amount(self.schema.columns[column].name):
            return high > 0 and ABSURD_WIDTHS * doubt < -value / high
        if value > high:
            return high >= usual > 0 and _exceeds(value / high, high / usual, doubt)
        # Many amounts can truly be tiny or negative, unless they keep well away from zero.
        if value >= low or value == 0 or low < least_low:
            return False
        if (
            value > 0
            and value.is_integer()
            and low < FEW_UNITS
            and not self.profile.decimals[column]
        ):
            return False
        if value < 0:
            return usual - low < usual / 2 / doubt and value < -low / 2
        return _exceeds(low / value, usual / low, doubt)

    def companions(self, column: int, is_absurd: bool) -> list[str]:
        """The columns that go with this one, and are extreme in step with it.

        To bear out an absurd value, they must lie beyond all the ordinary rows.
        """
        partners, (distances, beyond_most, beyond_all) = (
            self._ordinary.partners(column),
            self._standing,
        )
        sides = beyond_all if is_absurd else beyond_most
        in_step = [
            at
            for at, correlation in partners
            if correlation * sides[at] * sides[column] > 0
            and distances[at] > CORRELATED * abs(correlation) * distances[column]
        ]
        # The column that follows it most closely must not contradict it.
        for closest, correlation in partners[:1]:
            agrees = closest in in_step or math.isnan(distances[closest])
            if abs(correlation) > CLOSELY and not agrees:
                return []
        return [self.schema.columns[at].name for at in in_step]


def _exceeds(factor: float, usual: float, doubt: float) -> bool:
    """The greater the factor, the heavier the tail that it must rule out."""
    power = math.log(factor) / math.log(max(usual, NARROWEST))
    return any(factor > least * doubt and power > needed for least, needed in ABSURD_STEPS)
