"""Times that stray from the rest of their table, and times that a series skips or repeats."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import surprise_cut
from oddrow.checks.time.far_moments import Period
from oddrow.checks.time.timeline import (
    ON_THE_BEAT,
    Timeline,
    for_entity,
    may_come_twice,
    moments_of,
    time_of,
    usual_step,
)
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue, Severity
from oddrow.table.schema import Schema

# A series keeps a beat if this share of its gaps are one step.
ON_BEAT = 0.9
FEWEST_GAPS = 10
HOUR = 1 / 24


@dataclass(frozen=True)
class Timestamps(Check):
    """`step` is the beat that the series keeps, or 0."""

    step: float
    level: float

    name = "timestamps"
    needs_other_rows = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        if study.rows.purposes.clock is None:
            return None
        timeline = Timeline.of(study.rows)
        gaps = timeline.gaps[timeline.gaps > 0]
        step = usual_step(gaps, study.rows.purposes.clock.has_calendar)
        is_on_beat = np.abs(gaps / step - 1) < ON_THE_BEAT
        has_beat = timeline.is_series and len(gaps) >= FEWEST_GAPS and is_on_beat.mean() >= ON_BEAT
        return cls(step if has_beat else 0.0, surprise_cut(study.population) + 1)

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return "missing and stray times" if purposes.time else None

    def surprise(self, rows: Rows) -> Floats:
        period, moments = Period.of(rows), moments_of(rows)
        if period is None:
            return np.zeros(len(rows))
        return np.where((moments < period.first) | (moments > period.last), self.level, 0.0)

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        if period := Period.of(rows):
            yield from period.evidence(rows, wanted, self.name, self.level)

    def issues(self, rows: Rows) -> Iterator[Issue]:
        if self.step:
            yield from self._skipped(rows, Timeline.of(rows))
            yield from self._repeated(rows, Timeline.of(rows))

    def _skipped(self, rows: Rows, timeline: Timeline) -> Iterator[Issue]:
        """Its rows are those that follow a gap."""
        missing = np.rint(np.nan_to_num(timeline.gaps) / self.step) - 1
        strays = self.surprise(rows)[timeline.rows]
        missing[strays + np.roll(strays, 1) > 0] = 0
        if not len(after := np.flatnonzero(missing > 0)):
            return
        count, longest = int(missing[after].sum()), int(after[missing[after].argmax()])
        early, late = timeline.rows[[longest - 1, longest]].tolist()
        steps = f"{count:,} steps are" if count > 1 else "1 step is"
        which = f" in {len(after):,} gaps, the longest" if len(after) > 1 else ""
        message = (
            f"{rows.purposes.time[0]}: {steps} missing{which} between {time_of(rows, early)} and "
            f"{time_of(rows, late)}{for_entity(rows, late)}."
        )
        listed = tuple(np.sort(timeline.rows[after]).tolist())
        yield Issue("missing_times", message, rows.purposes.time[0], None, count, listed)

    def _repeated(self, rows: Rows, timeline: Timeline) -> Iterator[Issue]:
        if not len(again := np.flatnonzero(timeline.gaps == 0)):
            return
        first = int(timeline.rows[again[0]])
        repeat = f"{len(again):,} rows repeat" if len(again) > 1 else "1 row repeats"
        message = (
            f"{rows.purposes.time[0]}: {repeat} a time that the series already has, first at "
            f"{time_of(rows, first)}{for_entity(rows, first)}."
        )
        # Where the time is the key, another check has flagged the rows.
        is_key = set(rows.purposes.key) == {*rows.purposes.entity, *rows.purposes.time}
        severity: Severity = "note" if is_key else "fault"
        if self._is_clock_change(rows, timeline.moments[again]):
            message, severity = f"{message} The clocks may have gone back.", "note"
        listed = tuple(np.sort(timeline.rows[timeline.is_repeated]).tolist())
        yield Issue(
            "repeated_times", message, rows.purposes.time[0], None, len(again), listed, severity
        )

    def _is_clock_change(self, rows: Rows, moments: Floats) -> bool:
        return self.step < 1.1 * HOUR and bool(may_come_twice(rows, moments).all())
