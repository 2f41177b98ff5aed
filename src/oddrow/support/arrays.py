"""The arrays that pass between layers."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


def for_kernel(array: NDArray[Any], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A plain, writable array in row order: any other kind would compile a kernel again."""
    return np.require(array, dtype, ["C", "W", "E"])


def spread_over(values: NDArray[Any], places: Bools, filler: float = np.nan) -> NDArray[Any]:
    """One entry for each of `places`: the next of the values where it is true, else the filler."""
    everywhere = np.full(len(places), filler)
    everywhere[places] = values
    return everywhere


def runs(starts: NDArray[Any], sizes: NDArray[Any]) -> Ints:
    """`sizes[i]` consecutive positions from each `starts[i]`, one run after another."""
    ends = np.cumsum(sizes, dtype=np.int64)
    positions: Ints = np.arange(sizes.sum()) + np.repeat(starts - (ends - sizes), sizes)
    return positions


def count_distinct(values: NDArray[Any]) -> int:
    """By sorting: `np.unique` hashes whole numbers, which is forty times as slow for many."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + (len(ordered) > 0)


def row_lists(array: NDArray[Any]) -> Iterator[Any]:
    """Each row as a list. Making them all at once would keep the garbage collector busy."""
    return (row.tolist() for row in array)
