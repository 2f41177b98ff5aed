"""A row off the line, plane or ratio that the other rows follow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddrow.checks.evidence import Evidence, Expected, Suspect
from oddrow.checks.numbers.blame import spans_of, strangeness, weights_from
from oddrow.checks.numbers.regression import Relation, fit_relations
from oddrow.checks.numbers.spread import fit_both_tails, whole_table_fit
from oddrow.checks.numbers.tail_test import COUNT, TailCheck, TailTest, sharing_allowance
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.space.precision import Precision
from oddrow.support.arrays import Floats, Ints

SEARCH_ROWS = 4000
# A relation is tested if it leaves less than this share of its target's spread.
LOOSEST = 0.6
# No tail is finer than this share of that spread.
FINEST = 0.002
# Beyond this, more surprise in a test says nothing about which of its cells is wrong.
TELLING_SURPRISE = 6.0


@dataclass(frozen=True)
class Relations(TailCheck):
    """`spans` is where nearly all of each column lies, and `limits` where all of it does."""

    spans: dict[int, tuple[float, float]]
    limits: dict[int, tuple[float, float]]

    name = "relation"
    gives_way_to = ("batch", "drift")
    floods_as = "fault"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        columns = sample.columns_for("measurement", "count")
        relations = fit_relations(sample.skim(SEARCH_ROWS), columns, LOOSEST)
        tests = sharing_allowance(sample.for_each(lambda each: _test(each, sample), relations))
        used = {at for test in tests for at in test.columns}
        limits = {at: (float(sample.ordered(at)[0]), float(sample.ordered(at)[-1])) for at in used}
        return cls(tests, study.is_sampled, spans_of(sample, used), limits) if tests else None

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        for test in self.tests:
            surprises = test.surprise(few)
            failed = np.flatnonzero(surprises > 0)
            if not len(failed):
                continue
            own, terms = few.cells_of(failed), range(len(test.columns))
            expected = np.array([test.expected(own.cells, term) for term in terms])
            reliefs = [
                self._relief(own, test.columns[term], expected[term, :, 1]) for term in terms
            ]
            weights = weights_from(np.array(reliefs))
            for at, place in enumerate(failed.tolist()):
                suspects = tuple(
                    self._suspect(own, at, test, term, expected[term, at], weights[term, at])
                    for term in terms
                )
                row, surprise = int(wanted[place]), float(surprises[place])
                oddity, count = "does not fit its row", int(test.summaries[0, COUNT])
                yield Evidence(
                    row,
                    self.name,
                    surprise,
                    oddity,
                    suspects,
                    peer_count=count,
                    company=test.strays(),
                )

    def _relief(self, rows: Rows, column: int, mended_values: Floats) -> Floats:
        """How much less surprising the rows are, in the other tests too, with one cell mended."""
        mended = replace(rows, cells=rows.cells.copy())
        mended.cells[:, column] = mended_values
        span = self.spans[column]
        relief = strangeness(rows.cells[:, column], span) - strangeness(mended_values, span)
        for test in self.tests:
            if column in test.columns:
                before, after = (test.surprise(each) for each in (rows, mended))
                relief += (before.clip(0, TELLING_SURPRISE) - after.clip(0, TELLING_SURPRISE)) / 3
        return relief

    def _suspect(
        self, rows: Rows, row: int, test: TailTest, term: int, expected: Floats, weight: float
    ) -> Suspect:
        column = test.columns[term]
        others = ", ".join(rows.names[at] for at in test.columns if at != column)
        low, _, high = expected.clip(*self.limits[column]).tolist()
        if rows.schema.columns[column].kind == "date" and rows.cells[row, column] % 1 == 0:
            low, high = np.floor(low).item(), np.ceil(high).item()
        if low < high and not low <= rows.cells[row, column] <= high:
            first, last = rows.show_range(column, low, high)
            allowed = f"about {first}" if first == last else f"{first} to {last}"
            text = f"going by {others} in the other {self.rows_word}, it would be {allowed}"
        else:
            text = f"that goes with {others} far less well than in most {self.rows_word}"
        return Suspect(rows.names[column], text, Expected(*expected.tolist()), None, float(weight))


def _test(relation: Relation, sample: Rows) -> TailTest:
    columns, weights, centers, _, in_logs = relation
    precisions = (Precision.of(sample.by_column[at, :200]) for at in columns)
    roundings = tuple(0.5 * 10.0**-each.decimals for each in precisions)
    test = TailTest(columns, np.empty(0), np.empty(0), in_logs, (), weights, centers)
    floor = FINEST
    if in_logs:
        test = replace(test, roundings=roundings)
    else:
        floor = max(floor, float(np.max(np.abs(weights) * roundings)) / 2)
    sums = test.statistic(sample).clip(-1e100, 1e100)
    ordered = np.sort(sums[~np.isnan(sums)])
    tails, summaries = whole_table_fit(ordered, *fit_both_tails(ordered, floor))
    return replace(test, tails=tails, summaries=summaries)
