"""How far out a statistic goes in clean rows, learned from rows that may not all be clean."""

import math
from typing import NamedTuple

import numpy as np

from oddrow.support.arrays import Floats

# A tail is at least exponential beyond its last rows. Within them its shape is estimated on this
# grid, with a normal prior of this width.
SHAPES = np.linspace(-0.3, 0.9, 13)
SHAPE_PRIOR = 0.2
# The bulk's own spread counts for this many rows of the tail, which steadies a short or tied one.
PRIOR_ROWS = 3
# A gap of this many of the tail's usual spacings sets one value apart. A crowd is more often a
# minority than a run of errors, so the gap must grow with its size.
LONE_GAP = 3.5
# Errors of many sizes leave no one gap, and pass for a heavy tail. They are wild from this many
# scales of the tail that lies within the outermost values, of which there must be this many.
WILD, FEWEST_OUTERMOST = 25.0, 8
# A wild value is this far above a one-of-a-kind row. Ties cannot make that scale less than this
# share of the bulk's.
WILD_SURPRISE, LEAST_SCALE = 2.0, 0.1
# The logarithms of most amounts have a light tail, which makes up for part of the doubt.
LOG_DOUBT = 0.5


class Tail(NamedTuple):
    """A generalised Pareto tail from `start`, where the surprise is `base`.

    It was fitted without the `strays`, the outermost values that a gap sets apart.
    """

    start: float
    scale: float
    shape: float
    base: float
    strays: float = 0

    def surprise(self, values: Floats) -> Floats:
        """Carried smoothly down towards zero through the bulk."""
        steps, base = (values - self.start) / self.scale, max(self.base, 0.1)
        above = base + np.log10(1 + self.shape * np.maximum(steps, 0)) / self.shape
        below = base / (1 - np.minimum(steps, 0) / (base * np.log(10) / 2)) ** 2
        return np.where(steps > 0, above, np.asarray(below))

    def reaching(self, surprise: float, value: float) -> "Tail":
        """No heavier than to give this value that surprise."""
        if value <= self.start or self.surprise(np.array(value)) >= surprise:
            return self
        shape = min(self.shape, SHAPE_PRIOR)
        steps = (10 ** (shape * (surprise - self.base)) - 1) / shape
        return self._replace(shape=shape, scale=min(self.scale, (value - self.start) / steps))


