"""A cut where the sorted scores rise most sharply."""

import numpy as np

from oddrow.support.arrays import Floats
from oddrow.thresholds.cut import Cut, above_all
from oddrow.thresholds.gap import (
    NEAR_TIE,
    WINDOW,
    crowd_rows,
    find_steps,
    is_tied,
    tied_limit,
)


def knee_cut(scores: Floats) -> Cut:
    """Flag the scores above the widest step within the top half; the highest, if several are."""
    ordered = np.sort(scores)
    steps, first = find_steps(ordered), (len(ordered) + 1) // 2
    none = Cut(above_all(ordered), "knee: the sorted scores have none, so no row is flagged")
    if not steps[first:].any():
        return none
    widest = first + np.flatnonzero(steps[first:] >= steps[first:].max() * (1 - NEAR_TIE))
    at = int(widest[-1])
    # Evenly spaced scores have no knee, nor do rounded ones that climb from plateau to plateau.
    if len(widest) > 1 and 2 * len(widest) > np.count_nonzero(steps[first:]):
        return none
    if (
        is_tied(steps[max(at - WINDOW, 1) : at])
        and len(ordered) - at > crowd_rows(len(ordered))
        and ordered[at] <= tied_limit(ordered[at - 1 : at])[0]
    ):
        return none
    value = float(ordered[at - 1] / 2 + ordered[at] / 2)
    return Cut(value, f"knee: scores above {value:.4g}, past the widest step in the top half")
