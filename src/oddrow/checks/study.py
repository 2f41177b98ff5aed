"""What a check learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from oddrow.checks.purposes.named import Named
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Ints
from oddrow.table.schema import Schema


@dataclass(frozen=True)
class Study:
    """All the `rows` at hand, of a table with `population` rows.

    `sampled` picks a fair sample in an order that follows from content alone, so that any skim of
    it is fair too. Slow searches use the sample; counting uses all the rows.
    """

    rows: Rows
    sampled: Ints
    population: int
    seed: int
    named: Named = field(default_factory=Named)

    @property
    def schema(self) -> Schema:
        return self.rows.schema

    @cached_property
    def sample(self) -> Rows:
        """Cells alone: `rows.take(sampled)` has the text too."""
        return replace(self.rows, cells=self.rows.cells.take(self.sampled, axis=0), table=None)

    @property
    def is_sampled(self) -> bool:
        return len(self.sampled) < self.population

    def rng(self) -> np.random.Generator:
        """The same draws for each check, whichever others run."""
        return np.random.default_rng(self.seed)

    def of(self, rows: Rows) -> "Study":
        return self if rows is self.rows else replace(self, rows=rows)
