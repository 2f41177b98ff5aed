"""A cell that cannot be read as the number, date or time that its column holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.evidence import Witness
from oddrow.checks.labels.cell_check import CellCheck, Doubt, DoubtfulCells
from oddrow.checks.labels.levels import Levels
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.table.model import Issue
from oddrow.table.text import as_text

# Such a cell says something true, in a way that a number cannot: "<0.5", "65+", "refused", "15A".
_DELIBERATE = r"[<>≤≥~].*|.*\+|\D*\p{L}\D*|\d+[A-HJ-NP-Z]"
# So does one with a remark: "about 40", "12 (est.)", "45*".
_REMARKED = (
    r"(?i:about|approx|around|ca?|circa|under|over|before|after)\.? ?\d.*|.+\(.+\)|.*\d[*†?]+"
)
# And a span, or a date that is known only to the year or month: "10-12", "1990s", "2014-05".
_VAGUE = {
    "number": r"[\d.,]+ ?(?:\p{Pd}|to) ?[\d.,]+|\d+0s",
    "date": r"(?:\p{L}+ |\d\d?/)?[12]\d{3}(?:-[01]\d)?",
}


@dataclass(frozen=True)
class Unreadable(CellCheck):
    name = "unreadable"
    oddity = "a cell that cannot be read"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        return None if study.rows.table is None else cls().settled(study)

    def _doubtful_cells(self, rows: Rows) -> Iterator[DoubtfulCells]:
        if rows.table is None:
            return
        for column in rows.schema.inputs:
            is_unreadable = rows.table.unreadable.get(column.name)
            if is_unreadable is None or column.role == "ignored":
                continue
            # A column that has changed its type is one fault of the batch.
            if rows.is_whole and np.mean(is_unreadable) > 0.5:
                continue
            holders = np.flatnonzero(is_unreadable)
            levels = Levels.of_series(as_text(rows.table.raw[column.name].gather(holders)))
            meant = "|".join(filter(None, (_DELIBERATE, _REMARKED, _VAGUE.get(column.kind))))
            is_deliberate = levels.values.str.contains(rf"^\s*(?:{meant})\s*$")
            is_deliberate &= ~levels.values.str.starts_with("#")
            text = f"that is no {column.kind}, and counts as a gap"
            if column.kind == "text":
                text = "that is a spreadsheet's error, and counts as a gap"
            doubts = [
                Doubt(value, text, None if is_meant else Witness.UNREADABLE)
                for value, is_meant in zip(levels.values, is_deliberate, strict=True)
            ]
            yield DoubtfulCells(column.name, holders, levels.codes, doubts)

    def issues(self, rows: Rows) -> Iterator[Issue]:
        """The reader lists these cells, whatever the method."""
        return iter(())
