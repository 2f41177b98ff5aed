"""A negative value in a column that stops at zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.purposes.vocabulary import names_a_signed_amount
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import most_breaches, surprise_cut
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

# Where a tail merely runs on past zero, about as many values lie just above zero as just below.
# A lone negative is flagged if this many values are nearer to zero; in a count, one will do.
TELLING_VALUES = 4
# More negatives than this are a practice, such as refunds.
MOST_SLIPS = 2
# A value that only has the wrong sign is larger than this share of the others.
USUAL_SHARE = 0.25
# Fewer rows that reach down towards zero do not show that the column stops there.
TELLING_ROWS = 100


@dataclass(frozen=True)
class Floor:
    """Of a column's `rows`, all but the `negatives` are zero or more. `ladder` holds those values
    at the `ranks` 1, 2, 4 and so on, and `step` is the least distance between two of them.
    """

    column: int
    rows: int
    negatives: int
    ladder: Floats
    ranks: Floats
    step: float

    def strength(self, values: Floats) -> Floats:
        """For negative values, in powers of ten above what a flag takes."""
        nearer = np.interp(-values, self.ladder, self.ranks, left=0.5)
        alone = 0.9 if self.step >= 1 else TELLING_VALUES
        needed = alone if self.negatives <= 1 else 3 * TELLING_VALUES * self.negatives**2
        return np.asarray(np.log10(nearer / needed))

    def is_slip(self, value: float) -> bool:
        """A rate can dip below zero, and one step below zero may be the end of a scale."""
        keeps_away = self.ladder[0] > USUAL_SHARE * np.interp(
            self.rows / 2, self.ranks, self.ladder
        )
        if self.rows < TELLING_ROWS and not keeps_away:
            return False
        is_usual = np.interp(-value, self.ladder, self.ranks, left=0) > USUAL_SHARE * self.rows
        is_count = self.step >= 1 and value.is_integer()
        if is_count:
            is_clear = is_usual or np.interp(-value, self.ladder, self.ranks) > 3 * TELLING_VALUES
            return self.negatives <= MOST_SLIPS and -value > self.step and bool(is_clear)
        return self.negatives <= 1 and bool(is_usual)

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require_shape((len(self.ranks),), self.ladder)


@dataclass(frozen=True)
class Signs(Check):
    floors: tuple[Floor, ...]
    cut: float
    is_sampled: bool

    name = "sign"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        floors = []
        for column in study.sample.columns_for("measurement", "count"):
            ordered = study.sample.ordered(column)
            negatives = int(np.searchsorted(ordered, 0))
            rest = ordered[negatives:]
            is_number = study.schema.columns[column].kind == "number"
            if is_number and negatives <= most_breaches(len(ordered)) and len(rest) > 4:
                ranks = np.unique(np.geomspace(1, len(rest), len(rest).bit_length()).round())
                step = float(np.diff(np.unique(rest[:1000])).min(initial=np.inf))
                ladder = rest[ranks.astype(int) - 1]
                floors.append(Floor(column, len(ordered), negatives, ladder, ranks, step))
        cut = surprise_cut(study.population)
        return cls(tuple(floors), cut, study.is_sampled) if floors else None

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for _, below, strength in self._negatives(rows):
            surprise[below] = np.maximum(surprise[below], self.cut + 1.5 * strength)
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        for floor, below, strengths in self._negatives(rows.cells_of(wanted)):
            counted = "sampled rows" if self.is_sampled else "rows"
            text = f"{floor.rows - floor.negatives:,} of {floor.rows:,} {counted} are zero or more"
            suspects = (Suspect(rows.names[floor.column], text),)
            is_signed = names_a_signed_amount(rows.names[floor.column])
            for row, strength in zip(wanted[below].tolist(), strengths.tolist(), strict=True):
                is_slip = strength > 0 and floor.is_slip(rows.cells[row, floor.column])
                witness = Witness.RULE if is_slip and not is_signed else None
                surprise = self.cut + 1.5 * strength
                yield Evidence(row, self.name, surprise, "a negative value", suspects, witness)

    def _negatives(self, rows: Rows) -> Iterator[tuple[Floor, Ints, Floats]]:
        for floor in self.floors:
            values = rows.by_column[floor.column]
            if len(below := np.flatnonzero(values < 0)):
                yield floor, below, floor.strength(values[below])
