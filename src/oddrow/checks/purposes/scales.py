"""Columns whose numbers are not quite what they seem: they wrap, or end in noise."""

import math

import numpy as np

from oddrow.checks.purposes.model import Circle, Purpose
from oddrow.checks.purposes.vocabulary import ANGLES, CLOCKS, words
from oddrow.checks.rows import Rows
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats

# Arithmetic in double precision, and writing it out, leaves this many digits intact.
SOUND_DIGITS = 13
DEGREES = 360.0
# Places within so many degrees of each other are in one region.
NEARBY = 10.0
# So many numbers would not all end below 60 by chance.
TELLING_TIMES = 20


def find_circles(sample: Rows, purposes: dict[str, Purpose]) -> dict[str, Circle]:
    """Clock times and angles that reach both ends of their scale, cut opposite to their mean."""
    circles = {}
    for at, column in enumerate(sample.schema.columns):
        period = None if purposes[column.name] in ("code", "time") else _period(sample, at)
        if period is None:
            continue
        values = sample.ordered(at)
        is_signed = period == DEGREES and (values < 0).sum() > (values > period / 2).sum()
        start = -period / 2 if is_signed else 0.0
        inside = values[(values >= start) & (values <= start + period)]
        if len(inside) <= 0.95 * len(values) or inside[-1] - inside[0] < period / 2:
            continue
        mean = np.angle(np.exp(2j * np.pi * inside / period).mean()) * period / (2 * np.pi)
        if is_signed and _has_wrong_sign(inside):
            continue
        seam = start + (float(mean) + period / 2 - start) % period
        circles[column.name] = Circle(start, period, seam)
    return circles


def _has_wrong_sign(degrees: Floats) -> bool:
    """Whether all lie close together but for one or two, which wrapping brings no nearer."""
    if len(degrees) < TELLING_TIMES:
        return False
    middle = degrees[len(degrees) // 2]
    is_far = np.abs(degrees - middle) > NEARBY
    is_mirrored = np.abs(degrees[is_far] + middle) <= NEARBY
    return bool(is_far.sum() <= 2 and is_mirrored.all() and abs(middle) < DEGREES / 2 - 2 * NEARBY)


def _period(sample: Rows, at: int) -> float | None:
    """Of degrees, of a time of day, or of one that is written as a number, such as 2359."""
    column, said = sample.schema.columns[at], words(sample.names[at])
    if column.kind != "number" or column.purpose not in (None, "angle"):
        # A duration can pass a day.
        return 1.0 if column.kind == "time" and not (sample.ordered(at) > 1).any() else None
    if column.purpose or not CLOCKS.isdisjoint(said):
        values = skim(sample.by_column[at], 500)
        minutes = values[values >= 100] % 100
        is_telling = (values > DEGREES).sum() >= TELLING_TIMES
        if is_telling and np.isin(minutes, range(60)).mean() > 0.99:
            return 2400.0
    return DEGREES if column.purpose or not ANGLES.isdisjoint(said) else None


def noisy_decimals(sample: Rows) -> dict[str, int]:
    """Where to round the columns that hold values which differ only in their last bits."""
    found = {}
    for name, values in zip(sample.names, sample.by_column, strict=True):
        if not (values % 1 > 0).any():
            continue
        ordered = np.sort(values[~np.isnan(values)])
        size = float(np.abs(ordered[[len(ordered) // 10, -1 - len(ordered) // 10]]).max())
        if 1e-100 < size < 1e9 and np.abs(ordered[[0, -1]]).max() < 1e100:
            decimals, steps = SOUND_DIGITS - 1 - math.floor(math.log10(size)), np.diff(ordered)
            if ((steps > 0) & (steps < 10.0**-decimals)).any():
                found[name] = decimals
    return found
