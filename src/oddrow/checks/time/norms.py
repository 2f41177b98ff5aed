"""What one column has lately been like, and how a whole batch can depart from that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.checks.time.eras import by_moment, count_moments, eras_of
from oddrow.checks.time.timeline import moments_of
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require, require_indices
from oddrow.table.model import Issue, Severity

# A change is reported if chance would give it in fewer batches than this.
BY_CHANCE = 1e-5
FEWEST_VALUES = 5
# An update outweighs the earlier rows once it has this many.
REMEMBERED_ROWS = 300
STUCK_SHARE = 0.95
# However few its rests have been, a column may rest only this many times as long as it ever has.
LONGER_REST = 4


class Change(NamedTuple):
    """`cells` are the rows whose cell it accounts for. If the column `has_moved`, its values can
    still be judged among themselves.
    """

    issue: Issue | None
    column: int
    cells: Ints
    has_moved: bool = False

    @property
    def is_fault(self) -> bool:
        return self.issue is not None and self.issue.severity == "fault"


@dataclass(frozen=True)
class Norm:
    """`filled` is the least share of an era that had a value, of about `rows` rows. `ties` is the
    chance that two rows agree or, if it `is_per_moment` (the same in all rows of one), two moments.
    It may stand still for `rest` moments at the value `resting`.
    """

    column: int
    rows: int
    filled: float
    ties: float
    is_per_moment: bool
    rest: int
    resting: float

    @staticmethod
    def plain(rows: Rows, column: int, eras: list[Floats]) -> "Norm":
        """Of how full the column is, and no more. `eras` hold its values."""
        filled = min(float(np.mean(~np.isnan(each))) for each in eras)
        return Norm(column, len(eras[-1]), filled, *_ties(rows, column), *_rest(rows, eras))

    def changes(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        """`is_later` is false for a batch that overlaps the known rows in time."""
        assert rows.table is not None
        name, count = rows.names[self.column], len(rows) - len(rows.table.void_rows)
        held = rows.table.values[name].count()
        # A series may come one row a night.
        is_first_gap = self.filled == 1 and count and not held and rows.purposes.clock is not None
        if is_first_gap or has_emptied(held, count, self.filled, self.rows):
            yield self._emptied(rows, held, count)
            if held < FEWEST_VALUES:
                return
        values = rows.ordered(self.column)
        if len(values) >= FEWEST_VALUES:
            is_constant = rows.schema.columns[self.column].role == "constant"
            yield from (
                self._renamed(rows, values) if is_constant else self._of_values(rows, is_later)
            )

    def updated(self, rows: Rows) -> "Norm":
        weight = min(len(rows) / REMEMBERED_ROWS, 1)
        filled = float(np.mean(~np.isnan(rows.by_column[self.column])))
        return replace(self, filled=self.filled + weight * (filled - self.filled))

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        return iter(())

    def _emptied(self, rows: Rows, held: int, count: int) -> Change:
        assert rows.table is not None
        name, kind = rows.names[self.column], rows.schema.columns[self.column].kind
        is_unreadable = rows.table.unreadable.get(name)
        gaps = np.flatnonzero(rows.table.values[name].is_null())
        if is_unreadable is not None and 2 * np.count_nonzero(is_unreadable) > len(gaps):
            text = f"has changed type: {np.count_nonzero(is_unreadable):,} cells hold no {kind}"
            return self._change(rows, "changed_type", text, "fault", gaps)
        now = f"is filled in only {held:,} of {count:,} rows" if held else "has arrived empty"
        severity: Severity = "fault" if held < self.filled * count / 2 else "note"
        least = "every row" if self.filled == 1 else f"{math.floor(100 * self.filled)}% or more"
        text = f"{now}; it used to be filled in {least}"
        return self._change(rows, "emptied", text, severity, gaps)

    def _renamed(self, rows: Rows, values: Floats) -> Iterator[Change]:
        """A column with one value in each file may well have another in the next."""
        if values[0] == values[-1]:
            yield Change(None, self.column, np.arange(len(rows)))

    def _stuck(self, rows: Rows) -> Change | None:
        values = rows.ordered(self.column)
        value = values[len(values) // 2]
        same = int(np.count_nonzero(values == value))
        is_stuck = same >= (STUCK_SHARE if self.ties < 0.5 else 1) * len(values)
        moments = count_moments(rows)
        if value == self.resting and moments <= self.rest:
            return None
        tries = moments if self.is_per_moment else len(values)
        if (
            not is_stuck
            or chance_of_so_few(len(values) - same, tries - 1, 1 - self.ties) > BY_CHANCE
        ):
            return None
        text = f"is stuck at {rows.show(self.column, value)} in {same:,} rows; it used to vary"
        cells = np.flatnonzero(rows.by_column[self.column] == value)
        return self._change(rows, "stuck", text, "fault", cells)

    def _change(self, rows: Rows, kind: str, text: str, severity: Severity, cells: Ints) -> Change:
        """The issue lists no rows, as it is about the batch."""
        name = rows.names[self.column]
        issue = Issue(kind, f"{name} {text}.", name, count=len(cells), severity=severity)
        return Change(issue, self.column, cells)

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require(0 <= self.filled <= 1 and 0 <= self.ties <= 1 and self.rows > 0)


def _ties(rows: Rows, column: int) -> tuple[float, bool]:
    """In the latest era. Neighbours in time may agree more often than any two rows."""
    era = eras_of(rows, REMEMBERED_ROWS)[-1]
    era = era[~np.isnan(rows.by_column[column][era])]
    values, moments = rows.by_column[column][era], moments_of(rows)[era]
    if len(values) < 2:
        return 1.0, False
    commonest = float((np.unique(values, return_counts=True)[1].max() + 1) / (len(values) + 1))
    if np.isnan(moments).any():
        return commonest, False
    firsts = np.flatnonzero(np.diff(moments, prepend=-np.inf))
    lows, highs = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    if np.mean(lows == highs) < STUCK_SHARE or len(firsts) < 2:
        return commonest, False
    unchanged = (np.count_nonzero(np.diff(lows) == 0) + 1) / len(firsts)
    return max(commonest, unchanged), 2 * len(firsts) <= len(values)


def _rest(rows: Rows, eras: list[Floats]) -> tuple[int, float]:
    """At the value to which whole moments return most often, such as a closed shop's zero."""
    lows, highs = (
        np.concatenate([[], *by_moment(rows, eras, each)]) for each in (np.fmin, np.fmax)
    )
    values = np.where(lows == highs, lows, np.nan)
    firsts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    values, lengths = values[firsts], np.diff(firsts, append=len(values))
    # Where a moment has one row, only a repeat is a rest.
    is_rest = ~np.isnan(values) & (lengths > (2 * len(lows) > len(rows)))
    distinct, counts = np.unique(values[is_rest], return_counts=True)
    if counts.max(initial=0) < 2:
        return 0, np.nan
    resting = float(distinct[counts.argmax()])
    # Of n rests, the longest has a chance of about 1 in n, and one twice as long of 1 in n².
    factor = min(math.log(1 / BY_CHANCE, counts.max()), LONGER_REST)
    return int(max(factor, 1) * lengths[values == resting].max()), resting


def has_emptied(held: int, count: int, filled: float, earlier_rows: int) -> bool:
    filled *= earlier_rows / (earlier_rows + 1)
    return held < 0.7 * filled * count and chance_of_so_few(held, count, filled) < BY_CHANCE


def chance_of_so_few(found: int, tries: int, share: float) -> float:
    """At most the chance of so few successes (Chernoff's bound)."""
    seen = found / max(tries, 1)
    if seen >= share:
        return 1.0
    share = min(share, 1 - 1e-9)
    distance = (1 - seen) * math.log((1 - seen) / (1 - share))
    return math.exp(-tries * (distance + (seen and seen * math.log(seen / share))))
