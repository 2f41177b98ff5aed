"""Find identical rows by hashing."""

import numpy as np

from oddrow.kernels.jit import kernel
from oddrow.support.arrays import Floats, Ints, for_kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _label_rows(words: Ints, slots: Ints, hashes: Ints, labels: Ints, firsts: Ints) -> int:
    rows, width = words.shape
    # Hashing apart from probing lets the processor overlap the table's cache misses.
    for row in range(rows):
        state = np.uint64(0)
        for axis in range(width):
            state = (state ^ np.uint64(words[row, axis])) * _MIXER
            state ^= state >> np.uint64(32)
        hashes[row] = (state * _MIXER) >> np.uint64(24)
    distinct, mask = 0, len(slots) - 1
    for row in range(rows):
        slot = hashes[row] & mask
        while slots[slot] >= 0:
            other, axis = slots[slot], 0
            if hashes[other] == hashes[row]:
                while axis < width and words[other, axis] == words[row, axis]:
                    axis += 1
                if axis == width:
                    labels[row] = labels[other]
                    break
            slot = (slot + 1) & mask
        else:
            slots[slot], labels[row], firsts[distinct] = row, distinct, row
            distinct += 1
    return distinct


def distinct_rows(rows: Floats) -> tuple[Ints, Ints]:
    """The first row of each set of bitwise identical rows, and for every row its set's number."""
    count = len(rows)
    slots = np.full(1 << (2 * count).bit_length(), -1, np.int64)
    hashes, labels, firsts = (np.empty(count, np.int64) for _ in range(3))
    words = for_kernel(rows).view(np.int64)
    return firsts[: _label_rows(words, slots, hashes, labels, firsts)], labels


@kernel
def tame(values: Floats, tiny: float, huge: float) -> None:
    """In place, clip values to +-`huge` and make plain zeros of -0.0 and all below `tiny`."""
    for position in range(len(values)):
        value = values[position]
        values[position] = 0.0 if abs(value) < tiny else min(max(value, -huge), huge)


@kernel
def count_untamed(values: Floats, tiny: float, huge: float) -> int:
    """How many values `tame` would change."""
    words, count = values.view(np.int64), 0
    for position in range(len(values)):
        size = abs(values[position])
        count += (size > huge) | ((size < tiny) & (words[position] != 0))
    return count
