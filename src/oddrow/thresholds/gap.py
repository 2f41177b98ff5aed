"""The gap test: flag the scores above the first step that is too wide for the steps below it."""

from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.thresholds.cut import NEGLIGIBLE, Cut, above_all

ALPHA = 0.01
WINDOW = 50
SHORTEST_WINDOW = 12
# Distances between rounded values differ by this much, relative to their size, when truly tied.
NEAR_TIE = 1e-5


@dataclass(frozen=True)
class GapTest:
    """What a picture of a tail test needs: the sorted scores, and the score that each had to pass.

    `limits` is NaN for a score that was not tested.
    """

    ordered: Floats
    limits: Floats
    cut: Cut


def few_rows(rows: int) -> int:
    """The most rows that are plainly too few to be a part of the data in their own right."""
    return max(min(7, rows // 4), rows // 100)


def crowd_rows(rows: int) -> int:
    """More rows than this, all alike, are a part of the data however far off they lie."""
    return max(few_rows(rows), rows // 20)


def find_steps(ordered: Floats) -> Floats:
    """The step up to each score; zero for the first, and where only rounding parts two scores."""
    steps = np.diff(ordered, prepend=ordered[0])
    steps[steps <= NEAR_TIE * np.abs(ordered)] = 0
    return steps


def is_tied(steps: Floats) -> bool:
    return bool(np.count_nonzero(steps) <= (len(steps) - 1) // 2) or not len(steps)


def tied_limit(below: Floats, resolution: float = 0.0, ratio: float = 2.0) -> Floats:
    """Tied scores show no spread to measure a step by, so the next must be a multiple of them."""
    size = np.maximum(np.abs(below), resolution)
    return below - np.abs(below) + ratio * size * (1 + 10 * NEAR_TIE)


def gap_test(
    scores: Floats,
    alpha: float = ALPHA,
    *,
    share: float = 0.5,
    window: int = WINDOW,
    weights: Ints | None = None,
    dimensions: int | None = None,
    resolution: float | None = None,
) -> GapTest:
    """The gap test over the top `share` of rows, made safe on ties and on few scores.

    Each score stands for `weights` rows. For distances between rows, give their `dimensions`: a
    step must then at least double the empty volume. `resolution` is the least score that means
    anything where many are zero.
    """
    if weights is None:
        ordered, rows_below = np.sort(scores), np.arange(len(scores) + 1)
    else:
        order = np.argsort(scores)
        ordered, rows_below = scores[order], np.append(0, np.cumsum(weights[order]))
    rows, count = int(rows_below[-1]), len(ordered)
    first = max(int(np.searchsorted(rows_below, int(rows * (1 - share)))), 1)
    span = min(window, max(SHORTEST_WINDOW, count // 4)) - 1

    # Positions run from `first` to `count`; the last is for a new row above all the others.
    steps, below = find_steps(ordered), ordered[first - 1 :]
    seen = np.minimum(np.arange(first - 1, count), span)
    real = _trailing_sums(steps > 0, np.ones(span), first - 1)
    usual = _trailing_sums(steps, np.arange(2.0, span + 2), first - 1) / np.maximum(seen, 1)
    # With few steps to go by, ln(1/alpha) grows into a quantile of the F distribution.
    with np.errstate(over="ignore", invalid="ignore"):
        limits = below + usual * real * np.expm1(-np.log(alpha) / np.maximum(real, 1))
    least_ratio = 2 ** (1 / dimensions) if dimensions else 1
    limits = np.fmax(limits, below + np.abs(below) * (least_ratio - 1 + 10 * NEAR_TIE))

    on_ties = 2 * real < np.maximum(seen, 1)
    if resolution is None:
        resolution = _usual_size(ordered, rows)
    multiples = tied_limit(below, resolution, max(2, least_ratio**2))
    limits[on_ties] = multiples[on_ties]
    # A crowd must stand well clear to be flagged, and ties are no evidence that it does.
    is_crowd = rows - rows_below[first:] > crowd_rows(rows)
    limits[is_crowd] = np.where(on_ties, np.nan, np.maximum(limits, multiples))[is_crowd]

    passed = np.flatnonzero(ordered[first:] > limits[:-1])
    value = min(float(limits[passed[0] if len(passed) else -1]), np.finfo(float).max)
    outcome = "past the first wide gap" if len(passed) else "as the sorted scores have no wide gap"
    cut = Cut(value, f"gap test at alpha = {alpha:g}: scores above {value:.4g}, {outcome}")
    return GapTest(ordered, np.append(np.full(first, np.nan), limits[:-1]), cut)


def plain_gap_test(
    scores: Floats, alpha: float, *, share: float = 0.5, window: int = WINDOW, own_step: bool
) -> GapTest:
    """The test as in R, where HDoutliers, but not stray, counts a step in its own baseline."""
    ordered = np.sort(scores)
    count, steps = len(ordered), np.diff(ordered, prepend=ordered[0])
    span, first = max(2, min(window, count // 4)), max(int(count * (1 - share)), 1)
    factors = np.append(float(own_step), np.arange(2, span + 1)) / (span - (not own_step))
    allowed = np.full(count, np.nan)
    if first < count:
        allowed[first:] = -np.log(alpha) * _trailing_sums(steps, factors, first)
    passed = np.flatnonzero(steps > allowed)
    value = float(ordered[passed[0] - 1]) if len(passed) else above_all(ordered)
    cut = Cut(value, f"gap test at alpha = {alpha:g}, as in R: scores above {value:.4g}")
    return GapTest(ordered, ordered - steps + allowed, cut)


def gap_cut(scores: Floats) -> Cut:
    return gap_test(scores).cut


def _trailing_sums(values: Floats | Bools, factors: Floats, first: int) -> Floats:
    """From `first` on: the sum of `factors[j]` times the value j places back."""
    start = max(first - len(factors), 0)
    return np.convolve(values[start:], factors)[first - start : len(values) - start]


def _usual_size(ordered: Floats, rows: int) -> float:
    """Piles of identical rows score zero. Unless the others are very few, they set the scale."""
    others = ordered[ordered != 0]
    if len(others) in (0, len(ordered)) or len(others) <= min(3, rows // 20):
        return 0.0
    if len(others) <= min(3, few_rows(rows)):
        return NEGLIGIBLE * float(np.abs(others).max())
    return float(np.abs(others[(len(others) - 1) // 2]))
