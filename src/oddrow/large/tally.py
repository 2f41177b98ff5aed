"""What reading the pieces showed, and the issues of the whole table that follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from oddrow.table.model import Issue, Remedy, Table

# An issue lists this many of its rows. One that can be mended needs them all, up to the second.
MOST_LISTED, MOST_MENDED = 1000, 100_000
_READ_AS_GAPS = ("unreadable", "infinite")


@dataclass(frozen=True)
class Tally:
    """One piece's size, types and issues. `void_count` rows are no records, as an issue says.

    `prints` are the fingerprints of its rows and their keys, if repeats are sought.
    """

    rows: int = 0
    types: pl.Schema = field(default_factory=pl.Schema)
    issues: tuple[Issue, ...] = ()
    void_count: int = 0
    prints: pl.DataFrame | None = None

    @classmethod
    def of(cls, table: Table, room: int = MOST_LISTED) -> "Tally":
        """`room` is this piece's share of the rows that can be mended."""
        issues = tuple(_shortened(each, max(room, MOST_LISTED)) for each in table.issues)
        return cls(len(table), table.raw.schema, issues, len(table.void_rows))


def _shortened(issue: Issue, room: int) -> Issue:
    """A remedy that is too long to keep is left without values."""
    if issue.remedy and issue.count <= room:
        return issue
    remedy = issue.remedy and Remedy(issue.remedy.description, ())
    return replace(issue, rows=issue.rows[:MOST_LISTED], remedy=remedy)


def merge_issues(tallies: Sequence[Tally], place: Callable[[int], str]) -> list[Issue]:
    alike: dict[tuple[object, ...], list[tuple[int, Issue]]] = {}
    start = 0
    for tally in tallies:
        for issue in tally.issues:
            alike.setdefault(_identity(issue), []).append((start, issue))
        start += tally.rows
    return [_merged(each, place) for each in alike.values()]


def _identity(issue: Issue) -> tuple[object, ...]:
    """What the pieces' reports of one issue have in common."""
    is_one_value = issue.kind in ("sentinel", "junk_value")
    return issue.kind, issue.column, issue.value if is_one_value else issue.remedy is None


def _merged(found: list[tuple[int, Issue]], place: Callable[[int], str]) -> Issue:
    issues = [issue for _, issue in found]
    first = issues[0]
    # An issue of the layout comes with every piece, but happened once.
    if not first.rows and first.kind != "short_lines":
        return first
    count = sum(each.count for each in issues)
    rows = tuple(row + start for start, issue in found for row in issue.rows)
    remedy = _joined_remedy(issues, count)
    is_alike = first.kind in _READ_AS_GAPS or all(each.value == first.value for each in issues)
    listed = rows if remedy else rows[:MOST_LISTED]
    whole = replace(first, value=first.value if is_alike else None, count=count, rows=listed)
    return replace(whole, message=_message(whole, first.count, place), remedy=remedy)


def _joined_remedy(issues: list[Issue], count: int) -> Remedy | None:
    """A remedy for only some of the rows would pass for a cure."""
    remedies = [each.remedy for each in issues if each.remedy and each.remedy.values != ()]
    if len(remedies) < len(issues) or count > MOST_MENDED:
        return None
    # A description may count its rows.
    actions = {each.description for each in remedies}
    is_general = len(actions) == 1 and str(issues[0].count) not in remedies[0].description
    action = actions.pop() if is_general or len(issues) == 1 else f"mend these {count:,} rows"
    return Remedy(action, tuple(cell for each in remedies for cell in each.values or ()) or None)


def _message(issue: Issue, in_first: int, place: Callable[[int], str]) -> str:
    """A piece's own message counts only that piece's rows."""
    if issue.kind not in ("sentinel", *_READ_AS_GAPS):
        if issue.count == in_first:
            return issue.message
        scope = "" if issue.column is None else " That is in one piece of the table."
        return f"{issue.message}{scope} The table has {issue.count:,} in all."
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
