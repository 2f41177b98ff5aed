"""A row entered twice, also under a new number, and a key that different rows share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.labels.copies import NO_TWINS, Twins, are_slips, find_clashes, find_twins
from oddrow.checks.labels.marks import SHARED_FROM
from oddrow.checks.purposes.key import row_hashes
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import CERTAIN
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Issue, Remedy
from oddrow.table.schema import Schema

# Without a key, rows are twins if chance would make so few such pairs in the whole table.
BY_CHANCE, FEWEST_COLUMNS = 1e-6, 3
# Rows that differ in just one column show that twins are natural. They are sought among so many
# cells, in the most varied columns.
NEAR_CELLS, FEWEST_VARIED = 2_000_000, 4
FEWEST_KEYED = 40
REPEATED = "rows entered twice"


class Found(NamedTuple):
    copies: Twins
    renumbered: Twins
    clashes: Twins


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
    needs_other_rows = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        if study.named.key == ():
            return None
        return cls.of(study.rows, bool(study.named.key), study.population)

    @classmethod
    def of(cls, rows: Rows, is_declared: bool, population: int) -> Self:
        """A sample will do."""
        assert rows.table is not None
        numbering = tuple(
            each.name
            for each in rows.schema.inputs
            if each.role == "identifier"
            and each.name in rows.table.values.schema
            and rows.table.values[each.name].n_unique() > 0.9 * len(rows)
        )
        level = float(np.log10(population)) + CERTAIN
        key = rows.purposes.key
        is_name = any(each.name in key and each.role == "text" for each in rows.schema.inputs)
        is_strict = is_declared or (len(rows) >= FEWEST_KEYED and not is_name)
        return cls(key, is_declared, is_strict, numbering, level)

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return REPEATED

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for twins in self._found(rows):
            if len(twins.rows) < SHARED_FROM:
                surprise[twins.rows] = self.level
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        assert rows.table is not None
        copied = Witness.REPEAT if self.key else None
        clashed = Witness.DECLARED if self.is_declared else None
        kinds = (
            ("a row entered twice", "the whole row repeats", self.key, copied),
            ("a row entered twice", "all else in the row repeats", self.numbering, None),
            ("a repeated key", f"the key ({', '.join(self.key)}) is also on", self.key, clashed),
        )
        for twins, (oddity, text, columns, witness) in zip(self._found(rows), kinds, strict=True):
            columns = tuple(name for name in columns if name in rows.table.raw.schema)
            is_wanted = np.isin(twins.rows, wanted) & (len(twins.rows) < SHARED_FROM)
            for row, twin in np.transpose(twins.where(is_wanted)).tolist():
                suspect = Suspect((*columns, *rows.names)[0], f"{text} {rows.table.place(twin)}")
                yield Evidence(
                    row, self.name, self.level, oddity, (suspect,), witness, columns, twin=twin
                )

    def issues(self, rows: Rows) -> Iterator[Issue]:
        assert rows.table is not None
        return self._report(self._found(rows), rows.table.place, SHARED_FROM)

    def issues_over_pieces(
        self, prints: pl.DataFrame, place: Callable[[int], str]
    ) -> Iterator[Issue]:
        """From the `fingerprints` of all the rows. Those are scored, so even one is an issue."""
        whole, keys = prints.get_columns()
        copies = find_twins(whole)
        found = Found(self._keyed(copies, keys), NO_TWINS, self._clashes(keys, copies))
        return self._report(found, place, 1)

    def _report(self, found: Found, place: Callable[[int], str], fewest: int) -> Iterator[Issue]:
        numbering, key = ", ".join(self.numbering), ", ".join(self.key)
        kinds = (
            ("repeated_rows", "a copy of an earlier row", Remedy("drop the copies")),
            ("renumbered_rows", f"a copy of another row, but for {numbering}", None),
            ("repeated_key", f"the key ({key}) of a row with other values", None),
        )
        for twins, (kind, what, remedy) in zip(found, kinds, strict=True):
            if (count := len(twins.rows)) >= fewest:
                row, twin = (place(int(each[twins.rows.argmin()])) for each in twins)
                holders = "1 row holds" if count == 1 else f"{count:,} rows hold"
                message = f"{holders} {what} ({row} repeats {twin})."
                listed = tuple(np.sort(twins.rows).tolist())
                yield Issue(kind, message, None, None, count, listed, "fault", remedy)

    def fingerprints(self, rows: Rows) -> tuple[pl.Series, pl.Series]:
        """Of each row and of its key; null for a row that is no record, or that has no key."""
        assert rows.table is not None
        values = rows.table.values
        whole = row_hashes(rows).clone().scatter(sorted(rows.table.void_rows), None)
        if not self.key or not set(self.key) <= set(values.columns):
            return whole, whole.clear(len(whole))
        key = values[list(self.key)]
        has_gap = key.select(pl.any_horizontal(pl.all().is_null())).to_series()
        return whole, key.hash_rows().set(has_gap, None)

    def _found(self, rows: Rows) -> Found:
        return rows.remember_with_table(self, lambda: self._find(rows))

    def _find(self, rows: Rows) -> Found:
        assert rows.table is not None
        whole, keys = self.fingerprints(rows)
        copies = find_twins(whole)
        if keys.count():
            slips = self._keyed(copies, keys)
        else:
            slips = _beyond_chance(rows.table.values, copies, NO_TWINS, rows)
        # The reader has reported the blocks that were loaded twice.
        blocks = [each.rows for each in rows.table.issues if each.kind == "duplicate_load"]
        slips, renumbered = (
            each.where(~np.isin(each.rows, [*chain(*blocks)]))
            for each in (slips, self._renumbered(rows, copies))
        )
        return Found(slips, renumbered, self._clashes(keys, copies))

    def _keyed(self, copies: Twins, keys: pl.Series) -> Twins:
        copies = copies.where(keys.is_not_null().to_numpy()[copies.rows])
        return copies if self.is_declared or are_slips(copies, len(keys)) else NO_TWINS

    def _clashes(self, keys: pl.Series, copies: Twins) -> Twins:
        return find_clashes(keys, copies, self.is_declared) if self.is_strict else NO_TWINS

    def _renumbered(self, rows: Rows, copies: Twins) -> Twins:
        """The row with the higher number is the repeat."""
        assert rows.table is not None
        values = rows.table.values
        numbering = [name for name in self.numbering if name in values.schema]
        if not numbering or values.width - len(numbering) < FEWEST_COLUMNS:
            return NO_TWINS
        content = values[[name for name in values.columns if name not in numbering]]
        prints = content.hash_rows().scatter(sorted([*copies.rows, *rows.table.void_rows]), None)
        twins = _beyond_chance(content, find_twins(prints), copies, rows)
        involved = np.union1d(*twins)
        involved = involved[values[numbering[0]].gather(involved).arg_sort().to_numpy()]
        return Twins(*(involved[each] for each in find_twins(prints.gather(involved))))


def _beyond_chance(values: pl.DataFrame, twins: Twins, copies: Twins, rows: Rows) -> Twins:
    """The twins, if rows are too varied to agree by chance. `copies` are known repeats."""
    if not len(twins.rows) or not are_slips(twins, len(rows)):
        return NO_TWINS
    is_distinct = np.ones(len(rows), bool)
    is_distinct[twins.rows] = is_distinct[copies.rows] = False
    names = [name for name in values.columns if rows.purposes.of.get(name) != "formula"]
    hashes = [values[name].hash(seed).to_numpy() for seed, name in enumerate(names)]
    chances, varieties, seen = [], [], set()
    for column in hashes:
        kinds, firsts, counts = np.unique(
            column[is_distinct], return_index=True, return_counts=True
        )
        varieties.append(len(kinds))
        # A column that splits the rows as an earlier one does says the same in other words.
        if (
            split := np.sort(firsts * len(rows) + counts).tobytes()
        ) not in seen or counts.max() == 1:
            own, total = counts[np.searchsorted(kinds, column[twins.twins])], counts.sum()
            # A value of its own recurs no more readily than the column's values do at large.
            at_large = (counts @ (counts - 1) + 2) / total**2
            chances.append(np.where(own > 1, own / total, min(at_large, 1 / total)))
        seen.add(split)
    whole = np.sum(hashes, axis=0)[is_distinct]
    for at in np.argsort(varieties, kind="stable")[::-1][
        : max(FEWEST_VARIED, NEAR_CELLS // len(rows))
    ]:
        near = len(whole) - len(np.unique(whole - hashes[at][is_distinct]))
        if len(chances) < FEWEST_COLUMNS or near > len(twins.rows) / 4:
            return NO_TWINS
    is_unlikely = np.prod(chances, axis=0) * len(rows) ** 2 < BY_CHANCE
    return twins.where(is_unlikely) if is_unlikely.mean() > 0.5 else NO_TWINS
