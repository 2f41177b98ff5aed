"""Edit a Parquet file's own Arrow table, so that its types, nesting and metadata stay."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from oddrow.errors import InputError
from oddrow.review.edits import Edits
from oddrow.table.formats import arrow
from oddrow.table.formats.parquet import is_int96, open_parquet
from oddrow.table.model import Table

# Microseconds from 1970 that can still be counted in nanoseconds.
_NANOSECOND_REACH = 2**63 // 1000
_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}


def edit_parquet(content: bytes, table: Table, edits: Edits) -> bytes:
    try:
        file = open_parquet(content)
    except pa.ArrowNotImplementedError:
        return _edited_by_polars(content, table, edits)
    changed = edits.applied_to(table.raw, drops_rows=False)
    rows: dict[str, list[int]] = {}
    for row, cells in edits.cells.items():
        for name in cells:
            rows.setdefault(name, []).append(row)
    cells = _with_nanoseconds(file.read(), content) if any(is_int96(file)) else file.read()
    cells = _with_stable_index(cells, len(edits.dropped), rows)
    for name, path in zip(table.raw.columns, arrow.leaves(cells.schema), strict=False):
        if name in rows:
            cells = _with_column(cells, path, rows[name], changed[name].gather(rows[name]))
    is_kept = np.ones(len(cells), bool)
    is_kept[list(edits.dropped)] = False
    edited = _written_like(file, _take(cells, np.flatnonzero(is_kept)) if edits.dropped else cells)
    _check_keeps_types(file, open_parquet(edited))
    return edited


def _edited_by_polars(content: bytes, table: Table, edits: Edits) -> bytes:
    """For a file with Polars' own 128-bit integers, which Arrow cannot open."""
    if pl.read_parquet_schema(io.BytesIO(content)) != table.raw.schema:
        raise InputError(
            "A file with both nested columns and 128-bit integers would not survive being "
            "rewritten; change it where it was made, or clean to .csv."
        )
    edits.applied_to(table.raw).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


def _with_nanoseconds(cells: Any, content: bytes) -> Any:
    """Spark's timestamps were read in microseconds, to reach 9999-12-31, but may be finer."""
    finer = open_parquet(content, "ns").read()
    for at, field in enumerate(cells.schema):
        if pa.types.is_timestamp(field.type) and finer.field(at).type != field.type:
            is_near = pc.less(pc.abs(cells[at].cast(pa.int64())), _NANOSECOND_REACH)
            if pc.all(is_near, min_count=0).as_py():
                cells = cells.set_column(at, finer.field(at), finer[at])
            elif (finer[at].filter(is_near).cast(pa.int64()).to_numpy() % 1000).any():
                raise InputError(
                    f"{field.name!r} has both nanoseconds and dates too far off for them, and "
                    "would not survive being rewritten; change the file where it was made."
                )
    return cells


def _with_stable_index(cells: Any, dropped: int, edited: dict[str, list[int]]) -> Any:
    """An index that is saved as its ends becomes a column, once it no longer counts evenly."""
    name, numbers = arrow.saved_range(cells.schema, len(cells)) or (None, None)
    if numbers is None or not (dropped or name in edited):
        return cells
    about = cells.schema.pandas_metadata
    if name is None and numbers == range(len(cells)):
        about["index_columns"][0]["stop"] -= dropped
    else:
        stored = name or "__index_level_0__"
        about["index_columns"] = [stored]
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        about["columns"].append({"name": name, "field_name": stored, **types})
        cells = cells.append_column(stored, pa.array(numbers, pa.int64()))
    return _with_pandas_metadata(cells, about)


def _with_pandas_metadata(cells: Any, about: dict[str, Any]) -> Any:
    return cells.replace_schema_metadata(cells.schema.metadata | {b"pandas": json.dumps(about)})


def _with_column(cells: Any, path: Sequence[int], rows: list[int], values: pl.Series) -> Any:
    field = cells.field(path[0])
    try:
        new = _with_values(field, cells[path[0]].combine_chunks(), path[1:], rows, values)
    except (pa.ArrowException, ValueError):
        raise InputError(
            f"The new values for {values.name!r} do not fit its type in the file, {field.type}; "
            "blank those cells, or clean to .csv."
        ) from None
    if pa.types.is_integer(field.type) and new.type != field.type and cells.schema.pandas_metadata:
        about = cells.schema.pandas_metadata
        for each in (each for each in about["columns"] if each["field_name"] == field.name):
            each |= {"pandas_type": "float64", "numpy_type": "float64"}
        cells = _with_pandas_metadata(cells, about)
    return cells.set_column(path[0], _field_for(field, new), new)


def _field_for(field: Any, cells: Any) -> Any:
    return field.with_type(cells.type).with_nullable(field.nullable or cells.null_count > 0)


def _with_values(
    field: Any, old: Any, path: Sequence[int], rows: list[int], values: pl.Series
) -> Any:
    """`path` leads through the fields of structs to the cells that change."""
    if isinstance(old, pa.ExtensionArray):
        storage = _with_values(field, old.storage, path, rows, values)
        return pa.ExtensionArray.from_storage(old.type, storage)
    if path:
        fields, members = list(old.type), [old.field(at) for at in range(old.type.num_fields)]
        at = path[0]
        is_null = old.is_null().to_numpy(zero_copy_only=False).copy()
        members[at] = _with_values(fields[at], members[at], path[1:], rows, values)
        if members[at].filter(pa.array(~is_null)).null_count or not is_null.any():
            fields[at] = _field_for(fields[at], members[at])
        fields[at] = fields[at].with_type(members[at].type)
        is_null[rows] &= values.is_null().to_numpy()
        return pa.StructArray.from_arrays(members, fields=fields, mask=pa.array(is_null))
    if pa.types.is_integer(old.type) and values.dtype.is_float():
        old = old.cast(pa.float64())
    sources = np.arange(len(old))
    sources[rows] = len(old) + np.arange(len(rows))
    return _take(pa.concat_arrays([old, _as_type(values, field, old.type)]), sources)


def _as_type(values: pl.Series, field: Any, kind: Any) -> Any:
    if not values.count():
        return pa.nulls(len(values), kind)
    new = arrow.stored_values(values, field)
    if pa.types.is_dictionary(kind):
        return new.cast(kind.value_type).dictionary_encode().cast(kind)
    return new.cast(kind)


def _take(cells: Any, rows: Any) -> Any:
    """Slices serve every type, where Arrow's own `take` lacks some."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    slices = [cells.slice(run[0], len(run)) for run in runs if len(run)] or [cells.slice(0, 0)]
    if isinstance(cells, pa.Table):
        return pa.concat_tables(slices).combine_chunks()
    return pa.concat_arrays(slices)


def _written_like(file: Any, cells: Any) -> bytes:
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    codec = groups[0].column(0).compression
    stream = pa.BufferOutputStream()
    pq.write_table(
        cells,
        stream,
        row_group_size=max(group.num_rows for group in groups),
        compression=_CODECS.get(codec, codec),
        use_deprecated_int96_timestamps=all(is_int96(file)),
    )
    return bytes(stream.getvalue())


def _check_keeps_types(old: Any, new: Any) -> None:
    """Arrow reads what it does not know as plain bytes, and would write it back as such."""
    for before, after in zip(old.schema, new.schema, strict=False):
        kind = before.logical_type.type
        if kind not in ("NONE", "INT", "ENUM") and after.logical_type.type != kind:
            raise InputError(
                f"{before.path!r} would lose its Parquet type, {before.logical_type}; "
                "change the file where it was made, or clean to .csv."
            )
