"""Turn whatever a detector is given into a matrix of cells. This is their only input handling."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.errors import InputError
from oddrow.space.sparse import SparseRows, is_sparse, is_worth_keeping_sparse
from oddrow.support.arrays import Floats, for_kernel
from oddrow.support.resources import free_memory
from oddrow.table.interpret import conform_raw, infer_table
from oddrow.table.load import conform_table, read_raw
from oddrow.table.model import Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.table.schema import Schema


def learn_rows(data: Any, *, allow_flat_array: bool = True, keep_sparse: bool = False) -> Rows:
    """Training data. All-numeric arrays and frames are used as given, with no roles inferred."""
    numbers = _plain_numbers(data, allow_flat_array, keep_sparse and is_worth_keeping_sparse(data))
    if numbers is not None:
        return Rows(Schema.of_numbers(numbers.shape[1]), numbers)
    if isinstance(data, Table):
        table = data
    else:
        raw = read_raw(data)
        if raw.source is None:
            # As in scikit-learn, a pandas index is no feature.
            raw = replace(raw, cells=raw.cells.drop(raw.index), index=())
        if raw.source is None and _is_numeric(raw.cells):
            numbers = _checked(raw.cells.cast(pl.Float64).to_numpy(order="c"))
            names = raw.cells.columns if raw.named else None
            return Rows(Schema.of_numbers(numbers.shape[1], names), numbers)
        table = infer_table(raw, DEFAULT_OPTIONS, None, False)
    schema = Schema.of_table(table)
    return Rows(schema, schema.cells(table), table)


def conform_rows(
    data: Any, schema: Schema, owner: str, *, grow: bool = False, keep_sparse: bool = False
) -> Rows:
    """New data, matched by name where both sides have names. `grow` adopts its new categories."""
    is_plain = schema.is_all_numbers and not any(each.missing_codes for each in schema.columns)
    numbers = _plain_numbers(data, len(schema.columns) == 1, keep_sparse) if is_plain else None
    if numbers is None:
        table = conform_to(data, schema)
        schema = schema.with_levels_of(table) if grow else schema
        return Rows(schema, schema.cells(table), table)
    if numbers.shape[1] == len(schema.columns):
        return Rows(schema, numbers)
    if numbers.shape[1] == len(schema.inputs):
        return Rows(schema, numbers.compress([each.is_scored for each in schema.inputs], axis=1))
    raise InputError(
        f"X has {numbers.shape[1]} features, but {owner} is expecting {len(schema.inputs)} "
        "features as input; give the columns that it was fitted on."
    )


def conform_to(data: Any, schema: Schema, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read new data as the schema says. Columns that are not scored may be left out."""
    if isinstance(data, Table):
        needed = [each for each in schema.inputs if each.is_scored or each.rules]
        return conform_table(data, needed, options)
    names = [column.name for column in schema.inputs]
    raw = read_raw(data, options, names)
    if not schema.is_named and not set(names) <= set(raw.cells.columns):
        raw = replace(raw, named=False)
    if raw.named:
        given = set(raw.cells.columns)
        wanted = [
            each for each in schema.inputs if each.is_scored or each.rules or each.name in given
        ]
    else:
        width = raw.cells.width - len(raw.index)
        wanted = list(schema.columns if width == len(schema.columns) else schema.inputs)
    return conform_raw(raw, wanted, options)


def _is_numeric(frame: pl.DataFrame) -> bool:
    return all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes)


def _has_names(data: Any) -> bool:
    if isinstance(data, Table | str | os.PathLike | Mapping) or hasattr(data, "columns"):
        return True
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    return hasattr(data, "read") or bool(getattr(getattr(data, "dtype", None), "names", None))


def _plain_numbers(data: Any, allow_flat_array: bool, keep_sparse: bool) -> Floats | None:
    """A nameless array of numbers, or None if the data has names, text or dates."""
    if is_sparse(data):
        if (
            keep_sparse
            and data.ndim == 2
            and np.isfinite((rows := SparseRows.of(data)).values).all()
        ):
            return cast(Floats, rows)
        needed = 8 * data.shape[0] * data.shape[-1]
        if needed > free_memory() / 3:
            raise InputError(
                f"This sparse matrix takes {needed / 1e9:.1f} GB once dense; "
                "reduce its columns first, for instance with TruncatedSVD."
            )
        data = data.toarray()
    if not isinstance(data, np.ndarray) or data.dtype.names:
        if _has_names(data):
            return None
        allow_flat_array = True
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
        if array.dtype.kind in "mM" or (array.dtype.kind == "O" and _holds_dates(array)):
            return None
        if array.dtype.kind in "OUS":
            array = array.astype(np.float64)
    except ValueError:
        return None
    return _checked(array[:, None] if array.ndim == 1 and allow_flat_array else array)


def _holds_dates(array: np.ndarray[Any, Any]) -> bool:
    return any(hasattr(cell, "isoformat") for cell in array[:20].flat)


def _checked(array: np.ndarray[Any, Any]) -> Floats:
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        from sklearn.utils import check_array

        try:
            check_array(array)
        except ValueError as error:
            raise InputError(" ".join(str(error).split())) from None
    numbers: Floats = for_kernel(array)
    if np.isinf(numbers).any():
        row, column = np.argwhere(np.isinf(numbers))[0]
        raise InputError(
            f"Row {row}, column {column} holds infinity; put a number there, or NaN for a gap."
        )
    return numbers
