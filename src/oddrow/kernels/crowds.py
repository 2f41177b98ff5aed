"""Mean distance from rows to the nearest share of a reference sample, in float32."""

import math

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import (
    HAS_AVX512,
    at,
    bit_count,
    bits,
    larger,
    load,
    lowest_bit,
    multiply_add,
    root,
    splat,
    store,
)
from oddrow.support.arrays import Floats, Singles

WIDTH = 32 if HAS_AVX512 else 16
# Stands for "no reference row here": far beyond any real distance, yet finite when squared.
ABSENT = 1e15
# A radius may miss its count by one part in this many, which moves a mean by about its square.
SLACK = 32


@kernel
def rotate(rows: Singles, matrix: Singles, out: Singles) -> None:
    """Add `rows @ matrix` to `out`, with rounding that does not depend on the batch."""
    for row in range(len(rows)):
        for axis in range(len(matrix)):
            value = rows[row, axis]
            for target in range(matrix.shape[1]):
                out[row, target] += value * matrix[axis, target]


@helper
def _measure_four(rows: Singles, first: int, reference: Singles, out: Singles) -> None:
    width, size, last = rows.shape[1], out.shape[1], len(rows) - 1
    r0, r1 = first * width, min(first + 1, last) * width
    r2, r3 = min(first + 2, last) * width, min(first + 3, last) * width
    for column in range(0, size, WIDTH):
        s0 = s1 = s2 = s3 = splat(np.float32(0), WIDTH)
        for axis in range(width):
            values = load(reference, column * width + axis * WIDTH, WIDTH)
            d0, d1 = values - at(rows, r0 + axis), values - at(rows, r1 + axis)
            d2, d3 = values - at(rows, r2 + axis), values - at(rows, r3 + axis)
            s0, s1 = multiply_add(d0, d0, s0), multiply_add(d1, d1, s1)
            s2, s3 = multiply_add(d2, d2, s2), multiply_add(d3, d3, s3)
        for lane, sums in enumerate((s0, s1, s2, s3)):
            store(out, lane * size + column, root(sums))


@helper
def _radius(distances: Singles, count: int, guess: float) -> np.float32:
    """A radius that holds about `count` distances (or their ties), by bisecting its logarithm."""
    low, high, radius = 0.0, np.inf, np.float32(guess)
    for _ in range(40):
        held = 0
        for column in range(0, len(distances), WIDTH):
            held += bit_count(bits(load(distances, column, WIDTH) <= radius))
        if held < count - count // SLACK:
            low = float(radius)
        elif held > count + count // SLACK:
            high = float(radius)
        else:
            return radius
        if high < low * 1.00002 or high < 1e-6:
            break
        radius = np.float32(
            high / 2 if low == 0 else low * 2 if high > 1e30 else math.sqrt(low * high)
        )
    return np.float32(high)


@helper
def _mean_within(distances: Singles, radius: np.float32, count: int, spare: Singles) -> float:
    """The mean of the nearest `count`. It is stationary in the radius, which may thus be rough."""
    shortfall = splat(np.float32(0), WIDTH)
    for column in range(0, len(distances), WIDTH):
        shortfall = shortfall + larger(radius - load(distances, column, WIDTH), 0)
    store(spare, 0, shortfall)
    total = 0.0
    for lane in range(WIDTH):
        total += spare[lane]
    return max(float(radius) - total / count, 0.0)


@kernel
def crowd_distances(
    rows: Singles,
    reference: Singles,
    counts: tuple[int, int],
    first_radii: tuple[float, float],
    reference_near: Floats,
    block: Singles,
    spare: Singles,
    out: Floats,
) -> None:
    """Fill `out`, which is (3, rows), with each row's mean distance to a wide and to a near
    neighbourhood of reference rows, and with the mean of `reference_near` over the near one.

    `counts` are the sizes of the two, and the search for each starts from its `first_radii`.
    `reference` is (panels, columns, WIDTH). One reference row equal to the row is taken to be the
    row itself. `block` (4, panels * WIDTH) and `spare` (WIDTH) are workspace: a kernel that
    allocates makes Numba import a tenth of a second's modules on every start.
    """
    for row in range(len(rows)):
        if row % 4 == 0:
            _measure_four(rows, row, reference, block)
        distances = block[row % 4]
        for column in range(0, len(distances), WIDTH):
            equal = bits(load(distances, column, WIDTH) <= 0)
            if equal:
                distances[column + lowest_bit(equal)] = ABSENT
                break
        radius = np.float32(0)
        for size in range(2):
            radius = _radius(distances, counts[size], first_radii[size])
            out[size, row] = _mean_within(distances, radius, counts[size], spare)
        total, held = 0.0, 0
        for column in range(0, len(reference_near), WIDTH):
            near = bits(load(distances, column, WIDTH) <= radius)
            while near:
                total, held = total + at(reference_near, column + lowest_bit(near)), held + 1
                near &= near - 1
        out[2, row] = total / max(held, 1)
