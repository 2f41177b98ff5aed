"""A key, code, date or address that breaks the pattern of its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from oddrow.checks.labels.cell_check import CellCheck, DoubtfulCells
from oddrow.checks.labels.forms import ValueForm
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.table.model import Column, Kind
from oddrow.table.schema import Schema


@dataclass(frozen=True)
class Pattern(CellCheck):
    forms: tuple[ValueForm, ...]

    name = "pattern"
    oddity = "a value of another shape"
    predicate = "breaks the column's pattern"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        columns = _columns(study.schema, "text") if study.rows.table is not None else []
        fitted = (ValueForm.fit(study.rows, each, study.sampled) for each in columns)
        forms = tuple(each for each in fitted if each)
        return cls(forms).settled(study) if forms else None

    def _doubtful_cells(self, rows: Rows) -> Iterator[DoubtfulCells]:
        return (each.doubtful(rows) for each in self.forms)


@dataclass(frozen=True)
class DatePattern(CellCheck):
    """A date that can be read, yet lacks a digit. Each file has its own way of writing dates, so
    rows are judged by each other.
    """

    name = "date_pattern"
    oddity = Pattern.oddity
    predicate = Pattern.predicate
    needs_other_rows = learns_from_a_sample = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        return cls().settled(study) if _columns(study.schema, "date") else None

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return "dates that lack a digit" if _columns(schema, "date") else None

    def _doubtful_cells(self, rows: Rows) -> list[DoubtfulCells]:
        return rows.remember_with_table((self.name, *rows.names), lambda: list(self._search(rows)))

    def _search(self, rows: Rows) -> Iterator[DoubtfulCells]:
        for column in _columns(rows.schema, "date"):
            if column.name in rows.names:
                days = rows.by_column[rows.names.index(column.name)]
                if form := ValueForm.fit(rows, column, days.argsort()):
                    yield form.doubtful(rows)


def _columns(schema: Schema, kind: Kind) -> list[Column]:
    return [each for each in schema.inputs if each.kind == kind and each.role != "ignored"]
