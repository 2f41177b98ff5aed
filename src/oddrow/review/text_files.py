"""Edit a delimited or JSON file where it stands, so that every other byte stays as it was."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import polars as pl

from oddrow.errors import InputError
from oddrow.review.edits import Edits
from oddrow.review.notation import PLAIN_NUMBER
from oddrow.table.formats.frames import record_paths
from oddrow.table.formats.quoting import fields, quoted
from oddrow.table.model import Table

# A stretch of the text, and what takes its place.
Patch = tuple[int, int, str]
# By the keys that lead to a value: its new text, and the type of its column.
NewValues = dict[tuple[str, ...], tuple[str, pl.DataType]]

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
        spans = _spans(text, start, limit, source.separator, dict(cells))
        if not spans:
            raise InputError(
                f"Line {lines[row]} of {source.name} has quotes that can be read in two ways; "
                "change it by hand, or clean to .xlsx or .parquet."
            )
        end = spans[-1][1]
        if row in edits.dropped:
            ending = _LINE_END.match(text, end)
            yield start, ending.end() if ending else end, ""
            continue
        new = {position[name]: value for name, value in edits.cells[row].items()}
        for at, (first, last) in enumerate(spans):
            if at in new:
                was_quoted = text.startswith('"', first, last) and new[at] != ""
                # An empty field would leave a blank line, or no field between two spaces.
                vanishes = not new[at] and (len(spans) == 1 or source.separator == " ")
                yield first, last, _field(new[at], source.separator, was_quoted or vanishes)
        if missing := range(len(spans), max(new) + 1):
            added = (_field(new.get(at, ""), source.separator, False) for at in missing)
            yield end, end, "".join(source.separator + each for each in added)


def _spans(
    text: str, start: int, stop: int, separator: str, cells: dict[int, str | None]
) -> list[tuple[int, int]]:
    """The spans of a record's fields, under the reading of quotes that gives the known cells."""
    for is_padded in (True,) if separator == " " else (False, True):
        found = [*fields(text, start, stop, separator, is_padded)]
        read = [cell.strip() for _, cell in found]
        read += [""] * (max(cells) + 1 - len(read))
        if all(read[at] == (cell or "").strip() for at, cell in cells.items()):
            return [span for span, _ in found]
    return []


def _field(value: str, separator: str, is_quoted: bool) -> str:
    if is_quoted or value != value.strip() or any(mark in value for mark in f'{separator}"\r\n'):
        return quoted(value)
    return value


def _record_patches(text: str, table: Table, edits: Edits) -> Iterator[Patch]:
    assert table.source is not None
    is_array = table.source.format == "json"
    spans, records = _records(text, is_array)
    if len(spans) != len(table):
        raise LookupError
    last_kept = max(set(range(len(spans))) - edits.dropped, default=-1)
    for row in edits.dropped:
        # A record goes with the gap after it; the last ones of an array, with the comma before.
        if is_array and row > last_kept:
            yield spans[row - 1][1] if row else spans[0][0], spans[row][1], ""
        else:
            yield spans[row][0], spans[row + 1][0] if row + 1 < len(spans) else len(text), ""
    # A name such as a.b may be a key of its own, or lead into an object.
    paths = dict(zip(table.raw.columns, record_paths(records, table.source.name), strict=True))
    for row, cells in edits.cells.items():
        new = {paths[name]: (value, table.raw[name].dtype) for name, value in cells.items()}
        yield from _value_patches(text, spans[row][0], new)


def _records(text: str, is_array: bool) -> tuple[list[tuple[int, int]], list[dict[str, Any]]]:
    if is_array and not text.lstrip().startswith("["):
        raise LookupError
    decoder, spans, records = json.JSONDecoder(), [], []
    at = _skip(text, text.index("[") + 1 if is_array else 0)
    while text.startswith(("{", "null"), at):
        record, end = decoder.raw_decode(text, at)
        spans.append((at, end))
        records.append(record or {})
        at = _skip(text, end)
    return spans, records


def _value_patches(text: str, start: int, new: NewValues) -> Iterator[Patch]:
    """Replace or add values in the object, or the null, at `start`."""
    if text[start] != "{":
        yield start, start + len("null"), f"{{{_members(new)}}}"
        return
    decoder, at, places = json.JSONDecoder(), _skip(text, start + 1), {}
    while text[at] == '"':
        key, at = decoder.raw_decode(text, at)
        first = _skip(text, text.index(":", at) + 1)
        old, last = decoder.raw_decode(text, first)
        # Of a key that is repeated, the last counts.
        places[key], at = (first, last, old), _skip(text, last)
    for key, (first, last, old) in places.items():
        if (key,) in new:
            yield first, last, _json_value(*new[key,], old)
        elif inner := _beneath(key, new):
            yield from _value_patches(text, first, inner)
    if absent := {path: value for path, value in new.items() if path[0] not in places}:
        yield start + 1, start + 1, _members(absent) + ", " * bool(places)


def _beneath(key: str, new: NewValues) -> NewValues:
    return {path[1:]: value for path, value in new.items() if path[0] == key}


def _members(new: NewValues) -> str:
    def written(key: str) -> str:
        is_leaf = (key,) in new
        return _json_value(*new[key,], None) if is_leaf else f"{{{_members(_beneath(key, new))}}}"

    keys = dict.fromkeys(path[0] for path in new)
    return ", ".join(f"{json.dumps(key)}: {written(key)}" for key in keys)


def _json_value(value: str, dtype: pl.DataType, old: Any) -> str:
    if (isinstance(old, bool) or dtype == pl.Boolean) and value.lower() in (
        "true",
        "false",
        "0",
        "1",
    ):
        return json.dumps(value.lower() in ("true", "1"))
    if PLAIN_NUMBER.fullmatch(value) and (dtype.is_numeric() or isinstance(old, int | float)):
        return json.dumps(int(value) if value.lstrip("-").isdigit() else float(value))
    return json.dumps(value or None)


def _skip(text: str, at: int) -> int:
    gap = _BETWEEN_RECORDS.match(text, at)
    return gap.end() if gap else at
