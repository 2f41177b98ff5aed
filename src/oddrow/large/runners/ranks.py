"""Exact order statistics of values that lie in pieces, from a few rounds of counting."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oddrow.large.runners.runner import Handle, Runner
from oddrow.support.arrays import Floats, Ints

_SIGN = np.uint64(1 << 63)


def select(
    runner: Runner, pieces: Sequence[Handle], ranks: Ints, center: Floats | None = None
) -> Floats:
    """For each column, the value at a rank counted from 0, among the values that are not NaN.

    With a `center`, distances from it are ranked. A float's bits are found a few at a time.
    """
    bits = 16 if len(ranks) == 1 else 8
    prefixes, left, columns = np.zeros(len(ranks), np.uint64), ranks.copy(), np.arange(len(ranks))
    for shift in range(64 - bits, -1, -bits):
        calls = [(piece, center, prefixes, shift, bits) for piece in pieces]
        counts = np.asarray(sum(runner.each(_count_digits, calls)))
        reached = counts.cumsum(axis=1)
        digits = (reached > left[:, None]).argmax(axis=1)
        left -= (reached - counts)[columns, digits]
        prefixes = (prefixes << np.uint64(bits)) | digits.astype(np.uint64)
    values: Floats = np.where(prefixes & _SIGN, prefixes ^ _SIGN, ~prefixes).view(np.float64)
    return values


def _count_digits(
    values: Floats, center: Floats | None, prefixes: NDArray[np.uint64], shift: int, bits: int
) -> Ints:
    counts = np.empty((len(prefixes), 1 << bits), np.int64)
    for position, column in enumerate(values.reshape(len(values), len(prefixes)).T):
        with np.errstate(over="ignore"):
            ranked = column if center is None else np.abs(column - center[position])
        words = ranked[~np.isnan(ranked)].view(np.uint64)
        # These keys sort as the floats do.
        keys = np.where(words & _SIGN, ~words, words | _SIGN) >> np.uint64(shift)
        digits = keys[keys >> np.uint64(bits) == prefixes[position]] & np.uint64((1 << bits) - 1)
        counts[position] = np.bincount(digits.astype(np.int64), minlength=1 << bits)
    return counts
