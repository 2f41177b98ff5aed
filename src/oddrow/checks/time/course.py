"""The model of a series, for scan, score and chart: a scale, cycles, and a robust local trend."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrow.checks.time.cycles import common_course, find_cycles, season
from oddrow.checks.time.track import Track, either, lesser, middle, typical
from oddrow.support.arrays import Floats
from oddrow.support.stored import require

# The form is chosen on the latest points, or the last entities.
STUDIED_POINTS = 30_000
# The widths of the medians that may stand for the level on each side of a point.
REACHES = (1, 9)
# A common course must cut the errors to this share.
COMMON_GAIN = 0.7
# The local spread comes from this many windows on each side.
LOCAL_WINDOWS = 40
# `typical` of a standard normal variable.
NORMAL_SIZE = 0.676
# The expected band reaches so many standard deviations.
BAND = 3.0
# However smooth a series is, a departure of this share of its usual change is within the noise.
SMOOTHEST, TRUEST_CYCLE = 0.25, 0.08


@dataclass(frozen=True)
class Form:
    """Values are taken as `arcsinh(value / knee)`, which makes changes relative, or as they are if
    the knee is 0. `periods` are in ticks. A point is compared with `reach` points on each side.
    If it `is_common`, the entities have much of their course in common.
    """

    knee: float = 0.0
    periods: tuple[float, ...] = ()
    reach: int = 1
    is_common: bool = False

    @classmethod
    def fit(cls, track: Track, step: float | None) -> "Form":
        track = track.take(slice(-STUDIED_POINTS, None))
        form = cls(_knee(track))
        form = replace(form, periods=find_cycles(track.of(form.scaled(track.values)), step))
        course = Course(track, form)
        if len(track.starts) > 1:
            common = Course(track, replace(form, is_common=True))
            if _roughness(common, 1) < COMMON_GAIN * _roughness(course, 1):
                course = common
        return replace(course.form, reach=min(REACHES, key=lambda each: _roughness(course, each)))

    def scaled(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.knee) if self.knee else values

    def unscaled(self, values: Floats) -> Floats:
        return np.sinh(np.clip(values, -600, 600)) * self.knee if self.knee else values

    def _validate_stored(self, width: int) -> None:
        require(self.reach in REACHES and all(2 <= each < 1e9 for each in self.periods))


class Sides(NamedTuple):
    """For the window that starts at each point: its median, and what the points before it and
    those after it would have that be. NaN where a window leaves its entity.
    """

    inner: Floats
    early: Floats
    late: Floats

    def expected(self) -> Floats:
        return either((self.early + self.late) / 2, either(self.early, self.late))

    def error(self) -> Floats:
        return self.inner - self.expected()

    def jump(self) -> Floats:
        return self.inner - self.early

    def bump(self) -> Floats:
        """How far the window lies beyond both. A step, or a neighbour's spike, gives none."""
        beyond = lesser(self.inner - self.early, self.inner - self.late)
        apart = np.abs(self.early - self.late) + 1e-300
        return np.asarray(beyond * np.minimum(4 * np.abs(beyond), apart) / apart)


