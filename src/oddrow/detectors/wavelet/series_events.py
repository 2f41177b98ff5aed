"""Spikes and level shifts in one series, from its undecimated wavelet details."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pywt
from scipy import ndimage

from oddrow.detectors.per_column.robust_spread import medians_and_spreads
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require_indices, require_shape

# Symmetric wavelets peak at a spike, and an antisymmetric one at a shift. All are blind to a
# straight trend, and the longer ones to a smooth curve.
SPIKE_WAVELETS, SHIFT_WAVELET = ("bior2.2", "bior4.4"), "rbio3.3"
MOST_ROUNDS = 25
# Near an event, anything under this share of its size is what its removal left behind.
ECHO = 0.3
# An event's shape is fitted to the rows this near a peak, at these distances from it.
HALF_WINDOW, OFFSETS = 5, np.arange(-2, 3)


class Probe(NamedTuple):
    """A detail filter, scaled to give an event's size when tap `center` is on its row."""

    taps: Floats
    center: int
    is_shift: bool

    def sizes(self, values: Floats) -> Floats:
        """For every row, the size of an event there; NaN where the filter overhangs an end."""
        sizes = np.full(len(values), np.nan)
        if len(values) >= len(self.taps):
            inner = np.correlate(values, self.taps)
            sizes[self.center : self.center + len(inner)] = inner
        return sizes


@cache
def probes(levels: int) -> tuple[Probe, ...]:
    found = []
    wanted = [(name, 1) for name in SPIKE_WAVELETS]
    for name, level in wanted + [(SHIFT_WAVELET, level + 1) for level in range(levels)]:
        impulse = np.eye(1, 32 << level, 16 << level)[0]
        taps = np.trim_zeros(pywt.swt(impulse, name, level)[0][1])
        is_shift, center = name == SHIFT_WAVELET, len(taps) // 2
        gain = taps[center:].sum() if is_shift else taps[center]
        found.append(Probe(taps / gain, center, is_shift))
    return tuple(found)


def longest_probe(levels: int) -> int:
    return max(len(probe.taps) for probe in probes(levels))


class Events(NamedTuple):
    """For every row: its score, and the size and kind of the event that would explain it."""

    scores: Floats
    sizes: Floats
    is_shift: Bools

    @classmethod
    def none(cls, rows: int) -> "Events":
        return cls(np.zeros(rows), np.zeros(rows), np.zeros(rows, bool))


@dataclass(frozen=True)
class SeriesNoise:
    """The median and robust spread of each probe's output, in multiples of `unit`."""

    levels: int
    unit: float
    medians: Floats
    spreads: Floats

    @classmethod
    def fit(cls, values: Floats, levels: int) -> "SeriesNoise":
        unit = float(np.abs(values).max()) or 1.0
        medians, spreads = np.zeros((2, len(probes(levels))))
        # Details finer than this are the rounding of the values, or of the filters' taps.
        finest = 1e-9 * (float(np.median(np.abs(values))) / unit or 1.0)
        rounding = _resolution(values / unit) / np.sqrt(12)
        for at, probe in enumerate(probes(levels)):
            # One event must not fill most of the details that the spread is taken from.
            if at and len(values) < 3 * len(probe.taps):
                spreads[at] = np.inf
                continue
            sizes = probe.sizes(values / unit)
            median, spread = medians_and_spreads(sizes[None, ~np.isnan(sizes)], finest, finest)
            medians[at] = median[0]
            spreads[at] = max(spread[0], rounding * float(np.linalg.norm(probe.taps)))
        return cls(levels, unit, medians, spreads)

    def events(self, values: Floats, threshold: float) -> Events:
        """An event echoes in the details around it, so the strongest ones are taken out of the
        series in turn, and the rows near them are judged on what remains.
        """
        values = np.clip(values, -1e150 * self.unit, 1e150 * self.unit) / self.unit
        found = Events.none(len(values))
        window = longest_probe(self.levels) | 1
        for _ in range(MOST_ROUNDS):
            fine, coarse = self._strongest(values, threshold)
            nearby = ndimage.maximum_filter1d(np.abs(found.sizes), window)
            for each in (fine, coarse):
                each.scores[(np.abs(each.sizes) < ECHO * nearby) & (each.scores > threshold)] = 0
            # A coarse probe blurs neighbouring events together, so it waits for the fine ones.
            coarse.scores[ndimage.maximum_filter1d(fine.scores, window) > threshold] = 0
            taken = _pin_down(values, fine, _peaks(fine.scores, window, threshold))
            faint = _peaks(coarse.scores, window, threshold)
            for mine, theirs in zip(taken, coarse, strict=True):
                mine[faint] = theirs[faint]
            if not taken.scores.any():
                break
            _keep_stronger(found, taken)
            values -= np.where(taken.is_shift, 0, taken.sizes)
            values -= np.cumsum(np.where(taken.is_shift, taken.sizes, 0))
        _keep_stronger(found, fine)
        _keep_stronger(found, coarse)
        return found._replace(sizes=found.sizes * self.unit)

    def _strongest(self, values: Floats, threshold: float) -> tuple[Events, Events]:
        """The strongest answer for each row among the first-level probes, and among the rest."""
        fine, coarse = Events.none(len(values)), Events.none(len(values))
        for at, probe in reversed(list(enumerate(probes(self.levels)))):
            sizes = probe.sizes(values) - self.medians[at]
            scores = np.abs(sizes) / self.spreads[at]
            own = Events(scores, sizes, np.broadcast_to(probe.is_shift, len(values)))
            _keep_stronger(fine if at <= len(SPIKE_WAVELETS) else coarse, own)
        # A spike at an end shows in the second difference next to it, and in none further in.
        for end, near, far, around in ((0, 1, 2, slice(8)), (-1, -2, -3, slice(-8, None))):
            if abs(sizes[far]) < abs(sizes[near]) / 3:
                fine.scores[end], fine.sizes[end] = scores[near], -2 * sizes[near]
                if scores[near] > threshold:
                    fine.scores[end] = 1.001 * fine.scores[around].max()
        return fine, coarse

    def _validate_stored(self, width: int) -> None:
        require_indices(self.levels, 9, 1)
        require_shape((len(probes(self.levels)),), self.medians, self.spreads)


