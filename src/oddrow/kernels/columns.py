"""Row-by-row passes over a matrix of cells, which may hold gaps."""

import numpy as np

from oddrow.kernels.jit import kernel
from oddrow.support.arrays import Floats, Ints


@kernel
def column_ranges(values: Floats, low: Floats, high: Floats) -> None:
    """Widen `low` and `high` to take in every value."""
    for row in range(len(values)):
        for axis in range(values.shape[1]):
            value = values[row, axis]
            low[axis] = value if value < low[axis] else low[axis]
            high[axis] = value if value > high[axis] else high[axis]


@kernel
def content_keys(values: Floats, moments: Floats, keys: Floats) -> None:
    """Sum each row's standardised cells, bent so that different rows seldom tie."""
    rows, width = values.shape
    origins, means, counts, weights = moments[0], moments[1], moments[2], moments[3]
    # Measuring from a value of the column loses nothing to an offset, and leaves a constant at 0.
    for axis in range(width):
        row = 0
        while row < rows - 1 and np.isnan(values[row, axis]):
            row += 1
        origins[axis] = values[row, axis]
    share = 1 / rows
    for row in range(rows):
        for axis in range(width):
            step = (values[row, axis] / 2 - origins[axis] / 2) * share
            counts[axis] += not np.isnan(step)
            means[axis] += 0.0 if np.isnan(step) else step
    for axis in range(width):
        means[axis] *= rows / counts[axis]
    for row in range(rows):
        for axis in range(width):
            step = abs(values[row, axis] / 2 - origins[axis] / 2 - means[axis]) * share
            weights[axis] += step if step > 0 else 0.0
    for axis in range(width):
        weights[axis] = min(1 / weights[axis], 1e308) if weights[axis] > 0 else 0.0
    for row in range(rows):
        key = 0.0
        for axis in range(width):
            step = (values[row, axis] / 2 - origins[axis] / 2 - means[axis]) * weights[axis]
            key += 0.0 if np.isnan(step) else step + 0.1 * abs(step)
        keys[row] = key


@kernel
def fill_gaps(standard: Floats, precision: Floats, gaps: Ints, system: Floats) -> None:
    """Replace each NaN by its expectation given the rest of its row, under a normal model."""
    width = standard.shape[1]
    for row in range(len(standard)):
        count = 0
        for axis in range(width):
            if np.isnan(standard[row, axis]):
                standard[row, axis], gaps[count] = 0.0, axis
                count += 1
        for i in range(count):
            system[i, count] = 0.0
            for axis in range(width):
                system[i, count] -= precision[gaps[i], axis] * standard[row, axis]
            for j in range(i, count):
                system[i, j] = precision[gaps[i], gaps[j]]
        # The system is positive definite: elimination needs no pivoting, and only the upper half.
        for i in range(count):
            for other in range(i + 1, count):
                factor = system[i, other] / system[i, i]
                for j in range(other, count + 1):
                    system[other, j] -= factor * system[i, j]
        for i in range(count - 1, -1, -1):
            system[i, count] /= system[i, i]
            standard[row, gaps[i]] = system[i, count]
            for other in range(i):
                system[other, count] -= system[other, i] * system[i, count]
