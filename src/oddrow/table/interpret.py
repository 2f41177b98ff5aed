"""From raw cells to a Table: find what each column is, or hold it to what a model knows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.pool import run_each
from oddrow.table import faults, names, text
from oddrow.table.columns import codes, roles
from oddrow.table.columns.cells import Cells
from oddrow.table.columns.kinds import KindFinder
from oddrow.table.model import Column, Issue, Kind, RawTable, Remedy, Role, Severity, Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions

# From this many rows on, columns are worth sharing among threads.
_MANY_ROWS = 20_000
_KIND_OF_ROLE: dict[Role | None, Kind] = {"numeric": "number", "date": "date", "time": "time"}
# A bound, or "not detected", is true as it stands.
_CENSORED = r"^\s*(?:[<>≤≥]=? ?[\d.,]+|\d+\+|(?i:n\.?d\.?|bdl|blq|<? ?lo[dq]|trace))\s*$"


class _Parsed(NamedTuple):
    column: Column
    values: pl.Series
    issues: tuple[Issue, ...] = ()


def infer_table(
    raw: RawTable,
    options: ReadOptions = DEFAULT_OPTIONS,
    overrides: Mapping[str, str] | None = None,
    find_faults: bool = True,
) -> Table:
    """Give each column a kind and a role, and report the faults of the table as a whole."""
    chosen = roles.check_roles(overrides or {}, raw.cells.columns)
    repeated_rows = cache(lambda: _count_repeated_rows(raw))
    parsed, notes = _infer_kinds(raw, options, chosen, repeated_rows, find_faults)
    if find_faults:
        numbers = [each.values.to_numpy() for each in parsed if each.column.kind == "number"]
        if totals := faults.find_totals(raw, numbers):
            raw = replace(raw, issues=(*raw.issues, totals), void_rows=raw.void_rows + totals.rows)
            parsed, notes = _infer_kinds(raw, options, chosen, repeated_rows, find_faults)
    search = find_faults and not options.keep_codes

    amounts = [each.values for each in parsed if each.column.kind == "number"]

    @cache
    def agreeing_zeros() -> set[str]:
        return codes.agreeing_zeros(
            {each.name: (each == 0).arg_true().to_numpy() for each in amounts}
        )

    def with_role(each: _Parsed) -> _Parsed:
        if each.column.kind == "text":
            return each
        name = each.column.name
        role = chosen.get(name, "identifier" if name in raw.index else None)
        return _infer_role(each, role, search, options, repeated_rows, agreeing_zeros)

    parsed = run_each(with_role, parsed, None if raw.cells.height > _MANY_ROWS else 1)
    labels = set(raw.index).difference(chosen)
    parsed = [_as_identifier(each) if each.column.name in labels else each for each in parsed]
    if all(each.column.role in ("identifier", "text", "constant") for each in parsed):
        parsed = [_counter_as_number(each, {*chosen, *labels}) for each in parsed]
    table = _assemble(raw, parsed, notes)
    if not find_faults:
        return table
    compared = [column.name for column in table.columns if column.role != "identifier"]
    blocks = faults.find_repeated_blocks(raw, table.values[compared]) if compared else []
    return replace(table, issues=(*table.issues, *blocks))


def conform_raw(
    raw: RawTable, columns: Sequence[Column], options: ReadOptions = DEFAULT_OPTIONS
) -> Table:
    """Read the given columns as they say, each row on its own; keep the others as text."""
    matched = names.match_names(raw, [column.name for column in columns])
    if matched != raw.cells.columns:
        renamed = raw.cells.clone()
        renamed.columns = matched
        raw = replace(raw, cells=renamed)
    known = {column.name: column for column in columns}
    parsed = []
    for cells in _columns_of(raw, options):
        column = known.get(cells.raw.name)
        if column is None:
            extra = Column(
                cells.raw.name, "identifier" if cells.raw.name in raw.index else "text", "text"
            )
            parsed.append(_Parsed(extra, cells.parse(extra)[0]))
        else:
            declared = _declared_codes(options) if column.kind == "number" else ()
            missing = {*declared, *(() if options.keep_codes else column.missing_codes)}
            parsed.append(_apply_codes(_parse(raw, cells, column), sorted(missing), declared))
    return _assemble(raw, parsed)


def _assemble(raw: RawTable, parsed: Sequence[_Parsed], notes: Sequence[Issue] = ()) -> Table:
    issues = (*raw.issues, *notes, *(issue for each in parsed for issue in each.issues))
    values = pl.DataFrame([each.values for each in parsed])
    columns = tuple(each.column for each in parsed)
    known = raw.lines, issues, raw.source, raw.void_rows
    unreadable = {
        each.column: np.isin(np.arange(values.height), each.rows)
        for each in issues
        if each.kind == "unreadable" and each.column is not None
    }
    table = Table(raw.cells, values, columns, *known, files=raw.files, index=raw.index)
    return replace(table, unreadable=unreadable)


def _columns_of(raw: RawTable, options: ReadOptions) -> list[Cells]:
    frame = raw.cells
    if raw.void_rows:
        rows = pl.int_range(frame.height, eager=True).scatter(sorted(raw.void_rows), None)
        frame = frame.select(pl.all().gather(rows))
    return [Cells(series, options) for series in frame.get_columns()]


def _count_repeated_rows(raw: RawTable) -> int:
    # With few columns, equal rows are chance and say nothing about keys.
    if raw.cells.width < 3:
        return 0
    return raw.cells.height - raw.cells.hash_rows().n_unique()


def _infer_kinds(
    raw: RawTable,
    options: ReadOptions,
    chosen: Mapping[str, Role],
    repeated_rows: Callable[[], int],
    find_faults: bool,
) -> tuple[list[_Parsed], list[Issue]]:
    """Parse every column. Text gets its role here too, since the role decides how it is merged."""
    columns = _columns_of(raw, options)
    finder = KindFinder(raw, columns, numbers_as_given=not find_faults)
    parsed = []
    for cells in columns:
        name = cells.raw.name
        role = chosen.get(name)
        if role in ("text", "identifier") or cells.raw.null_count() == len(cells.raw):
            column = Column(name, "text", _KIND_OF_ROLE.get(role, "text"))
        else:
            try:
                column = finder.find(cells, _KIND_OF_ROLE.get(role))
            except InputError:
                if role not in ("ignored", "category") and name not in raw.index:
                    raise
                column = Column(name, "text", "text")
        if role == "category" and column.kind != "text":
            spelling = (column.spelling or ".") if column.kind == "number" else None
            column = replace(column, kind="text", spelling=spelling)
        if column.kind == "text":
            column = _infer_labels(cells, column, role, repeated_rows)
        each = _parse(raw, cells, column)
        if role in _KIND_OF_ROLE and each.values.count() == 0 and each.issues:
            raise InputError(f"No cell of {name!r} reads as a {column.kind}; give it another role.")
        parsed.append(each)
    return parsed, finder.notes


def _infer_labels(
    cells: Cells, column: Column, role: Role | None, repeated_rows: Callable[[], int]
) -> Column:
    written = cells.read_distinct(replace(column, role="text"))
    labels = text.commonest_spellings(written, cells.counts)
    filled = int(cells.counts.filter(written.is_not_null()).sum())
    if role is None:
        role = (
            "text"
            if cells.raw.dtype.is_nested()
            else roles.text_role(labels, filled, repeated_rows)
        )
    column = replace(column, role=role)
    return replace(column, labels=tuple(labels.to_list())) if column.is_scored else column


def _parse(raw: RawTable, cells: Cells, column: Column) -> _Parsed:
    values, unreadable = cells.parse(column)
    issues = []
    if unreadable is not None:
        problem = "a spreadsheet error" if column.kind == "text" else f"not a {column.kind}"
        issues.append(
            _cell_issue("unreadable", problem, raw, cells, unreadable.arg_true().to_list())
        )
    if column.kind == "number":
        array = values.to_numpy()
        is_finite = np.isfinite(array)
        if len(array) - np.count_nonzero(is_finite) > values.null_count():
            if rows := np.flatnonzero(np.isinf(array)).tolist():
                issues.append(_cell_issue("infinite", "infinite", raw, cells, rows))
            values = pl.Series(column.name, np.where(is_finite, array, np.nan), nan_to_null=True)
    return _Parsed(column, values, tuple(issues))


def _cell_issue(kind: str, problem: str, raw: RawTable, cells: Cells, rows: list[int]) -> Issue:
    written = [cell.strip()[:40] for cell in text.as_text(cells.raw[rows[:3]])]
    shown = ", ".join(
        f"{cell!r} on {raw.place(row)}" for cell, row in zip(written, rows, strict=False)
    )
    name, count = cells.raw.name, len(rows)
    if count == 1:
        message = f"{name}: {shown} is {problem}, and is treated as a gap."
    else:
        more = f" and {count - 3:,} more" if count > 3 else ""
        message = f"{name}: {count:,} cells are {problem}, and are treated as gaps: {shown}{more}."
    is_meant = text.as_text(cells.raw[rows]).str.contains(_CENSORED).all()
    severity: Severity = "note" if is_meant else "fault"
    return Issue(kind, message, name, written[0], count, tuple(rows), severity)


def _declared_codes(options: ReadOptions) -> tuple[float, ...]:
    if not options.missing:
        return ()
    given = pl.Series(options.missing).str.strip_chars().cast(pl.Float64, strict=False)
    return tuple(given.filter(given.is_finite()))


def _infer_role(
    parsed: _Parsed,
    role: Role | None,
    search: bool,
    options: ReadOptions,
    repeated_rows: Callable[[], int],
    agreeing_zeros: Callable[[], set[str]],
) -> _Parsed:
    """The role and the codes of a column of numbers, dates or times."""
    column = parsed.column
    distinct, counts = np.unique(parsed.values.drop_nulls().to_numpy(), return_counts=True)
    if role is None and len(distinct) == 0:
        empty = pl.Series(column.name, dtype=pl.String).clear(len(parsed.values))
        return _Parsed(Column(column.name, "text", "text"), empty, parsed.issues)
    missing = list(_declared_codes(options)) if column.kind == "number" else []
    if missing:
        is_kept = ~np.isin(distinct, missing)
        distinct, counts = distinct[is_kept], counts[is_kept]
    if role is None:
        role = "constant" if len(distinct) == 1 else column.role
        if role == "numeric" and roles.is_key(
            column.name, distinct, int(counts.sum()), repeated_rows
        ):
            role = "identifier"
    column = replace(column, role=role)
    rare: list[float] = []
    if search and column.is_scored and column.kind != "time":
        if column.kind == "number":
            found = codes.find_codes(column.name, distinct, counts)
        else:
            found = codes.find_date_codes(distinct, counts)
        if column.kind == "number" and 0 in found and column.name in agreeing_zeros():
            found.remove(0)
        for code in found:
            count = int(counts[np.searchsorted(distinct, code)])
            (rare if codes.is_rare(count, len(parsed.values)) else missing).append(code)
    if missing or rare:
        column = replace(column, missing_codes=tuple(sorted(missing)), rare_codes=tuple(rare))
    return _apply_codes(
        parsed._replace(column=column), column.missing_codes, _declared_codes(options)
    )


def _apply_codes(parsed: _Parsed, missing: Sequence[float], declared: Sequence[float]) -> _Parsed:
    column, values, issues = parsed
    for code in (*missing, *column.rare_codes):
        holds = (values == code).fill_null(False)
        rows = tuple(holds.arg_true().to_list())
        if not rows:
            continue
        value = code if column.kind == "number" else column.show(code)
        what = "cannot be a measurement" if value == 0 else "looks like a code for a missing value"
        where = "1 row" if len(rows) == 1 else f"{len(rows):,} rows"
        message = f"{column.name}: {column.show(code)}, in {where}, {what}"
        if code in missing:
            values = values.set(holds, None)
            message += ", and is treated as a gap"
        remedy = Remedy(f"empty this cell in {where}", ("",) * len(rows))
        # A code that the user declared is no news.
        severity: Severity = "note" if code in declared else "fault"
        issues += (
            Issue("sentinel", f"{message}.", column.name, value, len(rows), rows, severity, remedy),
        )
    return _Parsed(column, values, issues)


def _as_identifier(parsed: _Parsed) -> _Parsed:
    return _Parsed(replace(parsed.column, role="identifier", labels=()), parsed.values)


def _counter_as_number(parsed: _Parsed, chosen: Collection[str]) -> _Parsed:
    column = parsed.column
    if column.role != "identifier" or column.kind != "number" or column.name in chosen:
        return parsed
    return parsed._replace(column=replace(column, role="numeric"))
