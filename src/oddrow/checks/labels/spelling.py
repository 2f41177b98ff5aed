"""A category that is a slip for a commoner one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from oddrow.checks.base import Counts
from oddrow.checks.labels.cell_check import SHARED_FROM, CellCheck, Doubt, DoubtfulCells
from oddrow.checks.labels.levels import Levels, categories, free_text
from oddrow.checks.labels.misspellings import Spellings, careless_columns
from oddrow.checks.labels.support import supported
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Ints
from oddrow.support.stored import require_shape
from oddrow.table.schema import Schema

# In careless text the cell beside a variant may be a slip too, so it takes this many rows to
# show that the variant is real.
FEWEST_CARELESS = 3


@dataclass(frozen=True)
class SpeltColumn:
    """A category's levels and counts. `genuine` are near names that their rows support."""

    name: str
    levels: tuple[str, ...]
    counts: Ints
    is_careless: bool = False
    genuine: tuple[int, ...] = ()

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(pl.Series(self.levels, dtype=pl.String), self.counts)

    @cached_property
    def doubts(self) -> dict[int, Doubt]:
        known = self.spellings
        found = known.doubts(known.values, np.maximum(self.counts, 1), self.is_careless)
        return {at: doubt for at, doubt in found.items() if at not in self.genuine}

    def doubtful(self, rows: Rows) -> DoubtfulCells:
        levels, known = Levels.of(rows, self.name), len(self.levels)
        doubts = self.doubts
        if len(unseen := levels.values[known:]):
            found = self.spellings.doubts(unseen, np.ones(len(unseen), np.int64), self.is_careless)
            doubts = doubts | {known + at: doubt for at, doubt in found.items()}
        return DoubtfulCells.of(self.name, levels, doubts)

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.levels),), self.counts)


@dataclass(frozen=True)
class Spelling(CellCheck):
    columns: tuple[SpeltColumn, ...]

    name = "spelling"
    oddity = "a misspelling"
    predicate = "looks misspelt"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows, columns = study.rows, []
        careless = _careless(rows)
        for at in categories(rows):
            name = rows.names[at]
            known = _spellings(rows, name)
            if known.has_words or name in careless:
                genuine = tuple(sorted(_genuine(rows, name, name in careless)))
                levels = rows.schema.levels[at]
                columns.append(SpeltColumn(name, levels, known.counts, name in careless, genuine))
                if len(known.values) == len(levels):
                    # Its near misses have been sought already, which is slow among many levels.
                    vars(columns[-1])["spellings"] = known
        return cls(tuple(columns)).settled(study) if columns else None

    def _doubtful_cells(self, rows: Rows) -> Iterator[DoubtfulCells]:
        return (each.doubtful(rows) for each in self.columns)

    def count(self, rows: Rows) -> Counts:
        return {
            each.name: Levels.of(rows, each.name).counts[: len(each.levels)]
            for each in self.columns
        }

    def recounted(self, counts: Counts) -> Self:
        columns = tuple(replace(each, counts=counts[each.name]) for each in self.columns)
        shared = (each.name for each in columns if each.counts[[*each.doubts]].sum() >= SHARED_FROM)
        return replace(self, columns=columns, shared=tuple(shared))


@dataclass(frozen=True)
class TextSpelling(CellCheck):
    """The same for free text. A model keeps none of it, so rows are judged by each other."""

    columns: tuple[str, ...]
    careless: tuple[str, ...]

    name = "text_spelling"
    oddity = Spelling.oddity
    predicate = Spelling.predicate
    needs_other_rows = learns_from_a_sample = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        careless = _careless(study.rows)
        columns = tuple(
            name
            for name in free_text(study.rows)
            if name in careless or _is_worded(study.rows, name)
        )
        return cls(columns, tuple(sorted(careless))).settled(study) if columns else None

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        return "the spelling of free text" if "text" in purposes.of.values() else None

    def _doubtful_cells(self, rows: Rows) -> list[DoubtfulCells]:
        key = self.name, self.columns, self.careless, *rows.names
        return rows.remember_with_table(key, lambda: list(self._search(rows)))

    def _search(self, rows: Rows) -> Iterator[DoubtfulCells]:
        for name in self.columns:
            known, is_careless = _spellings(rows, name), name in self.careless
            doubts = known.doubts(known.values, known.counts, is_careless)
            genuine = _genuine(rows, name, is_careless) if doubts else set()
            kept = {at: doubt for at, doubt in doubts.items() if at not in genuine}
            yield DoubtfulCells.of(name, Levels.of(rows, name), kept)


def _spellings(rows: Rows, name: str) -> Spellings:
    levels = Levels.of(rows, name)
    return rows.remember(("spellings", name), lambda: Spellings(levels.written, levels.counts))


def _is_worded(rows: Rows, name: str) -> bool:
    """Keys are left to their pattern."""
    is_text = any(each.name == name and each.role == "text" for each in rows.schema.inputs)
    return is_text and _spellings(rows, name).has_words


def _careless(rows: Rows) -> set[str]:
    names = [rows.names[at] for at in categories(rows)]
    names += [name for name in free_text(rows) if _is_worded(rows, name)]
    verdicts = careless_columns([_spellings(rows, name) for name in names])
    return {name for name, is_careless in zip(names, verdicts, strict=True) if is_careless}


def _genuine(rows: Rows, name: str, is_careless: bool) -> set[int]:
    meant = _spellings(rows, name).meant(is_careless)
    if not is_careless:
        return supported(rows, name, meant, 1, {})
    names = [rows.names[at] for at in categories(rows)]
    doubted = {each: list(_spellings(rows, each).wholes.near_misses) for each in names}
    return supported(rows, name, meant, FEWEST_CARELESS, doubted)
