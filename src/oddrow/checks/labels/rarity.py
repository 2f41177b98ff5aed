"""A category that next to no row has, in a column whose other categories are common."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddrow.checks.base import Check, Counts
from oddrow.checks.evidence import Evidence, Suspect
from oddrow.checks.labels.levels import GAP, categories, codes_in
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import most_breaches
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

# Levels up to this many times as common as a rare one keep it company.
ALIKE = 4
# A level stands off once the next commoner one has this many times the rows of its company.
STANDOFF = 20
# That a level was never seen says a little more than that it was seen once.
UNSEEN = 0.5


@dataclass(frozen=True)
class LevelCounts:
    """The rows that hold each level of a column. A last 0 is for any level never seen."""

    column: int
    counts: Ints

    @cached_property
    def surprises(self) -> Floats:
        """A rare level is no surprise among many: what counts is the rows in all such."""
        rows, ordered = max(int(self.counts.sum()), 1), np.sort(self.counts)
        alike = np.searchsorted(ordered, ALIKE * np.maximum(self.counts, 1), "right")
        company = np.maximum(np.cumsum(ordered)[alike - 1], 1)
        standoff = np.maximum(np.log10(np.append(ordered, 1)[alike] / (STANDOFF * company)), 0)
        surprises = np.log10(rows / company) + np.where(company <= most_breaches(rows), standoff, 0)
        surprises += UNSEEN * (self.counts == 0)
        return np.where(surprises > np.log10(rows) / 2, surprises, 0)

    def levels(self, rows: Rows) -> Ints:
        return codes_in(rows.by_column[self.column]).clip(max=len(self.counts) - 1)

    def surprise(self, rows: Rows) -> Floats:
        return np.append(self.surprises, 0)[self.levels(rows)]

    def count(self, rows: Rows) -> Ints:
        levels = self.levels(rows)
        return np.bincount(levels[levels != GAP], minlength=len(self.counts))

    def describe(self, level: int) -> str:
        count, rows = int(self.counts[level]), int(self.counts.sum())
        if not count:
            return f"none of the {rows:,} rows that were learned from has it"
        commoner = self.counts[self.counts > ALIKE * count]
        others = (
            f", while the common values each have {commoner.min():,} or more"
            if len(commoner)
            else ""
        )
        verb = "has" if count == 1 else "have"
        return f"only {count:,} of {rows:,} counted rows {verb} it{others}"

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require_shape((None,), self.counts)


@dataclass(frozen=True)
class RareCategory(Check):
    """Being rare is no witness: a rare yes is as likely to be the finding as an error."""

    columns: tuple[LevelCounts, ...]

    name = "rare_category"
    gives_way_to = ("batch", "drift")

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        blank = (
            LevelCounts(at, np.zeros(len(study.schema.levels[at]) + 1, np.int64))
            for at in categories(study.rows)
        )
        draft = cls(tuple(blank))
        return draft.recounted(draft.count(study.rows)) if draft.columns else None

    def count(self, rows: Rows) -> Counts:
        return {at: each.count(rows) for at, each in enumerate(self.columns)}

    def recounted(self, counts: Counts) -> Self:
        columns = (replace(each, counts=counts[at]) for at, each in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for each in self.columns:
            np.maximum(surprise, each.surprise(rows), out=surprise)
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.take(wanted)
        for each in self.columns:
            levels, surprises = each.levels(few), each.surprise(few)
            for at in np.flatnonzero(surprises).tolist():
                oddity = "a rare category" if each.counts[levels[at]] else "a new category"
                suspect = Suspect(rows.names[each.column], each.describe(levels[at]))
                yield Evidence(int(wanted[at]), self.name, surprises[at], oddity, (suspect,))
