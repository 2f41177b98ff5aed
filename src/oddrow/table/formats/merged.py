"""Merged cells of a sheet: a heading over several columns, and a label beside several rows."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np
import polars as pl

from oddrow.table.formats.header import Head, Rows, shape_of
from oddrow.table.formats.xlsx import Range

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fold_headings(rows: Rows, merged: Sequence[Range]) -> Rows:
    """Move each row of merged headings into the names below it: "Upper site Min"."""
    if not (merged := [each for each in merged if each.top < len(rows) - 1]):
        return rows
    head, folded = Head(rows), [list(row) for row in rows]
    names_at = None
    for index in head.used[:-1]:
        if head.is_record(index) and not any(each.bottom == index for each in merged):
            break
        here = [each for each in merged if each.top <= index <= each.bottom]
        if not _holds_headings(head, index, here):
            continue
        for each in here:
            for at in range(each.left, min(each.right + 1, len(folded[index]))):
                if at == each.left or folded[index + 1][at]:
                    folded[index][at] = folded[index][each.left]
        pairs = zip(folded[index], folded[index + 1], strict=True)
        folded[index + 1] = [f"{above} {below}".strip() for above, below in pairs]
        folded[index], names_at = [""] * len(folded[index]), index + 1
    if names_at is not None and _has_index_names(folded[names_at], head.rows[names_at + 1 :]):
        names, folded[names_at] = folded[names_at], [""] * len(folded[names_at])
        folded[names_at + 1] = [a or b for a, b in zip(names, folded[names_at + 1], strict=True)]
    return folded


def _has_index_names(names: Sequence[str], below: Rows) -> bool:
    """Under rows of headings, pandas gives the names of its index a row of their own."""
    nameless = [not name for name in names]
    fills = [[*map(bool, row)] == nameless[: len(row)] for row in below]
    # The headings of sections look the same, but come again.
    return nameless[0] and fills[:1] == [True] and not any(fills[1:])


def _holds_headings(head: Head, index: int, merged: Sequence[Range]) -> bool:
    """A title is merged too, but stands beside a date, or from the left above sufficient names."""
    row, below = head.rows[index], head.rows[index + 1]
    wide = [each for each in merged if sum(map(bool, below[each.left : each.right + 1])) > 1]
    spanned = [name for each in wide for name in below[each.left : each.right + 1] if name]
    adds_nothing = len(set(spanned)) == len(spanned) and all(
        name for above, name in zip(row, below, strict=True) if above
    )
    is_at_left = not any(below[: min((each.left for each in wide), default=0)])
    is_title = is_at_left and (head.filled[index] == 1 or adds_nothing)
    if any(each.bottom > index for each in merged) and head.filled[index] > 1:
        return not head.is_record(index) and (bool(wide) or not head.is_record(index + 1))
    if not wide or is_title or "moment" in map(shape_of, row):
        return False
    return head.is_wordy(index + 1) or head.has_number_names(index + 1)


def fill_down(records: pl.DataFrame, merged: Sequence[Range], first: int) -> pl.DataFrame:
    """Give each record the label that is merged beside it. `first` is the first record's row."""
    by_column = defaultdict(list)
    for each in merged:
        if (
            first <= each.top < min(each.bottom, first + records.height)
            and each.left < records.width
        ):
            by_column[each.left].append(slice(each.top - first, each.bottom - first + 1))
    if not by_column:
        return records
    has_own = np.column_stack([cells.is_not_null().to_numpy() for cells in records])
    sources = {at: np.arange(records.height) for at in by_column}
    for at, spans in by_column.items():
        for span in spans:
            sources[at][span], has_own[span, at] = span.start, False
    # A row with nothing but such a label is blank.
    blank = np.flatnonzero(~has_own.any(axis=1))
    return records.with_columns(
        records.to_series(at).gather(rows).scatter(blank, None) for at, rows in sources.items()
    )


def ranges_in_ods(content: bytes, sheet: str) -> list[Range]:
    """From the content.xml of an OpenDocument file, for which calamine gives none."""
    if b"-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    table = next(each for each in tables if each.get(f"{_ODS}name") == sheet)
    merged, top = [], 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            down, across = (_count(cell, f"{way}-spanned") for way in ("rows", "columns"))
            if down * across > 1:
                merged.append(Range(top, left, top + down - 1, left + across - 1))
            left += _count(cell, "columns-repeated")
        top += _count(row, "rows-repeated")
    return merged


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_ODS}number-{what}", 1))
