"""A value where its column is thin: a rare level, a gap between two modes, or a tail."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect
from oddrow.checks.purposes.model import DESCRIPTIVE
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.wording import RARE_SHARE, few_have, within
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
    def fit(cls, rows: Rows, column: int, is_label: bool) -> "Histogram":
        values = rows.ordered(column)
        distinct, counts = np.unique(values, return_counts=True)
        draft = cls(column, None, 0.0, 1.0, counts, distinct, distinct)
        if is_label:
            commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
            draft = replace(draft, levels=distinct[np.sort(commonest)])
        else:
            scaling = Scaling.fit(skim(values, SCALED_ROWS)[:, None])
            draft = replace(draft, center=scaling.center[0], width=scaling.unit[0] / BINS_PER_UNIT)
        bins = draft.bins(distinct)
        lows, highs = np.full(draft.size, np.inf), np.full(draft.size, -np.inf)
        np.minimum.at(lows, bins, distinct)
        np.maximum.at(highs, bins, distinct)
        counts = np.bincount(bins, counts, draft.size).astype(np.int64)
        return replace(draft, counts=counts, lows=lows, highs=highs)

    @property
    def size(self) -> int:
        return 2 * SIDE_BINS + 1 if self.levels is None else len(self.levels) + 1

    def bins(self, values: Floats) -> Ints:
        """A gap is in the bin after the last."""
        if self.levels is None:
            with np.errstate(over="ignore"):
                places = np.rint((values - self.center) / self.width)
            places = np.clip(places, -SIDE_BINS, SIDE_BINS) + SIDE_BINS
        else:
            places = np.searchsorted(self.levels, values)
            places[np.append(self.levels, np.nan)[places] != values] = len(self.levels)
        return np.where(np.isnan(values), self.size, places).astype(np.int64)

    @cached_property
    def rarities(self) -> Floats:
        """Each bin's information content, as a z-score among the column's own cells."""
        information, shares = -np.log(np.maximum(self.counts, 0.5)), self.counts / self.counts.sum()
        information -= shares @ information
        spread = np.sqrt(shares @ np.square(information)) + LEAST_SPREAD
        return np.append(np.maximum(information / spread, 0), 0)

    def _validate_stored(self, width: int) -> None:
        require(0 <= self.column < width)
        require_shape((self.size,), self.counts, self.lows, self.highs)


@dataclass(frozen=True)
class ColumnDensity(Check):
    """It helps to order rows and flags none, since every table has cells that are one of a kind."""

    histograms: tuple[Histogram, ...]
    rows: int
    is_sampled: bool

    name = "density"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        labels = sample.columns_for("category", "code")
        columns = sample.filled_columns_for(*DESCRIPTIVE, "formula")
        histograms = tuple(Histogram.fit(sample, at, at in labels) for at in columns)
        return cls(histograms, len(sample), study.is_sampled) if histograms else None

    def surprise(self, rows: Rows) -> Floats:
        """From the share of rows that have a cell as rare, at most."""
        rarities, shares = self._shares_from
        at = np.searchsorted(rarities, self._rarest(rows)).clip(max=len(shares) - 1)
        return np.asarray(-np.log10(np.minimum(shares[at] + 1 / self.rows, 1)))

    def signals(self, rows: Rows) -> dict[str, Floats]:
        return {"rarest cell": self._rarest(rows)}

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        cells = rows.cells[wanted]
        bins = np.array([each.bins(cells[:, each.column]) for each in self.histograms])
        rarities = [each.rarities[own] for each, own in zip(self.histograms, bins, strict=True)]
        surprises = self.surprise(rows.cells_of(wanted))
        for at, rarest in enumerate(np.argmax(rarities, axis=0).tolist()):
            if suspect := self._suspect(rows, self.histograms[rarest], bins[rarest, at], cells[at]):
                row, surprise = int(wanted[at]), float(surprises[at])
                yield Evidence(row, self.name, surprise, "a rare value", (suspect,), is_vague=True)

    def _suspect(self, rows: Rows, histogram: Histogram, at: int, cells: Floats) -> Suspect | None:
        column, counts = histogram.column, histogram.counts
        if at == histogram.size or counts[at] > max(RARE_SHARE * counts.sum(), 1):
            return None
        low, high = min(cells[column], histogram.lows[at]), max(cells[column], histogram.highs[at])
        what = "it" if low == high else within(rows, column, low, high)
        if histogram.levels is not None and at == len(histogram.levels) and counts[at]:
            return Suspect(rows.names[column], f"it is not among the {at} commonest values")
        return Suspect(rows.names[column], few_have(counts[at], self.rows, self.is_sampled, what))

    @cached_property
    def _shares_from(self) -> tuple[Floats, Floats]:
        """The rarities of all occupied bins in order, and the cells a row that reach each."""
        rarities = np.concatenate([each.rarities[:-1] for each in self.histograms])
        shares = np.concatenate([each.counts / each.counts.sum() for each in self.histograms])
        order = np.argsort(rarities)
        order = order[shares[order] > 0]
        return rarities[order], np.cumsum(shares[order][::-1])[::-1]

    def _rarest(self, rows: Rows) -> Floats:
        def rarest() -> Floats:
            largest = np.zeros(len(rows))
            for each in self.histograms:
                own = each.rarities[each.bins(rows.by_column[each.column])]
                np.maximum(largest, own, out=largest)
            return largest

        return rows.remember((self.name, id(self)), rarest)
