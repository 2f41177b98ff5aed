"""A matrix product in which a row's result does not depend on the rows around it, unlike BLAS's."""

from collections.abc import Callable

import numpy as np

from oddrow.kernels.jit import kernel
from oddrow.kernels.lanes import HAS_AVX512, at, load, multiply_add, splat, store
from oddrow.support.arrays import Floats, for_kernel
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require_shape

PANEL = 16 if HAS_AVX512 else 8
CELLS_AT_ONCE = 100_000


@kernel
def _multiply(rows: Floats, matrix: Floats, out: Floats) -> None:
    """Four rows at a time. `matrix` and `out` have a multiple of PANEL columns."""
    last, inner, outer = len(rows) - 1, rows.shape[1], matrix.shape[1]
    for a in range(0, len(rows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for panel in range(0, outer, PANEL):
            first = second = third = fourth = splat(0.0, PANEL)
            for axis in range(inner):
                weights = load(matrix, axis * outer + panel, PANEL)
                first = multiply_add(weights, at(rows, a * inner + axis), first)
                second = multiply_add(weights, at(rows, b * inner + axis), second)
                third = multiply_add(weights, at(rows, c * inner + axis), third)
                fourth = multiply_add(weights, at(rows, d * inner + axis), fourth)
            store(out, a * outer + panel, first)
            store(out, b * outer + panel, second)
            store(out, c * outer + panel, third)
            store(out, d * outer + panel, fourth)


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`."""
    inner, outer = matrix.shape
    require_shape((None, inner), rows)
    padded = np.zeros((inner, -(-outer // PANEL) * PANEL))
    padded[:, :outer] = matrix
    out = np.empty((len(rows), padded.shape[1]))
    _multiply(for_kernel(rows), padded, out)
    return out[:, :outer]


def in_blocks(
    work: Callable[[Floats], Floats], rows: Floats, width: int, n_jobs: int | None
) -> Floats:
    """Apply `work`, whose widest step has `width` columns, to blocks of rows that stay in cache."""
    block = max(256, CELLS_AT_ONCE // width)
    parts = run_blocks(lambda start, stop: work(rows[start:stop]), len(rows), block, n_jobs)
    return np.concatenate(parts)