@dataclass(frozen=True)
class Course:
    """A track under a form. Widths are powers of 3, so that a median of three builds each."""

    track: Track
    form: Form

    @cached_property
    def scaled(self) -> Floats:
        return self.form.scaled(self.track.values)

    @cached_property
    def has_negatives(self) -> bool:
        return bool((self.track.values < 0).any())

    @cached_property
    def seasons(self) -> Floats:
        seasons = np.zeros(len(self.track))
        for period in self.form.periods:
            seasons += np.nan_to_num(season(self.track.of(self.scaled - seasons), period))
        if self.form.is_common:
            seasons += common_course(self.track.of(self.scaled - seasons))
        return seasons

    @cached_property
    def _medians(self) -> dict[int, Floats]:
        return {1: self.scaled - self.seasons}

    @property
    def adjusted(self) -> Floats:
        """The scaled values without their cycles."""
        return self._medians[1]

    def medians(self, width: int) -> Floats:
        """Of the window that starts at each point: Tukey's median of medians."""
        if width not in self._medians:
            thirds, at = self.medians(width // 3), self.track.at
            self._medians[width] = middle(
                thirds, at(thirds, width // 3), at(thirds, 2 * width // 3)
            )
        return self._medians[width]

    def forget_medians(self) -> None:
        """They take much memory, and are only needed to find events."""
        vars(self)["_medians"] = {1: self.adjusted}

    def sides(self, width: int, reach: int | None = None) -> Sides:
        """Each side is a median, carried along the slope that both sides agree on."""
        at, ticks = self.track.at, self.track.ticks
        reach = reach or max(width, self.form.reach)
        moment, slope = at(ticks, width // 2), self._slopes(width, max(reach, 3))
        early = late = np.full(len(ticks), np.nan)
        # Near an entity's end, a narrower side has to do.
        for span in (each for each in (reach, reach // 3, reach // 9) if each):
            medians, most = self.medians(span), 2.0 * (span + width)
            lead = np.minimum(moment - at(ticks, span // 2 - span), most)
            early = either(early, at(medians, -span) + slope * lead)
            lag = np.minimum(at(ticks, width + span // 2) - moment, most)
            late = either(late, at(medians, width) - slope * lag)
        return Sides(self.medians(width), early, late)

    def band(self, levels: Floats | float = np.nan) -> Floats:
        """The least, expected and greatest value at each point: by its neighbours, or its level."""
        sides = self.sides(1)
        reach = BAND * np.outer([-1, 0, 1], self.spread(sides.error(), 1))
        band = self.form.unscaled(either(levels, sides.expected()) + self.seasons + reach)
        return band if self.has_negatives else np.maximum(band, 0)

    def spread(self, errors: Floats, width: int) -> Floats:
        """The standard deviation of an error at each point: the largest of several estimates.

        They come from the point's entity, from its neighbourhood, and from all the entities.
        """
        track, rounding = self.track, 1e-9 * np.abs(self.scaled).max()
        counts = np.abs(np.nan_to_num(errors)) > rounding
        roots = np.sqrt(np.abs(np.where(counts, errors, 0)))
        usual = track.total(roots) / np.maximum(track.total(counts), 1)
        pooled = np.median(usual[usual > 0]) if usual.any() else 0.0
        reach = LOCAL_WINDOWS * width
        own = track.spread(usual)
        local = (track.near(np.minimum(roots, 3 * own), reach) + 5 * own) / (
            track.near(counts, reach) + 5
        )
        own = track.total(np.minimum(roots, 2.5 * own)) / np.maximum(track.total(counts), 1)
        spread = np.maximum(track.spread(np.maximum(own, pooled)), local) ** 2 / NORMAL_SIZE
        return np.asarray(np.maximum(spread, self.least_spread(width) + rounding + 1e-300))

    def least_spread(self, width: int) -> Floats:
        track, medians = self.track, self.medians(width)
        least = []
        for share, values in ((SMOOTHEST, medians), (TRUEST_CYCLE, self.scaled)):
            roots = np.sqrt(np.abs(np.nan_to_num(track.at(values, width) - values)))
            least.append(share * (track.total(roots) / track.lengths) ** 2)
        return track.spread(np.maximum(*least))

    def _slopes(self, width: int, span: int) -> Floats:
        """The lesser of those before and after each window, so that a step or a peak gives none."""
        at, medians, ticks = self.track.at, self.medians(span), self.track.ticks
        apart = at(ticks, span + span // 2) - at(ticks, span // 2)
        slopes = (at(medians, span) - medians) / np.maximum(apart, 1e-9)
        early = either(at(slopes, -2 * span), at(slopes, width + span))
        late = either(at(slopes, width), at(slopes, -3 * span))
        found = lesser(early, late)
        if span > 3 and np.isnan(found).any():
            return either(found, self._slopes(width, span // 3))
        return np.nan_to_num(found)


def _roughness(course: Course, reach: int) -> float:
    return typical(course.sides(1, reach).error())


def _knee(track: Track) -> float:
    """Changes are relative if that makes them likelier, under Laplace's law."""
    sizes = np.abs(track.values)
    if np.mean(track.values < 0) > 0.01 or np.mean(sizes == 0) > 0.5:
        return 0.0
    knee = float(np.quantile(sizes[sizes > 0], 0.05, method="lower"))
    # Small counts move by whole steps, which are no large relative changes.
    steps = np.diff(np.unique(sizes))
    knee = max(knee / (10 if sizes.all() else 1), 4 * float(steps.min(initial=knee)))
    changes = track.at(track.values, 1) - track.values
    scaled = np.arcsinh(track.values / knee)
    is_change = ~np.isnan(changes) & (changes != 0)
    if not is_change.any():
        return 0.0
    plain, relative = changes[is_change], (track.at(scaled, 1) - scaled)[is_change]
    stretch = np.exp(np.log(np.abs(plain) / np.maximum(np.abs(relative), 1e-300)).mean())
    return knee if _loss(relative) * stretch < _loss(plain) else 0.0


def _loss(changes: Floats) -> float:
    sizes = np.abs(changes - np.median(changes))
    return float(np.minimum(sizes, np.quantile(sizes, 0.98, method="lower")).mean())
