"""CSV and its relatives, as raw cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from threading import Lock

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.arrays import Ints
from oddrow.table import limits
from oddrow.table.formats.header import HEAD_ROWS, Head, Layout, find_layout
from oddrow.table.formats.layout import cut_table, void
from oddrow.table.formats.quoting import has_quote_inside_cell, without_quoted
from oddrow.table.formats.stray_quotes import mend_stray_quotes
from oddrow.table.model import Issue, RawTable, Source
from oddrow.table.options import ReadOptions

# In order of preference: a comma may also be a decimal mark, and the others may not.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_LONE_NUMBER = r"[-+]?(?:[\d.]+(?:,\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?)\s*"
# R's header, which is one name short of its records.
_QUOTED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_HEAD_CHARACTERS = 2**20
_FIELD_LIMIT_LOCK = Lock()


@dataclass(frozen=True)
class Dialect:
    """How a file's records are written, and the `head` rows that end at line `lines_before`.

    `shapes` gives, by position, what the fields hold that hold no words.
    """

    separator: str
    width: int
    head: tuple[tuple[str, ...], ...]
    layout: Layout
    lines_before: int
    shapes: dict[int, str]


@dataclass(frozen=True)
class ShortLines:
    """How many of a file's records, or of those that have come so far, are short of fields."""

    count: int = 0
    records: int = 0

    def __add__(self, other: "ShortLines") -> "ShortLines":
        return ShortLines(self.count + other.count, self.records + other.records)


def read_delimited(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
) -> RawTable:
    """Read a whole file from its UTF-8 bytes."""
    dialect = find_dialect(content, source.name, options, expected)
    body = content[body_offset(content, dialect) :]
    table, short = read_records(body, dialect, source, dialect.lines_before + 1)
    return settle_short_lines(table, short, ShortLines(len(short), table.cells.height), body)


def body_offset(content: bytes, dialect: Dialect) -> int:
    """The byte at which the records begin."""
    return sum(len(line.encode()) for line in islice(_lines(content), dialect.lines_before))


def find_dialect(
    content: bytes, name: str, options: ReadOptions, expected: Sequence[str] = ()
) -> Dialect:
    """Find the separator and the header from the opening UTF-8 bytes of a file."""
    limits.check_blank_lines(content, name)
    skipped = options.skip_rows or 0
    opening = _opening_lines(content, skipped)
    declared = _SEPARATOR_LINE.fullmatch(opening[0]) if opening else None
    if declared:
        skipped, opening = skipped + 1, opening[1:]
    separator = options.separator or (declared[1] if declared else _sniff_separator(opening))
    limits.check_columns(max((line.count(separator) for line in opening[:2]), default=0), name)
    with _csv_errors(name):
        reader = csv.reader(opening, delimiter=separator, skipinitialspace=True)
        records = [(row, reader.line_num) for row in reader]
    head = [row for row, _ in records]
    layout = find_layout(head, options, expected)
    widths = Counter(len(row) for row in head[layout.start :] if any(row))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    if layout.header is not None:
        header = head[layout.header]
        last_cells = [row[-1].strip() for row in head[layout.start :] if any(row)]
        if width == len(header) + 1 and len(widths) == 1 and any(last_cells):
            # R writes no name above its row names.
            header.insert(0, "")
        elif header[0] == "#" and len(header) == width + 1 and separator == " ":
            # NumPy writes its header as a comment.
            del header[0]
        width = len(header)
    limits.check_columns(width, name)
    before = skipped + (records[layout.start - 1][1] if layout.start else 0)
    above = tuple(map(tuple, head[: layout.start]))
    return Dialect(separator, width, above, layout, before, Head(head[layout.start :]).typed)


