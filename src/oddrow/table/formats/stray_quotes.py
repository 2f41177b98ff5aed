"""Quotes that only seem to enclose a cell.

Where one cell starts with a quote and another, many rows later, ends in an inch mark, the rules of
CSV make a single cell of all the rows between them.
"""

import re
from collections.abc import Mapping

from oddrow.table.formats.header import shape_of
from oddrow.table.formats.quoting import cells_over_lines, fields, quoted

# An address or a remark may have the commas of a record on a line or two by chance.
_FEWEST_LINES = 3
# The lines that are swallowed may have faults of their own.
_RECORD_SHARE = 0.8
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


def mend_stray_quotes(
    content: bytes, separator: str, width: int, shapes: Mapping[int, str]
) -> tuple[bytes, list[int]]:
    """The content with each such quote escaped, and their lines from 0."""
    if width < 2 or separator == " " or b'"' not in content:
        return content, []
    mark, newline = separator.encode(), b"\n" if b"\n" in content else b"\r"
    pieces, lines, done, line = [], [], 0, 0
    spans = cells_over_lines(content, separator, width, 0)
    while span := next(spans, None):
        start, stop = span
        first, last = content.rfind(newline, 0, start) + 1, _line_end(content, stop)
        spanned = [each.decode() for each in content[first:last].splitlines() if each.strip()]
        if _are_records(spanned, separator, width, shapes):
            cell = content[start : _line_end(content, start)].partition(mark)[0]
            line += content.count(newline, done, start)
            pieces += [content[done:start], quoted(cell.decode()).encode()]
            lines.append(line)
            done = start + len(cell)
            spans = cells_over_lines(content, separator, width, done)
    return b"".join([*pieces, content[done:]]), lines


def _line_end(content: bytes, at: int) -> int:
    rest = _REST_OF_LINE.match(content, at)
    return rest.end() if rest else at


def _are_records(lines: list[str], separator: str, width: int, shapes: Mapping[int, str]) -> bool:
    if len(lines) <= _FEWEST_LINES and not shapes and separator != "\t":
        return False

    def is_record(line: str) -> bool:
        cells = [cell.strip() for _, cell in fields(line, 0, len(line), separator, False)]
        return len(cells) == width and all(
            shape_of(cells[at]) in (shape, None) for at, shape in shapes.items() if at < width
        )

    return sum(map(is_record, lines)) >= _RECORD_SHARE * len(lines)
