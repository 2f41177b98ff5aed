"""Faults of a table as a whole: a totals row, and a block of rows that was loaded twice."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from oddrow.arrays import Floats, Ints
from oddrow.table.model import Issue, RawTable

_TOTAL_WORD = re.compile(
    r"^(?:\w+ )?(?:totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|итого)\b"
    r"|^all$|合计|总计|合計"
)
_SHORTEST_BLOCK = 5


def find_totals(table: RawTable, numbers: Sequence[Floats]) -> Issue | None:
    """A row that holds the sums of the others. `numbers` are the number columns, NaN for gaps."""
    exact: Counter[int] = Counter()
    rounded: set[int] = set()
    for values in numbers:
        for row, error in _sums_of_the_rest(values):
            rounded.add(row)
            exact[row] += error < 1e-9
    last = table.cells.height - 1 - len(table.void_rows)
    for row in sorted(rounded, key=lambda row: (-exact[row], -row))[:20]:
        cells = [str(cell).strip().lower() for cell in table.cells.row(row) if cell is not None]
        is_labelled = any(map(_TOTAL_WORD.search, cells))
        filled = sum(not np.isnan(values[row]) for values in numbers)
        only_sums = exact[row] == sum(map(bool, cells)) and row >= last
        is_bare = only_sums and (table.cells.width > 1 or last >= 10)
        if is_labelled or is_bare or (exact[row] >= 2 and 2 * exact[row] > filled):
            place = table.place(row).capitalize()
            message = f"{place} holds the totals of the other rows, so it is not scored."
            return Issue("totals", message, count=1, rows=(row,))
    return None


def _sums_of_the_rest(values: Floats) -> list[tuple[int, float]]:
    """Rows whose value is near the sum of all the others, each with its relative error."""
    with np.errstate(over="ignore", invalid="ignore"):
        half = float(np.sum(values, where=~np.isnan(values))) / 2
        if not np.isfinite(half) or half == 0:
            return []
        rows = np.flatnonzero(np.abs(values - half) <= 0.002 * abs(half))
    if len(rows) != 1 or np.count_nonzero(np.abs(values) > 0) < 4:
        return []
    return [(int(rows[0]), abs(values[rows[0]] / half - 1))]


def find_repeated_blocks(table: RawTable, values: pl.DataFrame) -> list[Issue]:
    """Runs of rows that copy an earlier run, in a table whose rows otherwise differ."""
    if values.width < 2 or values.height < 2 * _SHORTEST_BLOCK:
        return []
    hashes = values.hash_rows().to_numpy()
    if np.count_nonzero(np.diff(np.sort(hashes)) == 0) < _SHORTEST_BLOCK:
        return []
    _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    distance = np.arange(len(kinds)) - first[kinds]
    is_copy = distance > 0
    continues = is_copy[1:] & (distance[1:] == distance[:-1])
    in_block = np.zeros(len(kinds), dtype=bool)
    issues = []
    for shift, _ in Counter(distance[1:][continues].tolist()).most_common(10):
        start, stop = _longest_run(kinds, shift)
        varied = len(np.unique(kinds[start:stop]))
        # A few rows that recur over and over are a design, such as the cells of an experiment.
        is_cycle = shift < 50 and stop - start > 2 * shift
        if varied < _SHORTEST_BLOCK or is_cycle or in_block[start:stop].any():
            continue
        in_block[start:stop] = True
        message = (
            f"The {stop - start:,} rows from {table.place(start)} repeat those from "
            f"{table.place(start - shift)}; they may have been loaded twice."
        )
        issues.append(
            Issue("duplicate_load", message, count=stop - start, rows=(*range(start, stop),))
        )
    # Where rows repeat as a matter of course, runs of them do too.
    if is_copy[~in_block].mean() > 0.5:
        return []
    is_common = is_copy[~in_block].mean() > 0.1
    return [issue for issue in issues if not is_common or issue.count >= 50]


def _longest_run(kinds: Ints, shift: int) -> tuple[int, int]:
    """The longest stretch of rows that equal the rows `shift` before them."""
    same = np.concatenate([[False], kinds[shift:] == kinds[:-shift], [False]])
    starts, stops = np.flatnonzero(same[1:] != same[:-1]).reshape(-1, 2).T
    longest = np.argmax(stops - starts)
    return int(starts[longest]) + shift, int(stops[longest]) + shift
