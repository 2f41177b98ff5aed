"""Summarise values group by group, and measure them against generalised Pareto tails."""

import math

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.jit import kernel
from oddrow.support.arrays import Floats

# The fields of one side of a tail. The low side, which comes first, describes negated values.
START, SCALE, SHAPE, BASE = range(4)


@kernel
def raise_to_surprise(
    values: Floats, groups: NDArray[np.int32], tails: Floats, out: Floats
) -> None:
    """Raise `out` to each value's surprise in the `tails` (groups, 2, 4) of its group.

    With no `groups`, all values are in the first. A value in no known group is left alone.
    """
    for row in range(len(values)):
        group = groups[row] if len(groups) else 0
        if not 0 <= group < len(tails):
            continue
        for side in range(2):
            excess = (values[row] if side else -values[row]) - tails[group, side, START]
            if excess > 0:
                shape, steps = tails[group, side, SHAPE], excess / tails[group, side, SCALE]
                beyond = math.log10(1 + shape * min(steps, 1e300)) / shape
                out[row] = max(out[row], tails[group, side, BASE] + beyond)


@kernel
def damped_sums(terms: Floats, weights: Floats, centers: Floats, out: Floats) -> None:
    """`weights @ (terms - centers)` for `terms` of shape (terms, rows).

    Errors grow with size, so the sum shrinks in a row where two of its parts are large.
    """
    for row in range(len(out)):
        total = largest = second = 0.0
        for term in range(len(terms)):
            part = weights[term] * (terms[term, row] - centers[term])
            total += part
            second, largest = max(second, min(largest, abs(part))), max(largest, abs(part))
        out[row] = total / (second / 2) if second > 2 else total
