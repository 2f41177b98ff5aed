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
# A house number may stand where a record has a number.
_CHANCE_VALUES = 1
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
    split = (
        [cell.strip() for _, cell in fields(each, 0, len(each), separator, False)] for each in lines
    )
    records = [
        cells
        for cells in split
        if len(cells) == width
        and all(shape_of(cells[at]) in (shape, None) for at, shape in shapes.items() if at < width)
    ]
    if len(records) < _RECORD_SHARE * len(lines):
        return False
    # Few cells hold tabs, but each line of an address may end in a comma, which leaves a gap.
    if separator == "\t":
        return True
    if not shapes:
        return sum(sum(map(bool, cells)) > 1 for cells in records) > _FEWEST_LINES
    typed = [at for at in shapes if at < width]
    values = sum(shape_of(cells[at]) is not None for cells in records for at in typed)
    return values > len(typed) + _CHANCE_VALUES
