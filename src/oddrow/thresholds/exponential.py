"""A cut at a high quantile of an exponential distribution fitted to the upper scores."""

import math
from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.gap import find_steps, gap_cut, is_tied

QUANTILE = 0.9995
TAIL_FRACTION = 0.5


@dataclass(frozen=True)
class Exponential:
    """A shifted exponential distribution, and the sorted values that it was fitted to."""

    loc: float
    scale: float
    values: Floats

    @classmethod
    def fit(cls, ordered: Floats) -> "Exponential":
        """By maximum likelihood."""
        loc = float(ordered[0])
        return cls(loc, float(((ordered - loc) / len(ordered)).sum()), ordered)

    def at(self, quantile: float) -> float:
        return self.loc - self.scale * math.log1p(-quantile)


def upper_part(values: Floats, fraction: float = TAIL_FRACTION) -> Floats:
    return np.sort(values)[int(len(values) * (1 - fraction)) :]


def exponential_cut(scores: Floats) -> Cut:
    tail, gap = upper_part(scores), gap_cut(scores)
    # Gross scores would stretch the fit past themselves.
    kept = tail[tail <= gap.value]
    if not len(kept) or is_tied(find_steps(kept)[1:]):
        return Cut(gap.value, f"no exponential tail could be fitted, so the {gap.description}")
    value = Exponential.fit(kept).at(QUANTILE)
    return Cut(
        value,
        f"exponential tail: scores above {value:.4g}, the {QUANTILE} quantile of a fit to the "
        "upper half",
        (1 - QUANTILE) * len(tail),
    )
