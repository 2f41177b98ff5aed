"""Stretches of a table that can be read on their own, here or on a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.large.pieces.text import TextForm
from oddrow.large.runners.cluster import is_dask
from oddrow.table.formats.frames import raw_from_memory, raw_with_index
from oddrow.table.formats.joining import as_part
from oddrow.table.formats.sources import encoding_notes, read_bytes, reading
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions


@dataclass(frozen=True)
class Piece:
    """The whole of `file`, which holds the bytes of `source` or an unpacked copy of them.

    `stamp` is the file's size and time when it was split.
    """

    file: Path
    source: Source
    options: ReadOptions
    expected: Sequence[str]
    stamp: tuple[int, int]

    def read(self) -> RawTable:
        with reading(self.source):
            if not self._is_unchanged():
                raise InputError(f"{self.source.name} changed while in use; run this again.")
            return as_part(self._read())

    def _is_unchanged(self) -> bool:
        return stamp_of(self.file) == self.stamp

    def _read(self) -> RawTable:
        return read_bytes(self.file.read_bytes(), self.source, self.options, self.expected)


@dataclass(frozen=True)
class RowsPiece(Piece):
    """Some rows of a Parquet or NumPy file."""

    start: int
    count: int

    def _read(self) -> RawTable:
        if self.source.format == "npy":
            rows = np.load(self.file, mmap_mode="r")[self.start : self.start + self.count]
            return replace(raw_from_memory(rows), source=self.source)
        from oddrow.table.formats.parquet import read_rows

        return replace(read_rows(self.file, self.start, self.count), source=self.source)


@dataclass(frozen=True)
class TextPiece(Piece):
    """Some bytes of a text file, which hold whole records."""

    form: TextForm
    offset: int
    length: int
    first_line: int
    is_last: bool

    def _is_unchanged(self) -> bool:
        """A log may grow meanwhile; the rows that it had stay where they are."""
        return super()._is_unchanged() or stamp_of(self.file)[0] > self.stamp[0]

    def _read(self) -> RawTable:
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            raw = self.form.read(stream.read(self.length), self.first_line, self.is_last)
        notes = encoding_notes(self.form.encoding or "utf_8", self.options)
        return replace(raw, issues=(*notes, *raw.issues))


@dataclass(frozen=True)
class SpooledPiece:
    """Rows of a database, which are asked for once and kept in a temporary `file`."""

    file: Path
    source: Source

    def read(self) -> RawTable:
        return RawTable(pl.read_ipc(self.file.read_bytes()), source=self.source)


def read_piece(piece: Any) -> RawTable:
    """A piece of a file or a database, a slice of a frame or an array, or a delayed partition."""
    if isinstance(piece, RawTable):
        return piece
    if isinstance(piece, Piece | SpooledPiece):
        return piece.read()
    return raw_with_index(piece.compute() if is_dask(piece) else piece)


def stamp_of(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns
