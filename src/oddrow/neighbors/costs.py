"""Rough processor cycles for one row's search, fitted on one machine. Only their ratios matter."""

from oddrow.kernels.lanes import HAS_AVX512

# A whole search of fewer cycles is over too soon to be worth compiling more kernels for.
WORTH_COMPILING = 5e8
# In more columns than this, boxes are not expected to spare any pair.
WIDEST_PRUNED = 256


def of_tree(width: int, boxes_and_leaves: float) -> float:
    return boxes_and_leaves * (3.5 * width + 20) * (1 if HAS_AVX512 else 2) + 4000


def of_blocks(count: int, width: int, sketched_width: float | None = None) -> float:
    """A sketch lets more pairs pass than it expects, while the bounds are still loose."""
    screened = width if sketched_width is None else 1.3 * sketched_width
    return count / 2 * (screened + 8) / (30 if HAS_AVX512 else 12) + 100 * (width + 40)


def of_shortlist(count: int, width: int, pairs: float | None = None) -> float:
    """`pairs` are those that a row measures on its own; without them, the least to hope for."""
    if pairs is None:
        pairs = count if width > WIDEST_PRUNED else 0
    return count * width / 1500 + min(pairs, count / 2) * (width + 8) / 24 + 80 * (width + 40)
