"""A statistic of each row, with the tails that clean rows give it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.groupings import NO_GROUP, Grouping, Groups
from oddrow.checks.rows import Rows
from oddrow.kernels.tails import BASE, START, damped_sums, raise_to_surprise
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

# A group's rows, how many of them are ordinary, the range of those, and their median.
COUNT, ORDINARY, LOW, HIGH, MEDIAN = range(5)
_ONE_GROUP = np.empty(0, np.int32)


@dataclass(frozen=True)
class TailTest:
    """The statistic is one column, or `weights @ (row[columns] - centers)` for several; it is taken
    over logarithms if `in_logs`. What the `roundings` of small values explain of that is ignored.

    `tails` is (groups, 2, 4) and `summaries` is (groups, 5), where the groups are all combinations
    of those of the `groupings`. A side that starts at infinity is not tested. With `omits_rows`,
    some rows had no logarithm, and are not counted.
    """

    columns: tuple[int, ...]
    tails: Floats
    summaries: Floats
    in_logs: bool = False
    groupings: tuple[Grouping, ...] = ()
    weights: tuple[float, ...] = (1.0,)
    centers: tuple[float, ...] = (0.0,)
    roundings: tuple[float, ...] = ()
    omits_rows: bool = False

    def statistic(self, rows: Rows) -> Floats:
        terms = [rows.logs(at) if self.in_logs else rows.by_column[at] for at in self.columns]
        if len(terms) == 1:
            return terms[0]
        weights, centers = np.reshape([self.weights, self.centers], (2, len(terms)))
        sums = np.empty(len(rows))
        damped_sums(np.stack(terms), weights, centers, sums)
        if self.roundings:
            errors = np.abs(weights) * self.roundings @ np.exp(-np.stack(terms).clip(-600))
            sums -= np.clip(sums, -errors, errors)
        return sums

    def groups(self, rows: Rows) -> Groups:
        return joint_groups(self.groupings, rows)

    def raise_to_surprise(self, rows: Rows, out: Floats) -> Floats:
        tails = self.tails.reshape(len(self.tails), 2, 4)
        raise_to_surprise(self.statistic(rows), self.groups(rows), tails, out)
        return out

    def surprise(self, rows: Rows) -> Floats:
        return self.raise_to_surprise(rows, np.zeros(len(rows)))

    @np.errstate(all="ignore")
    def expected(self, cells: Floats, term: int = 0, group: int = 0) -> Floats:
        """The least, usual and greatest value of one term that would make the statistic ordinary,
        the others held fixed. `cells` are one row or several, and the result has a last axis of 3.
        """
        values = cells[..., list(self.columns)]
        parts = self.weights * ((np.log(values) if self.in_logs else values) - self.centers)
        parts[..., term] = 0
        sums = self.summaries[group, [LOW, MEDIAN, HIGH]] - parts.sum(axis=-1, keepdims=True)
        solved = sums / self.weights[term] + self.centers[term]
        return np.sort(np.exp(solved) if self.in_logs else solved)

    def strays(self, group: int = 0) -> int:
        return int(self.summaries[group, COUNT] - self.summaries[group, ORDINARY])

    def most(self, group: int = 0) -> str:
        """How many of a group's rows are ordinary, in words."""
        count, ordinary = self.summaries[group, [COUNT, ORDINARY]].astype(int).tolist()
        return f"all {count:,}" if ordinary == count else f"{ordinary:,} of the {count:,}"

    def _validate_stored(self, width: int) -> None:
        groups = math.prod(map(len, self.groupings))
        require_indices(self.columns + tuple(each.column for each in self.groupings), width)
        require_shape((groups, 2, 4), self.tails)
        require_shape((groups, 5), self.summaries)
        require_shape((len(self.columns),), self.weights, self.centers)


def joint_groups(groupings: Sequence[Grouping], rows: Rows) -> Groups:
    groups = groupings[0].groups(rows) if groupings else _ONE_GROUP
    for grouping in groupings[1:]:
        inner = grouping.groups(rows)
        groups = np.where((groups < 0) | (inner < 0), NO_GROUP, groups * len(grouping) + inner)
    return groups


def sharing_allowance(tests: Sequence[TailTest]) -> tuple[TailTest, ...]:
    """The tests with their surprises lowered, so that together they give the false flags of one."""
    sides = sum(np.isfinite(test.tails[:, :, START]).any(axis=0).sum() for test in tests)
    lowering = np.log10(max(sides, 1)) * (np.arange(4) == BASE)
    return tuple(replace(test, tails=test.tails - lowering) for test in tests)


@dataclass(frozen=True)
class TailCheck(Check):
    """A check that is a set of such tests. `is_sampled` says that they saw only some rows."""

    tests: tuple[TailTest, ...]
    is_sampled: bool

    def surprise(self, rows: Rows) -> Floats:
        def largest(tests: Sequence[TailTest]) -> Floats:
            surprise = np.zeros(len(rows))
            for test in tests:
                test.raise_to_surprise(rows, surprise)
            return surprise

        shares = [self.tests[start::4] for start in range(4)]
        return np.asarray(np.max(rows.for_each(largest, shares), axis=0))

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        for test in self.tests:
            own, groups = test.surprise(few), test.groups(few)
            for at in np.flatnonzero(own > 0).tolist():
                failure = Failure(
                    int(wanted[at]),
                    few.cells[at],
                    int(groups[at]) if len(groups) else 0,
                    float(own[at]),
                )
                yield from self.describe(test, failure, rows)

    def describe(self, test: TailTest, failure: "Failure", rows: Rows) -> Iterator[Evidence]:
        raise NotImplementedError

    @property
    def rows_word(self) -> str:
        return "sampled rows" if self.is_sampled else "rows"


@dataclass(frozen=True)
class Failure:
    """One row in the tail of one test."""

    row: int
    cells: Floats
    group: int
    surprise: float
