"""A cut through the scores, and the cuts that a number or a quota gives."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from oddrow.support.arrays import Floats

# Scores this close, relative to their size, differ by rounding alone.
TIE = 1e-10
# Of a few scores above a pile, those that rise by under this share of the highest belong to it.
NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Cut:
    """Where scores turn into flags.

    Attributes
    ----------
    value : float
        Rows that score above it are flagged.
    description : str
        How it was chosen, in words.
    expected_false_flags : float or None
        How many rows of a clean table would be flagged, where the rule can say.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.choose_cut([1, 2, 3, 9], threshold=5).description
    'scores above 5'
    """

    value: float
    description: str
    expected_false_flags: float | None = None


def above_all(scores: Floats) -> float:
    """A cut that flags none of these scores, even when they are computed again."""
    highest = float(scores.max())
    return highest + TIE * abs(highest)


def below(scores: Floats, lowest_flagged: float) -> float:
    """A cut that flags this score and its ties, halfway down to the next score."""
    floor = lowest_flagged - TIE * abs(lowest_flagged)
    lower = scores[scores < floor]
    return float(lower.max() / 2 + floor / 2 if len(lower) else np.nextafter(floor, -np.inf))


def fixed_cut(value: float) -> Cut:
    return Cut(float(value), f"scores above {value:g}")


def top_cut(scores: Floats, count: int, wanted: str | None = None) -> Cut:
    """Flag the `count` highest scores, with all that are tied with the last of them."""
    wanted = wanted or f"the {count:,} highest scores"
    if count == 0:
        return Cut(above_all(scores), wanted)
    if scores.max() - scores.min() <= TIE * abs(scores.max()):
        return Cut(above_all(scores), f"{wanted}; all scores are tied, so no row is flagged")
    count = min(count, len(scores))
    if np.count_nonzero(scores > 0) < count < np.count_nonzero(scores == 0) and scores.min() == 0:
        return Cut(0.0, f"{wanted}, but for those that are 0")
    value = below(scores, float(np.partition(scores, -count)[-count]))
    flagged = int((scores > value).sum())
    if flagged > count:
        wanted += f"; a tie at the cut exceeded the quota of {count:,}, so {flagged:,} are flagged"
    return Cut(value, wanted)


def share_count(share: float, rows: int) -> int:
    """The rows above the percentile: as many as scikit-learn's `contamination` flags."""
    return math.ceil(Fraction(str(share)) * (rows - 1))


def share_cut(scores: Floats, share: float, rows: int | None = None) -> Cut:
    """`scores` may be only the upper tail of the scores of `rows` rows."""
    count = share_count(share, rows or len(scores))
    return top_cut(scores, count, f"the highest {100 * share:g}% of scores")
