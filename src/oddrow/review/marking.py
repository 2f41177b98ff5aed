"""Decisions in the making, beside the rows that they are about."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.review.decisions import Decisions
from oddrow.review.identity import Origin, fingerprints
from oddrow.review.records import Decision
from oddrow.support.arrays import Floats, Ints
from oddrow.table.formats.sources import expand_paths
from oddrow.table.model import Table


@dataclass(frozen=True)
class Held:
    """The rows of a scan that are in memory: all of them, or the flagged ones and a sample.

    `rows` gives, in ascending order, the number that each row of `table` has in the input.
    """

    table: Table
    scores: Floats
    rows: Ints

    def positions(self, rows: Ints) -> Ints:
        found = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        for row in rows[self.rows[found] != rows]:
            raise InputError(f"The scan holds no row {row}; rows are counted from 0.")
        return found

    def found(self, rows: Iterable[int]) -> dict[int, int]:
        """The position of each of these rows that is held."""
        wanted = np.fromiter(rows, np.int64)
        wanted = wanted[np.isin(wanted, self.rows)]
        return dict(zip(wanted.tolist(), self.positions(wanted).tolist(), strict=True))


class Review(Decisions):
    """Records the line, fingerprint and reason of each row that is marked."""

    def __init__(
        self,
        origin: Origin,
        held: Held,
        explain: Callable[[Ints], list[Finding]],
        earlier: Decisions | None,
    ) -> None:
        carried = earlier.carried_to(origin) if earlier else Decisions(origin)
        super().__init__(origin, carried, carried.fixes)
        self._held, self._explain = held, explain
        self._unexplained: set[int] = set()

    def __iter__(self) -> Iterator[Decision]:
        # Reasons take a pass over the table, so rows marked one by one get theirs together.
        if self._unexplained:
            for each in self._explain(np.array(sorted(self._unexplained), np.int64)):
                self._entries[each.row] = replace(self._entries[each.row], reason=each.reason)
            self._unexplained = set()
        return super().__iter__()

    def _described(self, decided: list[Decision]) -> list[Decision]:
        table, rows = self._held.table, np.array([each.row for each in decided], np.int64)
        positions = self._held.positions(rows)
        for column in {name for each in decided for name in each.cells} - set(table.raw.columns):
            raise InputError(f"There is no column {column!r}; give its name as the scan shows it.")
        self._unexplained.update(rows.tolist())
        if table.is_part:
            # The result keeps these, as its file or cluster may be gone by the time of saving.
            self._explain(rows)
        lines = [None] * len(rows) if table.lines is None else table.lines[positions].tolist()
        known = zip(decided, lines, fingerprints(table.raw, positions), strict=True)
        return [replace(mark, line=line, fingerprint=found) for mark, line, found in known]

    def _inputs(self) -> list[Path | None]:
        return list(input_paths(self._held.table))


def input_paths(table: Table) -> list[Path]:
    """The files that a table was read from."""
    if table.source is None:
        return []
    try:
        return [table.source.path] if table.source.path else expand_paths(table.source.name)
    except InputError:  # It was a stream.
        return []
