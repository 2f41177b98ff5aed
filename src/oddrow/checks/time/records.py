"""In a long series: a departure from the slow level that is larger than any before it.

Load, traffic and demand have such heavy tails that no burst is improbable. The first of its size
is news all the same, and later ones have a precedent.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from oddrow.checks.time.bars import LONG_SERIES
from oddrow.checks.time.course import Course
from oddrow.checks.time.events import Event, Survey
from oddrow.checks.time.precedents import ALIKE
from oddrow.checks.time.track import Track, either
from oddrow.support.arrays import Bools, Floats

SLOW_WIDTH, SHIFT_WIDTH = 729, 27
WIDTHS = (1, 3, 9, 27)
# The opening share of a series, up to so many points, only shows what is usual.
OPENING_SHARE, OPENING_POINTS = 0.15, 750
# A record beats the earlier ones by this factor, and is further out than normal noise goes.
MARGIN, LEAST_SIZE, LEAST_RELATIVE = 1.2, 5.0, 3.5
# The 0.9 quantile of the size of a standard normal variable.
NORMAL_QUANTILE = 1.645


def record_events(survey: Survey, cut: float) -> Iterator[Event]:
    course, track = survey.course, survey.track
    if track.lengths.max() < LONG_SERIES:
        return
    level, drift = _slow_level(course)
    form, seasonal = course.form, level + course.seasons
    # In the column's own units, but never below what its level makes usual.
    stretch = (
        np.nan_to_num(np.hypot(form.unscaled(seasonal), form.knee), nan=1.0) if form.knee else 1.0
    )
    departures = np.nan_to_num(track.values - form.unscaled(seasonal))
    opening = np.minimum(OPENING_SHARE * track.lengths, OPENING_POINTS)
    claimed = track.before < track.spread(np.where(track.lengths < LONG_SERIES, np.inf, opening))
    rounding = 1e-9 * np.abs(level) + 1e-300
    for width in WIDTHS:
        means = track.near(departures, width // 2) / width
        sizes = np.abs(means)
        spread = stretch * (np.fmax(course.least_spread(1), drift) + rounding)
        spread = np.fmax(spread, _usual(track, sizes))
        if form.knee:
            spread = np.maximum(spread, stretch * _usual(track, sizes / stretch))
            # Noise that is merely multiplicative is normal in logarithms.
            relative = np.abs(track.near(np.nan_to_num(course.adjusted - level), width // 2))
            spread[relative < LEAST_RELATIVE * _usual(track, relative)] = np.inf
        for peak, excess in _records(track, sizes, spread, max(4 * width, 12), claimed):
            near = track.around(peak, width // 2, width // 2)
            points = near.start + np.flatnonzero(departures[near] / means[peak] >= 1 - 1e-6)
            own = departures[track.around(peak, len(track), len(track))]
            company = int(np.count_nonzero(own / means[peak] > 1 / ALIKE))
            yield Event("record", points, cut + excess, float(level[peak]), company=company)
    jumps = survey.scale(SHIFT_WIDTH)[0].jump()
    sizes = np.nan_to_num(np.abs(survey.lasting(jumps, SHIFT_WIDTH)))
    spread = np.maximum(
        _usual(track, np.nan_to_num(np.abs(jumps))), course.least_spread(SHIFT_WIDTH)
    )
    for peak, excess in _records(track, sizes, spread + rounding, 4 * SHIFT_WIDTH, claimed):
        if (event := survey.shift(peak, SHIFT_WIDTH, cut + excess)).surprise:
            yield event


def _records(
    track: Track, sizes: Floats, spread: Floats, apart: int, claimed: Bools
) -> Iterator[tuple[int, float]]:
    """Largest first, with the surprise above the cut. Each claims the points around it."""
    earlier = track.at(track.statistic(sizes, pl.col("x").cum_max()), -apart)
    peaks = np.flatnonzero((sizes > LEAST_SIZE * spread) & (sizes > MARGIN * earlier))
    for peak in peaks[np.argsort(-sizes[peaks], kind="stable")].tolist():
        if not claimed[peak]:
            claimed[track.around(peak, apart, apart)] = True
            yield peak, 0.1 + float(np.log10(sizes[peak] / spread[peak] / LEAST_SIZE))


def _usual(track: Track, sizes: Floats) -> Floats:
    return track.statistic(sizes, pl.col("x").quantile(0.9)) / NORMAL_QUANTILE


def _slow_level(course: Course) -> tuple[Floats, Floats]:
    """The level, and as much error as its own movement may cause."""
    track, medians = course.track, course.medians(SLOW_WIDTH)
    last = np.maximum(track.before + track.after + 1 - SLOW_WIDTH, 0)
    wanted = track.before - SLOW_WIDTH // 2
    starts = np.clip(wanted, 0, last)
    level = medians[np.arange(len(track)) - track.before + starts]
    moves = np.fmin(*(np.abs(track.at(level, each) - level) for each in (-SLOW_WIDTH, SLOW_WIDTH)))
    drift = either(moves, float(np.nanmax(level) - np.nanmin(level))) / 3
    # Near an entity's ends the window cannot be centred, and a trend may have gone on.
    near = course.medians(SHIFT_WIDTH)
    changes = np.nan_to_num(track.at(near, SHIFT_WIDTH) - near)
    slope = np.abs(track.statistic(changes, pl.col("x").median())) / SHIFT_WIDTH
    room = 2 * slope * np.abs(wanted - starts)
    return np.clip(course.adjusted, level - room, level + room), drift
