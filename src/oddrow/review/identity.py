"""Recognise a table, and a row of it, when they are met again."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from oddrow.support.arrays import Ints
from oddrow.table.model import Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.table.text import as_text


@dataclass(frozen=True)
class Origin:
    """The data that decisions were made on, and how it was cut into rows and columns.

    `columns` are the names that the reviewer saw, which a model may have given to a file's columns.
    """

    sha256: str
    name: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    year_first: bool = False
    columns: list[str] | None = None
    table: str | None = None

    @classmethod
    def of(cls, table: Table, given: ReadOptions = DEFAULT_OPTIONS) -> "Origin":
        """A file is known by its bytes and a frame by its cells. No folder is recorded."""
        source = table.source
        chosen = given.skip_rows, given.decimal, given.day_first, given.year_first
        if source is None:
            digest = hashlib.sha256(text_cells(table.raw).write_csv().encode()).hexdigest()
            return cls(digest, None, None, None, None, None, *chosen)
        # Each file of a folder may be written in its own way.
        text = source if source.part is None else given
        found = source.sheet, text.separator, text.encoding, source.has_header
        name = PurePath(source.name).name
        return cls(source.digest, name, *found, *chosen, table.raw.columns, source.table)

    def is_same(self, other: "Origin") -> bool:
        return (self.sha256, self.sheet) == (other.sha256, other.sheet)

    def reading(self) -> ReadOptions:
        others = "sha256", "name", "columns"
        return ReadOptions(**{k: v for k, v in vars(self).items() if k not in others})

    def own_names(self, table: Table) -> dict[str, str]:
        """For each name that the reviewer saw, the name of that column in `table`."""
        own, seen = table.raw.columns, list(dict.fromkeys(map(str, self.columns or ())))
        return dict(zip(seen if len(seen) == len(own) else own, own, strict=True))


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
