"""Spikes, runs, shifts and changes of spread, sought at widths of 1, 3, 9, ... points."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from oddrow.checks.time.bars import Bar
from oddrow.checks.time.course import Course, Form, Sides
from oddrow.checks.time.track import Track, either, lesser
from oddrow.support.arrays import Bools, Floats, Ints

Kind: TypeAlias = Literal["spike", "run", "record", "shift", "spread", "stuck", "fall"]
Test: TypeAlias = tuple[Literal["bump", "jump", "spread"], int]

WIDTHS = (1, 3, 9, 27, 81)
SPREAD_WIDTH = 27
# The spread must change by this factor to be worth a look.
SPREAD_FACTOR = 2.5
# A shift this near to an entity's end makes the points beyond it the odd ones.
SHORT_END = 4
# A move is shared if this share of the entities make it, each by so many standard deviations.
SHARED, SHARED_SIZE, FEWEST_SHARING = 0.75, 2.0, 3
# A shift makes this share of its way at once.
ABRUPT = 0.6
MOST_EVENTS = 5000
# The points of a stretch must together stand out of their own noise by so many standard errors.
COHERENT = 5.0
# Events are looked into from this far below the cut.
SECOND_LOOK = 1.0
# Real series shift and swell more often than they spike.
HANDICAP = 0.5


class Event(NamedTuple):
    """The odd `points` of a track, the level `expected` there and, for a shift, the one `reached`.

    Levels are scaled and without cycles. `sharing` counts the entities, if most moved alike,
    and `company` the points of its entity that lie in stretches of its size.
    """

    kind: Kind
    points: Ints
    surprise: float
    expected: float = np.nan
    reached: float = np.nan
    spread: float = np.nan
    sharing: int = 0
    company: int = 0


class Departures(NamedTuple):
    """Of the window that starts at each point, in standard deviations."""

    sizes: Floats
    sharing: Ints


@dataclass(frozen=True)
class Survey:
    """Every test of one course."""

    course: Course
    _scales: dict[int, tuple[Sides, Floats]] = field(default_factory=dict)
    _inner: dict[int, Floats] = field(default_factory=dict)
    _departures: dict[Test, Departures] = field(default_factory=dict)

    @property
    def track(self) -> Track:
        return self.course.track

    def bars(self) -> dict[Test, Bar]:
        longest = int(self.track.lengths.max())
        tests: list[Test] = [
            (kind, width) for width in WIDTHS if 3 * width <= longest for kind in ("bump", "jump")
        ]
        tests += [("spread", SPREAD_WIDTH)] * (longest >= 6 * SPREAD_WIDTH)
        bars = {test: Bar.fit(self.departures(test).sizes, test[1]) for test in tests}
        return {test: bar for test, bar in bars.items() if bar}

    def scale(self, width: int) -> tuple[Sides, Floats]:
        """The sides of each window, and the spread of their errors."""
        if width not in self._scales:
            sides = self.course.sides(width)
            self._scales[width] = sides, self._spread(sides.jump(), width)
        return self._scales[width]

    def inner_spread(self, width: int) -> Floats:
        """Between two sides a window is foretold more closely than from one."""
        if width not in self._inner:
            sides, spread = self.scale(width)
            errors = sides.inner - (sides.early + sides.late) / 2
            self._inner[width] = np.minimum(self._spread(errors, width), spread)
        return self._inner[width]

    def _spread(self, errors: Floats, width: int) -> Floats:
        """Wide windows are too few to show where the noise swells, but single points do."""
        spread = self.course.spread(errors, width)
        return spread if width == 1 else np.maximum(spread, self.inner_spread(1) / np.sqrt(width))

    def departures(self, test: Test) -> Departures:
        if test not in self._departures:
            kind, width = test
            sides, spread = (self._noise if kind == "spread" else self).scale(width)
            sizes = (
                sides.bump() / self.inner_spread(width) if kind == "bump" else sides.jump() / spread
            )
            if width == 1:
                # Across a gap in time, more can happen.
                ticks, at = self.track.ticks, self.track.at
                gaps = ticks - at(ticks, -1)
                sizes /= np.sqrt(np.fmax(np.fmin(gaps, at(gaps, 1)) if kind == "bump" else gaps, 1))
            self._departures[test] = self.unshared(sizes)
        return self._departures[test]

    def events(self, bars: dict[Test, Bar], cut: float) -> Iterator[Event]:
        """One that passes the cut claims its points from the tests that follow.

        Stretches come before the spikes within them and the shifts at their ends.
        """
        claimed, track = np.zeros(len(self.track), bool), self.track
        locate = {"bump": self.bump, "jump": self.shift, "spread": self._swell}
        for test in sorted(bars, key=lambda each: (each[0], each[1] * (-1) ** (each[0] == "bump"))):
            (kind, width), (sizes, sharing) = test, self.departures(test)
            if kind == "jump":
                spread = self.scale(width)[1]
                sizes = self.lasting(sizes * spread, width) / spread
            surprises = bars[test].surprise(sizes) - self._handicap(test)
            peaks = np.flatnonzero(surprises >= cut - SECOND_LOOK * (width == 1))
            reach = max(width, self.course.form.reach // 2, 2)
            span = (0, width - 1) if kind == "bump" else (reach, reach)
            for peak in peaks[np.argsort(-surprises[peaks], kind="stable")][:MOST_EVENTS].tolist():
                if claimed[track.around(peak, *span)].any():
                    continue
                event = locate[kind](peak, width, float(surprises[peak]))
                if kind != "bump" and claimed[track.around(event.points[0], *span)].any():
                    continue
                if width > 1 and event.kind in ("spike", "run") and not self._is_coherent(event):
                    continue
                if event.surprise > cut:
                    claimed[event.points] = True
                    if sharing[peak]:
                        claimed |= np.isin(track.ticks, track.ticks[event.points]) & (
                            kind != "bump" or width > 1
                        )
                if event.surprise > 0:
                    yield event._replace(sharing=int(sharing[peak]))

    def _is_coherent(self, event: Event) -> bool:
        """A median can flip between two readings, or drift where the noise has swollen."""
        points = event.points
        span = int(points[-1] - points[0]) + 1
        size = abs(np.median(self.course.adjusted[points]) - event.expected)
        balance = (2 * len(points) - span) / np.sqrt(span)
        return bool(size * balance > COHERENT * np.median(self.inner_spread(1)[points]))

    def _handicap(self, test: Test) -> Floats | float:
        """An entity's first and last points are few, and only a jump can show them to be odd."""
        if test == ("jump", 1):
            is_end = (self.track.before == 1) | (self.track.after == 0)
            return np.where(is_end, 0.0, HANDICAP)
        # A stretch that passes by chance costs as many false flags as it has points.
        return float(np.log10(test[1])) if test[0] == "bump" else HANDICAP

    def bump(self, start: int, width: int, surprise: float) -> Event:
        """The stretch around the window that is, on balance, nearer to it than to its sides."""
        sides, spread = self.scale(width)[0], self.inner_spread(width)
        expected = float(np.nanmean([sides.early[start], sides.late[start]]))
        points = np.array([start])
        if width > 1:
            near = self.track.around(start, width, 2 * width - 1)
            edge = (
                sides.inner[start]
                - lesser(*(sides.inner[start] - each[start] for each in sides[1:])) / 2
            )
            leans = np.sign((self.course.adjusted[near] - edge) * (sides.inner[start] - expected))
            totals, centre = np.cumsum(np.append(0, leans)), start + width // 2 - near.start
            first = centre - int(totals[centre::-1].argmin())
            points = near.start + np.arange(
                first, centre + 2 + int(totals[centre + 1 :].argmax()) - 1
            )
            points = (
                points[leans[points - near.start] > 0]
                if leans[points - near.start].max() > 0
                else points
            )
        kind: Kind = "run" if len(points) > 1 else "spike"
        return Event(kind, points, surprise, expected, spread=float(spread[start]))

    def shift(self, start: int, width: int, surprise: float) -> Event:
        sides, spread = self.scale(width)
        old, new = float(sides.early[start]), float(sides.inner[start])
        point = self.turning_point(self.course.adjusted, start, width, old, new)
        if self.track.before[start] == 1 or not self.track.after[start]:
            point = start
        if width > 3:
            near = self.scale(width // 3)[0]
            surprise *= (near.inner[point] - near.early[point]) / (new - old) > ABRUPT
            old, new = float(near.early[point]), float(near.inner[point])
        before, after = int(self.track.before[point]), int(self.track.after[point]) + 1
        if min(before, after) > min(SHORT_END, max(1, (before + after) // 4)):
            return Event("shift", np.array([point]), surprise, old, new, float(spread[start]))
        points = np.arange(point - before, point) if before < after else point + np.arange(after)
        expected = float(self.scale(1)[0].late[point - 1]) if before < after else old
        kind: Kind = "run" if len(points) > 1 else "spike"
        return Event(kind, points, surprise, expected, spread=float(spread[start]))

    def _swell(self, start: int, width: int, surprise: float) -> Event:
        sides = self._noise.scale(width)[0]
        old, new = float(sides.early[start]), float(sides.inner[start])
        point = self.turning_point(self._noise.course.adjusted, start, width, old, new)
        is_large = abs(new - old) > np.log(SPREAD_FACTOR)
        return Event("spread", np.array([point]), surprise * is_large, old, new)

    def turning_point(self, values: Floats, start: int, width: int, old: float, new: float) -> int:
        """The first point that belongs to the new level."""
        if (width := max(width, self.course.form.reach // 2)) == 1:
            return start
        near = self.track.around(start, width, width)
        progress = np.clip((values[near] - old) / (new - old or 1), -1, 2)
        return int(near.start) + 1 + int(np.cumsum(progress - 0.5)[:-1].argmin())

    def lasting(self, jumps: Floats, width: int) -> Floats:
        """As much of each jump as the next wider windows bear out."""
        at, sides = self.track.at, self.scale(width)[0]
        wide = self.course.medians(3 * width)
        late, early = either(wide, sides.inner), either(at(wide, -3 * width), sides.early)
        if width == 1:
            # A first point is judged by those after it.
            jumps = np.where(
                self.track.before == 1, lesser(jumps, at(sides.late - sides.inner, -1)), jumps
            )
        # A trend can hide up to this much of a step from the wider windows.
        return lesser(jumps, 1.5 * (late - early))

    def unshared(self, sizes: Floats) -> Departures:
        """Where most entities move alike, the middle one stands for all."""
        sharing = np.zeros(len(sizes), np.int64)
        if len(self.track.starts) < FEWEST_SHARING:
            return Departures(sizes, sharing)
        moments = self.track.moments
        present = np.bincount(moments, ~np.isnan(sizes))
        moved = np.maximum(*(np.bincount(moments, each > SHARED_SIZE) for each in (sizes, -sizes)))
        is_shared: Bools = moved >= np.maximum(SHARED * present, FEWEST_SHARING)
        points = np.flatnonzero(is_shared[moments] & ~np.isnan(sizes))
        if not len(points):
            return Departures(sizes, sharing)
        points = points[np.lexsort((sizes[points], moments[points]))]
        counts = present[is_shared].astype(np.int64)
        middles = points[np.cumsum(counts) - (counts + 1) // 2]
        common = sizes[middles]
        sizes, each = sizes.copy(), np.repeat(common, counts)
        sizes[points] = (sizes[points] - each) / np.maximum(np.abs(each) / 2, 1)
        sizes[middles], sharing[middles] = common, moved[is_shared]
        return Departures(sizes, sharing)

    @cached_property
    def _noise(self) -> "Survey":
        """Of the logarithm of the local spread."""
        sides, spread = self.scale(1)
        track = self.track
        errors = np.minimum(np.abs(np.nan_to_num(sides.error())), 6 * spread)
        floor = 0.05 * track.spread(track.total(spread) / track.lengths)
        sizes = track.near(errors, 3) / track.near(np.ones(len(track)), 3)
        return Survey(Course(track.of(np.log(sizes + floor)), Form()))
