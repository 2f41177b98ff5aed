"""A slow expected value for a chart to draw its limits around, where a level line would mislead."""

import math
from dataclasses import dataclass

import numpy as np

from oddrow.checks.time.course import Course, Form
from oddrow.checks.time.track import Track, either
from oddrow.support.arrays import Floats

FEWEST_POINTS = 20
# The level comes from up to an eighth of the series on each side, so that it follows no event.
SIDES, LONGEST_REACH = 8, 243
# A trend must cut the spread to this share of what a level with one step leaves: a step is for
# the chart to show. A straight line need only beat the step, if its slope is this many errors.
WANDERING, SLOPE_ERRORS = 0.7, 5.0


@dataclass(frozen=True)
class Guide:
    """`sigma` is on the form's scale."""

    form: Form
    sigma: float

    @classmethod
    def fit(cls, track: Track, step: float | None) -> "Guide | None":
        """None for a series with neither a cycle nor a trend."""
        if len(track) < FEWEST_POINTS or not 0 < np.ptp(track.values) < 1e150:
            return None
        course = Course(track, Form.fit(track, step))
        sigma = _spread(course.scaled - _expected(course))
        sigma = max(sigma, float(course.least_spread(1)[0]))
        if not course.form.periods and not _has_trend(track.ticks, course.scaled, sigma):
            return None
        return cls(course.form, sigma)

    def sigmas(self, track: Track) -> Floats:
        """How far each value lies above its expected one."""
        course = Course(track, self.form)
        return (course.scaled - _expected(course)) / self.sigma

    def lines(self, track: Track, sigmas: Floats) -> Floats:
        """So many sigmas from the expected value, as (lines, points)."""
        course = Course(track, self.form)
        lines = self.form.unscaled(_expected(course) + self.sigma * sigmas[:, None])
        return lines if course.has_negatives else np.maximum(lines, 0)


def _expected(course: Course) -> Floats:
    reach = 3 ** int(math.log(max(len(course.track) / SIDES, 3), 3) + 1e-9)
    level = course.sides(1, min(reach, LONGEST_REACH)).expected()
    return either(level, course.adjusted) + course.seasons


def _spread(errors: Floats) -> float:
    """A standard deviation on which no single error has much sway."""
    errors = errors - np.median(errors)
    most = max(3, 0.7 * math.log(len(errors))) * 1.4826 * np.median(np.abs(errors))
    return float(np.sqrt(np.mean(np.minimum(np.abs(errors), most or np.inf) ** 2)))


def _has_trend(ticks: Floats, values: Floats, sigma: float) -> bool:
    count = len(values)
    values = np.clip(values, *np.quantile(values, [0.02, 0.98]))
    values, ticks = values - values.mean(), ticks - ticks.mean()
    sizes = np.arange(1, count)
    total = float(values @ values)
    by_step = float((np.cumsum(values)[:-1] ** 2 * count / (sizes * (count - sizes))).max())
    by_line = float(values @ ticks) ** 2 / float(ticks @ ticks)
    is_line = by_line > max(by_step, SLOPE_ERRORS**2 * (total - by_line) / count)
    return is_line or sigma**2 < WANDERING**2 * (total - by_step) / count
