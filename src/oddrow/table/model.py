"""A table after reading: its cells, what each column is for, and where each row came from."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, TypeAlias

import polars as pl

from oddrow.support.arrays import Bools, Floats, Ints

Role: TypeAlias = Literal[
    "numeric", "category", "date", "time", "identifier", "text", "constant", "ignored"
]
NumberPurpose: TypeAlias = Literal["measurement", "count", "code", "angle"]
Kind: TypeAlias = Literal["number", "date", "time", "text"]
Severity: TypeAlias = Literal["fault", "note"]
Format: TypeAlias = Literal[
    "csv", "excel", "parquet", "json", "jsonl", "npy", "sqlite", "duckdb", "postgresql",
    "spss", "spss_portable", "stata", "sas", "sas_transport",
]  # fmt: skip

EPOCH = datetime(1970, 1, 1)
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Column:
    """One column: what its cells hold (`kind`) and what part it plays in scores (`role`).

    `missing_codes` are read as gaps. `rare_codes` look like codes too, but so few rows hold them
    that those rows are flagged instead. The user may declare a `valid` range, the `purpose` of a
    column of numbers, and `rules`, each of which stands with every column that it names.

    The rest say how to read text cells: `spelling` is the decimal mark or the order of day and
    month, `unit` the sign or word beside the numbers ("$", "%", "kg"), `first_year` the start of
    the century for two-digit years, and `labels` the spellings that a category's cells merge to.
    """

    name: str
    role: Role
    kind: Kind = "number"
    spelling: str | None = None
    missing_codes: tuple[float, ...] = ()
    rare_codes: tuple[float, ...] = ()
    valid: tuple[float, float] | None = None
    unit: str | None = None
    first_year: int = 1969
    labels: tuple[str, ...] = field(default=(), repr=False)
    purpose: NumberPurpose | None = None
    rules: tuple[str, ...] = ()

    @property
    def is_scored(self) -> bool:
        return self.role not in ("identifier", "text", "ignored")

    def is_invalid(self, values: Floats) -> Bools:
        """Which values lie outside the declared range. A gap does not."""
        low, high = self.valid or (-math.inf, math.inf)
        return (values < low) | (values > high)

    def show(self, value: float, digits: int = 10) -> str:
        """Write a parsed number, date or time as a person would."""
        if self.kind == "number":
            return show_number(value, digits)
        seconds = round(value * SECONDS_PER_DAY)
        if self.kind == "time":
            minutes, second = divmod(abs(seconds), 60)
            return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"
        try:
            moment = EPOCH + timedelta(seconds=seconds)
        except OverflowError:
            return "a date out of range"
        if seconds % SECONDS_PER_DAY == 0:
            return moment.date().isoformat()
        return moment.isoformat(sep=" ")


def show_number(value: float, digits: int = 4) -> str:
    """Round to significant digits, but keep every digit before the point."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


@dataclass(frozen=True)
class Remedy:
    """The one certain way to mend all the rows of an issue.

    Attributes
    ----------
    description : str
        What it does, such as "divide these 200 values by 1,000".
    values : tuple of str, or None
        The new cell of each of the issue's rows, where "" empties it. None drops the rows.

    Examples
    --------
    >>> import oddrow
    >>> remedy = oddrow.Remedy("divide this value by 1,000", ("1.5",))
    >>> oddrow.Issue("mixed_units", "One is in grams.", remedy=remedy).to_dict()["remedy"]
    'divide this value by 1,000'
    """

    description: str
    values: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Issue:
    """A problem of the table as a whole, or one that many rows share.

    Attributes
    ----------
    kind, message : str
        A name for programs, and a sentence for people.
    column : str or None
    value : float, str or None
        The cell at fault, where the rows share one.
    count : int
    rows : tuple of int
        Data rows, counted from 0.
    severity : {"fault", "note"}
        A fault says that the data is wrong; a note, that a choice was made or something changed.
    remedy : Remedy or None

    Examples
    --------
    >>> import oddrow
    >>> issue = oddrow.scan({"size": [10, 11, None, 11, 10, 12]}, "mad").issues[-1]
    >>> issue.kind, issue.rows, issue.severity
    ('unscored', (2,), 'note')
    """

    kind: str
    message: str
    column: str | None = None
    value: float | str | None = None
    count: int = 0
    rows: tuple[int, ...] = ()
    severity: Severity = "note"
    remedy: Remedy | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        remedy = self.remedy and self.remedy.description
        return {**vars(self), "rows": list(self.rows), "remedy": remedy}


