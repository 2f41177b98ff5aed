"""Faults of a table as a whole: a totals row, and a block of rows that was loaded twice."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.table.model import Issue, RawTable, Remedy

_TOTAL_LABEL = (
    r"(?i)^\W*(?:\S+ ){0,2}(?:(?:sub-?)?totals?|totale|totaal|sum|summe|suma|gesamt\w*|итого)\b"
    r"|^all$|[合总小]计|合計"
)
_STATISTICS = {"average", "avg", "mean", "median", "min", "minimum", "max", "maximum", "count"}
_LABEL_COLUMNS = 3
_SHORTEST_BLOCK = 5


def find_totals(table: RawTable, numbers: Sequence[Floats]) -> Issue | None:
    """Rows that sum up the others. `numbers` are the number columns, with NaN for gaps."""
    rows = _labelled_summaries(table, numbers) or _unlabelled_totals(table, numbers)
    if not rows:
        return None
    more = f", as do {len(rows) - 1:,} more" if len(rows) > 1 else ""
    message = (
        f"{table.place(rows[0]).capitalize()} sums up other rows{more}; totals are not scored."
    )
    return Issue("totals", message, count=len(rows), rows=tuple(rows))


def _labelled_summaries(table: RawTable, numbers: Sequence[Floats]) -> list[int]:
    """A label such as "Total" is believed only if the numbers beside it bear it out."""
    is_labelled = np.zeros(table.cells.height, dtype=bool)
    for cells in table.cells[:, :_LABEL_COLUMNS]:
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            labels = cells.cast(pl.String).str.contains(_TOTAL_LABEL)
            is_labelled |= labels.fill_null(False).to_numpy()
    is_labelled[list(table.void_rows)] = False
    rows = np.flatnonzero(is_labelled)
    if not numbers or not 0 < len(rows) <= max(4, len(is_labelled) // 4):
        return []
    statistics = _statistics_after(table, int(rows[-1]))
    is_record = ~is_labelled
    is_record[statistics] = False
    is_record[list(table.void_rows)] = False
    is_closing = rows > np.flatnonzero(is_record).max(initial=-1)
    agreeing, filled = np.zeros(len(rows)), np.zeros(len(rows))
    for values in numbers:
        agreeing += _agrees_with_records(values, rows, is_record)
        filled += np.abs(values[rows]) > 0
    # Away from the end, a label may be a name (Total is a company), so most numbers must agree.
    is_summary = (agreeing > 0) & (is_closing | (2 * agreeing >= filled))
    # Formulas that were never calculated leave a closing row with no numbers.
    is_summary |= is_closing & (filled == 0)
    is_believed = 2 * is_summary.sum() >= len(rows)
    found = [int(row) for row in rows[is_summary & (is_believed | is_closing)]]
    return found + statistics if is_summary[-1] and is_closing[-1] else found


def _statistics_after(table: RawTable, total: int) -> list[int]:
    """Rows such as "Average" that directly follow a total."""
    rows = []
    for row, cells in enumerate(
        table.cells[total + 1 : total + 8, :_LABEL_COLUMNS].rows(), total + 1
    ):
        if not _STATISTICS.intersection(str(cell).strip(" :").lower() for cell in cells):
            break
        rows.append(row)
    return rows


def _agrees_with_records(values: Floats, rows: Ints, is_record: Bools) -> Bools:
    """Whether each row holds the sum of all records, or of those since the row before it."""
    is_counted = is_record & ~np.isnan(values)
    count = int(is_counted.sum())
    with np.errstate(over="ignore", invalid="ignore"):
        running = np.where(is_counted, values, 0).cumsum()
        since = np.diff(running[rows], prepend=0)
        is_several = np.diff(is_counted.cumsum()[rows], prepend=0) >= 2
        is_subtotal = is_several & np.isclose(values[rows], since, rtol=0.002, atol=0)
        is_total = np.isclose(values[rows], running[-1], rtol=0.002, atol=0) & (count >= 2)
    return np.asarray((is_subtotal | is_total) & (values[rows] != 0))


def _unlabelled_totals(table: RawTable, numbers: Sequence[Floats]) -> list[int]:
    """With no label, the sums must be exact and too many, or too bare, to be chance."""
    exact = Counter(row for values in numbers for row in _sum_of_the_rest(values))
    last = table.cells.height - 1 - len(table.void_rows)
    for row, count in exact.most_common(3):
        filled = sum(not np.isnan(values[row]) for values in numbers)
        others = sum(bool(str(cell or "").strip()) for cell in table.cells.row(row)) - count
        # One further cell is allowed for a label in a language that is not known here.
        is_bare = row >= last and (
            others == 0 < table.cells.width - 1 or (others <= 1 and last >= 10)
        )
        if is_bare or (count >= 2 and 2 * count > filled):
            return [row]
    return []


def _sum_of_the_rest(values: Floats) -> list[int]:
    """The row, if there is just one, whose value is the sum of at least three others."""
    with np.errstate(over="ignore", invalid="ignore"):
        half = float(np.sum(values, where=~np.isnan(values))) / 2
        if not np.isfinite(half) or half == 0:
            return []
        rows = np.flatnonzero(np.abs(values - half) <= 1e-9 * abs(half))
    if len(rows) != 1:
        return []
    # The others must count for something: any row equals the sum of one copy of it and some dust.
    return [int(rows[0])] if np.count_nonzero(np.abs(values) > 1e-6 * abs(half)) >= 4 else []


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
        rows, remedy = (*range(start, stop),), Remedy(f"drop these {stop - start:,} repeats")
        issues.append(
            Issue("duplicate_load", message, None, None, len(rows), rows, "fault", remedy)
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
