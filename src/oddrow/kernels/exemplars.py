"""The loops of HDOutliers and Stray."""

import numpy as np

from oddrow.kernels.jit import kernel
from oddrow.support.arrays import Floats, Ints

# Jumps this close, relative to their size, are tied: on a grid, rounding must not choose.
TIED_JUMPS = 1e-5


@kernel
def pick_leaders(points: Floats, rows: Ints, radius: float, leaders: Ints) -> tuple[int, int]:
    """The Leader loop, until `leaders` is full. Returns how many leaders, and rows visited."""
    count = 0
    for visited in range(len(rows)):
        row, is_covered = rows[visited], False
        # In sorted or drifting data, the newest leader is the likeliest to be near.
        for slot in range(count - 1, -1, -1):
            leader, total = leaders[slot], 0.0
            for axis in range(points.shape[1]):
                total += (points[row, axis] - points[leader, axis]) ** 2
                if axis % 16 == 15 and total > 2 * radius * radius:
                    break
            if total <= 2 * radius * radius and np.sqrt(total) < radius:
                is_covered = True
                break
        if not is_covered:
            if count == len(leaders):
                return count, visited
            leaders[count] = row
            count += 1
    return count, len(rows)


@kernel
def widest_jumps(
    distances: Floats, indices: Ints, counts: Ints, k: int, is_tolerant: bool, out: Floats
) -> None:
    """Among each query's k nearest other rows, the distance that follows the first widest jump.

    Lists are (queries, locations), nearest first. A location at distance zero is the query's own.
    """
    margin = 1 + TIED_JUMPS * is_tolerant
    for query in range(len(out)):
        passed, previous, widest, out[query] = 0, 0.0, 0.0, 0.0
        for slot in range(distances.shape[1]):
            if passed >= k:
                break
            distance = distances[query, slot]
            if distance - previous > widest * margin:
                widest, out[query] = distance - previous, distance
            passed += counts[indices[query, slot]] - (distance == 0)
            previous = distance


@kernel
def project_rows(values: Floats, weights: Floats, start: int, stop: int, out: Floats) -> None:
    """Add `values @ weights` to `out`, with the same rounding for a row in any batch."""
    for row in range(start, stop):
        for axis in range(len(weights)):
            value = values[row, axis]
            for target in range(weights.shape[1]):
                out[row, target] += value * weights[axis, target]
