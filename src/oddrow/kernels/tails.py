"""Fit generalised Pareto tails from order statistics, and measure values against them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at
from oddrow.support.arrays import Floats, Ints

# A tail is (2 sides, FIELDS). The low side, first, describes the negated values. SEEN is the shape
# that the rows suggest, and SHAPE the more cautious one that is used.
START, SCALE, SHAPE, BASE, SEEN = range(5)
FIELDS = 5
# What a group looks like: its rows, how many of them are ordinary, their range, and its median.
COUNT, INSIDE, LOW, HIGH, MEDIAN = range(5)
NO_GROUP = 255
FEWEST_IN_TAIL = 8
LIGHTEST, HEAVIEST = 0.03, 1.5


class Checks(NamedTuple):
    """Check `c` adds up `weights * (feature - centers)` over the terms from `starts[c]`.

    The sum is judged by tail `first_tails[c]` plus the row's code in grouping `groupings[c]`. With
    `damped`, the sum shrinks in a row whose terms are large together, as errors grow with size.
    """

    starts: Ints
    features: Ints
    weights: Floats
    centers: Floats
    damped: Ints
    groupings: Ints
    first_tails: Ints
    tails: Floats


@helper
def _ranked(ordered: Floats, side: int, rank: float) -> float:
    """The value with `rank` others beyond it, negated on the low side."""
    whole = int(rank)
    near = ordered[len(ordered) - 1 - whole] if side else -ordered[whole]
    far = ordered[len(ordered) - 2 - whole] if side else -ordered[whole + 1]
    return float(near + (rank - whole) * (far - near))


@helper
def _count_beyond(ordered: Floats, side: int, value: float) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if (ordered[len(ordered) - 1 - middle] if side else -ordered[middle]) > value:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _fit_side(
    ordered: Floats, side: int, is_group: bool, prior: Floats, floor: float, tail: Floats
) -> None:
    """The outermost 0.6 sqrt(n) values play no part, so that outliers cannot hide each other."""
    count = len(ordered)
    median = ordered[count // 2] if side else -ordered[(count - 1) // 2]
    beyond = _count_beyond(ordered, side, median + 1e-9)
    if beyond < FEWEST_IN_TAIL:
        # Too few to show a tail: borrow the prior's, tighter the more constant the values are.
        scale = _ranked(ordered, side, beyond - 1) - median if beyond > 1 else 1.0
        if prior[SCALE]:
            scale = prior[SCALE] * min(max(10 * (beyond + 1) / count, 0.02), 1)
        if 4 * beyond > count and not is_group:
            scale = max(_ranked(ordered, side, beyond // 2) - median if beyond > 1 else 1.0, 0.5)
        tail[START], tail[SCALE] = median + 1e-9, max(scale, floor)
        tail[SHAPE], tail[SEEN] = max(prior[SEEN], 0.2), prior[SEEN]
        tail[BASE] = -math.log10(max(beyond, 1))
        return
    # Several strays in one group are more likely a minority of it than a run of errors.
    outer = min((0.25 if is_group else 0.6) * math.sqrt(count) + 1, beyond / 4)
    inner = min(16 * outer, 0.8 * beyond)
    step = math.log(inner / outer) / 2
    high, low = _ranked(ordered, side, outer - 0.5), _ranked(ordered, side, inner - 0.5)
    middle = _ranked(ordered, side, math.sqrt(inner * outer) - 0.5)
    # A heap of equal values between the ranks must not pass for an end of the tail.
    floor = max(floor, 0.25 * (high - median) / math.log(beyond / outer))
    growth = (high - middle + floor * step) / (middle - low + floor * step)
    trust = (inner - outer) / (inner - outer + (150 if is_group else 60))
    seen = trust * min(max(math.log(growth) / step, -0.3), HEAVIEST) + (1 - trust) * prior[SEEN]
    rise = (1 - math.exp(-2 * step * seen)) / seen if abs(seen) > 1e-6 else 2 * step
    tail[START], tail[BASE], tail[SEEN] = high, -math.log10(outer), seen
    # Both were read from few rows, and erring low would raise false flags.
    tail[SCALE] = max((high - low) / rise * (1 + 0.5 / math.sqrt(inner - outer)), floor)
    tail[SHAPE] = max(seen + 0.4 * trust / math.sqrt(outer) + 0.5 / (inner - outer), LIGHTEST)


@kernel
def fit_groups(
    ordered: Floats,
    codes: NDArray[np.uint8],
    prior: Floats,
    floor: float,
    spare: Floats,
    ends: Ints,
    tails: Floats,
    summaries: Floats,
) -> None:
    """Fit both tails in each group of sorted values. BASE is minus log10 of the rows beyond START.

    With several groups, `prior` is the tail of the whole column. A group's
    side is dropped unless it ends well short of the column, which tests the rest already.
    """
    is_group = len(tails) > 1
    for code in codes:
        ends[code] += 1
    total = 0
    for group in range(len(ends)):
        ends[group], total = total, total + ends[group]
    for position in range(len(ordered)):
        spare[ends[codes[position]]] = ordered[position]
        ends[codes[position]] += 1
    for group in range(len(tails)):
        values, summary = spare[ends[group - 1] if group else 0 : ends[group]], summaries[group]
        summary[COUNT] = summary[INSIDE] = len(values)
        if len(values) < (20 if is_group else 2):
            continue
        summary[MEDIAN] = values[len(values) // 2]
        for side in range(2):
            tail = tails[group, side]
            _fit_side(values, side, is_group, prior[side], floor, tail)
            reach = (10 ** (min(tail[SHAPE], 0.3) * (1.0 - tail[BASE])) - 1) / min(tail[SHAPE], 0.3)
            strays = _count_beyond(values, side, tail[START] + tail[SCALE] * reach)
            summary[INSIDE] -= strays
            if is_group and strays > 2:
                # Strays in company show that the tail is heavier than its start suggests.
                tail[SHAPE] += 0.1 * math.log2(strays - 1)
            summary[LOW + side] = values[len(values) - 1 - strays] if side else values[strays]
            elsewhere = _count_beyond(ordered, side, tail[START] + 2 * tail[SCALE]) / len(ordered)
            if is_group and elsewhere * len(values) < 8 + 2 * 10 ** -tail[BASE]:
                tail[START] = np.inf


@helper
def _statistic(checks: Checks, check: int, row: Floats) -> float:
    total = largest = second = 0.0
    for term in range(at(checks.starts, check), at(checks.starts, check + 1)):
        part = at(checks.weights, term) * (
            at(row, at(checks.features, term)) - at(checks.centers, term)
        )
        total += part
        second, largest = max(second, min(largest, abs(part))), max(largest, abs(part))
    return total / (second / 2) if second > 2 and at(checks.damped, check) else total


@kernel
def measure_checks(checks: Checks, features: Floats, out: Floats) -> None:
    """Each check's sum for each row; `out` is (checks, rows)."""
    for row in range(len(features)):
        for check in range(len(out)):
            out[check, row] = _statistic(checks, check, features[row])


@kernel
def judge_checks(
    checks: Checks, features: Floats, codes: NDArray[np.uint8], slots: Ints, out: Floats
) -> None:
    """Raise `out[row, slots[check]]` to the surprise of each check for each row."""
    for row in range(len(features)):
        for check in range(len(checks.groupings)):
            code = codes[row, at(checks.groupings, check)]
            if code == NO_GROUP:
                continue
            value = _statistic(checks, check, features[row])
            low = (at(checks.first_tails, check) + code) * 2 * FIELDS
            if value > at(checks.tails, low + FIELDS + START):
                tail = low + FIELDS
            elif -value > at(checks.tails, low + START):
                tail, value = low, -value
            else:
                continue
            shape = at(checks.tails, tail + SHAPE)
            steps = min(
                (value - at(checks.tails, tail + START)) / at(checks.tails, tail + SCALE), 1e300
            )
            surprise = at(checks.tails, tail + BASE) + math.log10(1 + shape * steps) / shape
            out[row, slots[check]] = max(out[row, slots[check]], surprise)
