"""A statistic of each row, with the tails that clean rows give it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Expected
from oddrow.checks.groupings import NO_GROUP, Grouping, Groups
from oddrow.checks.rows import Rows
from oddrow.kernels.tails import BASE, START, damped_sums, raise_to_surprise
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_each

# A group's rows, how many of them are ordinary, the range of those, and their median.
COUNT, ORDINARY, LOW, HIGH, MEDIAN = range(5)
# From this many cells on, tests are worth sharing among threads.
MANY_CELLS = 100_000
_ONE_GROUP = np.empty(0, np.int32)


@dataclass(frozen=True)
class TailTest:
    """The statistic is one column, or `weights @ (row[columns] - centers)` for several; it is taken
    over logarithms if `in_logs`.

    `tails` is (groups, 2, 4) and `summaries` is (groups, 5), where the groups are all combinations
    of those of the `groupings`. A side that starts at infinity is not tested.
    """

    columns: tuple[int, ...]
    tails: Floats
    summaries: Floats
    in_logs: bool = False
    groupings: tuple[Grouping, ...] = ()
    weights: tuple[float, ...] = (1.0,)
    centers: tuple[float, ...] = (0.0,)

    def statistic(self, rows: Rows) -> Floats:
        terms = [rows.logs(at) if self.in_logs else rows.by_column[at] for at in self.columns]
        if len(terms) == 1:
            return terms[0]
        weights, centers = np.reshape([self.weights, self.centers], (2, len(terms)))
        sums = np.empty(len(rows))
        damped_sums(np.stack(terms), weights, centers, sums)
        return sums

    def groups(self, rows: Rows) -> Groups:
        return joint_groups(self.groupings, rows)

    def raise_to_surprise(self, rows: Rows, out: Floats) -> Floats:
        tails = self.tails.reshape(len(self.tails), 2, 4)
        raise_to_surprise(self.statistic(rows), self.groups(rows), tails, out)
        return out

    def expected(self, cells: Floats, term: int = 0, group: int = 0) -> Expected:
        """The values of one term that would make the statistic ordinary, the others held fixed."""
        sums = self.summaries[group, [LOW, MEDIAN, HIGH]]
        with np.errstate(all="ignore"):
            values = cells[list(self.columns)]
            parts = self.weights * ((np.log(values) if self.in_logs else values) - self.centers)
            parts[term] = 0
            solved = (sums - parts.sum()) / self.weights[term] + self.centers[term]
            solved = np.exp(solved) if self.in_logs else solved
        return Expected(*sorted(solved.tolist()))

    def most(self, group: int = 0) -> str:
        """How many of a group's rows are ordinary, in words."""
        count, ordinary = self.summaries[group, [COUNT, ORDINARY]].astype(int).tolist()
        return f"all {count:,}" if ordinary == count else f"{ordinary:,} of the {count:,}"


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


def threads_for(rows: Rows) -> int | None:
    return rows.n_jobs if rows.cells.size > MANY_CELLS else 1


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
        return np.asarray(np.max(run_each(largest, shares, threads_for(rows)), axis=0))

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = replace(rows, cells=rows.cells[wanted], table=None)
        surprises = np.array(
            [test.raise_to_surprise(few, np.zeros(len(few))) for test in self.tests]
        )
        for test, own in zip(self.tests, surprises, strict=True):
            groups = test.groups(few)
            for at in np.flatnonzero(own > 0).tolist():
                failure = Failure(
                    int(wanted[at]),
                    few.cells[at],
                    int(groups[at]) if len(groups) else 0,
                    float(own[at]),
                    surprises[:, at],
                )
                yield from self.describe(test, failure, rows)

    def describe(self, test: TailTest, failure: "Failure", rows: Rows) -> Iterator[Evidence]:
        raise NotImplementedError

    @property
    def rows_word(self) -> str:
        return "sampled rows" if self.is_sampled else "rows"


@dataclass(frozen=True)
class Failure:
    """One row in the tail of one test. `surprises` are the row's in all the check's tests."""

    row: int
    cells: Floats
    group: int
    surprise: float
    surprises: Floats
