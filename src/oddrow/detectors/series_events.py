"""Spikes and level shifts in one series, from its undecimated wavelet details."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pywt
from scipy import ndimage

from oddrow.arrays import Bools, Floats
from oddrow.detectors.robust_spread import medians_and_spreads

# Symmetric wavelets peak at a spike, and an antisymmetric one at a shift. All are blind to a
# straight trend, and the longer ones to a smooth curve.
SPIKE_WAVELETS, SHIFT_WAVELET = ("bior2.2", "bior4.4"), "rbio3.3"
MOST_ROUNDS = 25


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
        for at, probe in enumerate(probes(levels)):
            # One event must not fill most of the details that the spread is taken from.
            if at and len(values) < 5 * len(probe.taps):
                spreads[at] = np.inf
                continue
            sizes = probe.sizes(values / unit)
            median, spread = medians_and_spreads(sizes[None, ~np.isnan(sizes)], finest, finest)
            medians[at], spreads[at] = median[0], spread[0]
        return cls(levels, unit, medians, spreads)

    def events(self, values: Floats, threshold: float) -> Events:
        """An event echoes in the details around it, so the strongest ones are taken out of the
        series in turn, and the rows near them are judged on what remains.
        """
        values = np.clip(values, -1e150 * self.unit, 1e150 * self.unit) / self.unit
        found = Events(*np.zeros((2, len(values))), np.zeros(len(values), bool))
        reach = longest_probe(self.levels) // 2
        for _ in range(MOST_ROUNDS):
            now = self._strongest(values)
            peaks = now.scores >= ndimage.maximum_filter1d(now.scores, 2 * reach + 1)
            peaks &= now.scores > threshold
            if not peaks.any():
                break
            _keep_stronger(found, now, peaks)
            values -= np.where(peaks & ~now.is_shift, now.sizes, 0)
            values -= np.cumsum(np.where(peaks & now.is_shift, now.sizes, 0))
        _keep_stronger(found, now, np.ones(len(values), bool))
        return found._replace(sizes=found.sizes * self.unit)

    def _strongest(self, values: Floats) -> Events:
        best = Events(*np.zeros((2, len(values))), np.zeros(len(values), bool))
        for at, probe in enumerate(probes(self.levels)):
            sizes = probe.sizes(values) - self.medians[at]
            scores = np.abs(sizes) / self.spreads[at]
            if at == 0:
                _judge_ends(sizes, scores)
            own = Events(scores, sizes, np.broadcast_to(probe.is_shift, len(values)))
            _keep_stronger(best, own, np.ones(len(values), bool))
        return best


def _keep_stronger(kept: Events, other: Events, allowed: Bools) -> None:
    is_stronger = allowed & (other.scores > kept.scores)
    for mine, theirs in zip(kept, other, strict=True):
        np.copyto(mine, theirs, where=is_stronger)


def _judge_ends(sizes: Floats, scores: Floats) -> None:
    """A spike at an end shows in the second difference next to it, and in none further in."""
    if len(sizes) >= 4:
        for end, near, far in ((0, 1, 2), (-1, -2, -3)):
            if abs(sizes[far]) < abs(sizes[near]) / 4:
                sizes[end], scores[end], scores[near] = -2 * sizes[near], scores[near], scores[far]
                sizes[near] = 0
