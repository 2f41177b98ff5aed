"""What a check is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue, Severity
from oddrow.table.schema import Schema

Counts: TypeAlias = dict[str | int, Ints]


@dataclass(frozen=True)
class Check:
    """One way in which a row can be odd. A subclass is a frozen dataclass, whose fields are what
    it has learned and what a model stores.

    All checks share one scale: at a surprise of s, about 1 clean row in 10^s is as odd in any of
    the check's tests. A row's surprise depends on that row alone, unless `needs_other_rows`. Such
    a check runs only on a whole table, and orders rows by their cells, never by their position.
    """

    name: ClassVar[str]
    needs_other_rows: ClassVar[bool] = False
    # It can learn from part of a table, even though it needs other rows to judge.
    learns_from_a_sample: ClassVar[bool] = False
    # The earlier checks whose word it takes for the cells that they vouch for.
    gives_way_to: ClassVar[tuple[str, ...]] = ()
    # If many rows of a later batch fail it, they are one issue of this severity.
    floods_as: ClassVar[Severity | None] = None

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        """Learn what is usual, or return None if the table has nothing for this check."""
        raise NotImplementedError

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        """What goes unseen where this check cannot run for want of the other rows, if anything."""
        return cls.name.replace("_", " ") if cls.needs_other_rows else None

    def surprise(self, rows: Rows) -> Floats:
        """One number for each row; 0 where nothing is odd."""
        return np.zeros(len(rows))

    def signals(self, rows: Rows) -> Mapping[str, Floats]:
        """Statistics, larger for odder rows, by which the combiner orders rows below the cut."""
        return {}

    def evidence(self, rows: Rows, wanted: Ints) -> Iterable[Evidence]:
        """An entry for each test that each of the wanted rows fails."""
        return ()

    def defence(self, rows: Rows, wanted: Ints) -> Iterable[Defence]:
        """The cells of the wanted rows that other cells bear out."""
        return ()

    def issues(self, rows: Rows) -> Iterable[Issue]:
        """Faults that many rows share. Each is reported once, and its rows are not flagged."""
        return ()

    def set_aside(self, rows: Rows) -> Iterable[tuple[Ints, int | str]]:
        """Cells that are accounted for, as (rows, column or name). Later checks see gaps there."""
        return ()

    def count(self, rows: Rows) -> Counts:
        """Counts that add up over the pieces of a table, where a sample would mislead."""
        return {}

    def recounted(self, counts: Counts) -> Self:
        """This check, with the sums of `count` over a whole table in place of its own."""
        return self

    def vouches_for(self, rows: Rows) -> Iterable[tuple[Ints, int]]:
        """Cells that are ordinary for their time or formula. Later checks still learn from them,
        and can judge rows that come without a history.
        """
        return ()

    def updated(self, rows: Rows) -> Self:
        """This check once it has also seen a later batch."""
        return self
