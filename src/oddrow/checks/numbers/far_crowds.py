"""Many rows, far from all the others, that share one value or a narrow range of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.numbers.crowds import is_explained
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.time.timeline import Timeline
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require_indices
from oddrow.table.model import Issue

# A crowd of differing values must be larger, since a few are flagged one by one.
FEWEST_EQUAL, FEWEST_DIFFERING, LARGEST_SHARE = 5, 10, 0.35
# Beside fewer distinct values than this, it may be one more level of a design.
FEWEST_OTHERS = 12
# It lies this many widths of the other values, and of its own, beyond them.
LEAST_WIDTHS = 2.0
# Whole numbers that differ by less than this share of their size are a block of serial numbers.
NUMBERED_WIDTH = 1e-3
# It keeps time if this share of its rows follows the one before at one of two distances.
IN_STEP = 0.85


class Crowd(NamedTuple):
    column: int
    low: float
    high: float

    def holds(self, rows: Rows) -> Bools:
        values = rows.by_column[self.column]
        return np.asarray((values >= self.low) & (values <= self.high))


@dataclass(frozen=True)
class FarCrowds(Check):
    crowds: tuple[Crowd, ...]

    name = "crowd"
    is_one_value: ClassVar[bool] = False

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        found = (
            _far_crowd(sample, at) for at in sample.columns_for("measurement", "count", "time")
        )
        crowds = tuple(
            each
            for each in found
            if each and (each.low == each.high) == cls.is_one_value
            if not is_explained(sample, each.column, each.holds(sample), study.rng())
            if cls.is_one_value or not _keeps_time(study.rows, each)
        )
        return cls(crowds) if crowds else None

    def issues(self, rows: Rows) -> Iterator[Issue]:
        for holders, column in self.set_aside(rows):
            if not (count := len(holders)):
                continue
            name, values = rows.names[column], rows.by_column[column, holders]
            low, high = rows.show_range(column, values.min(), values.max())
            where, listed = f"in {count:,} row{'s' * (count > 1)}", tuple(holders.tolist())
            if low == high:
                message = f"{name}: {low}, {where}, lies far from the rest, as a placeholder does."
                cell = float(values[0]) if rows.schema.columns[column].kind == "number" else low
                yield Issue("junk_value", message, name, cell, count, listed, "fault")
            else:
                message = (
                    f"{name}: values from {low} to {high}, {where}, lie far from the rest, and no "
                    "other column explains it. They may be on another scale."
                )
                yield Issue("second_population", message, name, None, count, listed, "fault")

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        return ((np.flatnonzero(each.holds(rows)), each.column) for each in self.crowds)

    def _validate_stored(self, width: int) -> None:
        require_indices([each.column for each in self.crowds], width)


@dataclass(frozen=True)
class JunkValues(FarCrowds):
    name = "junk"
    is_one_value = True


@np.errstate(over="ignore")
def _far_crowd(sample: Rows, column: int) -> Crowd | None:
    """At the widest gap that leaves enough rows on both sides."""
    ordered = sample.ordered(column)
    inner = ordered[FEWEST_EQUAL - 1 : len(ordered) - FEWEST_EQUAL + 1]
    if len(inner) < FEWEST_OTHERS:
        return None
    split = FEWEST_EQUAL + int(np.diff(inner).argmax())
    gap, crowd, others = ordered[split] - ordered[split - 1], ordered[:split], ordered[split:]
    crowd, others = sorted((crowd, others), key=len)
    widest = max(_width(crowd), _width(others))
    if gap <= LEAST_WIDTHS * widest or len(crowd) > LARGEST_SHARE * len(ordered):
        return None
    middle = float(crowd[len(crowd) // 2])
    # Zero is more often "none" than a placeholder.
    if middle == 0 or len(np.unique(others)) < FEWEST_OTHERS:
        return None
    if not _width(crowd):
        return Crowd(column, middle, middle) if (crowd == middle).sum() >= FEWEST_EQUAL else None
    # Dates that stand apart are another period, or another check's business.
    if len(crowd) < FEWEST_DIFFERING or sample.schema.columns[column].kind != "number":
        return None
    if _width(crowd) < NUMBERED_WIDTH * abs(middle) and not (crowd % 1).any():
        return None
    reach = 1.5 * _width(crowd)
    return Crowd(column, middle - reach, middle + reach)


def _keeps_time(rows: Rows, crowd: Crowd) -> bool:
    """Whether it is a stretch of a series or a turn of its cycle, and so for history to judge."""
    if not rows.is_whole or not (timeline := Timeline.of(rows)).is_series:
        return False
    steps = np.diff(np.flatnonzero(crowd.holds(rows)[timeline.rows]))
    return bool(np.sort(np.bincount(steps))[-2:].sum() > IN_STEP * len(steps))


def _width(ordered: Floats) -> float:
    """Without the outermost values, which may be slips of their own."""
    return float(ordered[-2] - ordered[1])
