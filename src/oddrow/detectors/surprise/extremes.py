"""Rows that are extreme in many columns at once, if in none of them enough for a flag."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddrow.detectors.surprise.rules import Rule, pack
from oddrow.detectors.surprise.tails import fit_upper, surprise_above
from oddrow.kernels.tails import Checks, judge_checks
from oddrow.support.arrays import Floats

# One wild cell has its own test, so it counts for no more than this here.
MOST_PER_CELL = 3.0


@dataclass(frozen=True)
class Extremes:
    """Adds up the surprises of the column `rules`. The sum has a `tail` of its own, since columns
    that go together are often extreme together.
    """

    rules: tuple[Rule, ...]
    tail: Floats

    @classmethod
    def fit(cls, rules: tuple[Rule, ...], sample: Floats) -> "Extremes":
        sums = np.sort(cls(rules, np.empty(0))._sums(sample))
        return cls(rules, fit_upper(sums, floor=0.7, usual_scale=1.0))

    def surprise(self, cells: Floats) -> Floats:
        sums = self._sums(cells)
        return np.where(sums > MOST_PER_CELL, surprise_above(self.tail, sums), 0)

    @cached_property
    def _checks(self) -> Checks:
        return pack(self.rules, 0)

    def _sums(self, cells: Floats) -> Floats:
        surprises = np.zeros((len(cells), len(self.rules)))
        judge_checks(
            self._checks,
            cells,
            np.zeros((len(cells), 1), np.uint8),
            np.arange(len(self.rules)),
            surprises,
        )
        return np.asarray(np.minimum(surprises, MOST_PER_CELL).sum(axis=1))
