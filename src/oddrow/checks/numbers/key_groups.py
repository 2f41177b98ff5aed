"""A value that is odd among the rows of one subject, where a number that is not scored names it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.numbers.groups import Groups
from oddrow.checks.purposes.model import Purpose, Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Column
from oddrow.table.schema import Schema

ROWS_PER_SUBJECT = 3


@dataclass(frozen=True)
class KeyGroups(Check):
    """A model stores no keys, so the groups are fitted anew to each table."""

    keys: tuple[str, ...]

    name = "key_group"
    needs_other_rows = True
    gives_way_to = Groups.gives_way_to

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        keys = tuple(
            each.name
            for each in study.schema.inputs
            if each.role == "identifier" and each.kind == "number"
            if (cells := study.rows.text(each.name)) is not None
            and cells.n_unique() * ROWS_PER_SUBJECT <= cells.count()
        )
        return cls(keys) if keys else None

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        has_ids = any(each.role == "identifier" and each.kind == "number" for each in schema.inputs)
        return "values among the rows of one subject" if has_ids else None

    def surprise(self, rows: Rows) -> Floats:
        groups, keyed = self._fitted(rows)
        return groups.surprise(keyed) if groups else np.zeros(len(rows))

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        groups, keyed = self._fitted(rows)
        found = groups.evidence(keyed, wanted) if groups else ()
        return (each._replace(check=self.name, peers=()) for each in found)

    def _fitted(self, rows: Rows) -> tuple[Groups | None, Rows]:
        def fit() -> tuple[Groups | None, Rows]:
            found = (rows.text(name) for name in self.keys)
            keys = [each for each in found if each is not None and each.dtype.is_numeric()]
            added = tuple(Column(each.name, "numeric") for each in keys)
            schema = replace(
                rows.schema,
                columns=rows.schema.columns + added,
                levels=rows.schema.levels + ((),) * len(keys),
            )
            codes: dict[str, Purpose] = {each.name: "code" for each in keys}
            purposes = rows.purposes.of | codes
            cells = np.column_stack([rows.cells, *(each.to_numpy() for each in keys)])
            keyed = Rows(schema, cells, None, replace(rows.purposes, of=purposes), rows.n_jobs)
            return Groups.within(keyed, list(range(len(rows.names), cells.shape[1]))), keyed

        return rows.remember(self.name, fit)
