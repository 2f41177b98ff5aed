"""Tables that are already in memory, as raw cells."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.table import limits
from oddrow.table.model import RawTable
from oddrow.table.names import array_names, unique_names

_NAME = "The data"
_DATED = ("datetime64", "datetime", "date", "period")


def raw_with_index(data: Any) -> RawTable:
    """As `raw_from_memory`, with the named or dated levels of a pandas index as last columns."""
    raw, index = raw_from_memory(data), pandas_index(data)
    if index is None:
        return raw
    levels = (index.get_level_values(at) for at in range(index.nlevels))
    labels = [
        _from_pandas(level).alias("index" if level.name is None else str(level.name))
        for level in levels
        if (level.name is not None or level.inferred_type in _DATED)
        and str(level.name) not in raw.cells.schema
    ]
    names = unique_names([*raw.cells.columns, *(each.name for each in labels)])[raw.cells.width :]
    added = [each.alias(name) for each, name in zip(labels, names, strict=True)]
    return replace(raw, cells=raw.cells.hstack(added), index=tuple(names))


def pandas_index(data: Any) -> Any:
    pandas = sys.modules.get("pandas")
    return data.index if pandas and isinstance(data, pandas.DataFrame | pandas.Series) else None


def raw_from_memory(data: Any) -> RawTable:
    """Any frame, series, array, mapping of columns or sequence of rows; it is left unchanged."""
    library = type(data).__module__.partition(".")[0]
    pandas = sys.modules.get("pandas")
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return _from_columns(data.columns, data.get_columns())
    if isinstance(data, pl.Series):
        return _from_columns([data.name] if data.name else None, [data])
    if pandas and isinstance(data, pandas.DataFrame):
        limits.check_columns(data.shape[1], _NAME)
        labels = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in data.columns]
        return _from_columns(labels, [_from_pandas(column) for _, column in data.items()])
    if pandas and isinstance(data, pandas.Series | pandas.Index):
        return _from_columns(None if data.name is None else [str(data.name)], [_from_pandas(data)])
    if library == "pyarrow" and hasattr(data, "column_names"):
        from oddrow.table.formats import arrow

        cells = [arrow.to_series(*each) for each in zip(data.schema, data.columns, strict=True)]
        return replace(
            _from_columns(data.schema.names, cells), index=arrow.index_columns(data.schema)
        )
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        series = pl.Series(data)
        return raw_from_memory(series.struct.unnest() if series.dtype == pl.Struct else series)
    if library == "scipy" and hasattr(data, "toarray"):
        width = data.shape[1] if data.ndim > 1 else 1
        limits.check_filled_in(data.shape[0], width, _NAME, limits.MAX_SPARSE_CELLS)
        return _from_array(data.toarray())
    if isinstance(data, Mapping):
        return _from_columns([str(name) for name in data], [_to_series(v) for v in data.values()])
    if hasattr(data, "__array__"):
        return _from_array(np.asanyarray(data))
    if isinstance(data, Iterable) and not isinstance(data, str | bytes | set):
        return _from_rows(list(data))
    raise InputError(
        f"A {type(data).__name__} is not a table; give a path, a data frame or an array."
    )


def _from_columns(names: Sequence[str] | None, columns: Sequence[pl.Series]) -> RawTable:
    limits.check_columns(len(columns), _NAME)
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns differ in length; give each a value for every row.")
    labels = array_names(len(columns)) if names is None else unique_names(names)
    flat = [
        leaf
        for label, column in zip(labels, columns, strict=True)
        for leaf in _flatten(column if column.name == label else column.alias(label))
    ]
    if [leaf.name for leaf in flat] != labels:
        return _from_columns([leaf.name for leaf in flat], flat)
    return RawTable(pl.DataFrame(flat), named=names is not None)


def _flatten(column: pl.Series) -> list[pl.Series]:
    dtype = column.dtype
    if dtype == pl.Object:
        return [_from_objects(column.to_list()).alias(column.name)]
    if dtype in (pl.Date, pl.Datetime) and getattr(dtype, "time_unit", None) != "ns":
        return [_within_calendar(column)]
    if dtype != pl.Struct:
        return [column]
    fields = column.struct.unnest().get_columns()
    return [leaf for part in fields for leaf in _flatten(part.alias(f"{column.name}.{part.name}"))]


def _within_calendar(moments: pl.Series) -> pl.Series:
    """Databases store "infinity" as the largest count, which no library can write as a date."""
    counts = moments.to_physical()
    largest = 2**31 - 1 if moments.dtype == pl.Date else 2**63 - 1
    for end, day in ((largest, date.max), (-largest, date.min)):
        if (is_endless := counts == end).any():
            stand_in = pl.Series(moments.name, [day]).cast(moments.dtype)
            moments = stand_in.zip_with(is_endless.fill_null(False), moments)
    return moments


def _from_pandas(column: Any) -> pl.Series:
    """Go through NumPy, so that pyarrow is not needed."""
    dtype = column.dtype
    if getattr(dtype, "tz", None) is not None:
        moments = column.array.tz_convert("UTC").tz_localize(None).to_numpy()
        return _from_vector(moments).dt.replace_time_zone("UTC")
    if dtype.name.startswith("period"):
        return _from_vector(column.array.to_timestamp().to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_vector(column.to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    if dtype.name == "category":
        positions = pl.Series(column.array.codes).cast(pl.Int64)
        return _from_pandas(dtype.categories).gather(positions.set(positions < 0, None))
    cells = column.to_numpy(dtype=object, copy=True)
    cells[np.asarray(column.isna())] = None
    return _from_objects(cells.tolist())


def _from_array(array: np.ndarray[Any, Any]) -> RawTable:
    if array.dtype.names and array.ndim == 1:
        return _from_columns(array.dtype.names, [_to_series(array[n]) for n in array.dtype.names])
    if array.ndim not in (1, 2):
        raise InputError(f"The array has {array.ndim} dimensions; reshape it to rows and columns.")
    matrix = array[:, None] if array.ndim == 1 else array
    limits.check_columns(matrix.shape[1], _NAME)
    if not isinstance(matrix, np.ma.MaskedArray):
        matrix = np.asarray(matrix)
    return _from_columns(None, [_from_vector(column) for column in matrix.T])


def _from_vector(vector: np.ndarray[Any, Any]) -> pl.Series:
    kind = vector.dtype.kind
    if kind == "c":
        raise InputError(
            "Complex data not supported; give the real and imaginary parts as columns."
        )
    if isinstance(vector, np.ma.MaskedArray) or kind in "OVT":
        return _from_objects(vector.tolist())
    if kind == "S":
        vector = np.char.decode(vector, "utf-8", "replace")
    elif kind in "mM":
        vector = vector.astype(f"{kind}8[us]")
    elif kind == "f" and vector.dtype.itemsize not in (4, 8):
        vector = vector.astype(np.float64)
    # A copy, so that a later change to the user's array does not reach the table.
    return pl.Series(np.array(vector, dtype=vector.dtype.newbyteorder("=")))


def _to_series(column: Any) -> pl.Series:
    if isinstance(column, list | tuple | range):
        return _from_objects(list(column))
    if isinstance(column, Iterable) and not isinstance(column, str | bytes):
        if isinstance(column, Mapping):
            return _from_objects(list(column.values()))
        cells = raw_from_memory(column).cells
        if cells.width == 1:
            return cells.to_series()
    raise InputError("A column is not a flat list of cells; give each name a list or an array.")


def _from_objects(cells: list[Any]) -> pl.Series:
    """Python objects of one type keep it. A mixture becomes text, to be read as a file's cells."""
    types = set(map(type, cells)) - {type(None)}
    if any(issubclass(each, np.generic) for each in types):
        cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if complex in types:
        return _from_vector(np.zeros(0, complex))
    if types and types <= {int, float}:
        dtype = pl.Int64 if types == {int} else pl.Float64
        numbers = pl.Series(cells, dtype=dtype, strict=False)
        if numbers.null_count() == cells.count(None):
            return numbers
    elif len(types) == 1 and next(iter(types)).__module__ in ("datetime", "pandas"):
        typed = pl.Series(cells, strict=False)
        if typed.dtype.is_temporal() and typed.null_count() == cells.count(None):
            return typed
    elif types == {bool}:
        return pl.Series(cells, dtype=pl.Boolean)
    try:
        return pl.Series(cells if types <= {str} else [*map(_write, cells)], dtype=pl.String)
    except UnicodeEncodeError:
        raise InputError("A cell holds half a Unicode character; repair the text.") from None


