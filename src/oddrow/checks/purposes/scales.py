"""Columns whose numbers are not quite what they seem: they wrap, or end in noise."""

import math

import numpy as np

from oddrow.checks.purposes.model import Circle, Purpose
from oddrow.checks.purposes.vocabulary import ANGLES, words
from oddrow.checks.rows import Rows

# Arithmetic in double precision, and writing it out, leaves this many digits intact.
SOUND_DIGITS = 13


def find_circles(sample: Rows, purposes: dict[str, Purpose]) -> dict[str, Circle]:
    """Clock times and angles that reach both ends of their scale, cut opposite to their mean."""
    circles = {}
    for at, column in enumerate(sample.schema.columns):
        is_angle = column.kind == "number" and not ANGLES.isdisjoint(words(column.name))
        is_angle = column.purpose == "angle" if column.purpose else is_angle
        if purposes[column.name] == "code" or not (is_angle or column.kind == "time"):
            continue
        values, period = sample.ordered(at), 360.0 if is_angle else 1.0
        start = -180.0 if is_angle and (values < 0).sum() > (values > 180).sum() else 0.0
        inside = values[(values >= start) & (values <= start + period)]
        if len(inside) <= 0.95 * len(values) or inside[-1] - inside[0] < period / 2:
            continue
        mean = np.angle(np.exp(2j * np.pi * inside / period).mean()) * period / (2 * np.pi)
        seam = start + (float(mean) + period / 2 - start) % period
        circles[column.name] = Circle(start, period, seam)
    return circles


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
