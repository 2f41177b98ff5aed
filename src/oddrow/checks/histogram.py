"""How the values of one column are spread, in few enough bins to look any row up quickly."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from oddrow.checks.rows import Rows
from oddrow.space.sampling import skim
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require, require_shape

# A histogram has about so many bins to a robust standard deviation, and on each side of the median.
BINS_PER_UNIT, SIDE_BINS = 10, 80
# In a column of labels, all but so many of the commonest share a bin.
MOST_LEVELS = 2 * SIDE_BINS
# Where all values are about equally common, chance differences in their counts mean nothing.
LEAST_SPREAD = 0.1
SCALED_ROWS = 10_000


@dataclass(frozen=True)
class Histogram:
    """For labels, a bin for each of the `levels` and one for the rest. For numbers, bins of
    `width` on each side of `center`, of which the outermost are open. The values in each bin run
    from its `lows` to its `highs`.
    """

    column: int
    levels: Floats | None
    center: float
    width: float
    counts: Ints
    lows: Floats
    highs: Floats

    @classmethod
    def fit(cls, rows: Rows, column: int) -> "Histogram":
        return rows.remember(("histogram", column), lambda: cls._fit(rows, column))

    @classmethod
    def _fit(cls, rows: Rows, column: int) -> "Histogram":
        values = rows.ordered(column)
        distinct, counts = np.unique(values, return_counts=True)
        draft = cls(column, None, 0.0, 1.0, counts, distinct, distinct)
        if rows.purposes.of.get(rows.names[column]) in ("category", "code"):
            commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
            draft = replace(draft, levels=distinct[np.sort(commonest)])
        else:
            scaling = Scaling.fit(skim(values, SCALED_ROWS)[:, None])
            draft = replace(draft, center=scaling.center[0], width=scaling.unit[0] / BINS_PER_UNIT)
        bins = draft._bins(distinct)
        lows, highs = np.full(draft.size, np.inf), np.full(draft.size, -np.inf)
        np.minimum.at(lows, bins, distinct)
        np.maximum.at(highs, bins, distinct)
        counts = np.bincount(bins, counts, draft.size).astype(np.int64)
        return replace(draft, counts=counts, lows=lows, highs=highs)

    @property
    def size(self) -> int:
        return 2 * SIDE_BINS + 1 if self.levels is None else len(self.levels) + 1

    def bins(self, rows: Rows) -> NDArray[np.uint8]:
        """A gap is in the bin after the last."""
        return rows.remember(("bins", id(self)), lambda: self._bins(rows.by_column[self.column]))

    def _bins(self, values: Floats) -> NDArray[np.uint8]:
        if self.levels is None:
            with np.errstate(over="ignore"):
                places = np.rint((values - self.center) / self.width)
            places = np.clip(places, -SIDE_BINS, SIDE_BINS) + SIDE_BINS
        else:
            places = np.searchsorted(self.levels, values)
            places[np.append(self.levels, np.nan)[places] != values] = len(self.levels)
        return np.where(np.isnan(values), self.size, places).astype(np.uint8)

    @cached_property
    def rarities(self) -> Floats:
        """Each bin's information content, as a z-score among the column's own cells."""
        information, shares = -np.log(np.maximum(self.counts, 0.5)), self.counts / self.counts.sum()
        information -= shares @ information
        spread = np.sqrt(shares @ np.square(information)) + LEAST_SPREAD
        return np.append(np.maximum(information / spread, 0), 0)

    @cached_property
    def normal_scores(self) -> Floats:
        """Each bin's middle rank as a normal quantile, with a gap at the mean."""
        ranks = (np.cumsum(self.counts) - self.counts / 2 + 0.5) / (self.counts.sum() + 1)
        distinct, places = np.unique(ranks, return_inverse=True)
        scores = np.array(list(map(NormalDist().inv_cdf, distinct.tolist())))[places]
        scores -= np.average(scores, weights=self.counts)
        return np.append(scores / (np.average(scores**2, weights=self.counts) ** 0.5 or 1), 0)

    def _validate_stored(self, width: int) -> None:
        require(0 <= self.column < width and self.size <= MOST_LEVELS + 1)
        require_shape((self.size,), self.counts, self.lows, self.highs)