def _write(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def _from_rows(rows: list[Any]) -> RawTable:
    types = set(map(type, rows))
    if types and all(issubclass(each, Mapping) for each in types):
        return from_records(rows, _NAME)
    are_rows = [issubclass(each, list | tuple | np.ndarray) for each in types]
    if not any(are_rows):
        return _from_columns(None, [_from_objects(rows)])
    if not all(are_rows) or len(set(map(len, rows))) > 1:
        raise InputError("The rows differ in length; give each a value for every column.")
    limits.check_columns(len(rows[0]), _NAME)
    columns = [_from_objects(list(cells)) for cells in zip(*rows, strict=True)]
    return _from_columns(getattr(rows[0], "_fields", None), columns)


def raw_from_rows(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> RawTable:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return _from_columns(names, [_from_fields(list(cells)) for cells in columns])


def _from_fields(cells: list[Any]) -> pl.Series:
    is_binary = set(map(type, cells)) - {type(None)} == {bytes}
    return pl.Series(cells, dtype=pl.Binary) if is_binary else _from_objects(cells)


def from_records(records: Sequence[Mapping[Any, Any]], name: str) -> RawTable:
    """Records may lack keys. Nested records become columns named parent.child."""
    columns = _record_columns(records, (), name)
    labels = [".".join(map(str, path)) for path, _ in columns]
    return _from_columns(labels, [_from_objects(cells) for _, cells in columns])


def record_paths(records: Sequence[Mapping[Any, Any]], name: str) -> list[tuple[Any, ...]]:
    """For each column that `from_records` gives, the keys that lead to its cells."""
    return [path for path, _ in _record_columns(records, (), name)]


def _record_columns(
    records: Sequence[Mapping[Any, Any]], parents: tuple[Any, ...], name: str
) -> list[tuple[tuple[Any, ...], list[Any]]]:
    keys = dict.fromkeys(key for layout in dict.fromkeys(map(tuple, records)) for key in layout)
    columns: list[tuple[tuple[Any, ...], list[Any]]] = []
    for key in keys:
        limits.check_filled_in(len(records), max(len(keys), len(columns)), name)
        cells = [record.get(key) for record in records]
        if set(map(type, cells)) - {type(None)} == {dict}:
            columns += _record_columns([cell or {} for cell in cells], (*parents, key), name)
        else:
            columns.append(((*parents, key), cells))
    return columns
