"""Tell how large a file is without reading it all, and split it into pieces."""

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import numpy as np

from oddrow.large.budget import Extent
from oddrow.large.pieces.piece import Piece, RowsPiece, TextPiece, stamp_of
from oddrow.large.pieces.text import TextForm
from oddrow.table import limits
from oddrow.table.formats.decoding import find_encoding
from oddrow.table.formats.packing import unpacking
from oddrow.table.formats.sniffing import binary_format, text_format
from oddrow.table.formats.sources import reading
from oddrow.table.model import Format, Source
from oddrow.table.options import ReadOptions

OPENING_BYTES = 2**20


@dataclass
class TableFile:
    """One file of a table. `source` is what users know it as, and `file` where its bytes are."""

    file: Path
    source: Source
    options: ReadOptions
    expected: Sequence[str]

    @cached_property
    def extent(self) -> Extent | None:
        """None for a file that can only be read whole, such as a workbook or one JSON document."""
        self.options.check_asks_no_database(self.source.name)
        with reading(replace(self.source, format=self._format or "csv")):
            if self._format == "parquet":
                from oddrow.table.formats.parquet import parquet_shape

                return Extent(*parquet_shape(self.file))
            if self._format == "npy":
                array = np.load(self.file, mmap_mode="r")
                return Extent(len(array), array[:1].size) if array.ndim else None
            if binary_format(self._start[0]):
                return None
            opening, size = self._opening
            if not opening.strip() or text_format(opening, self.options) == "json":
                return None
            lines = opening.count(b"\n") or opening.count(b"\r")
            marks = max(opening.count(mark) for mark in b",;|\t") or opening.count(b" ")
            line = len(opening) / lines
            return Extent(int(size / line), 1 + round(marks / lines), line)

    def split(self, rows: int, scratch: Path | None) -> Iterator[tuple[Piece, int]]:
        """Pieces of about so many rows, each with a bound on its rows.

        Packed or UTF-16 text cannot be entered midway. It is copied to `scratch`, if there is one
        that all readers can reach, and is otherwise one piece.
        """
        extent = self.extent
        if extent and self._format:
            for start in range(0, extent.rows, rows):
                count = min(rows, extent.rows - start)
                yield RowsPiece(*self._identity(self._format), start, count), count
        elif extent and self._is_plain:
            yield from self._split_text(int(rows * extent.text_per_row) + 1)
        elif extent and scratch and extent.rows > rows:
            yield from self._plain_copy(scratch).split(rows, None)
        else:
            whole = Piece(*self._identity("csv"))
            yield whole, self._count_lines() if extent else whole.read().cells.height

    def _split_text(self, size: int) -> Iterator[tuple[Piece, int]]:
        form = TextForm.of(self._opening[0], self.source, self.options, self.expected)
        identity = self._identity(form.source.format)
        blocks = []
        with self.file.open("rb") as stream:
            offset = stream.seek(form.body_start(self._opening[0]))
            for block, line in form.blocks(iter(partial(stream.read, size), b"")):
                form = form.having_seen(block, line)
                lines = block.count(form.newline) + (not block.endswith(form.newline))
                blocks.append((offset, len(block), line, lines))
                offset += len(block)
        for start, length, line, lines in blocks:
            yield TextPiece(*identity, form, start, length, line, start + length == offset), lines

    def _identity(
        self, format: Format
    ) -> tuple[Path, Source, ReadOptions, Sequence[str], tuple[int, int]]:
        source, stamp = replace(self.source, format=format), stamp_of(self.file)
        return self.file.resolve(), source, self.options, self.expected, stamp

    def _plain_copy(self, scratch: Path) -> "TableFile":
        copy = scratch / f"text-{len(list(scratch.iterdir()))}"
        with copy.open("wb") as target:
            target.writelines(self._chunks())
        if not self._wide_encoding:
            return replace(self, file=copy)
        source = replace(self.source, encoding=self._wide_encoding)
        return TableFile(copy, source, replace(self.options, encoding="utf-8"), self.expected)

    def _count_lines(self) -> int:
        return 1 + sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in self._chunks())

    def _chunks(self) -> Iterator[bytes]:
        """The text, unpacked, in an encoding in which a line break is one byte."""
        size, packed_size = 0, self.file.stat().st_size
        with self._unpacked() as (stream, _):
            text = self._wide_encoding and io.TextIOWrapper(stream, self._wide_encoding, newline="")
            while chunk := text.read(OPENING_BYTES).encode() if text else stream.read(2**22):
                size += len(chunk)
                limits.check_unpacked(size, packed_size, self.source.name)
                yield chunk

    @cached_property
    def _start(self) -> tuple[bytes, float, bool]:
        """The first unpacked bytes, an estimate of how many there are, and whether it is packed."""
        size = self.file.stat().st_size
        with self._unpacked() as (stream, packed):
            start = stream.read(OPENING_BYTES)
            while len(start) < 16 * OPENING_BYTES and start.count(b"\n") + start.count(b"\r") < 10:
                if not (more := stream.read(OPENING_BYTES)):
                    break
                start += more
            return start, size * len(start) / max(1, packed.tell()), stream is not packed

    @cached_property
    def _format(self) -> Format | None:
        start, _, is_packed = self._start
        found = binary_format(start)
        return found if found in ("parquet", "npy") and not is_packed else None

    @cached_property
    def _wide_encoding(self) -> str | None:
        encoding = self.options.encoding or find_encoding(self._start[0]) or "utf-8"
        name = codecs.lookup(encoding).name.replace("-", "_")
        return name if name.startswith(("utf_16", "utf_32")) else None

    @property
    def _is_plain(self) -> bool:
        return not self._start[2] and not self._wide_encoding

    @cached_property
    def _opening(self) -> tuple[bytes, float]:
        """Whole lines from the start of the text, and the size of all of it."""
        start, size, _ = self._start
        if self._wide_encoding:
            narrow = start.decode(self._wide_encoding, "ignore").encode()
            start, size = narrow, size * len(narrow) / len(start)
        end = start.rfind(b"\n") + 1 or start.rfind(b"\r") + 1
        return start[:end], size

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with (
            reading(self.source),
            self.file.open("rb") as packed,
            unpacking(packed, self.source.name) as stream,
        ):
            yield stream, packed
