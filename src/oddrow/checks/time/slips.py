"""Is a value that is many times its neighbours, or a fraction of them, a slip or a true event?

True leaps have kin of other sizes: a shoulder, another burst, another entity at that moment.
Slips come alone or all by one factor, which is mostly a power of ten.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import polars as pl

from oddrow.checks.evidence import Expected
from oddrow.checks.time.course import Course
from oddrow.checks.time.events import Event
from oddrow.checks.time.track import lesser
from oddrow.support.arrays import Floats, Ints

LONGEST_WRONG_RUN = 5
# All sizes are in powers of ten. A value leaps from the first. Promotions and wars reach the
# second, and a closure the third, which is not far from selling nothing.
LEAP, TRUE_LEAP, TRUE_DIP = math.log10(1.8), math.log10(9), math.log10(300)
# Nine in ten steps of a steady series are within the first. Within the second, it is a level, such
# as a population, which neither closes nor has a good day: the third is then too much.
STEADY, LEVEL, LEVEL_LEAP = math.log10(1.25), math.log10(1.03), math.log10(3)
# Bursts have so heavy a tail that one vouches for others up to this many times its size.
KIN_REACH = 2.5
# Two sizes are the same within this many usual steps.
SAME_SIZE = 1.5
# An outage, a holiday or a strike can fill a step of up to so many days.
LONGEST_CLOSURE = 32
# Over longer steps, a true rise is within so many usual ones.
YEARLY_STEPS = 15
# A count may fall to so few from any level.
HANDFUL = 10
NEIGHBOURS = 100


class Nature(Enum):
    SLIP = auto()
    EVENT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Slips:
    """`days` is the length of a step, or 0 where the clock has no calendar."""

    course: Course
    days: float

    def nature(self, event: Event, point: int, usual: float) -> Nature:
        track = self.course.track
        value = float(track.values[point])
        # A change or a balance can pass through zero, so it can be any number of times smaller.
        if usual <= 0 or value <= 0 or (self.course.has_negatives and value < usual):
            return Nature.UNKNOWN
        size = math.log10(value / usual)
        if abs(size) < LEAP:
            return Nature.UNKNOWN
        step = self.usual_step(point)
        if abs(size) < KIN_REACH * self._largest_kin(point, size, step):
            return Nature.EVENT
        if step > LEVEL and not self._is_beyond_events(point, size, step):
            return Nature.EVENT
        is_short = len(event.points) <= LONGEST_WRONG_RUN and not event.sharing
        # A cycle may mislead, so the value must be far from its neighbours too.
        beside = track.around(point, len(event.points), len(event.points))
        sides = track.values[np.setdiff1d(np.arange(beside.start, beside.stop), event.points)]
        is_far = np.abs(np.log10(np.append(sides[sides > 0], usual) / value)).min() > LEVEL_LEAP
        is_lone = event.company <= 2 * LONGEST_WRONG_RUN
        return Nature.SLIP if is_short and is_far and is_lone and step < STEADY else Nature.UNKNOWN

    def narrowed(self, expected: Expected, point: int) -> Expected:
        """Wide windows are foretold too loosely to tell a factor of 500,000 from a million."""
        (low, usual, high), room = expected, 10 ** (2 * SAME_SIZE * self.usual_step(point))
        return Expected(max(low, usual / room), usual, min(high, usual * room))

    @cached_property
    def sizes(self) -> Floats:
        """How far each value lies from the median around it, both with its cycles and without."""
        course, track = self.course, self.course.track
        median = pl.col("x").rolling_median(2 * LONGEST_WRONG_RUN + 1, center=True, min_samples=1)
        plain = track.statistic(track.values, median)
        cyclic = course.form.unscaled(track.statistic(course.adjusted, median) + course.seasons)
        with np.errstate(all="ignore"):
            sizes = lesser(np.log10(track.values / plain), np.log10(track.values / cyclic))
        # A zero is a closure, and a rise from nothing has no size.
        return np.nan_to_num(sizes, posinf=0, neginf=-TRUE_DIP / KIN_REACH)

    @cached_property
    def leaping(self) -> Ints:
        return np.flatnonzero(np.abs(self.sizes) > LEAP)

    def usual_step(self, point: int) -> float:
        """What nine in ten steps around the point stay within, apart from the largest two.

        The cycles are taken out, unless that makes them larger.
        """
        course, near = self.course, self.course.track.around(point, NEIGHBOURS, NEIGHBOURS)
        values = np.array([course.track.values[near], course.form.unscaled(course.adjusted[near])])
        with np.errstate(all="ignore"):
            steps = np.nan_to_num(np.abs(np.log10(values[:, 1:] / values[:, :-1])), nan=np.inf)
        count = steps.shape[1] - 2
        return float(np.sort(steps)[:, int(0.9 * count)].min()) if count > 2 else math.inf

    def _largest_kin(self, point: int, size: float, step: float) -> float:
        """Among leaps the same way, in its entity, at its moment, or like it at an entity's end."""
        track, others = self.course.track, self.leaping
        is_kin = track.entities[others] == track.entities[point]
        is_kin |= track.ticks[others] == track.ticks[point]
        if self._is_end(point):
            is_kin |= self._is_end(others)
        sizes = self.sizes[others[is_kin & (others != point)]] * np.sign(size)
        # Both sizes are blurred by the noise, and the median by the leaps.
        is_alike = np.abs(sizes - abs(size)) < 3 * SAME_SIZE * min(step, STEADY / 2)
        is_alike |= _is_power(sizes, 2 * step) & _is_power(size, step)
        return float(sizes[~is_alike].max(initial=0))

    def _is_beyond_events(self, point: int, size: float, step: float) -> bool:
        if _is_power(size, step):
            return True
        # A whole year is seldom so much better than both its neighbours.
        if size > 0 and self.days > LONGEST_CLOSURE and size > max(LEVEL_LEAP, YEARLY_STEPS * step):
            return True
        # An entity's first or last step may be only partly filled.
        if size > 0 or not (self.days < LONGEST_CLOSURE or self._is_end(point)):
            return abs(size) > TRUE_LEAP
        value = float(self.course.track.values[point])
        return -size - math.log10(1 + HANDFUL * value.is_integer() / value) > TRUE_DIP

    def _is_end(self, points: Ints | int) -> np.ndarray:
        track = self.course.track
        return np.asarray(np.minimum(track.before[points], track.after[points]) == 0)


def _is_power(sizes: Floats | float, step: float) -> np.ndarray:
    """In a series that is not steady, any size would pass for one."""
    powers = np.rint(sizes)
    return np.asarray((powers != 0) & (np.abs(sizes - powers) < SAME_SIZE * min(step, STEADY / 2)))
