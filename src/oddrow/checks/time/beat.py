"""The times at which rows have come, by which a skipped or a repeated night is noticed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.checks.time.far_moments import Period
from oddrow.checks.time.timeline import moments_of, ticks_of, time_of, usual_step
from oddrow.support.arrays import Bools, Floats
from oddrow.support.stored import require
from oddrow.table.model import Issue

WEEK = 7
# Rows are due at a step, or on a weekday, if they came on this share of them. Holidays take a few.
DUE = 0.8
FEWEST_STEPS = 7
# Up to this share of a batch is astray if it comes so many steps after the rest.
MOST_ASTRAY, FAR_AHEAD = 0.25, 14


@dataclass(frozen=True)
class Beat:
    """`step` is a day or longer, if there is a calendar. For daily rows, `is_due` has an entry
    for each day of the week, and otherwise one for all steps.
    """

    step: float = 1.0
    is_due: tuple[bool, ...] = (False,)

    @classmethod
    def of(cls, rows: Rows) -> "Beat":
        clock, moments = rows.purposes.clock, moments_of(rows)
        if clock is None:
            return cls()
        slots = np.unique(_slots(rows, moments[np.isfinite(moments)]))
        if len(slots) < FEWEST_STEPS:
            return cls()
        step = usual_step(np.diff(slots), clock.has_calendar)
        # Strays lie at the ends, and would make every step look rare.
        slots = slots[len(slots) // 20 : len(slots) - len(slots) // 20]
        ticks, phases = ticks_of(slots, step), WEEK if clock.has_calendar and step == 1 else 1
        came = np.bincount((slots % phases).astype(np.int64) % phases, minlength=phases)
        is_on_beat = np.mean(ticks % 1 == 0) >= DUE
        is_due = is_on_beat & (came >= np.floor(DUE * (ticks[-1] + 1) / phases).clip(1))
        return cls(step, tuple(is_due.tolist()))

    def latest(self, rows: Rows) -> float:
        """A stray date does not count, or all the nights up to it would seem old."""
        if (period := Period.of(rows)) is None:
            return -np.inf
        moments = np.sort(moments_of(rows)[moments_of(rows) <= period.last])
        is_end = np.diff(moments) > np.maximum(moments[:-1] - moments[0], FAR_AHEAD * self.step)
        is_end[: int((1 - MOST_ASTRAY) * len(moments))] = False
        return float(moments[is_end.argmax() if is_end.any() and any(self.is_due) else -1])

    def issues(self, rows: Rows, last: float, is_known: Bools) -> Iterator[Issue]:
        """`last` is the model's latest moment, and `is_known` marks the rows that it remembers."""
        moments, period = moments_of(rows), Period.of(rows)
        if not np.isfinite(last) or period is None:
            return
        # Another check flags the rows beyond the period.
        moments = np.where((moments < period.first) | (moments > period.last), np.nan, moments)
        name = rows.purposes.time[0]
        if len(old := np.flatnonzero((moments <= last) & ~is_known)):
            message = (
                f"{name}: the model has already reached {time_of(rows, int(old[0]))}, but does not "
                f"know {len(old):,} of the rows with such a time; they may be late or revised, "
                "or the time may not have moved on."
            )
            yield Issue("earlier_times", message, name, None, len(old), (*old.tolist(),))
        if not (moments > last).any():
            return
        if len(ahead := np.flatnonzero(moments > self.latest(rows))):
            message = (
                f"{name} lies far beyond the rest of the batch in {len(ahead):,} "
                f"row{'s' * (len(ahead) > 1)}, such as {time_of(rows, int(ahead[0]))}."
            )
            yield Issue("stray_times", message, name, None, len(ahead), (*ahead.tolist(),), "fault")
        first = int(np.where(moments > last, moments, np.inf).argmin())
        start, stop = _slots(rows, np.array([last, moments[first]]))
        weeks, rest = divmod(max(round((stop - start) / self.step) - 1, 0), len(self.is_due))
        is_due = np.roll(self.is_due, -int(start + 1))
        if count := int(weeks * is_due.sum() + is_due[:rest].sum()):
            unit = "day" if len(self.is_due) == WEEK else "step"
            message = (
                f"{name}: the model has no rows for {count:,} {unit}{'s' * (count > 1)} before "
                f"{time_of(rows, first)}; a batch or an update may have been skipped."
            )
            yield Issue("skipped_batch", message, name, count=count)

    def _validate_stored(self, width: int) -> None:
        require(self.step > 0 and len(self.is_due) in (1, WEEK))


def _slots(rows: Rows, moments: Floats) -> Floats:
    """Within a day, rows may come at any time."""
    clock = rows.purposes.clock
    return np.floor(moments) if clock and clock.has_calendar else moments