def most_strays(count: int) -> int:
    """More values than this are a second population, which is another check's business."""
    return min(count // 3, max(2, math.isqrt(count)))


def fit_upper_tail(
    ordered: Floats,
    floor: float,
    in_logs: bool = False,
    gap_growth: float = 1.0,
    is_mixture: bool = True,
) -> Tail:
    """From sorted values without gaps. `floor` is the least scale, as rounding sets one.

    The spacings between the largest values, each times its rank, are nearly exponential, with a
    mean that grows as a power of the rank if the tail is heavy (Beirlant, Dierckx, Goegebeur and
    Matthys 1999). The doubt in that mean makes the fitted tail heavier, the more so the fewer the
    rows, so that power grows steadily with the table.
    Logarithms have no heavy tail of their own: an exponential one is already a power law. A mixture
    of groups or clusters may have a very heavy one, so that none of its values counts as wild.
    The gap that sets a crowd apart grows as this power, `gap_growth`, of its size.
    """
    count = len(ordered)
    median = ordered[(count - 1) // 2]
    above = count - int(np.searchsorted(ordered, median, "right"))
    limit = min(most_strays(count), max(above // 2, min(above, 2)))
    prior = max(_usual_excess(ordered, median, above, limit), floor)
    falling = ordered[::-1]
    strays = _count_strays(falling, above, limit, prior, floor, gap_growth)
    wild = math.inf if is_mixture else _wild(falling, above, limit, prior, floor)
    strays = max(strays, count - int(np.searchsorted(ordered, wild, "right")))
    honest = falling[strays:]
    length = min(above - strays, len(honest) // 2, 4 + 2 * math.isqrt(count))
    ranks = np.arange(1, length + 1)
    spacings = ranks * (honest[:length] - honest[1 : length + 1])
    anchor = max(length // 8, min(length, 1))
    growth = (ranks / max(anchor, 1)) ** SHAPES[:, None]
    weight = length + PRIOR_ROWS
    means = (growth @ spacings + PRIOR_ROWS * prior) / weight
    scales = np.maximum(means, floor)
    # Ties that the floor hides show a light tail, but in a mixture only that of its largest part.
    seen = scales if is_mixture else np.maximum(means, floor * 1e-6)
    fit = np.log(growth).sum(axis=1) - weight * np.log(seen)
    fit -= (SHAPES / SHAPE_PRIOR) ** 2 / 2
    belief = np.exp(fit - fit.max())
    belief /= belief.sum()
    shape = math.sqrt(belief @ np.maximum(SHAPES, 0) ** 2) + 1 / weight
    shape = LOG_DOUBT / weight if in_logs else shape
    # Strays in company are likelier to be a minority than errors.
    base = math.log10(count / (anchor + 1) / max(strays, 1) ** 0.5)
    tail = Tail(float(honest[anchor]), float(belief @ scales), shape, base, strays)
    return tail if math.isinf(wild) else tail.reaching(math.log10(count) + WILD_SURPRISE, wild)


def wild_bound(ordered: Floats, floor: float) -> float:
    """The value beyond which a few lie scattered past an abrupt end; infinity if none can."""
    return _wild(ordered[::-1], len(ordered) // 2, most_strays(len(ordered)), 0.0, floor)


def _wild(falling: Floats, above: int, limit: int, prior: float, floor: float) -> float:
    inner = falling[limit : min(4 * limit, above) + 1]
    if limit < FEWEST_OUTERMOST or len(inner) < 2 * limit:
        return math.inf
    scale = float(inner[0] - inner[-1]) / math.log(1 + (len(inner) - 1) / limit)
    wild = float(inner[0]) + WILD * max(scale, floor, prior * LEAST_SCALE)
    # So many that they fill the outermost ranks are a population, of which more may lie within.
    return math.inf if falling[limit // 2] > wild else wild


def _usual_excess(ordered: Floats, median: float, above: int, limit: int) -> float:
    """A tail's scale as the bulk suggests it: from its own side, or else from the other."""
    if above > 2 * limit:
        return float(ordered[-1 - above // 2] - median) * 0.7
    apart = np.abs(ordered[: len(ordered) - min(above, limit)] - median)
    apart = np.sort(apart[apart > 0])
    return float(apart[len(apart) // 2]) * 0.7 if len(apart) else 0.0


def _count_strays(
    falling: Floats, above: int, limit: int, prior: float, floor: float, gap_growth: float
) -> int:
    """The most values that stand apart from the tail that the next ones form."""
    strays = np.arange(1, limit + 1)
    lengths = np.minimum(np.minimum(10 + 2 * strays, above - strays), (len(falling) - strays) // 2)
    ends = strays + lengths
    # Summed from the inside, so that a huge stray costs the others no precision.
    heights = falling[: ends.max(initial=0) + 1] - falling[ends.max(initial=0)]
    sums = np.cumsum(heights[::-1])[::-1]
    excess = sums[strays] - sums[ends] - lengths * heights[ends]
    scales = np.maximum((excess + PRIOR_ROWS * prior) / (lengths + PRIOR_ROWS), floor)
    gaps = (falling[strays - 1] - falling[strays]) / scales
    # Among few values, two that lie together say as much of the tail as the rest do.
    needed = LONE_GAP * strays**gap_growth * (1 + 2 * PRIOR_ROWS * (strays > 1) / len(falling))
    return int(strays[gaps > needed].max(initial=0))
