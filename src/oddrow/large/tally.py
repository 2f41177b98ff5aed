"""What reading the pieces showed, and the issues of the whole table that follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from oddrow.table.model import Issue, Table

MOST_LISTED = 1000


@dataclass(frozen=True)
class Tally:
    """One piece's size, types and issues. `void_count` rows are no records, as an issue says."""

    rows: int = 0
    types: pl.Schema = field(default_factory=pl.Schema)
    issues: tuple[Issue, ...] = ()
    void_count: int = 0

    @classmethod
    def of(cls, table: Table) -> "Tally":
        issues = tuple(replace(each, rows=each.rows[:MOST_LISTED]) for each in table.issues)
        return cls(len(table), table.raw.schema, issues, len(table.void_rows))


def merge_issues(tallies: Sequence[Tally], place: Callable[[int], str]) -> list[Issue]:
    merged: dict[tuple[object, ...], Issue] = {}
    start = 0
    for tally in tallies:
        for issue in tally.issues:
            key = issue.kind, issue.column, issue.value if issue.kind == "sentinel" else None
            known = merged.get(key, replace(issue, count=0, rows=()))
            room = MOST_LISTED - len(known.rows)
            rows = known.rows + tuple(row + start for row in issue.rows[:room])
            # An issue of the layout comes with every piece, but happened once.
            count = (
                known.count + issue.count if rows or issue.kind == "short_lines" else issue.count
            )
            merged[key] = replace(known, count=count, rows=rows)
        start += tally.rows
    return [replace(issue, message=_message(issue, place)) for issue in merged.values()]


def _message(issue: Issue, place: Callable[[int], str]) -> str:
    """A piece's own message counts only that piece's rows."""
    if issue.column is None:
        is_repeated = issue.count > 1 and (issue.rows or issue.kind == "short_lines")
        return issue.message + (f" The table has {issue.count:,} in all." if is_repeated else "")
    if not issue.rows:
        return issue.message
    where = f"{issue.count:,} of the rows (first: {place(issue.rows[0])})"
    if issue.kind == "sentinel":
        code = f"{issue.value:.10g}" if isinstance(issue.value, float) else issue.value
        return f"{issue.column}: {code} looks like a code for a missing value, in {where}."
    return f"{issue.column}: {issue.kind} cells such as {issue.value!r} count as gaps, in {where}."


def common_types(schemas: Sequence[pl.Schema]) -> pl.Schema:
    """Every column of any piece, in a type that holds the cells of all."""
    ordered = [each for each in dict.fromkeys(tuple(each.items()) for each in schemas) if each]
    frames = [pl.DataFrame(schema=list(each)) for each in ordered]
    return pl.concat(frames, how="diagonal_relaxed").schema
