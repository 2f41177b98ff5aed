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
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.formats.sources import read_bytes, with_partition
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions


@dataclass(frozen=True)
class Piece:
    """The whole of `file`, which holds the bytes of `source` or an unpacked copy of them.

    `stamp` is the file's size and time when it was split. `is_one_of_many` marks a file of a folder
    or a glob, whose rows have numbers but no lines.
    """

    file: Path
    source: Source
    options: ReadOptions
    expected: Sequence[str]
    stamp: tuple[int, int]
    is_one_of_many: bool

    def read(self) -> RawTable:
        try:
            if not self._is_unchanged():
                raise InputError(f"{self.source.name} changed while in use; run this again.")
            raw = self._read()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise unreadable(self.source.name, error) from None
        if not self.is_one_of_many or not raw.cells.height:
            return raw
        issues = (
            replace(each, message=f"{self.source.name}: {each.message}") for each in raw.issues
        )
        return replace(with_partition(raw), lines=None, issues=tuple(issues))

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
        rows: Any
        if self.source.format == "npy":
            rows = np.load(self.file, mmap_mode="r")[self.start : self.start + self.count]
        else:
            rows = scan_parquet(self.file).slice(self.start, self.count).collect()
        return replace(raw_from_memory(rows), source=self.source)


@dataclass(frozen=True)
class TextPiece(Piece):
    """Some bytes of a text file, which hold whole records."""

    form: TextForm
    offset: int
    length: int
    first_line: int

    def _is_unchanged(self) -> bool:
        """A log may grow meanwhile; the rows that it had stay where they are."""
        return super()._is_unchanged() or stamp_of(self.file)[0] > self.stamp[0]

    def _read(self) -> RawTable:
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            return self.form.read(stream.read(self.length), self.first_line)


def read_piece(piece: Any) -> RawTable:
    """A piece of a file, a slice of a frame or an array, or a delayed partition."""
    if isinstance(piece, Piece):
        return piece.read()
    return raw_from_memory(piece.compute() if is_dask(piece) else piece)


def scan_parquet(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def stamp_of(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def unreadable(name: str, error: Exception) -> InputError:
    cause = str(getattr(error, "strerror", None) or error).partition("\n")[0][:120]
    return InputError(
        f"{name} cannot be read ({cause!r}); check that it is complete, and within reach of "
        "every machine that works on it."
    )
