"""A value that leaves its neighbours by far more than the column ever moves in one step.

This needs no model of the noise, so it also serves short series and steep curves.
"""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.time.course import Course
from oddrow.checks.time.events import Event, Survey
from oddrow.checks.time.slips import LEVEL_LEAP, NEIGHBOURS, TRUE_LEAP, Slips
from oddrow.checks.time.timestamps import ON_BEAT
from oddrow.checks.time.track import Track, either, lesser
from oddrow.support.arrays import Floats

LEAP_FACTOR = 2.0
FEWEST_STEPS, FEWEST_MOVES = 25, 5
# More than these are the tail of their column, which another check knows better.
MOST_LEAPS = 20
# So many usual steps are some ten standard deviations.
CLEAR_STEPS = 4.0


def largest_steps(course: Course) -> tuple[float, float]:
    """In the column's own units and on its scale; infinite where too few steps are known."""
    return _largest_step(course.track), _largest_step(course.track.of(course.scaled))


def leap_events(survey: Survey, largest: tuple[float, float], cut: float) -> Iterator[Event]:
    course, track = survey.course, survey.track
    # A later batch may move more throughout than the fitted rows did.
    own = np.nan_to_num(largest_steps(course), posinf=0)
    plain, scaled = np.maximum(largest, own)
    ratios = np.maximum(_leaps(track) / plain, _leaps(track.of(course.scaled)) / scaled)
    for point in np.flatnonzero(ratios > LEAP_FACTOR).tolist():
        yield survey.bump(point, 1, cut + 0.1 + float(np.log10(ratios[point] / LEAP_FACTOR)))


def steady_leaps(survey: Survey, cut: float, has_records: bool) -> Iterator[Event]:
    """In a steady series with a regular beat, a few holidays do not hide each other.

    If it `has_records`, its bursts are left to those, which miss a closure: that is never far.
    """
    track, slips = survey.track, Slips(survey.course, 0)
    on_beat = np.count_nonzero(np.diff(track.ticks) == 1)
    if on_beat < ON_BEAT * len(track) or survey.course.has_negatives:
        return
    is_far = slips.sizes < -TRUE_LEAP if has_records else np.abs(slips.sizes) > LEVEL_LEAP
    points = np.flatnonzero(is_far & (track.values > 0))
    for point in points.tolist() if len(points) <= MOST_LEAPS else ():
        size, near = float(slips.sizes[point]), track.around(point, NEIGHBOURS, NEIGHBOURS)
        # Where a series nears zero, any step is a large factor.
        is_low = track.values[point] / 10**size < np.median(np.abs(track.values[near])) / 2
        if not is_low and 0 < slips.usual_step(point) < abs(size) / CLEAR_STEPS:
            yield survey.bump(point, 1, cut + abs(size))


def _leaps(track: Track) -> Floats:
    """How far each value lies beyond both neighbours or, at an end, beyond the nearest two."""
    values, at = track.values, track.at
    early, late = either(at(values, -1), at(values, 2)), either(at(values, 1), at(values, -2))
    return np.nan_to_num(np.abs(lesser(values - early, values - late)))


def _largest_step(track: Track) -> float:
    """But for those to and from the largest leap."""
    steps = np.abs(track.values - track.at(track.values, -1))
    top = int(_leaps(track).argmax())
    steps[top : top + 2] = np.nan
    steps = steps[~np.isnan(steps)]
    is_known = len(steps) >= FEWEST_STEPS and np.count_nonzero(steps) >= FEWEST_MOVES
    return float(steps.max()) if is_known else np.inf
