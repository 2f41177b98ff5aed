"""Cut CSV and JSON Lines into blocks of whole records, and read one block like any other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from oddrow.table import limits, names
from oddrow.table.formats.decoding import find_encoding, to_utf8
from oddrow.table.formats.delimited import (
    Dialect,
    ShortLines,
    find_dialect,
    read_records,
    settle_short_lines,
)
from oddrow.table.formats.quoting import whole_records
from oddrow.table.formats.records import read_lines
from oddrow.table.formats.sniffing import check_is_table, text_format
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions

LONGEST_RECORD = 64 * limits.MAX_CELL_BYTES


@dataclass(frozen=True)
class TextForm:
    """How the records of one file are written. JSON Lines has no `dialect`.

    `columns` pairs each kept field's position with its name, so that a field that is blank
    throughout one block does not shift the others. `encoding` is None while all has been ASCII.
    """

    source: Source
    encoding: str | None
    newline: bytes
    dialect: Dialect | None = None
    columns: tuple[tuple[int, str], ...] = ()
    short_lines: ShortLines = field(default_factory=ShortLines)

    @classmethod
    def of(
        cls, opening: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
    ) -> "TextForm":
        """`opening` is the start of the text, up to the end of a line."""
        encoding = options.encoding or find_encoding(opening)
        text = to_utf8(opening, encoding, source.name)[0]
        check_is_table(text, source.name, options)
        form = cls(source, encoding, b"\n" if b"\n" in opening else b"\r")
        if text_format(text, options) != "csv":
            return replace(form, source=replace(source, format="jsonl"))
        dialect = find_dialect(text, source.name, options, expected)
        form = replace(form, dialect=dialect)
        body = form.whole_records(opening[form.body_start(opening) :])
        if not body.strip():
            return form
        first = form.read(body, form.first_line, is_last=False)
        assert first.source is not None
        columns = tuple(zip(first.source.positions, first.cells.columns, strict=True))
        if not first.named and len(expected) in (0, dialect.width):
            columns = tuple((at, names.file_name(at)) for at in range(dialect.width))
        return replace(
            form, source=replace(first.source, encoding=source.encoding), columns=columns
        )

    @property
    def first_line(self) -> int:
        return 1 + (self.dialect.lines_before if self.dialect else 0)

    def body_start(self, opening: bytes) -> int:
        return sum(map(len, opening.splitlines(keepends=True)[: self.first_line - 1]))

    def whole_records(self, content: bytes) -> bytes:
        return whole_records(
            content, self.dialect.separator if self.dialect else None, self.newline
        )

    def having_seen(self, block: bytes, first_line: int) -> "TextForm":
        """With what a block adds to that which is settled for a whole file."""
        form = replace(self, encoding=self.encoding or find_encoding(block))
        if self.dialect is None:
            return form
        lines = block.count(self.newline) + (not block.endswith(self.newline))
        marks = block.count(self.dialect.separator.encode()[-1:])
        found = ShortLines(0, lines)
        if b'"' in block or marks != lines * (self.dialect.width - 1):
            text = to_utf8(block, form.encoding, self.source.name)[0]
            raw, short = read_records(text, self.dialect, self.source, first_line)
            found = ShortLines(len(short), raw.cells.height)
        return replace(form, short_lines=self.short_lines + found)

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

    def read(self, block: bytes, first_line: int, is_last: bool = True) -> RawTable:
        text, encoding = to_utf8(block, self.encoding, self.source.name)
        # The source knows better if this is a copy in UTF-8.
        source = replace(self.source, encoding=self.source.encoding or encoding)
        if not text.strip():
            return RawTable(pl.DataFrame(), source=source)
        if self.dialect is None:
            return read_lines(text, source, first_line)
        raw, short = read_records(text, self.dialect, source, first_line, is_last)
        raw = settle_short_lines(raw, short, self.short_lines, text)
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