def _peaks(scores: Floats, window: int, threshold: float) -> Ints:
    """Of tied peaks within reach of each other, only the first."""
    peaks = np.flatnonzero(
        (scores > threshold) & (scores == ndimage.maximum_filter1d(scores, window))
    )
    return peaks[np.diff(peaks, prepend=-window) > window // 2]


@cache
def _shapes() -> Floats:
    """Spikes, then shifts, at each of OFFSETS in a window, less what a polynomial can mimic."""
    places = np.arange(-HALF_WINDOW, HALF_WINDOW + 1)
    shapes = np.vstack([places == OFFSETS[:, None], places >= OFFSETS[:, None]]).astype(float)
    smooth = np.linalg.qr(np.vander(places / HALF_WINDOW, 4))[0]
    rough: Floats = shapes - shapes @ smooth @ smooth.T
    return rough


def _pin_down(values: Floats, now: Events, peaks: Ints) -> Events:
    """Only the events at `peaks`. An event rings in every probe, so the shape that best fits
    its surroundings settles its row, kind and size.
    """
    scores, sizes, is_shift = (part[peaks] for part in now)
    inner = np.flatnonzero((peaks >= HALF_WINDOW) & (peaks < len(values) - HALF_WINDOW))
    windows = values[peaks[inner, None] + np.arange(-HALF_WINDOW, HALF_WINDOW + 1)]
    energies = np.square(_shapes()).sum(axis=1)
    fitted = (windows - windows[:, :1]) @ _shapes().T / energies
    best = (np.abs(fitted) * np.sqrt(energies)).argmax(axis=1)
    rows = peaks.copy()
    rows[inner] += OFFSETS[best % len(OFFSETS)]
    sizes[inner], is_shift[inner] = fitted[np.arange(len(best)), best], best >= len(OFFSETS)
    taken = Events.none(len(values))
    taken.scores[rows], taken.sizes[rows], taken.is_shift[rows] = scores, sizes, is_shift
    return taken


def _resolution(values: Floats) -> float:
    """The step to which the values are rounded, if the series often moves by just that much."""
    steps = np.abs(np.diff(values))
    steps = steps[steps > 0]
    is_smallest = steps < 1.001 * steps.min(initial=np.inf)
    is_rounded = is_smallest.sum() >= 4 and len(steps) < 0.8 * len(values)
    return float(steps.min()) if is_rounded else 0.0


def _keep_stronger(kept: Events, other: Events) -> None:
    is_stronger = other.scores > kept.scores
    for mine, theirs in zip(kept, other, strict=True):
        np.copyto(mine, theirs, where=is_stronger)
