"""A value far too large or far too small for its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from oddrow.checks.evidence import Evidence
from oddrow.checks.numbers.spread import column_tests, range_suspect
from oddrow.checks.numbers.tail_test import (
    Failure,
    TailCheck,
    TailTest,
    sharing_allowance,
)
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study


@dataclass(frozen=True)
class ColumnRange(TailCheck):
    name = "range"
    gives_way_to = ("formula", "batch", "drift", "history")

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        columns = sample.columns_for("measurement", "count", "angle", "formula")
        found = sample.for_each(lambda column: column_tests(sample, column), columns)
        tests = sharing_allowance([test for each in found for test in each])
        return cls(tests, study.is_sampled) if tests else None

    def describe(self, test: TailTest, failure: Failure, rows: Rows) -> Iterator[Evidence]:
        suspect = range_suspect(test, failure, rows, self.rows_word)
        oddity, strays = "an extreme value", test.strays()
        yield Evidence(failure.row, self.name, failure.surprise, oddity, (suspect,), company=strays)
