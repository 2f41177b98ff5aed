"""How far a series strays in its ordinary course, and how surprising a departure is beside that."""

import math
from typing import NamedTuple

import numpy as np

from oddrow.support.arrays import Floats

# Where a normal tail starts, and its scale a little before the cut, in standard deviations.
LEAST_START, LEAST_SCALE = 1.5, 0.36
# That scale counts for this many peaks.
PRIOR_PEAKS = 2
# Departures that exceed the next by this factor are a kind of their own, and set no standard.
STRAY_FACTOR = 3.0
FEWEST_PEAKS = 4
# In a long series with a heavy tail, the scale grows by this much for each tenfold of it. The
# bursts that this lets pass are judged as records instead.
LONG_SERIES, HEAVY = 1000, 2.0


class Bar(NamedTuple):
    """An exponential tail from `start`, where the surprise is `base`.

    It is not bent to suit the largest departures: in a series, those are the events.
    """

    start: float
    scale: float
    base: float

    @classmethod
    def fit(cls, departures: Floats, width: int) -> "Bar | None":
        """From the highest peaks, of which neighbouring windows give one. None if they are few."""
        sizes, block = np.nan_to_num(np.abs(departures)), 2 * width
        known = int(np.count_nonzero(~np.isnan(departures)))
        peaks = np.pad(sizes, (0, -len(sizes) % block)).reshape(-1, block).max(axis=1)
        if width > 1:
            beside = np.pad(peaks, 1)
            peaks[peaks < np.maximum(beside[:-2], beside[2:])] = 0
        count = min(known // block // (3 if width > 1 else 2), 8 + math.isqrt(known // width) // 2)
        if count < FEWEST_PEAKS:
            return None
        kept = min(2 * count, len(peaks))
        peaks = np.sort(np.partition(peaks, -kept)[-kept:])[::-1]
        gaps = peaks[: count - 1] > STRAY_FACTOR * np.maximum(peaks[1:count], 2)
        peaks = peaks[int(np.flatnonzero(gaps).max(initial=-1)) + 1 :][: count + 1]
        peaks = np.maximum(peaks, LEAST_START)
        excess = peaks[:-1] - peaks[-1]
        # The mean of an exponential variable, with its top fifth cut back.
        scale = float(np.minimum(excess, excess[max(count // 5, 1)]).mean()) / 0.8
        scale = (count * scale + PRIOR_PEAKS * LEAST_SCALE) / (count + PRIOR_PEAKS)
        if known >= LONG_SERIES and scale > LEAST_SCALE:
            scale *= 1 + HEAVY * math.log10(scale / LEAST_SCALE)
        return cls(float(peaks[-1]), max(scale, LEAST_SCALE), math.log10(known / count))

    def surprise(self, departures: Floats) -> Floats:
        """Carried down to zero through the bulk."""
        sizes = np.nan_to_num(np.abs(departures))
        above = np.maximum(sizes - self.start, 0) / (self.scale * math.log(10))
        return np.asarray(self.base * np.minimum(sizes / self.start, 1) ** 2 + above)
