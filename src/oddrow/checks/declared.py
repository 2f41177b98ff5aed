"""What the user declared of every row. It holds whatever the method, so it is not in the list."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from oddrow.checks.evidence import Evidence, Expected, Suspect, Witness
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools, Ints
from oddrow.table.model import Column
from oddrow.table.rules import breaches, columns_in

# Above any surprise that matters, so that a breach is always named.
CERTAINTY = 1e6


def breaks_declared(rows: Rows) -> Bools:
    """The rows that lie outside a valid range, or break a rule."""
    is_broken = np.zeros(len(rows), bool)
    for position, column in enumerate(rows.schema.columns):
        if column.valid is not None:
            is_broken |= column.is_invalid(rows.cells[:, position])
    for _, _, breaching in _rules(rows):
        is_broken |= breaching
    return is_broken


def declared_evidence(rows: Rows, wanted: Ints) -> Iterator[Evidence]:
    for position, column in enumerate(rows.schema.columns):
        if column.valid is None:
            continue
        low, high = column.valid
        first, last = (
            rows.show(position, end) if np.isfinite(end) else "any" for end in (low, high)
        )
        text = f"valid values run from {first} to {last}"
        suspects = (Suspect(column.name, text, Expected(low, low / 2 + high / 2, high)),)
        for row in wanted[column.is_invalid(rows.cells[wanted, position])].tolist():
            yield Evidence(row, "valid", CERTAINTY, "outside its range", suspects, Witness.DECLARED)
    for rule, columns, breaching in _rules(rows):
        text = f"that breaks the rule {rule}"
        broken = tuple(Suspect(name, text) for name in columns_in(rule, columns))
        for row in wanted[breaching[wanted]].tolist():
            yield Evidence(row, "rule", CERTAINTY, f"breaks {rule}", broken, Witness.DECLARED)


def _rules(rows: Rows) -> list[tuple[str, list[Column], Bools]]:
    """Each rule, its columns and its breaches. Bare cells can show only those on scored columns."""

    def judge() -> Iterator[tuple[str, list[Column], Bools]]:
        for rule in dict.fromkeys(rule for each in rows.schema.inputs for rule in each.rules):
            columns = [each for each in rows.schema.inputs if rule in each.rules]
            if rows.table is not None:
                yield rule, columns, breaches(rule, columns, rows.table.values)
            elif all(each.name in rows.names for each in columns):
                values = pl.DataFrame([_values(rows, each) for each in columns])
                yield rule, columns, breaches(rule, columns, values)

    return rows.remember("rules", lambda: list(judge()))


def _values(rows: Rows, column: Column) -> pl.Series:
    position = rows.names.index(column.name)
    cells = pl.Series(column.name, rows.cells[:, position], nan_to_null=True)
    if column.kind != "text":
        return cells
    levels = pl.Series(column.name, [*rows.schema.levels[position], None], pl.String)
    return levels.gather(cells.cast(pl.Int64))
