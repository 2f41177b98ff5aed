"""Cut CSV and JSON Lines into blocks of whole records, and read one block like any other."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from oddrow.table import limits, names
from oddrow.table.formats.decoding import to_utf8
from oddrow.table.formats.delimited import Dialect, find_dialect, read_records
from oddrow.table.formats.records import is_json, read_lines
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions

LONGEST_RECORD = 64 * limits.MAX_CELL_BYTES


@dataclass(frozen=True)
class TextForm:
    """How the records of one file are written. JSON Lines has no `dialect`.

    `columns` pairs each kept field's position with its name, so that a field that is blank
    throughout one block does not shift the others.
    """

    source: Source
    encoding: str | None
    newline: bytes
    dialect: Dialect | None = None
    columns: tuple[tuple[int, str], ...] = ()

    @classmethod
    def of(
        cls, opening: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
    ) -> "TextForm":
        """`opening` is the start of the text, up to the end of a line."""
        text, encoding = to_utf8(opening, options.encoding, source.name)
        source = replace(source, encoding=encoding)
        # An opening in plain ASCII says nothing about the encoding of later blocks.
        known = options.encoding or (None if encoding.startswith("utf") else encoding)
        form = cls(source, known, b"\n" if b"\n" in opening else b"\r")
        if options.separator is None and is_json(text):
            return replace(form, source=replace(source, format="jsonl"))
        dialect = find_dialect(text, source.name, options, expected)
        form = replace(form, dialect=dialect)
        body = form.whole_records(opening[form.body_start(opening) :])
        if not body.strip():
            return form
        first = form.read(body, form.first_line)
        assert first.source is not None
        columns = tuple(zip(first.source.positions, first.cells.columns, strict=True))
        if not first.named and len(expected) in (0, dialect.width):
            columns = tuple((at, names.file_name(at)) for at in range(dialect.width))
        return replace(form, source=first.source, columns=columns)

    @property
    def first_line(self) -> int:
        return 1 + (self.dialect.lines_before if self.dialect else 0)

    def body_start(self, opening: bytes) -> int:
        return sum(map(len, opening.splitlines(keepends=True)[: self.first_line - 1]))

    def whole_records(self, content: bytes) -> bytes:
        """Up to the last line break that is not inside a quoted cell."""
        end = content.rfind(self.newline) + 1
        if self.dialect is None or b'"' not in content:
            return content[:end]
        mark = re.escape(self.dialect.separator.encode()[-1:])
        # A quote opens a cell only at its start; elsewhere, as in 5" disk, it is a character.
        closed = re.compile(
            rb'(?:[^"]++|(?<=[^%b\r\n])(?<!%b )"|"[^"]*+(?:""[^"]*+)*+")*+' % (mark, mark)
        )
        while (found := closed.match(content, 0, end)) and found.end() < end:
            end = content.rfind(self.newline, 0, found.end()) + 1
        return content[:end]

    def blocks(self, chunks: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
        """The body as blocks of whole records, each with its first line, as soon as it is whole."""
        rest, line = b"", self.first_line
        for chunk in chunks:
            rest += chunk
            block = self.whole_records(rest)
            rest = rest[len(block) :]
            if len(rest) > LONGEST_RECORD:
                raise limits.cell_too_large(self.source.name)
            if block:
                yield block, line
                line += block.count(self.newline)
        if rest:
            yield rest, line

    def read(self, block: bytes, first_line: int) -> RawTable:
        text = to_utf8(block, self.encoding, self.source.name)[0]
        if not text.strip():
            return RawTable(pl.DataFrame(), source=self.source)
        if self.dialect is None:
            return read_lines(text, self.source, first_line)
        raw = read_records(text, self.dialect, self.source, first_line)
        if not self.columns or not raw.cells.height:
            return raw
        assert raw.source is not None
        found = dict(zip(raw.source.positions, raw.cells, strict=True))
        blank = pl.Series(dtype=pl.String).clear(raw.cells.height)
        cells = pl.DataFrame([found.get(at, blank).alias(name) for at, name in self.columns])
        return replace(raw, cells=cells)


def with_keys(raw: RawTable, keys: Sequence[str]) -> RawTable:
    """A key that no record of one block of JSON Lines holds is a column of gaps."""
    if not (raw.source and raw.source.format == "jsonl" and raw.named):
        return raw
    held = set(map(names.fold, raw.cells.columns))
    gaps = [pl.lit(None, pl.String).alias(key) for key in keys if names.fold(key) not in held]
    return replace(raw, cells=raw.cells.with_columns(gaps))
