"""Where quoted cells begin and end in delimited text.

A quote opens a cell only at its start; elsewhere, as in 5" disk, it is a character.
"""

import re
from collections.abc import Iterator

import polars as pl

# Polars and Python both read this. Python gets it in an atomic group, so that it never backtracks.
_QUOTED = '"[^"]*(?:""[^"]*)*"'


def _opening(separators: str) -> str:
    """Holds at the start of a cell, which may be padded with a space."""
    marks = re.escape(separators)
    return rf"(?:(?<![^{marks}\r\n])|(?<=[{marks}] ))"


def without_quoted(text: str, separators: str) -> str:
    """The text with an x in place of each quoted cell."""
    return re.sub(f"{_opening(separators)}(?>{_QUOTED})", "x", text)


def whole_records(content: bytes, separator: str | None, newline: bytes) -> bytes:
    """Up to the last line break that is not inside a quoted cell."""
    end = content.rfind(newline) + 1
    if separator is None or b'"' not in content:
        return content[:end]
    opening = _opening(chr(separator.encode()[-1]))
    closed = re.compile(f'(?:[^"]++|(?!{opening})"|(?>{_QUOTED})(?!"))*+'.encode("latin-1"))
    while (found := closed.match(content, 0, end)) and found.end() < end:
        end = content.rfind(newline, 0, found.end()) + 1
    return content[:end]


def cells_over_lines(
    content: bytes, separator: str, width: int, start: int
) -> Iterator[tuple[int, int]]:
    """The spans of quoted cells with a line break and `width` fields, from outside any cell."""
    last = chr(separator.encode()[-1])
    opening, mark = _opening(last), re.escape(last)
    on_one_line = _QUOTED.replace('[^"]', '[^"\r\n]')
    field = f'(?:[^"{mark}]++|"")*+'
    narrow = f'"{field}(?:{mark}{field}){{0,{width - 2}}}+"'
    skipped = f'(?:[^"]++|(?!{opening})"|(?>{narrow}|{on_one_line})(?!"))*+'
    pattern = re.compile(f'{skipped}((?>{_QUOTED}))(?!")'.encode("latin-1"))
    while found := pattern.match(content, start):
        yield found.span(1)
        start = found.end()


def has_quote_inside_cell(content: bytes, separator: str) -> bool:
    """As in 5" disk, which Polars takes to open a quoted stretch."""
    edge = rf"\x{ord(separator):02x}\r\n"
    cell = f'(?:{_QUOTED}|[^"{edge}]*)'
    text = pl.Series([content]).cast(pl.String)
    return not text.str.contains(rf"\A(?:{cell}[{edge}])*{cell}\z").item()


def fields(
    text: str, start: int, stop: int, separator: str, is_padded: bool
) -> Iterator[tuple[tuple[int, int], str]]:
    """The span and the cell of each field of a record. A quote still open at `stop` is text."""
    rest = f"[^{re.escape(separator)}\r\n]*"
    field = re.compile(
        f'{" *" * is_padded}(?P<field>(?P<quoted>(?>{_QUOTED})(?!"))?(?P<rest>{rest}))'
    )
    while found := field.match(text, start, stop):
        inside = (found["quoted"] or "")[1:-1].replace('""', '"')
        yield found.span("field"), inside + found["rest"]
        if not text.startswith(separator, found.end(), stop):
            return
        start = found.end() + 1


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
