"""A value where its column is thin: a rare level, a gap between two modes, or a tail."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect
from oddrow.checks.histogram import Histogram
from oddrow.checks.purposes.model import DESCRIPTIVE
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.wording import RARE_SHARE, few_have, within
from oddrow.support.arrays import Floats, Ints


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
        columns = sample.filled_columns_for(*DESCRIPTIVE, "formula")
        histograms = tuple(sample.for_each(lambda at: Histogram.fit(sample, at), columns))
        return cls(histograms, len(sample), study.is_sampled) if histograms else None

    def surprise(self, rows: Rows) -> Floats:
        """From the share of rows that have a cell as rare, at most."""
        rarities, shares = self._shares_from
        at = np.searchsorted(rarities, self.signals(rows)["rarest cell"]).clip(max=len(shares) - 1)
        return np.asarray(-np.log10(np.minimum(shares[at] + 1 / self.rows, 1)))

    def signals(self, rows: Rows) -> dict[str, Floats]:
        def rarest() -> dict[str, Floats]:
            rows.for_each(lambda each: each.bins(rows), self.histograms)
            numbers = _rarest((each for each in self.histograms if each.levels is None), rows)
            labels = _rarest((each for each in self.histograms if each.levels is not None), rows)
            return {"rarest cell": np.maximum(numbers, labels), "rarest number": numbers}

        return rows.remember((self.name, id(self)), rarest)

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        bins = np.array([each.bins(few) for each in self.histograms])
        rarities = [each.rarities[own] for each, own in zip(self.histograms, bins, strict=True)]
        surprises = self.surprise(few)
        for at, rarest in enumerate(np.argmax(rarities, axis=0).tolist()):
            if suspect := self._suspect(
                rows, self.histograms[rarest], int(bins[rarest, at]), few.cells[at]
            ):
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


def _rarest(histograms: Iterable[Histogram], rows: Rows) -> Floats:
    largest = np.zeros(len(rows))
    for each in histograms:
        np.maximum(largest, each.rarities[each.bins(rows)], out=largest)
    return largest
