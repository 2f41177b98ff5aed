"""A value against its own history."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.purposes.running_time import names_a_time
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import CERTAIN, surprise_cut
from oddrow.checks.time.bars import LONG_SERIES, Bar
from oddrow.checks.time.course import Course, Form
from oddrow.checks.time.cycles import COMPARED_CYCLES
from oddrow.checks.time.events import SECOND_LOOK, WIDTHS, Event, Survey, Test
from oddrow.checks.time.habits import (
    fall_events,
    is_running_total,
    longest_rest,
    stale_points,
    stuck_events,
)
from oddrow.checks.time.leaps import LEAP_FACTOR, largest_steps, leap_events, steady_leaps
from oddrow.checks.time.memory import NO_ROW, Memory
from oddrow.checks.time.precedents import split_off_habits
from oddrow.checks.time.records import record_events
from oddrow.checks.time.slips import LONGEST_CLOSURE, LONGEST_WRONG_RUN, Slips
from oddrow.checks.time.steps import step_events
from oddrow.checks.time.timeline import Timeline, usual_step
from oddrow.checks.time.track import Track, either
from oddrow.checks.time.wording import describe, habit, long_stretches
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import run_each
from oddrow.support.stored import require, require_indices
from oddrow.table.model import Issue
from oddrow.table.schema import Schema

FEWEST_POINTS = 12
# Points kept of each entity. A long series needs more for its slow level, its records and its
# habits, and short ones share as many, since they may grow long.
SHORT_MEMORY, LONG_MEMORY = 100, 3000
MOST_COLUMNS = 200
SAME_SHIFT = 12
# A longer stretch is a state of the series, and no crowd of outliers: an issue lists its rows.
LONGEST_FLAGGED = WIDTHS[-1]
# So are the longest of the others, until no more than this share of the rows is flagged.
MOST_FLAGGED = 0.018
# A column follows its history if it has a cycle, or this rank correlation with its last value.
LEAST_LIKENESS = 0.15
# A history speaks for a value that is less surprising than this beside it.
AT_HOME = 2.0
# A series that starts from next to nothing may grow by this factor in a step.
STEEPEST = 4.0


@dataclass(frozen=True)
class Watch:
    """What is ordinary for one column over time. `longest_rest` is 0 if any rest is."""

    column: int
    form: Form
    bars: dict[Test, Bar]
    follows_history: bool
    largest_steps: tuple[float, float]
    longest_rest: int
    is_total: bool

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require(
            [each in WIDTHS and bar.scale > 0 < bar.start for (_, each), bar in self.bars.items()]
        )


class ColumnReading(NamedTuple):
    """One column of some rows. `rows` has the row of each point of the course, or `NO_ROW`.

    A point `is_spared` a flag if it is part of one of the `habits`, or carries on a long event.
    """

    watch: Watch
    course: Course
    rows: Ints
    surprises: Floats
    events: list[Event]
    habits: list[Event]
    is_spared: Bools

    def issues(self, rows: Rows) -> Iterator[Issue]:
        column, is_own = self.watch.column, self.rows != NO_ROW
        long: dict[bool, list[Ints]] = {}
        for event in self.events:
            own = event.points[is_own[event.points]]
            if self.is_spared[own[1:]].any() and not self.is_spared[own[0]]:
                # A meter that stands still may have nothing to count.
                is_stuck = event.kind == "stuck" and not self.watch.is_total
                long.setdefault(is_stuck, []).append(self.rows[own])
        yield from (long_stretches(each, is_stuck, rows, column) for is_stuck, each in long.items())
        parts = (each.points[(is_own & self.is_spared)[each.points]] for each in self.habits)
        if habits := [each for each in parts if len(each)]:
            yield habit(self.rows[np.concatenate(habits)], len(habits), rows, column)
        if count := stale_points(self.course.track, is_own):
            name = rows.names[column]
            message = f"{name} has not moved on: {count:,} rows repeat their entity's last value."
            yield Issue("stuck", message, name, count=count, severity="fault")

    def ripples(self, is_wanted: Bools) -> Iterator[Event]:
        """Wanted points that are part of no event, as the small spikes that they are."""
        points = np.flatnonzero(is_wanted & (self.surprises > 0))
        points = np.setdiff1d(points, [point for each in self.events for point in each.points])
        survey = Survey(self.course)
        return (survey.bump(point, 1, float(self.surprises[point])) for point in points.tolist())

    def band(self) -> Floats:
        """The least, expected and greatest value at each point, unswayed by the odd ones.

        At those it is centred on the level that their reason names.
        """
        course, levels = self.course, np.full(len(self.rows), np.nan)
        for event in sorted(self.events, key=lambda each: each.surprise):
            if event.kind in ("spike", "run", "record"):
                levels[event.points] = event.expected
        usual = levels + course.seasons
        mended = Course(
            course.track.of(either(course.form.unscaled(usual), course.track.values)), course.form
        )
        return mended.band(usual - mended.seasons)


@dataclass(frozen=True)
class OwnHistory(Check):
    """`step` is the usual time between rows, and `population` the rows that it learned from.

    Surprises are lowered by the `allowance`, for the number of tests.
    """

    watches: tuple[Watch, ...]
    step: float
    population: int
    allowance: float
    memory: Memory

    name = "history"
    needs_other_rows = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows, clock = study.rows, study.rows.purposes.clock
        if clock is None or not Timeline.of(rows).is_series:
            return None
        columns = [
            column
            for column in rows.columns_for("measurement", "count")
            if rows.schema.columns[column].kind == "number" and not names_a_time(rows.names[column])
            if rows.names[column] not in rows.purposes.entity
        ][:MOST_COLUMNS]
        step = usual_step(Timeline.of(rows).gaps, clock.has_calendar)
        memory, point_rows = Memory.empty(len(columns)).joined(rows, columns)
        draft = cls((), step, study.population, math.log10(2 * max(len(columns), 1)), memory)

        def study_column(position: int) -> ColumnReading | None:
            track, points = memory.track(position, step)
            if np.count_nonzero(track.before) < FEWEST_POINTS or np.ptp(track.values) == 0:
                return None
            survey = Survey(Course(track, Form.fit(track, step if clock.has_calendar else None)))
            watch = _watch(columns[position], rows.names[columns[position]], survey)
            return draft._read(watch, survey, point_rows[points])

        found = run_each(study_column, range(len(columns)), _threads(rows))
        readings = {position: each for position, each in enumerate(found) if each}
        if not readings:
            return None
        check = replace(draft, watches=tuple(each.watch for each in readings.values()))
        check = replace(check, memory=memory.latest(check._remembered, list(readings)))
        check._keep(rows, lambda: list(readings.values()))
        return check

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return "values against their history" if purposes.time else None

    def updated(self, rows: Rows) -> Self:
        memory = self.memory.joined(rows, self._columns, keeps_all=True)[0]
        return replace(self, memory=memory.latest(self._remembered, list(range(len(self.watches)))))

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows) + 1)
        for each in self.readings(rows):
            surprise[each.rows] = np.maximum(surprise[each.rows], each.surprises)
        return surprise[:NO_ROW]

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        is_wanted = np.zeros(len(rows) + 1, bool)
        is_wanted[wanted] = True
        strongest = np.append(self.surprise(rows), 0)
        has_calendar = rows.purposes.has_calendar
        for each in self.readings(rows):
            is_lead = is_wanted[each.rows] & (each.surprises == strongest[each.rows])
            slips = Slips(each.course, self.step * has_calendar)
            for event in (*each.events, *each.ripples(is_lead)):
                if is_wanted[each.rows[event.points]].any():
                    found = describe(event, slips, each.rows, rows, each.watch.column)
                    yield from (one for one in found if is_wanted[one.row])

    def issues(self, rows: Rows) -> Iterator[Issue]:
        return (issue for each in self.readings(rows) for issue in each.issues(rows))

    def vouches_for(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        """A cell with neighbours in time is judged by those, and not by its column as a whole."""
        for watch, course, point_rows, surprises, events, _, is_spared in self.readings(rows):
            if watch.follows_history:
                is_ordinary = course.track.before + course.track.after >= 2
                is_ordinary &= (surprises < AT_HOME) & ~_is_cut_off(course)
                for event in events:
                    is_ordinary[event.points] &= event.kind not in ("spike", "run", "record")
                yield point_rows[(is_ordinary | is_spared) & (point_rows != NO_ROW)], watch.column

    def readings(self, rows: Rows) -> list[ColumnReading]:
        def read_all() -> list[ColumnReading]:
            memory, point_rows = self.memory.joined(rows, self._columns)

            def read(position: int) -> ColumnReading | None:
                (track, points), watch = memory.track(position, self.step), self.watches[position]
                if not len(track):
                    return None
                survey = Survey(Course(track, watch.form))
                return self._read(watch, survey, point_rows[points])

            return [
                each for each in run_each(read, range(len(self.watches)), _threads(rows)) if each
            ]

        return self._keep(rows, read_all)

    def _keep(self, rows: Rows, read: Callable[[], list[ColumnReading]]) -> list[ColumnReading]:
        """With the table, which is read anew for the reasons."""
        assert rows.table is not None
        if rows.table.memory.get(self.name, (None,))[0] is not self:
            rows.table.memory[self.name] = self, _thinned(read(), surprise_cut(self.population))
        readings: list[ColumnReading] = rows.table.memory[self.name][1]
        return readings

    def _read(self, watch: Watch, survey: Survey, point_rows: Ints) -> ColumnReading:
        track, cut = survey.track, surprise_cut(self.population)
        allowance = self.allowance
        found = [
            event._replace(surprise=event.surprise - allowance)
            for event in survey.events(watch.bars, cut + allowance)
        ]
        found, habits = split_off_habits(survey.course, found, cut)
        is_spared = np.zeros(len(track), bool)
        for event in habits:
            is_spared[event.points] = True
        # What is said plainest comes first.
        plainer = [*stuck_events(track, watch.longest_rest, cut - 1 + CERTAIN)]
        plainer += fall_events(track, cut) if watch.is_total else ()
        leaps = []
        if watch.follows_history:
            leaps = list(leap_events(survey, watch.largest_steps, cut))
            found += (*leaps, *record_events(survey, cut))
        if self.step < LONGEST_CLOSURE:
            has_records = watch.follows_history and bool(track.lengths.max() >= LONG_SERIES)
            found += steady_leaps(survey, cut, has_records)
        found += (
            each
            for each in step_events(survey, cut)
            if not is_spared[track.around(each.points[0], SAME_SHIFT, SAME_SHIFT)].any()
        )
        events = _apart(track, [*plainer, *found], cut)
        surprises = np.zeros(len(track))
        if bar := watch.bars.get(("bump", 1)):
            ordinary = bar.surprise(survey.departures(("bump", 1)).sizes) - allowance
            surprises = np.clip(ordinary, 0, max(cut - SECOND_LOOK, 0))
        for event in events:
            surprises[event.points] = np.maximum(surprises[event.points], event.surprise)
            if event.surprise > cut:
                own = event.points[point_rows[event.points] != NO_ROW]
                is_spared[own] = len(own) > LONGEST_FLAGGED
                is_spared[own[:1]] = False
        for event in leaps:
            is_spared[event.points] = False
        surprises[is_spared] = np.minimum(surprises[is_spared], max(cut - SECOND_LOOK, 0))
        survey.course.forget_medians()
        return ColumnReading(watch, survey.course, point_rows, surprises, events, habits, is_spared)

    @property
    def _columns(self) -> list[int]:
        return [watch.column for watch in self.watches]

    @property
    def _remembered(self) -> int:
        longest = max((period for each in self.watches for period in each.form.periods), default=0)
        is_long = any(("bump", WIDTHS[-1]) in each.bars for each in self.watches)
        share = LONG_MEMORY if is_long else LONG_MEMORY // len(self.memory.labels)
        return max(share, SHORT_MEMORY, math.ceil((COMPARED_CYCLES + 1) * longest))

    def _validate_stored(self, width: int) -> None:
        require(self.step > 0 < self.population and len(self.memory.values) == len(self.watches))


def _thinned(readings: list[ColumnReading], cut: float) -> list[ColumnReading]:
    """Spare the longest runs but for their first rows. One that may be a slip keeps its flags."""
    runs = [
        (each, own)
        for each in readings
        for event in each.events
        if event.kind in ("run", "record") and event.surprise > cut
        if len(own := event.points[each.rows[event.points] != NO_ROW]) > LONGEST_WRONG_RUN
    ]
    flags = Counter(row for each in readings for row in each.rows[each.surprises > cut].tolist())
    most = MOST_FLAGGED * max((len(each.rows) for each in readings), default=0)
    for each, own in sorted(runs, key=lambda run: -len(run[1])):
        if len(flags) > most and not each.is_spared[own].any():
            flags -= Counter(each.rows[own[1:]].tolist())
            each.is_spared[own[1:]] = True
            each.surprises[own[1:]] = max(cut - SECOND_LOOK, 0)
    return readings


def _is_cut_off(course: Course) -> Bools:
    """Far from both neighbours, as an end may be although no test can judge it there."""
    values, at = course.track.values, course.track.at
    values, least = (np.log(values), math.log(STEEPEST)) if values.min() > 0 else (course.scaled, 0)
    steps = np.nan_to_num(np.fmin(np.abs(values - at(values, -1)), np.abs(values - at(values, 1))))
    return np.asarray(steps > max(LEAP_FACTOR * np.quantile(steps, 0.99), least))


def _apart(track: Track, events: list[Event], cut: float) -> list[Event]:
    """Each point is part of the first event that flags it. Beside one, a shift is the same news."""
    kept, claimed = [], np.zeros(len(track), bool)
    for event in events:
        near = track.around(event.points[0], SAME_SHIFT, SAME_SHIFT)
        if not claimed[near if event.kind == "shift" else event.points].any():
            kept.append(event)
            claimed[event.points] = event.surprise > cut
    return kept


def _watch(column: int, name: str, survey: Survey) -> Watch:
    track, course = survey.track, survey.course
    ranks = pl.Series(track.values).rank().to_numpy() / len(track) - 0.5
    likeness = np.nanmean(ranks * track.at(ranks, 1)) / np.mean(ranks**2)
    follows = course.form.periods or likeness > max(LEAST_LIKENESS, 2.5 / math.sqrt(len(track)))
    bars = survey.bars()
    if not follows:
        # Then a spike is no more than an extreme value, whose tail another check knows better.
        bars = {test: bar for test, bar in bars.items() if test[1] > 1}
    changes = track.at(track.values, 1) - track.values
    is_moving = np.count_nonzero(np.nan_to_num(changes)) >= FEWEST_POINTS / 2
    return Watch(
        column,
        course.form,
        bars,
        bool(follows and is_moving),
        largest_steps(course),
        longest_rest(track),
        is_running_total(track, name),
    )


def _threads(rows: Rows) -> int | None:
    return rows.n_jobs if len(rows) > 20_000 else 1
