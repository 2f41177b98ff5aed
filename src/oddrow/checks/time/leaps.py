"""A value that leaves its neighbours by far more than the column ever moves in one step.

This needs no model of the noise, so it also serves short series and steep curves.
"""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.time.course import Course
from oddrow.checks.time.events import Event, Survey
from oddrow.checks.time.track import Track, either, lesser
from oddrow.support.arrays import Floats

LEAP_FACTOR = 2.0
FEWEST_STEPS, FEWEST_MOVES = 25, 5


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
