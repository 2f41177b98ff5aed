"""Edit a delimited or JSON file where it stands, so that every other byte stays as it was."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from oddrow.errors import InputError
from oddrow.review.edits import PLAIN_NUMBER, Edits
from oddrow.table.model import Table

# A stretch of the text, and what takes its place.
Patch = tuple[int, int, str]

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINE_END = re.compile(r"\r\n|\r|\n|")
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def edit_delimited(content: bytes, table: Table, edits: Edits) -> bytes:
    return _patched(content, table, lambda text: _field_patches(text, table, edits))


def edit_json(content: bytes, table: Table, edits: Edits) -> bytes | None:
    """None unless the file is JSON Lines or one array, with an object for each row."""
    try:
        return _patched(content, table, lambda text: _record_patches(text, table, edits))
    except LookupError:
        return None


def _patched(content: bytes, table: Table, find: Callable[[str], Iterator[Patch]]) -> bytes:
    assert table.source is not None and table.source.encoding is not None
    mark, encoding = b"", codecs.lookup(table.source.encoding).name.removesuffix("-sig")
    if encoding.startswith("utf"):
        mark = next((each for each in _MARKS if content.startswith(each)), b"")
        encoding = _MARKS.get(mark, encoding)
    text = content[len(mark) :].decode(encoding)
    if mark + text.encode(encoding) != content:
        raise InputError(
            f"{table.source.name} would not survive being rewritten; save it as UTF-8."
        )
    pieces, done = [], 0
    for start, stop, new in sorted(find(text)):
        pieces += [text[done:start], new]
        done = stop
    try:
        return mark + "".join([*pieces, text[done:]]).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object[error.start]!r} cannot be written in {encoding}, the encoding of "
            f"{table.source.name}; set another value, or save the file as UTF-8."
        ) from None


def _field_patches(text: str, table: Table, edits: Edits) -> Iterator[Patch]:
    source, lines = table.source, table.lines
    assert source is not None and source.separator is not None and lines is not None
    starts = [0, *accumulate(map(len, io.StringIO(text, newline="")))]
    position = dict(zip(table.raw.columns, source.positions, strict=True))
    for row in edits.dropped | edits.cells.keys():
        start = starts[lines[row] - 1]
        limit = starts[lines[row + 1] - 1] if row + 1 < len(lines) else len(text)
        cells = zip(source.positions, table.raw.row(row), strict=True)
        fields = _fields(text, start, source.separator, dict(cells))
        if not fields or fields[-1][1] > limit:
            raise InputError(
                f"Line {lines[row]} of {source.name} has quotes that can be read in two ways; "
                "change it by hand, or clean to .xlsx or .parquet."
            )
        end = fields[-1][1]
        if row in edits.dropped:
            ending = _LINE_END.match(text, end)
            yield start, ending.end() if ending else end, ""
            continue
        new = {position[name]: value for name, value in edits.cells[row].items()}
        for at, (first, last) in enumerate(fields):
            if at in new:
                was_quoted = text.startswith('"', first, last) and new[at] != ""
                # An empty field would leave a blank line, or no field between two spaces.
                vanishes = not new[at] and (len(fields) == 1 or source.separator == " ")
                yield first, last, _field(new[at], source.separator, was_quoted or vanishes)
        if missing := range(len(fields), max(new) + 1):
            added = (_field(new.get(at, ""), source.separator, False) for at in missing)
            yield end, end, "".join(source.separator + each for each in added)


def _fields(
    text: str, start: int, separator: str, cells: dict[int, str | None]
) -> list[tuple[int, int]]:
    """The spans of a record's fields, under the reading of quotes that gives the known cells."""
    rest = f"[^{re.escape(separator)}\r\n]*"
    for padding in (" *",) if separator == " " else ("", " *"):
        pattern = re.compile(
            f'{padding}(?P<field>(?:"(?P<quoted>(?:[^"]|"")*+)")?(?P<rest>{rest}))'
        )
        spans, read, at = [], [], start
        while found := pattern.match(text, at):
            spans.append(found.span("field"))
            read.append(((found["quoted"] or "").replace('""', '"') + found["rest"]).strip())
            if not text.startswith(separator, found.end()):
                break
            at = found.end() + 1
        read += [""] * (max(cells) + 1 - len(read))
        if all(read[at] == (cell or "").strip() for at, cell in cells.items()):
            return spans
    return []


def _field(value: str, separator: str, is_quoted: bool) -> str:
    if is_quoted or value != value.strip() or any(mark in value for mark in f'{separator}"\r\n'):
        return '"' + value.replace('"', '""') + '"'
    return value


def _record_patches(text: str, table: Table, edits: Edits) -> Iterator[Patch]:
    assert table.source is not None
    is_array = table.source.format == "json"
    spans = _record_spans(text, is_array)
    if len(spans) != len(table):
        raise LookupError
    last_kept = max(set(range(len(spans))) - edits.dropped, default=-1)
    for row in edits.dropped:
        # A record goes with the gap after it; the last ones of an array, with the comma before.
        if is_array and row > last_kept:
            yield spans[row - 1][1] if row else spans[0][0], spans[row][1], ""
        else:
            yield spans[row][0], spans[row + 1][0] if row + 1 < len(spans) else len(text), ""
    for row, cells in edits.cells.items():
        for name, value in cells.items():
            yield _value_patch(text, spans[row][0], name, value, table.raw[name].dtype.is_numeric())


def _record_spans(text: str, is_array: bool) -> list[tuple[int, int]]:
    if is_array and not text.lstrip().startswith("["):
        raise LookupError
    decoder, spans = json.JSONDecoder(), []
    at = _skip(text, text.index("[") + 1 if is_array else 0)
    while text.startswith("{", at):
        spans.append((at, decoder.raw_decode(text, at)[1]))
        at = _skip(text, spans[-1][1])
    return spans


def _value_patch(text: str, start: int, name: str, value: str, is_numeric: bool) -> Patch:
    """Replace one value in the object at `start`, where a name such as a.b goes down a level."""
    decoder, at = json.JSONDecoder(), _skip(text, start + 1)
    while text[at] == '"':
        key, at = decoder.raw_decode(text, at)
        first = _skip(text, text.index(":", at) + 1)
        old, last = decoder.raw_decode(text, first)
        if key == name:
            return first, last, _json_value(value, old, is_numeric)
        if isinstance(old, dict) and name.startswith(f"{key}."):
            return _value_patch(text, first, name[len(key) + 1 :], value, is_numeric)
        at = _skip(text, last)
    comma = "" if at == _skip(text, start + 1) else ", "
    return (
        start + 1,
        start + 1,
        f"{json.dumps(name)}: {_json_value(value, None, is_numeric)}{comma}",
    )


def _json_value(value: str, old: Any, is_numeric: bool) -> str:
    if isinstance(old, bool) and value.lower() in ("true", "false"):
        return value.lower()
    if PLAIN_NUMBER.fullmatch(value) and (is_numeric or isinstance(old, int | float)):
        return json.dumps(int(value) if value.lstrip("-").isdigit() else float(value))
    return json.dumps(value or None)


def _skip(text: str, at: int) -> int:
    gap = _BETWEEN_RECORDS.match(text, at)
    return gap.end() if gap else at
