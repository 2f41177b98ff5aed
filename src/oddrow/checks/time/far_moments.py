"""A time that is far from any that the table could come to hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Expected, Suspect
from oddrow.checks.numbers.tails import wild_bound
from oddrow.checks.purposes.clock import YEAR
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import certain_surprise, most_breaches
from oddrow.checks.time.timeline import moments_of
from oddrow.support.arrays import Floats, Ints

# Later rows may lie this many spans beyond the known ones, and on a calendar this many years.
SPANS, SPANS_WITHOUT_CALENDAR, YEARS = 2, 20, 20
# A gap sets times apart if it is this share of the others' span, and this many of their gaps.
APART_SHARE, APART_GAPS = 0.3, 8
# Times that lie scattered past an abrupt end are measured in at least this share of the span.
LEAST_SCALE = 0.004
LARGEST_SHARE, FEWEST_MOMENTS = 0.1, 5


@dataclass(frozen=True)
class Period:
    """The `first` and `last` moment of the bulk, and the clock's first cell at each."""

    first: float
    last: float
    low: float
    high: float

    @classmethod
    def of(cls, rows: Rows) -> "Period | None":
        return rows.remember("period", lambda: cls._of(rows))

    @classmethod
    def _of(cls, rows: Rows) -> "Period | None":
        moments = moments_of(rows)
        ordered = np.sort(moments[np.isfinite(moments)])
        if not len(ordered):
            return None
        middle, spare = ordered[len(ordered) // 2], _spare(len(ordered))
        inner = ordered[spare : len(ordered) - spare]
        gaps = np.diff(inner)
        apart = max(APART_SHARE * np.ptp(inner), APART_GAPS * gaps.max(initial=0))
        edges = np.flatnonzero(np.diff(ordered) > apart)
        if np.count_nonzero(gaps) + 1 < FEWEST_MOMENTS:
            # A few days say little of the next, but nothing lies decades away.
            edges = edges[np.diff(ordered)[edges] > _reach(rows, inner[0], inner[-1])]
        first = ordered[edges + 1][ordered[edges + 1] <= middle].max(initial=ordered[0])
        last = ordered[edges][ordered[edges] >= middle].min(initial=ordered[-1])
        floor = LEAST_SCALE * float(np.ptp(inner))
        first = max(first, ordered[ordered >= -wild_bound(-ordered[::-1], floor)][0])
        last = min(last, ordered[ordered <= wild_bound(ordered, floor)][-1])
        cells = rows.text(rows.purposes.time[0])
        assert cells is not None
        ends = [cells[int(np.argmax(moments == end))] for end in (first, last)]
        low, high = (end if isinstance(end, float) else np.nan for end in ends)
        return cls(float(first), float(last), low, high)

    def evidence(self, rows: Rows, wanted: Ints, check: str, surprise: float) -> Iterator[Evidence]:
        """A slip may be mended to a time a little after the known ones."""
        assert rows.table is not None
        name = rows.purposes.time[0]
        column, text, expected = rows.table.column(name), "it is far from the other times", None
        if not np.isnan(self.low):
            text = f"the other rows run from {column.show(self.low)} to {column.show(self.high)}"
            ahead = 2 * YEAR if column.kind == "date" else 0
            expected = Expected(self.low, (self.low + self.high) / 2, self.high + ahead)
        suspects = (Suspect(name, text, expected),)
        return (
            Evidence(row, check, surprise, "out of its time", suspects) for row in wanted.tolist()
        )


@dataclass(frozen=True)
class FarMoments(Check):
    period: Period
    level: float

    name = "time"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        period = Period.of(study.rows)
        return cls(period, certain_surprise(study.population)) if period else None

    def updated(self, rows: Rows) -> Self:
        newer = Period.of(rows.without(self.set_aside(rows)))
        if newer is None or newer.last < self.period.last:
            return self
        return replace(self, period=replace(self.period, last=newer.last, high=newer.high))

    def surprise(self, rows: Rows) -> Floats:
        moments, first, last = moments_of(rows), self.period.first, self.period.last
        reach = _reach(rows, first, last)
        return np.where((moments < first - reach) | (moments > last + reach), self.level, 0.0)

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        return self.period.evidence(rows, wanted, self.name, self.level)

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        far = np.flatnonzero(self.surprise(rows))
        return ((far, column) for column in rows.columns_for("time"))


def _spare(rows: int) -> int:
    return int(min(most_breaches(rows), LARGEST_SHARE * rows))


def reach_beyond(first: float, last: float, has_calendar: bool = True) -> float:
    if has_calendar:
        return max(SPANS * (last - first), YEARS * YEAR)
    return SPANS_WITHOUT_CALENDAR * max(last - first, 1)


def _reach(rows: Rows, first: float, last: float) -> float:
    return reach_beyond(first, last, rows.purposes.has_calendar)
