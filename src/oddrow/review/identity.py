"""Recognise a table, and a row of it, when they are met again."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from oddrow.arrays import Ints
from oddrow.table.model import Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.table.text import as_text


@dataclass(frozen=True)
class Origin:
    """The data that decisions were made on, and how it was cut into rows and columns."""

    sha256: str
    name: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def of(cls, table: Table, given: ReadOptions = DEFAULT_OPTIONS) -> "Origin":
        """A file is known by its bytes and a frame by its cells. No folder is recorded."""
        source, chosen = table.source, (given.skip_rows, given.decimal, given.day_first)
        if source is None:
            digest = hashlib.sha256(text_cells(table.raw).write_csv().encode()).hexdigest()
            return cls(digest, decimal=given.decimal, day_first=given.day_first)
        found = source.sheet, source.separator, source.encoding, source.has_header
        return cls(source.digest, PurePath(source.name).name, *found, *chosen)

    def is_same(self, other: "Origin") -> bool:
        return (self.sha256, self.sheet) == (other.sha256, other.sheet)

    def reading(self) -> ReadOptions:
        return ReadOptions(**{k: v for k, v in vars(self).items() if k not in ("sha256", "name")})


def text_cells(cells: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([as_text(column) for column in cells.get_columns()])


def fingerprints(cells: pl.DataFrame, rows: Ints) -> list[str]:
    """A short hash of each row's cells, which holds wherever the row and its columns move."""
    names = sorted(cells.columns)
    heading = hashlib.sha256(json.dumps(names).encode())
    found = []
    for row in text_cells(cells[rows][names]).iter_rows():
        digest = heading.copy()
        digest.update(json.dumps([(cell or "").strip() for cell in row]).encode())
        found.append(digest.hexdigest()[:20])
    return found
