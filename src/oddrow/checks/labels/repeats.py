"""A row entered twice, also under a new number, and a key that different rows share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.labels.cell_check import SHARED_FROM
from oddrow.checks.labels.copies import (
    FEWEST_COLUMNS,
    NO_TWINS,
    Twins,
    are_slips,
    beyond_chance,
    find_clashes,
    find_twins,
)
from oddrow.checks.labels.levels import unscored_columns
from oddrow.checks.purposes.key import names_rows, row_hashes
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import certain_surprise
from oddrow.checks.time.timeline import may_come_twice, moments_of
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue, Remedy
from oddrow.table.schema import Schema

FEWEST_KEYED = 40
REPEATED = "rows entered twice"


class Found(NamedTuple):
    """Rows that repeat others in one way. `columns` are the key, or what alone is new."""

    kind: Literal["repeated_rows", "renumbered_rows", "repeated_key"]
    columns: tuple[str, ...]
    twins: Twins
    witness: Witness | None = None

    def describe(self, place: str) -> tuple[str, str]:
        """The oddity of a row whose twin is at a place, and the end of its reason."""
        if self.kind == "repeated_key":
            return "a repeated key", f"{place} has the same {' and '.join(self.columns)}"
        what = "the whole row" if self.kind == "repeated_rows" else "all else in the row"
        return "a row entered twice", f"{what} repeats {place}"

    def issue(self, place: Callable[[int], str]) -> Issue:
        names, count = " and ".join(self.columns), len(self.twins.rows)
        what = {
            "repeated_rows": "a copy of an earlier row",
            "renumbered_rows": f"a copy of another row, but for {names}",
            "repeated_key": f"the same {names} as a row with other values",
        }[self.kind]
        row, twin = (place(int(each[self.twins.rows.argmin()])) for each in self.twins)
        holders = "1 row holds" if count == 1 else f"{count:,} rows hold"
        message = f"{holders} {what}; see {row} and {twin}."
        remedy = Remedy("drop the copies") if self.kind == "repeated_rows" else None
        listed = tuple(np.sort(self.twins.rows).tolist())
        return Issue(self.kind, message, None, None, count, listed, "fault", remedy)


@dataclass(frozen=True)
class Repeats(Check):
    """Of two rows that are the same, the later one is flagged, so that dropping it keeps the other.

    `numbering` are the columns that give each row a new number or code. A key `is_strict` if
    two different rows may not share it, as two people may share a name.
    """

    key: tuple[str, ...]
    is_declared: bool
    is_strict: bool
    numbering: tuple[str, ...]
    level: float

    name = "repeat"
    needs_other_rows = learns_from_a_sample = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows, is_declared = study.rows, bool(study.named.key)
        if rows.table is None or study.named.key == ():
            return None
        numbering = tuple(
            each.name
            for each in rows.schema.inputs
            if each.role == "identifier"
            and each.name in rows.table.values
            and rows.table.values[each.name].count() > len(rows) / 2
            and ((each.name,) == rows.purposes.key or names_rows(rows, each.name))
        )
        level = certain_surprise(study.population)
        key = rows.purposes.key
        is_name = any(each.name in key and each.role == "text" for each in rows.schema.inputs)
        is_strict = is_declared or (len(rows) >= FEWEST_KEYED and not is_name)
        return cls(key, is_declared, is_strict, numbering, level)

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return REPEATED

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for found in self._found(rows, is_shared=False):
            surprise[found.twins.rows] = self.level
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        assert rows.table is not None
        for found in self._found(rows, is_shared=False):
            twins = found.twins.where(np.isin(found.twins.rows, wanted))
            shown = (*found.columns, *rows.names, *unscored_columns(rows))[0]
            for row, twin in np.transpose(twins).tolist():
                oddity, text = found.describe(rows.table.place(twin))
                terms = (Suspect(shown, text),), found.witness, found.columns
                yield Evidence(row, self.name, self.level, oddity, *terms, twin=twin)

    def issues(self, rows: Rows) -> list[Issue]:
        assert rows.table is not None
        return [each.issue(rows.table.place) for each in self._found(rows, is_shared=True)]

    def fingerprints(self, rows: Rows) -> tuple[pl.Series, pl.Series]:
        """Of each row and of its key; null for a row that is no record, or that has no key."""
        assert rows.table is not None
        whole = row_hashes(rows).clone().scatter(sorted(rows.table.void_rows), None)
        return whole, _key_prints(rows.table.values, self.key)

    def issues_over_pieces(self, prints: pl.DataFrame, place: Callable[[int], str]) -> list[Issue]:
        """From the `fingerprints` of all rows. Those are scored by now, so even one is an issue."""
        whole, keys = prints.get_columns()
        found = self._by_key(find_twins(whole), keys)
        return [each.issue(place) for each in found if len(each.twins.rows)]

    def _found(self, rows: Rows, is_shared: bool) -> list[Found]:
        found = rows.remember_with_table(self, lambda: self._find(rows))
        return [each for each in found if (len(each.twins.rows) >= SHARED_FROM) == is_shared]

    def _find(self, rows: Rows) -> list[Found]:
        assert rows.table is not None
        values, (whole, keys) = rows.table.values, self.fingerprints(rows)
        copies, renumbered = find_twins(whole), NO_TWINS
        if keys.count():
            if not self.is_declared and set(rows.purposes.time) & set(self.key):
                is_twice = may_come_twice(rows, moments_of(rows))
                is_twice[np.concatenate(copies)] = False
                keys = keys.set(pl.Series(is_twice), None)
            found = list(self._by_key(copies, keys))
        else:
            found = [Found("repeated_rows", (), beyond_chance(values, copies, NO_TWINS, rows))]
        if numbering := tuple(name for name in self.numbering if name in values):
            renumbered = _renumbered(rows, numbering, copies)
        found.append(Found("renumbered_rows", numbering, renumbered))
        for key in [(name,) for name in numbering if self.is_strict and name not in self.key]:
            keys = _key_prints(values, key).scatter(np.sort(renumbered.rows), None)
            clashes = find_clashes(keys, copies, is_declared=False)
            found.append(Found("repeated_key", key, clashes))
        # The reader has reported the blocks that were loaded twice.
        blocks = [each.rows for each in rows.table.issues if each.kind == "duplicate_load"]
        return [
            each._replace(twins=each.twins.where(~np.isin(each.twins.rows, [*chain(*blocks)])))
            for each in found
        ]

    def _by_key(self, copies: Twins, keys: pl.Series) -> Iterator[Found]:
        keyed = copies.where(keys.is_not_null().to_numpy()[copies.rows])
        if self.is_declared or are_slips(keyed, len(keys)):
            yield Found("repeated_rows", self.key, keyed, Witness.REPEAT)
        if self.is_strict:
            clashes = find_clashes(keys, copies, self.is_declared)
            witness = Witness.DECLARED if self.is_declared else None
            yield Found("repeated_key", self.key, clashes, witness)


def _key_prints(values: pl.DataFrame, key: tuple[str, ...]) -> pl.Series:
    if not key or not set(key) <= set(values.columns):
        return pl.Series(dtype=pl.UInt64).clear(values.height)
    cells = values[list(key)]
    has_gap = cells.select(pl.any_horizontal(pl.all().is_null())).to_series()
    return cells.hash_rows().set(has_gap, None)


def _renumbered(rows: Rows, numbering: tuple[str, ...], copies: Twins) -> Twins:
    """The row with the higher number is the repeat."""
    assert rows.table is not None
    values = rows.table.values
    if values.width - len(numbering) < FEWEST_COLUMNS:
        return NO_TWINS
    content = values[[name for name in values.columns if name not in numbering]]
    prints = content.hash_rows().scatter(sorted([*copies.rows, *rows.table.void_rows]), None)
    involved = np.union1d(*beyond_chance(content, find_twins(prints), copies, rows))
    involved = involved[values[numbering[0]].gather(involved).arg_sort().to_numpy()]
    return Twins(*(involved[each] for each in find_twins(prints.gather(involved))))
