"""What is done with one piece: the plain single-machine code, on a table of its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from oddrow.checks.labels.repeats import Repeats
from oddrow.detectors.auto import Auto
from oddrow.detectors.base import Detector
from oddrow.detectors.inputs import conform_to
from oddrow.explain.finding import Finding
from oddrow.export.typed import typed_frame
from oddrow.large.pieces.piece import read_piece
from oddrow.large.pieces.text import with_keys
from oddrow.large.tally import Tally
from oddrow.scans.rows import RowsInMemory
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import RawTable, Table
from oddrow.table.options import ReadOptions
from oddrow.table.schema import Schema


@dataclass(frozen=True)
class Reader:
    schema: Schema
    options: ReadOptions

    def conform(self, raw: RawTable) -> Table:
        table = conform_to(with_keys(raw, self.schema.names), self.schema, self.options)
        return replace(table, is_part=True)

    def table(self, piece: Any) -> Table:
        return self.conform(read_piece(piece))

    def cells(self, piece: Any) -> tuple[Floats, Tally]:
        raw = read_piece(piece)
        if not raw.cells.height:
            return np.empty((0, len(self.schema.columns))), Tally()
        table = self.conform(raw)
        return self.schema.cells(table), Tally.of(table)

    def levels(self, piece: Any, names: list[str]) -> list[list[str]]:
        """The levels that a piece has in each of these columns."""
        raw = read_piece(piece)
        if not raw.cells.height:
            return [[] for _ in names]
        values = self.conform(raw).values
        return [values[name].drop_nulls().unique().to_list() for name in names]

    def typed_schema(self, piece: Any) -> pl.Schema:
        table = self.table(piece)
        return typed_frame(table.raw, table).schema


@dataclass(frozen=True)
class Judge:
    """`rows` count from the start of the piece."""

    detector: Detector
    reader: Reader

    @classmethod
    def of(cls, detector: Detector, options: ReadOptions) -> "Judge":
        return cls(detector, Reader(detector.schema_, options))

    @property
    def repeats(self) -> Repeats | None:
        """The check of repeats, if there is a key for it to count."""
        checks = self.detector.scan_.checks if isinstance(self.detector, Auto) else ()
        return next((each for each in checks if isinstance(each, Repeats) and each.key), None)

    def score(self, piece: Any, room: int, keeps_prints: bool) -> tuple[Floats, Tally]:
        raw = read_piece(piece)
        if not raw.cells.height:
            return np.empty(0), Tally()
        table = self.reader.conform(raw)
        rows = self.detector.rows(table)
        issues = (*table.issues, *self.detector.issues_in(rows))
        tally = Tally.of(replace(table, issues=issues), room)
        if keeps_prints and self.repeats:
            whole, keys = self.repeats.fingerprints(rows)
            tally = replace(tally, prints=pl.DataFrame({"row": whole, "key": keys}))
        return self.detector.score_rows(rows), tally

    def explain(self, piece: Any, scores: Floats, rows: Ints, start: int) -> list[Finding]:
        found = RowsInMemory.of(self.reader.table(piece), self.detector, scores).explain(rows)
        return [replace(each, row=each.row + start) for each in found]

    def frame(self, piece: Any, scores: Floats, flagged: Ints, types: pl.Schema) -> pl.DataFrame:
        """The rows with their scores and reasons, in the columns that all pieces share."""
        table = self.reader.table(piece)
        typed = typed_frame(table.raw, table) if types != table.raw.schema else table.raw
        columns = [
            (table.raw if kind == pl.String else typed).get_column(name, default=None)
            for name, kind in types.items()
        ]
        raw = pl.DataFrame(
            [
                pl.Series(name, dtype=kind).clear(len(table)) if cells is None else cells.cast(kind)
                for cells, (name, kind) in zip(columns, types.items(), strict=True)
            ]
        )
        return RowsInMemory.of(table, self.detector, scores).annotated(raw, flagged)
