"""Tails of one statistic, overall or group by group."""

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.tails import BASE, FIELDS, SCALE, SEEN, SHAPE, START, fit_groups
from oddrow.support.arrays import Floats

# The shape assumed of a tail until its own rows say otherwise.
USUAL_SHAPE = 0.15


def fit_tails(
    ordered: Floats, codes: NDArray[np.uint8], group_count: int, prior: Floats, floor: float
) -> tuple[Floats, Floats]:
    """Tails (groups, 2, FIELDS) and summaries (groups, 5) of sorted values that have no gaps."""
    tails, summaries = np.full((group_count, 2, FIELDS), np.inf), np.full((group_count, 5), np.nan)
    workspace = np.empty(len(ordered)), np.zeros(256, np.int64)
    fit_groups(ordered, codes, prior, floor, *workspace, tails, summaries)
    return tails, summaries


def fit_whole(
    ordered: Floats, floor: float, usual_shape: float = USUAL_SHAPE, usual_scale: float = 0.0
) -> tuple[Floats, Floats]:
    """`usual_scale` serves where nearly all values are equal; with none, the others set it."""
    prior = np.zeros((2, FIELDS))
    prior[:, SEEN], prior[:, SCALE] = usual_shape, usual_scale
    return fit_tails(ordered, np.zeros(len(ordered), np.uint8), 1, prior, floor)


def fit_upper(ordered: Floats, floor: float, usual_scale: float = 0.0) -> Floats:
    """The upper tail of a statistic that every row has, ready for `surprise_above`."""
    tail: Floats = fit_whole(ordered, floor, usual_scale=usual_scale)[0][0, 1]
    tail[BASE] += np.log10(len(ordered))
    return tail


def widest_of_neighbours(tails: Floats) -> Floats:
    """Ranges are cut at arbitrary points, so each allows whatever the next one allows."""
    with np.errstate(invalid="ignore"):
        reach = (
            tails[..., START]
            + tails[..., SCALE] * np.expm1(7 * tails[..., SHAPE]) / tails[..., SHAPE]
        )
    around = (np.arange(len(tails))[:, None] + np.array([0, -1, 1])).clip(0, len(tails) - 1)
    widest = np.take_along_axis(around, np.nan_to_num(reach, nan=np.inf)[around].argmax(axis=1), 1)
    return np.asarray(tails[widest, np.arange(2)])


def surprise_above(tail: Floats, values: Floats) -> Floats:
    """Surprise in one upper tail, carried smoothly down towards zero through the bulk."""
    steps, base = (values - tail[START]) / tail[SCALE], max(tail[BASE], 0.1)
    above = base + np.log10(1 + tail[SHAPE] * np.maximum(steps, 0)) / tail[SHAPE]
    below = base / (1 - np.minimum(steps, 0) / (base * np.log(10) / 2)) ** 2
    return np.where(steps > 0, above, np.asarray(below))


def breach_surprise(rows: int, holders: Floats | float, expected: Floats | float) -> Floats:
    """For a rule broken by `holders` rows where `expected` would break it by chance.

    Rarity alone can never pass the cut, since every table has rows that are one of a kind. What
    counts beyond it is the evidence that the rule is a real one.
    """
    holders = np.maximum(holders, 1)
    strength = np.log10(np.maximum(expected, 1e-9) / (30 * holders))
    return np.asarray(np.where(strength > -0.5, np.log10(rows / holders) + 1.5 * strength, 0))


def most_breaches(rows: int) -> float:
    """More rows than this that break a rule show that it is no rule."""
    return float(0.6 * np.sqrt(rows) + 1)
