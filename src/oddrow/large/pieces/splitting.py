"""Tell how large a file is without reading it all, and split it into pieces."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.large.budget import Extent
from oddrow.large.pieces.piece import (
    Piece,
    RowsPiece,
    TextPiece,
    scan_parquet,
    stamp_of,
    unreadable,
)
from oddrow.large.pieces.text import TextForm
from oddrow.table import limits
from oddrow.table.formats.decoding import to_utf8
from oddrow.table.formats.records import is_json, is_json_lines
from oddrow.table.formats.sources import BINARY_FORMATS, PACKED, UNPACK_ERRORS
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
    is_one_of_many: bool = False

    @cached_property
    def extent(self) -> Extent | None:
        """None for a file that can only be read whole, such as a workbook or one JSON document."""
        with self._reading():
            if self._format == "parquet":
                scan = scan_parquet(self.file)
                return Extent(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            if self._format == "npy":
                array = np.load(self.file, mmap_mode="r")
                return Extent(len(array), array[:1].size) if array.ndim else None
            if binary_format(self._start[0]) or not _has_records(self._opening[0], self.options):
                return None
            opening, size = self._opening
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
        with self.file.open("rb") as stream:
            offset = stream.seek(form.body_start(self._opening[0]))
            for block, line in form.blocks(iter(partial(stream.read, size), b"")):
                lines = block.count(form.newline) + (not block.endswith(form.newline))
                yield TextPiece(*identity, form, offset, len(block), line), lines
                offset += len(block)

    def _identity(
        self, format: Format
    ) -> tuple[Path, Source, ReadOptions, Sequence[str], tuple[int, int], bool]:
        source, stamp = replace(self.source, format=format), stamp_of(self.file)
        return self.file.resolve(), source, self.options, self.expected, stamp, self.is_one_of_many

    def _plain_copy(self, scratch: Path) -> "TableFile":
        copy = scratch / f"text-{len(list(scratch.iterdir()))}"
        with copy.open("wb") as target:
            target.writelines(self._chunks())
        options = replace(self.options, encoding="utf-8") if self._wide_encoding else self.options
        return TableFile(copy, self.source, options, self.expected, self.is_one_of_many)

    def _count_lines(self) -> int:
        return 1 + sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in self._chunks())

    def _chunks(self) -> Iterator[bytes]:
        """The text, unpacked, in an encoding in which a line break is one byte."""
        size, packed_size = 0, self.file.stat().st_size
        with self._reading(), self._unpacked() as (stream, _):
            text = self._wide_encoding and io.TextIOWrapper(stream, self._wide_encoding, newline="")
            while chunk := text.read(OPENING_BYTES).encode() if text else stream.read(2**22):
                size += len(chunk)
                limits.check_unpacked(size, packed_size, self.source.name)
                yield chunk

    @cached_property
    def _start(self) -> tuple[bytes, float, bool]:
        """The first unpacked bytes, an estimate of how many there are, and whether it is packed."""
        size = self.file.stat().st_size
        with self._reading(), self._unpacked() as (stream, packed):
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
        start = self._start[0]
        if b"\0" not in start[:8]:
            return None
        # Half of a surrogate pair at the end would make the opening unreadable.
        opening = start[: start.rfind(b"\0", 0, 4096) // 4 * 4]
        return to_utf8(opening, self.options.encoding, self.source.name)[1]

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
        with ExitStack() as opened:
            packed = opened.enter_context(self.file.open("rb"))
            stream: IO[bytes] = packed
            signature = packed.peek(8)
            for mark, opener in PACKED.items():
                if signature.startswith(mark):
                    stream = opened.enter_context(opener(packed))
            if signature.startswith(b"PK\x03\x04"):
                archive = opened.enter_context(zipfile.ZipFile(packed))
                if len(archive.namelist()) == 1:
                    stream = opened.enter_context(archive.open(archive.namelist()[0]))
                else:
                    packed.seek(0)
            yield stream, packed

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (*UNPACK_ERRORS, pl.exceptions.PolarsError) as error:
            raise unreadable(self.source.name, error) from None


def binary_format(start: bytes) -> Format | None:
    for signature, format in BINARY_FORMATS.items():
        if start.startswith(signature) and (format != "parquet" or b"\0" in start):
            return format
    return None


def _has_records(opening: bytes, options: ReadOptions) -> bool:
    """Whether a text holds one record a line, as opposed to one JSON document."""
    text = opening.removeprefix(b"\xef\xbb\xbf")
    is_document = options.separator is None and is_json(text) and not is_json_lines(text)
    return bool(text.strip()) and not is_document
