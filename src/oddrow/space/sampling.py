"""Samples that do not depend on the order of rows or columns, nor on their units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddrow.kernels.columns import content_keys
from oddrow.support.arrays import Floats, Ints, for_kernel


def content_order(values: Floats) -> Ints:
    """The rows in an order that follows from their content alone. Gaps are allowed."""
    keys = np.empty(len(values))
    content_keys(for_kernel(values), np.zeros((4, values.shape[1])), keys)
    return np.argsort(keys)


def sample_rows(values: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Up to `size` rows, spread evenly along `content_order`, which also stratifies them."""
    return content_order(values)[spread_evenly(len(values), size, rng)]


def spread_evenly(count: int, size: int, rng: np.random.Generator) -> Ints:
    """Up to `size` evenly spaced positions out of `count`, from a random start."""
    if count <= size:
        return np.arange(count)
    return ((np.arange(size) + rng.random()) * (count / size)).astype(np.int64)


def skim(values: NDArray[Any], size: int) -> NDArray[Any]:
    """Up to `size` evenly spaced rows."""
    return values[:: -(-len(values) // size)]