@dataclass(frozen=True)
class Source:
    """Where a table was read from, and how.

    `positions[i]` is the field of a record, or the column of the sheet, that holds column `i`.
    `digest` is the SHA-256 of the bytes read. A table read from several files has no `path`.
    `part` is a file's name within a folder or a glob, and `table` the one read from a database.
    """

    name: str
    format: Format
    path: Path | None = None
    digest: str = ""
    positions: tuple[int, ...] = ()
    has_header: bool = True
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    table: str | None = None
    part: str | None = None


@dataclass(frozen=True)
class RawTable:
    """Cells that have been read but not yet given a meaning.

    `named` is false where the column names were made up. `void_rows` hold something other than a
    record, such as a footnote or a line cut short; they keep their place and get no values.
    `files` and `index` are as for `Table`.
    """

    cells: pl.DataFrame
    lines: Ints | None = None
    source: Source | None = None
    issues: tuple[Issue, ...] = ()
    named: bool = True
    void_rows: tuple[int, ...] = ()
    files: pl.Series | None = None
    index: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        """Where a person would look for a row."""
        return _place(self, row, row)


@dataclass(frozen=True)
class Table:
    """`raw` holds the cells as they came and `values` their meaning, row for row.

    In `values`, a number is a Float64, a date counts days from 1970, a time is a fraction of a day,
    text is a String, and a gap, a missing-value code or an unreadable cell is null. `lines` gives
    each row's line in the file or row in the sheet, counted from 1, where the format has them.
    `void_rows` are not records (totals, footnotes, broken lines), and all their values are null.
    `is_part` marks a sample, a piece or a batch from a pipe: the table has other rows too.
    `files` gives each row's file, in a folder or a glob. `index` names the columns that were a
    pandas index: they come last, keep their kind, and are identifiers unless asked for.
    `unreadable` marks the cells that could not be read, for each column that has any.
    """

    raw: pl.DataFrame
    values: pl.DataFrame
    columns: tuple[Column, ...]
    lines: Ints | None = None
    issues: tuple[Issue, ...] = ()
    source: Source | None = field(default=None, compare=False)
    void_rows: tuple[int, ...] = ()
    is_part: bool = False
    files: pl.Series | None = None
    index: tuple[str, ...] = ()
    unreadable: Mapping[str, Bools] = field(default_factory=dict, compare=False)
    # Small results that a scan works out when it fits, and needs again when it explains.
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __len__(self) -> int:
        return self.values.height

    def column(self, name: str) -> Column:
        return self.columns[self.values.get_column_index(name)]

    def place(self, position: int, row: int | None = None) -> str:
        """Where a person would look for a row. `row` is its number, if these are some of many."""
        return _place(self, position, position if row is None else row)

    def take(self, rows: Ints) -> "Table":
        """Some of the rows, without the issues, whose row numbers would no longer hold."""
        lines = None if self.lines is None else self.lines[rows]
        files = None if self.files is None else self.files[rows]
        kept = self.raw[rows], self.values[rows], self.columns, lines
        part = Table(*kept, source=self.source, is_part=True, files=files, index=self.index)
        return replace(part, unreadable={name: at[rows] for name, at in self.unreadable.items()})


def _place(table: RawTable | Table, position: int, row: int) -> str:
    line = None if table.lines is None else int(table.lines[position])
    return describe_place(row, line, None if table.files is None else table.files[int(position)])


def describe_place(row: int, line: int | None, file: str | None) -> str:
    """A line counts within its file, and a row within the whole table."""
    if line is None:
        return f"row {row}" if file is None else f"row {row}, from {file}"
    return f"line {line}" if file is None else f"line {line} of {file}"
