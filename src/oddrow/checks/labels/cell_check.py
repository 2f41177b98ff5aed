"""What the checks of single cells of text share: a few are flagged, and many are one fault."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from oddrow.checks.base import Check, Counts
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.labels.levels import GAP, Levels, rows_in_words
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import certain_surprise
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue, Remedy

# From this many cells of one column on, a list of rows would only say the same thing again.
SHARED_FROM = 10
EXAMPLES, LONGEST_EXAMPLE = 3, 40


class Doubt(NamedTuple):
    """What speaks against one value. The fields are those of `Suspect` and `Evidence`.

    A value that `may_be_meant` is no fault, however many rows hold it.
    """

    value: str
    expectation: str
    witness: Witness | None = None
    dictated: str | None = None
    may_be_meant: bool = False


class DoubtfulCells(NamedTuple):
    """The doubtful cells of one column: `rows[i]` holds the value of `doubts[which[i]]`."""

    column: str
    rows: Ints
    which: Ints
    doubts: list[Doubt]

    @classmethod
    def of(cls, column: str, levels: Levels, doubts: Mapping[int, Doubt]) -> "DoubtfulCells":
        places = np.full(len(levels) + 1, GAP)
        places[list(doubts)] = np.arange(len(doubts))
        which = places[levels.codes] if doubts else places[:0]
        rows = np.flatnonzero(which != GAP)
        return cls(column, rows, which[rows], list(doubts.values()))


@dataclass(frozen=True, kw_only=True)
class CellCheck(Check):
    """A subclass gives `_doubtful_cells`. Each scores `level`, except in the `shared` columns,
    where the table that was learned from had so many that they are reported together.
    """

    level: float = 0.0
    shared: tuple[str, ...] = ()

    oddity: ClassVar[str]
    # Completes "the cell in 12 rows ...".
    predicate: ClassVar[str]

    def _doubtful_cells(self, rows: Rows) -> Iterable[DoubtfulCells]:
        raise NotImplementedError

    def settled(self, study: Study) -> Self:
        level = certain_surprise(study.population)
        return replace(self, level=level, shared=_shared(CellCheck.count(self, study.rows)))

    def count(self, rows: Rows) -> Counts:
        return {each.column: np.array([len(each.rows)]) for each in self.doubtful(rows)}

    def recounted(self, counts: Counts) -> Self:
        return replace(self, shared=_shared(counts))

    def doubtful(self, rows: Rows) -> list[DoubtfulCells]:
        return rows.remember(
            ("doubtful", self.name),
            lambda: [each for each in self._doubtful_cells(rows) if len(each.rows)],
        )

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for cells in self.doubtful(rows):
            if cells.column not in self.shared:
                surprise[cells.rows] = self.level
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        for cells in self.doubtful(rows):
            is_wanted = np.isin(cells.rows, wanted) & (cells.column not in self.shared)
            for row, at in zip(cells.rows[is_wanted].tolist(), cells.which[is_wanted], strict=True):
                doubt = cells.doubts[at]
                suspect = Suspect(cells.column, doubt.expectation, dictated=doubt.dictated)
                yield Evidence(row, self.name, self.level, self.oddity, (suspect,), doubt.witness)

    def issues(self, rows: Rows) -> Iterator[Issue]:
        """A remedy mends all of an issue's rows, so the cells without one are listed apart.

        In a later batch, many are a fault even where their rows are flagged too.
        """
        for cells in self.doubtful(rows):
            if cells.column in self.shared or (rows.is_whole and len(cells.rows) >= SHARED_FROM):
                is_known = cells.column in self.shared
                grades = np.array(
                    [
                        (is_known and each.may_be_meant, each.dictated is None)
                        for each in cells.doubts
                    ]
                )[cells.which]
                for grade in np.unique(grades, axis=0):
                    part = (grades == grade).all(axis=1)
                    issue = self._issue(
                        cells._replace(rows=cells.rows[part], which=cells.which[part])
                    )
                    yield _as_note(issue) if grade[0] else issue

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int | str]]:
        return ((cells.rows, cells.column) for cells in self.doubtful(rows))

    def _issue(self, cells: DoubtfulCells) -> Issue:
        counts = np.bincount(cells.which)
        distinct = np.count_nonzero(counts)
        commonest = np.argsort(-counts, kind="stable")[: min(EXAMPLES, distinct)]
        first = cells.doubts[commonest[0]]
        examples = ", ".join(_example(cells.doubts[at]) for at in commonest)
        more = f" and {distinct - EXAMPLES:,} more" if distinct > EXAMPLES else ""
        where = rows_in_words(len(cells.rows))
        message = f"{cells.column}: in {where}, the cell {self.predicate}: {examples}{more}."
        remedy = None
        if first.dictated is not None:
            values = np.array([each.dictated for each in cells.doubts], object)[cells.which]
            action = (
                "spell these cells as the other rows do" if first.dictated else "empty these cells"
            )
            remedy = Remedy(action, tuple(values))
        value = first.value if distinct == 1 else None
        rows = tuple(cells.rows.tolist())
        return Issue(self.name, message, cells.column, value, len(rows), rows, "fault", remedy)


def _as_note(issue: Issue) -> Issue:
    message = f"{issue.message} That may be meant."
    return replace(issue, kind=f"possible_{issue.kind}", message=message, severity="note")


def _shared(counts: Counts) -> tuple[str, ...]:
    return tuple(str(name) for name, count in counts.items() if count.sum() >= SHARED_FROM)


def _example(doubt: Doubt) -> str:
    meant = f" for {doubt.dictated[:LONGEST_EXAMPLE]!r}" if doubt.dictated else ""
    return f"{doubt.value[:LONGEST_EXAMPLE]!r}{meant}"
