"""A shift of a steady level that is small beside the noise: means show it sooner than medians."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import polars as pl

from oddrow.checks.time.events import ABRUPT, Event, Survey
from oddrow.checks.time.track import either

WIDTHS = (8, 24, 72)
# The two means differ by so many standard errors, and by so many once a slope is allowed for.
LEAST_ERRORS, BEYOND_SLOPE = 5.5, 3.0


def step_events(survey: Survey, cut: float) -> Iterator[Event]:
    """Only for a column whose level is best told from many neighbours."""
    course, track, at = survey.course, survey.track, survey.track.at
    if course.form.reach == 1:
        return
    sides, noise = survey.scale(1)[0], survey.inner_spread(1)
    level = either(at(course.medians(9), -4), sides.expected())
    sums = np.cumsum(
        np.nan_to_num(
            np.clip(course.adjusted, level - 3 * noise, level + 3 * noise) - course.adjusted[0]
        )
    )
    claimed = np.zeros(len(track), bool)
    for width in (each for each in WIDTHS if 2 * each < track.lengths.max()):
        half = width // 2
        means = (at(sums, half - 1) - at(sums, -1)) / half
        first, second, third, fourth = (at(means, each * half) for each in (-2, -1, 0, 1))
        steps = (third + fourth - first - second) / 2
        errors = noise * np.sqrt(2 / width)
        # A true step, or two, must not be taken for wandering.
        share = 1 - max(5 * width / track.lengths.max(), 0.005)
        if share > 0.25:
            wandering = track.statistic(np.abs(steps), pl.col("x").quantile(share))
            errors = np.fmax(errors, wandering / NormalDist().inv_cdf((1 + share) / 2))
        abrupt = 1.5 * (third - second) - 0.5 * (fourth - first)
        is_abrupt = abrupt * np.sign(steps) > np.maximum(
            BEYOND_SLOPE * np.sqrt(5) * errors, ABRUPT * np.abs(steps)
        )
        sizes, sharing = survey.unshared(steps / errors)
        peaks = np.flatnonzero((np.abs(sizes) > LEAST_ERRORS) & is_abrupt)
        for peak in peaks[np.argsort(-np.abs(sizes[peaks]), kind="stable")].tolist():
            if claimed[track.around(peak, width, width)].any():
                continue
            old = float(first[peak] + second[peak]) / 2 + course.adjusted[0]
            new = old + float(steps[peak])
            point = survey.turning_point(course.adjusted, peak, half, old, new)
            claimed[point] = True
            if sharing[peak]:
                claimed |= track.ticks == track.ticks[point]
            surprise = cut + 0.1 + float(np.log10(abs(sizes[peak]) / LEAST_ERRORS))
            yield Event("shift", np.array([point]), surprise, old, new, sharing=int(sharing[peak]))
