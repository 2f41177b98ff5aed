"""Missing-value codes that few rows hold. The reader finds them, and blanks the common ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import certain_surprise
from oddrow.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Codes(Check):
    level: float

    name = "code"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        has_codes = any(column.rare_codes for column in study.schema.columns)
        return cls(certain_surprise(study.population)) if has_codes else None

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for holders, _ in self.set_aside(rows):
            surprise[holders] = self.level
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        for holders, column in self.set_aside(rows):
            text = "that looks like a code for a missing value"
            for row in np.intersect1d(holders, wanted).tolist():
                value = rows.cells[row, column]
                # A zero can be true after all, as for a free sample.
                suspect = Suspect(rows.names[column], text, dictated="" if value else None)
                oddity = f"{rows.show(column, value)} stands for a missing value"
                yield Evidence(row, self.name, self.level, oddity, (suspect,), Witness.CODE)

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        for position, column in enumerate(rows.schema.columns):
            if column.rare_codes:
                yield np.flatnonzero(np.isin(rows.cells[:, position], column.rare_codes)), position
