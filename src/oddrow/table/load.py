"""The way in: anything that holds a table becomes a Table."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from oddrow.errors import InputError
from oddrow.table.forks import check_not_stranded
from oddrow.table.formats.frames import raw_with_index
from oddrow.table.formats.sources import expand_paths, read_source
from oddrow.table.interpret import conform_raw, infer_table
from oddrow.table.model import Column, RawTable, Table
from oddrow.table.names import are_made_up
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions

__all__ = ["conform_table", "expand_paths", "load_table", "read_raw"]


def load_table(
    data: Any,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    roles: Mapping[str, str] | None = None,
    find_codes: bool = True,
) -> Table:
    """Read a path, "-", an open file, a frame or an array, and find out what each column is.

    `roles` overrides the roles of named columns. `find_codes=False` skips the search for
    missing-value codes, a totals row and rows loaded twice.
    """
    if isinstance(data, Table):
        return data
    return infer_table(read_raw(data, options), options, roles, find_codes)


def conform_table(
    data: Any, columns: Sequence[Column], options: ReadOptions = DEFAULT_OPTIONS
) -> Table:
    """Read new data as a fitted model's columns say, so that a row means the same in any batch.

    Columns are matched by name, or by position if the data has no names, and keep the data's order.
    """
    if not isinstance(data, Table):
        raw = read_raw(data, options, [column.name for column in columns])
        return conform_raw(raw, columns, options)
    if set(columns) <= set(data.columns):
        return data
    named = not are_made_up(data.raw.columns)
    raw = RawTable(
        data.raw, data.lines, data.source, (), named, data.void_rows, data.files, data.index
    )
    return conform_raw(raw, columns, options)


def read_raw(
    data: Any, options: ReadOptions = DEFAULT_OPTIONS, expected: Sequence[str] = ()
) -> RawTable:
    """The cells as they came. `expected` column names help to tell a header from a record."""
    check_not_stranded()
    if isinstance(data, RawTable):
        return data
    if isinstance(data, str | os.PathLike) or hasattr(type(data), "read"):
        raw = read_source(data, options, expected)
    else:
        options.check_asks_no_database("The data")
        raw = raw_with_index(data)
    return check_has_rows(raw)


def check_has_rows(raw: RawTable) -> RawTable:
    if not raw.cells.height or not raw.cells.width:
        name = raw.source.name if raw.source else "The data"
        has_header = raw.source and raw.source.format in ("csv", "excel") and raw.cells.width
        hint = " (--no-header reads the first line as a row)" if has_header else ""
        raise InputError(f"{name} has no rows; give a table with at least one{hint}.")
    return raw