def read_records(
    content: bytes, dialect: Dialect, source: Source, first_line: int, is_last: bool = True
) -> tuple[RawTable, Ints]:
    """Read whole records, in UTF-8, that begin on a known line: a file's, or one batch of them.

    The rows that are short of fields come beside them, for `settle_short_lines`.
    """
    records, lines, short, stray = split_records(content, dialect, source.name, first_line)
    if len(content) > limits.MAX_CELL_BYTES and records.width:
        longest = records.select(pl.all().str.len_bytes().max()).row(0)
        if max(length or 0 for length in longest) > limits.MAX_CELL_BYTES:
            raise limits.cell_too_large(source.name)
    source = replace(source, separator=dialect.separator)
    table = cut_table(records, lines + first_line, dialect.head, dialect.layout, source, is_last)
    assert table.lines is not None
    rows = np.flatnonzero(np.isin(table.lines, lines[short] + first_line))
    if stray:
        message = (
            f"The quote on line {first_line + stray[0]} was read as a character, since the lines "
            "up to the next quote are records."
        )
        table = replace(table, issues=(*table.issues, Issue("quote", message, count=len(stray))))
    return table, rows[~np.isin(rows, table.void_rows)]


def settle_short_lines(table: RawTable, rows: Ints, tally: ShortLines, content: bytes) -> RawTable:
    """The tally of the whole file decides, so that a line means the same in any batch."""
    is_cut = tally.count == 1 and not content.endswith((b"\n", b"\r"))
    if is_cut and rows.tolist() == [table.cells.height - 1]:
        return void(table, rows.tolist(), "truncated", "cut short, so the file may be incomplete")
    # Some programs leave out empty fields at the end; then short lines are common.
    if tally.count <= max(1, tally.records // 100) and tally.records > 2:
        return void(table, rows.tolist(), "ragged", "short of fields, so its cells may be shifted")
    if len(rows) and tally.count < tally.records:
        message = (
            f"{len(rows):,} lines, the first on {table.place(rows[0])}, are short of fields; "
            "their last cells are taken to be gaps."
        )
        return replace(
            table,
            issues=(
                *table.issues,
                Issue("short_lines", message, count=len(rows), severity="fault"),
            ),
        )
    return table


def split_records(
    content: bytes, dialect: Dialect, name: str, first_line: int
) -> tuple[pl.DataFrame, Ints, Ints, list[int]]:
    """Every field, the records' lines from 0, the short records, and the lines of stray quotes."""
    line_count = content.count(b"\n") + (not content.endswith(b"\n"))
    if line_count * dialect.width > len(content):
        limits.check_filled_in(line_count, dialect.width, name)
    split, stray = _split_quickly(content, dialect, line_count), list[int]()
    if split is None or split[0].height < line_count:
        content, stray = mend_stray_quotes(
            content, dialect.separator, dialect.width, dialect.shapes
        )
    if stray or split is None:
        split = _split_carefully(content, dialect, name, first_line)
    return *split, stray


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", errors="replace", newline="")


def _opening_lines(content: bytes, skipped: int) -> list[str]:
    opening: list[str] = []
    size = rows = 0
    for line in islice(_lines(content), skipped, None):
        opening.append(line)
        size += len(line)
        rows += not line.isspace()
        if rows >= HEAD_ROWS or (size > _HEAD_CHARACTERS and len(opening) >= 10):
            break
    return opening


def _sniff_separator(opening: Sequence[str]) -> str:
    """Ask the standard sniffer, showing it the separators only, so that no quote misleads it."""
    if opening and _QUOTED_NAMES.fullmatch(opening[0]):
        return " "
    unquoted = without_quoted("".join(opening), f"{_SEPARATORS} ")
    lines = [line for line in re.split("[\r\n]", unquoted) if line.strip()][:60]
    if all(re.fullmatch(_LONE_NUMBER, line) for line in lines[1:]) and not any(
        mark in line for line in lines[:1] for mark in _SEPARATORS
    ):
        return ";"  # One column, whose commas belong to its numbers.
    outline = [re.sub(f"[^{_SEPARATORS}]+", "", line)[:2000] + "x" for line in lines]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # A title spoils the whole, and ragged records leave only the header to go by.
    for sample in (outline, outline[len(outline) // 2 :], outline[:1]):
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(sample), _SEPARATORS).delimiter
    words = [line.removeprefix("# ").split() for line in lines]
    is_aligned = len({len(line) for line in words}) == 1 and len(words[0]) > 1
    has_numbers = all(any(re.fullmatch(r"[-+.\de]+", w) for w in line) for line in words[1:])
    return " " if is_aligned and has_numbers else ","


def _split_quickly(
    content: bytes, dialect: Dialect, line_count: int
) -> tuple[pl.DataFrame, Ints, Ints] | None:
    """Records, their lines from 0, and the short ones. Gives up on anything but standard CSV."""
    separator = dialect.separator
    has_quotes = b'"' in content
    if (
        not dialect.width
        or separator == " "
        or not separator.isascii()
        or (b"\r" in content and _LONE_RETURN.search(content))
        or (
            has_quotes
            and (f'{separator} "'.encode() in content or b'" ' + separator.encode() in content)
        )
    ):
        return None
    try:
        records = pl.read_csv(content, has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if records.width == dialect.width + 1 and not records.to_series(-1).count():
        records = records[:, :-1]
    if records.width != dialect.width:
        return None
    lines = np.arange(records.height)
    if records.height != line_count:
        counted = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        breaks = records.select(counted).to_series().to_numpy().astype(np.int64)
        if records.height + breaks.sum() != line_count or has_quote_inside_cell(content, separator):
            return None
        lines += breaks.cumsum() - breaks
    suspects = records.to_series(-1).is_null().arg_true().to_numpy().astype(np.int64)
    if len(suspects) and records.width > 1:
        text = pl.Series([content]).cast(pl.String).str.split("\n")[0][lines[suspects]]
        is_whole = text.str.count_matches('"', literal=True) % 2 == 0
        is_short = text.str.count_matches(separator, literal=True) < records.width - 1
        return records, lines, suspects[(is_whole & is_short).to_numpy()]
    return records, lines, suspects[:0]


def _split_carefully(
    content: bytes, dialect: Dialect, name: str, first_line: int
) -> tuple[pl.DataFrame, Ints, Ints]:
    separator, width = dialect.separator, dialect.width
    padded = separator == " " or f'{separator} "'.encode() in content
    # The sentinel line is swallowed if a quote is never closed.
    reader = csv.reader([*_lines(content), "\n"], delimiter=separator, skipinitialspace=padded)
    rows, starts, line = [], [], 0
    with _csv_errors(name):
        for row in reader:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"Line {first_line + line} of {name} has {len(row):,} fields where {width:,} "
                    f"are expected; quote cells that hold {separator!r}, or give --separator."
                )
            if row:
                rows.append(row[:width])
                starts.append(line)
            line = reader.line_num
    if row:
        raise InputError(
            f"A quote opened on line {first_line + starts[-1]} of {name} is never closed; "
            "close it, or check that the file is complete."
        )
    limits.check_filled_in(len(rows), width, name)
    columns = [*zip_longest(*rows)]
    columns += [(None,) * len(rows)] * (width - len(columns))
    records = pl.DataFrame(
        [pl.Series(str(at), cells, pl.String).replace("", None) for at, cells in enumerate(columns)]
    )
    short = np.flatnonzero(np.fromiter(map(len, rows), np.int64, len(rows)) < width)
    return records, np.array(starts, dtype=np.int64), short


@contextmanager
def _csv_errors(name: str) -> Iterator[None]:
    """Hold the csv module, whose field limit is global, to our limit for a while."""
    with _FIELD_LIMIT_LOCK:
        before = csv.field_size_limit(limits.MAX_CELL_BYTES)
        try:
            yield
        except csv.Error:
            raise limits.cell_too_large(name) from None
        finally:
            csv.field_size_limit(before)
