"""A batch as a whole, against the earlier rows: a broken feed is one fault, and drift a note."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.numbers.column_range import ColumnRange
from oddrow.checks.numbers.spread import column_tests
from oddrow.checks.numbers.tail_test import sharing_allowance
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.purposes.named import Named
from oddrow.checks.purposes.running_time import time_alone
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.time.beat import Beat
from oddrow.checks.time.deliveries import Deliveries
from oddrow.checks.time.eras import eras_of
from oddrow.checks.time.label_norms import LabelNorm
from oddrow.checks.time.name_norms import NameNorm, name_norms
from oddrow.checks.time.norms import Change, Norm
from oddrow.checks.time.number_norms import NumberNorm
from oddrow.checks.time.roll import Roll
from oddrow.checks.time.timeline import Timeline, moments_of
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue
from oddrow.table.schema import Schema

BATCH_KINDS = frozenset(
    [
        "emptied",
        "changed_type",
        "stuck",
        "changed_unit",
        "moved",
        "flooded",
        "vanished",
        "new_labels",
        "repeated_batch",
        "doubled_batch",
    ]
)
LATER_BATCH = "a later batch as a whole"


class Outcome(NamedTuple):
    """`within` judges the columns that have moved by the batch's own values."""

    changes: list[Change]
    others: tuple[Issue, ...] = ()
    within: ColumnRange | None = None


@dataclass(frozen=True)
class Batch(Check):
    """`last` is the latest moment that it has seen. It has nothing to say on the fitted rows."""

    norms: tuple[Norm, ...]
    deliveries: Deliveries
    last: float
    roll: Roll
    names: tuple[NameNorm, ...]
    beat: Beat = field(default_factory=Beat)

    name = "batch"
    needs_other_rows = True
    learns_from_a_sample = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        return None if study.rows.table is None else cls.of(study.rows)

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return LATER_BATCH

    @classmethod
    def of(cls, rows: Rows) -> Self:
        deliveries = Deliveries.of(rows)
        norms = rows.for_each(lambda column: _norm(rows, column), range(len(rows.names)))
        beat, roll = Beat.of(rows), Roll().updated(rows)
        return cls(tuple(norms), deliveries, beat.latest(rows), roll, tuple(name_norms(rows)), beat)

    def updated(self, rows: Rows) -> Self:
        norms = tuple(each.updated(rows) for each in self.norms)
        deliveries, last = self.deliveries.updated(rows), max(self.last, self.beat.latest(rows))
        roll = self.roll.updated(rows) if self._follows(rows) else self.roll
        return replace(self, norms=norms, deliveries=deliveries, last=last, roll=roll)

    def surprise(self, rows: Rows) -> Floats:
        within = self._outcome(rows).within
        return np.zeros(len(rows)) if within is None else within.surprise(rows)

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        if within := self._outcome(rows).within:
            yield from within.evidence(rows, wanted)

    def issues(self, rows: Rows) -> Iterator[Issue]:
        changes, others, _ = self._outcome(rows)
        yield from others
        yield from (each.issue for each in changes if each.issue)

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        changes = self._outcome(rows).changes
        return ((each.cells, each.column) for each in changes if each.is_fault)

    def vouches_for(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        changes = self._outcome(rows).changes
        return ((each.cells, each.column) for each in changes if not each.is_fault)

    def _follows(self, rows: Rows) -> bool:
        return not (moments_of(rows) <= self.last).any()

    def _outcome(self, rows: Rows) -> Outcome:
        def compare() -> Outcome:
            if not rows.is_whole or self.deliveries.are_fitted(rows):
                return Outcome([])
            is_later = not (moments_of(rows) < self.last).mean() > 0.5
            changes = [change for each in self.norms for change in each.changes(rows, is_later)]
            # A column that merely drifts is judged by its history, if the rows have one.
            has_history = rows.purposes.clock is not None and Timeline.of(rows).is_series
            tests = [
                test
                for each in changes
                if each.has_moved and (each.is_fault or not has_history)
                for test in column_tests(rows, each.column)
            ]
            within = ColumnRange(sharing_allowance(tests), False) if tests else None
            repeat = self.deliveries.repeat(rows)
            others = [repeat, *(each.issue(rows) for each in self.names)]
            if not (repeat and repeat.severity == "fault"):
                others += self.beat.issues(rows, self.last, self.deliveries.knows(rows))
            said = {each.issue.column for each in changes if each.issue and each.is_fault}
            if self._follows(rows) and said.isdisjoint(rows.purposes.entity):
                others.append(self.roll.call(rows))
            unsaid = tuple(each for each in others if each and each.column not in said)
            return Outcome(changes, unsaid, within)

        return rows.remember((self.name, id(self)), compare)


@dataclass(frozen=True)
class BatchWatch:
    """The check of a batch, for a method other than the default scan. It changes no score."""

    purposes: Purposes
    batch: Batch

    @classmethod
    def of(cls, rows: Rows) -> "BatchWatch":
        purposes = time_alone(rows.schema.columns, rows.table, Named(entity=()))
        return cls(purposes, Batch.of(rows.under(purposes)))

    def updated(self, rows: Rows) -> "BatchWatch":
        if rows.table is None:
            return self
        return replace(self, batch=self.batch.updated(rows.under(self.purposes)))

    def issues(self, rows: Rows) -> list[Issue]:
        return list(self.batch.issues(rows.under(self.purposes)))


def _norm(rows: Rows, column: int) -> Norm:
    eras = [rows.by_column[column][era] for era in eras_of(rows)]
    plain, kind = Norm.plain(rows, column, eras), rows.schema.columns[column].kind
    parts = [own for era in eras if len(own := era[~np.isnan(era)])]
    if parts and kind == "text":
        return LabelNorm.of(plain, parts, len(rows.schema.levels[column]))
    is_ordering = rows.purposes.of.get(rows.names[column]) in ("time", "entity")
    return (
        NumberNorm.of(plain, eras, rows)
        if parts and kind == "number" and not is_ordering
        else plain
    )
