"""Two values that are each common, yet otherwise never meet in a row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from oddrow.checks.base import Check, Counts
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.groupings import Grouping
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import breach_surprise, most_breaches
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

MOST_COLUMNS, MOST_LEVELS, MOST_PAIRS = 60, 64, 100
# Pairs of columns are sought in this many rows, and then counted in all.
SEARCHED_ROWS = 20_000
# Values meet seldom if chance would have them meet this many times as often.
SELDOM = 10
# A meeting is an error if chance would give this many for each rare one of the two columns.
RULING_OUT = 300


@dataclass(frozen=True)
class Meetings:
    """How often each value of one column meets each of another."""

    first: Grouping
    second: Grouping
    counts: Ints

    @classmethod
    def between(cls, first: Grouping, second: Grouping, rows: Rows) -> "Meetings":
        height, width = len(first) + 1, len(second) + 1
        joint = (first.groups(rows) + 1) * width + second.groups(rows) + 1
        counts = np.bincount(joint, minlength=height * width).reshape(height, width)
        return cls(first, second, counts[1:, 1:].copy())

    @cached_property
    def expected(self) -> Floats:
        counts = self.counts
        return np.outer(counts.sum(axis=1), counts.sum(axis=0) / max(counts.sum(), 1))

    @cached_property
    def strays(self) -> Ints:
        return np.where(SELDOM * self.counts < self.expected, self.counts, 0)

    @cached_property
    def surprises(self) -> Floats:
        """A value that has several rare partners makes each of them less of a surprise."""
        rows = max(int(self.counts.sum()), 1)
        company = np.maximum(self.strays.sum(axis=1, keepdims=True), self.strays.sum(axis=0))
        company = np.maximum(company, self.counts)
        surprises = breach_surprise(rows, company, self.expected)
        return np.where(company <= most_breaches(rows), surprises, 0)

    def surprise(self, rows: Rows) -> Floats:
        padded = np.pad(self.surprises, (0, 1))
        return np.asarray(padded[self.first.groups(rows), self.second.groups(rows)])

    def evidence(self, rows: Rows, at: int, row: int) -> Evidence:
        sides = (self.first, self.second)
        pair = tuple(int(side.groups(rows)[at]) for side in sides)
        count, expected = int(self.counts[pair]), self.expected[pair]
        totals = self.counts[pair[0]].sum(), self.counts[:, pair[1]].sum()
        suspects = tuple(
            Suspect(
                rows.names[sides[own].column],
                f"{f'only {count:,}' if count else 'none'} of the {totals[1 - own]:,} "
                "counted rows with "
                f"{sides[1 - own].describe(pair[1 - own], rows)} {'have' if count > 1 else 'has'} "
                f"it, where chance would give {expected:,.0f}",
            )
            for own in (0, 1)
        )
        is_ruled_out = expected >= RULING_OUT * max(self.strays.sum(), 1)
        return Evidence(
            row,
            RarePair.name,
            float(self.surprises[pair]),
            "values that do not go together",
            suspects,
            Witness.ROW if is_ruled_out else None,
            peers=(self.second.peers(pair[1], rows),),
        )

    def _validate_stored(self, width: int) -> None:
        require_indices([self.first.column, self.second.column], width)
        require_shape((len(self.first), len(self.second)), self.counts)


@dataclass(frozen=True)
class RarePair(Check):
    pairs: tuple[Meetings, ...]

    name = "rare_pair"
    gives_way_to = ("batch", "drift")

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        fitted = (Grouping.fit(sample, at) for at in sample.columns_for("category", "code"))
        groupings = [each for each in fitted if each and len(each) <= MOST_LEVELS][:MOST_COLUMNS]
        sample = sample.skim(SEARCHED_ROWS)
        found = [Meetings.between(*pair, sample) for pair in combinations(groupings, 2)]
        found = [each for each in found if each.expected.max() >= SELDOM and each.surprises.any()]
        found.sort(key=lambda each: -each.surprises.max())
        draft = cls(tuple(found[:MOST_PAIRS]))
        return draft.recounted(draft.count(study.rows)) if found else None

    def count(self, rows: Rows) -> Counts:
        return {
            at: Meetings.between(each.first, each.second, rows).counts
            for at, each in enumerate(self.pairs)
        }

    def recounted(self, counts: Counts) -> Self:
        pairs = (replace(each, counts=counts[at]) for at, each in enumerate(self.pairs))
        return replace(self, pairs=tuple(pairs))

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for each in self.pairs:
            np.maximum(surprise, each.surprise(rows), out=surprise)
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.take(wanted)
        for each in self.pairs:
            for at in np.flatnonzero(each.surprise(few)).tolist():
                yield each.evidence(few, at, int(wanted[at]))
