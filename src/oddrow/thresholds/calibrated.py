"""The default cut: where the tail of the ordinary scores, carried on, runs out of rows."""

import numpy as np

from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.thresholds.cut import NEGLIGIBLE, TIE, Cut, above_all

RATE = 1e-4
# Tails are taken to be at least exponential, and no heavier than this generalised Pareto shape.
HEAVIEST_SHAPE = 0.2
# With heavily tied scores, a flag needs this multiple of the highest ordinary score.
TIED_MARGIN = 3.0
LARGEST_CROWD = 0.12


def calibrated_cut(scores: Floats, population: int | None = None) -> Cut:
    """Aim at RATE false flags a row, and at under one in all the `population` rows to be cut."""
    population = population or len(scores)
    rate = min(RATE, 0.5 / population)
    value = _cut_value(np.sort(scores), rate)
    description = (
        f"calibrated: scores above {value:.4g}, where the tail of the ordinary scores "
        f"leaves 1 row in {1 / rate:,.0f}"
    )
    return Cut(value, description, rate * population)


def detached_ends(ordered: Floats, largest_share: float) -> Ints:
    """Positions in sorted scores, lowest first, above which a wide gap sets a crowd apart."""
    first = min(
        int(len(ordered) * (1 - largest_share)), max(len(ordered) - 3, len(ordered) * 2 // 3)
    )
    excess = ordered[first:] - ordered[len(ordered) // 4]
    is_detached = excess[1:] / 1.5 > excess[:-1] + TIE * np.abs(ordered[first + 1 :])
    return first + np.flatnonzero(is_detached)[:20]


def unflagged_crowd(distances: Floats, is_flagged: Bools) -> list[str]:
    """A blind spot, if rows stand clear of the others but are too many for the cut to flag."""
    ordered = np.sort(distances[~is_flagged])
    for last in detached_ends(ordered, 0.5) if len(ordered) >= 30 else ():
        if _cut_value(ordered[: last + 1], RATE) < ordered[last + 1]:
            count = len(distances) - last - 1
            return [
                f"The {count:,} strangest rows stand clear of the others, but are so many that "
                f"they were taken for a part of the data; top={count} flags them."
            ]
    return []


def _cut_value(ordered: Floats, rate: float) -> float:
    middle = float(ordered[len(ordered) // 2])
    is_piled = np.abs(ordered - middle) <= TIE * abs(middle)
    if is_piled.mean() > 0.5:
        # A pile of equal scores says nothing about the tail of the others.
        others = ordered[~is_piled & (ordered > middle)]
        above_pile = above_all(ordered[is_piled]) + (TIED_MARGIN - 1) * abs(middle)
        if len(others) <= max(1, min(3, len(ordered) // 20)):
            return above_pile
        near_pile = middle + NEGLIGIBLE * (float(others[-1]) - middle)
        if len(others) <= 3 and others[0] < near_pile:
            return max(above_pile, near_pile)
        return _cut_value(others, rate * len(ordered) / len(others))
    # A crowd of outliers would pass for a heavy tail, so try the fit without each detached crowd.
    for last in detached_ends(ordered, LARGEST_CROWD):
        value = _extrapolate(ordered[: last + 1], rate)
        if value < ordered[last + 1]:
            return value
    return _extrapolate(ordered, rate)


def _extrapolate(ordered: Floats, rate: float) -> float:
    """Carry on the growth seen between three quantiles, evenly spaced in log probability."""
    count = len(ordered)
    if count < 3:
        return max(above_all(ordered), TIED_MARGIN * float(ordered[-1]))
    outer = max(min(2.5 / count, 0.1), min(0.01, 20 / count))
    inner = min(0.6, outer * 25)
    shares = np.array([inner, np.sqrt(inner * outer), outer])
    low, middle, high = np.interp((1 - shares) * count - 0.5, np.arange(count), ordered)
    step = np.log(inner / outer) / 2
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        growth = np.nan_to_num((high - middle) / (middle - low), nan=1)
        growth = float(np.clip(growth, 1.0001, np.exp(HEAVIEST_SHAPE * step)))
        # Few rows cannot show that a tail is heavy.
        growth **= inner * count / (inner * count + 30)
        last_rise = (high - low) * growth / (1 + growth)
        steps = np.log(outer / min(rate, outer / 2)) / step
        # A slope read from few rows may be too low.
        doubt = 1 + 1 / np.sqrt(inner * count)
        value = high + doubt * last_rise * growth * (growth**steps - 1) / (growth - 1)
    window = ordered[int((1 - inner) * count) : int((1 - outer) * count) + 1]
    if np.mean(np.diff(window) <= TIE * np.abs(window[1:])) > 0.6 and high - low < abs(high):
        value = max(value, TIED_MARGIN * high)
    return float(min(value + TIE * abs(value), np.finfo(float).max))
