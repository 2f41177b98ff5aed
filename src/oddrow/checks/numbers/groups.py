"""A value that is ordinary in its column, but not among the rows of its group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.groupings import Grouping
from oddrow.checks.numbers.spread import column_tests, range_suspect
from oddrow.checks.numbers.tail_test import (
    COUNT,
    MEDIAN,
    Failure,
    TailCheck,
    TailTest,
    joint_groups,
    sharing_allowance,
)
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats, Ints

SCREENED_ROWS, MOST_COLUMNS, MOST_GROUPINGS = 4000, 200, 60
# Each column is tested in its best groupings: so many by levels, one by ranges, and one by a pair.
BEST_BY_LEVELS, PAIRS_TRIED = 2, 6
# A grouping must narrow a column's spread by this much, in logarithms; a pair, by as much again.
LEAST_GAIN = 0.15
# A grouping with less than this share of the best one's gain mixes rows that the best tells apart.
CONFOUNDED = 0.6
# One group of this many rows earns its grouping a test if it is narrower by this much.
TELLING_ROWS, NARROW_GAIN = 25, 0.25
# The other groups' spread counts for this many rows of a group's own.
PRIOR_ROWS = 3
# A group bears out a value that is less surprising than this within it.
BORNE_OUT = 2.5


@dataclass(frozen=True)
class Groups(TailCheck):
    name = "group"
    gives_way_to = ("batch", "drift", "history")
    floods_as = "fault"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sources = study.sample.columns_for("category", "entity")
        sources += study.sample.columns_for("code", "count", "measurement", "time")
        return cls.within(study.sample, sources, study.is_sampled)

    @classmethod
    def within(cls, sample: Rows, sources: list[int], is_sampled: bool = False) -> Self | None:
        """With groups from the columns `sources`, of which the first are preferred."""
        columns = sample.columns_for("measurement", "count", "angle")
        if not 0 < len(columns) <= MOST_COLUMNS:
            return None
        plans = list(_Screen(sample, columns).plans(sources))
        found = sample.for_each(lambda plan: column_tests(sample, *plan), plans)
        tests = sharing_allowance([test for each in found for test in each])
        return cls(tests, is_sampled) if tests else None

    def describe(self, test: TailTest, failure: Failure, rows: Rows) -> Iterator[Evidence]:
        parts = np.unravel_index(failure.group, [len(each) for each in test.groupings])
        pairs = list(zip(test.groupings, map(int, parts), strict=True))
        group = " and ".join(grouping.describe(part, rows) for grouping, part in pairs)
        yield Evidence(
            failure.row,
            self.name,
            failure.surprise,
            "odd for its group",
            (range_suspect(test, failure, rows, f"{self.rows_word} with {group}"),),
            compared=tuple(rows.names[each.column] for each in test.groupings),
            peers=tuple(grouping.peers(part, rows) for grouping, part in pairs),
            peer_count=int(test.summaries[failure.group, COUNT]) * test.groupings[0].is_discrete,
            company=test.strays(failure.group),
        )

    def defence(self, rows: Rows, wanted: Ints) -> Iterator[Defence]:
        """For a value that is ordinary in its group, and nearer to that than to the usual group."""
        few = rows.cells_of(wanted)
        surprises: dict[int, Floats] = {}
        for test in self.tests:
            column = test.columns[0]
            surprises[column] = test.raise_to_surprise(
                few, surprises.get(column, np.zeros(len(few)))
            )
        for test in self.tests:
            if not all(each.is_discrete for each in test.groupings):
                continue
            counts, medians = test.summaries[:, [COUNT, MEDIAN]].T
            groups, values = test.groups(few), test.statistic(few)
            usual = np.quantile(medians, 0.5, weights=counts, method="inverted_cdf")
            is_nearer = np.abs(values - medians[groups]) < np.abs(medians[groups] - usual) / 2
            is_ordinary = (groups >= 0) & (counts[groups] > 0)
            is_ordinary &= surprises[test.columns[0]] < BORNE_OUT
            by = tuple(rows.names[each.column] for each in test.groupings)
            for row in wanted[is_nearer & is_ordinary].tolist():
                yield Defence(row, rows.names[test.columns[0]], by)


@dataclass(frozen=True)
class _Screen:
    """Picks the groupings worth a test, by how much they narrow the ranks of each column."""

    sample: Rows
    columns: list[int]

    def plans(self, sources: list[int]) -> Iterator[tuple[int, tuple[Grouping, ...]]]:
        fitted = self.sample.for_each(partial(Grouping.fit, self.sample), sources[:MOST_GROUPINGS])
        groupings = [each for each in fitted if each]
        gains = np.array(self.sample.for_each(self._gains, groupings))
        for at, column in enumerate(self.columns if groupings else ()):
            ranked = [
                (gains[place, at], groupings[place])
                for place in np.argsort(-gains[:, at], kind="stable").tolist()
                if groupings[place].column != column
            ]
            levels = [each for each in ranked if each[1].is_discrete]
            is_number = self.sample.schema.columns[column].kind == "number"
            ranges = [each for each in ranked if is_number and not each[1].is_discrete]
            for gain, grouping in levels[:BEST_BY_LEVELS] + ranges[:1]:
                share = CONFOUNDED if grouping.is_discrete else 1
                if gain >= max(LEAST_GAIN, share * ranked[0][0]):
                    yield column, (grouping,)
            # A small group can be narrow though its grouping does little for the whole column.
            others = [
                each for gain, each in levels if gain < max(LEAST_GAIN, CONFOUNDED * ranked[0][0])
            ]
            others.sort(key=lambda each: -self._narrowest(each)[at])
            for grouping in others[:BEST_BY_LEVELS]:
                if self._narrowest(grouping)[at] > max(NARROW_GAIN, ranked[0][0]):
                    yield column, (grouping,)
            pairs = [
                (levels[0][1], other)
                for _, other in levels[1 : 1 + PAIRS_TRIED]
                if len(levels[0][1]) * len(other) <= len(self.sample)
            ]
            pair = max(pairs, key=lambda each: self._gains(*each)[at], default=None)
            if pair and self._gains(*pair)[at] > max(levels[0][0], 0) + LEAST_GAIN:
                yield column, pair

    @cached_property
    def _rows(self) -> Rows:
        return self.sample.skim(SCREENED_ROWS)

    @cached_property
    def _moments(self) -> Floats:
        """For each row: whether each cell is filled, its centred rank, and the square of that."""
        ranks = np.empty((len(self._rows), len(self.columns)))
        for at, column in enumerate(self.columns):
            ordered, values = self._rows.ordered(column), self._rows.by_column[column]
            places = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
            ranks[:, at] = places / max(len(ordered), 1) - 1
        is_filled = ~np.isnan(self._rows.cells[:, self.columns])
        return np.hstack([is_filled, ranks * is_filled, ranks**2 * is_filled])

    @cached_property
    def _totals(self) -> list[Floats]:
        return np.hsplit(self._moments.sum(axis=0) + 1e-9, 3)

    def _gains(self, *groupings: Grouping) -> Floats:
        return self._remembered(groupings)[0]

    def _narrowest(self, grouping: Grouping) -> Floats:
        return self._remembered((grouping,))[1]

    def _remembered(self, groupings: tuple[Grouping, ...]) -> tuple[Floats, Floats]:
        key = "gains", frozenset(each.column for each in groupings)
        return self._rows.remember(key, lambda: self._narrowing(groupings))

    def _narrowing(self, groupings: tuple[Grouping, ...]) -> tuple[Floats, Floats]:
        """For each column, log(its spread / that in a group): over all rows, and at its best."""
        groups = joint_groups(groupings, self._rows)
        order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
        if not len(order):
            return np.zeros(len(self.columns)), np.zeros(len(self.columns))
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        counts, sums, squares = np.hsplit(_sums_of_runs(self._moments, order, starts), 3)
        filled, _, whole = self._totals
        freedom, scatter = (counts - 1).clip(0), squares - sums**2 / counts.clip(1)
        pooled = (scatter.sum(axis=0) + whole / filled) / (freedom.sum(axis=0) + 1)
        within = (scatter + PRIOR_ROWS * pooled) / (freedom + PRIOR_ROWS)
        gains = np.log(whole / filled / (within.clip(0) + 1e-3 * whole / filled)) / 2
        surely = gains - 1 / np.sqrt(counts.clip(1))
        best = (surely * (counts >= TELLING_ROWS) * (scatter > 1e-9)).max(axis=0)
        return (gains * counts * (counts > 2)).sum(axis=0) / filled, best


def _sums_of_runs(values: Floats, order: Ints, starts: Ints) -> Floats:
    """As `np.add.reduceat(values[order], starts)`, which is slow for long runs of wide rows."""
    if len(starts) > values.shape[1]:
        return np.add.reduceat(values[order], starts)
    return np.array([values[run].sum(axis=0) for run in np.split(order, starts[1:])])
