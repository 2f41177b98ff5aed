"""Parquet files, as raw cells. Polars reads the ordinary ones, and pyarrow the others."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from oddrow.table import limits
from oddrow.table.formats import arrow
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.model import RawTable


def open_parquet(data: bytes | Path, unit: str = "us") -> Any:
    """`unit` is that of Spark's timestamps. In nanoseconds, 9999-12-31 would overflow."""
    source = pa.BufferReader(data) if isinstance(data, bytes) else data
    return pq.ParquetFile(source, coerce_int96_timestamp_unit=unit)


def parquet_shape(data: bytes | Path) -> tuple[int, int]:
    with open_parquet(data) as file:
        return file.metadata.num_rows, file.metadata.num_columns


def read_parquet(content: bytes, name: str) -> RawTable:
    rows, width = parquet_shape(content)
    limits.check_columns(width, name)
    limits.check_unpacked(rows * width, len(content), name)
    return read_rows(content, 0, rows)


def read_rows(data: bytes | Path, start: int, count: int) -> RawTable:
    with open_parquet(data) as file:
        schema = file.schema_arrow
        if all(map(arrow.is_plain, schema)) and not any(is_int96(file)):
            source = io.BytesIO(data) if isinstance(data, bytes) else data
            scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
            raw = raw_from_memory(scan.slice(start, count).collect())
        else:
            raw = raw_from_memory(_rows_between(file, start, start + count))
        name, numbers = arrow.saved_range(schema, file.metadata.num_rows) or (None, range(0))
    if name is None:
        return replace(raw, index=arrow.index_columns(schema))
    labels = pl.Series(name, numbers[start : start + count])
    return replace(raw, cells=raw.cells.with_columns(labels), index=(name,))


def is_int96(file: Any) -> list[bool]:
    """For each column of timestamps, whether it is in the old form that Spark and Hive write."""
    return [
        column.physical_type == "INT96"
        for column in file.schema
        if column.physical_type == "INT96" or column.logical_type.type == "TIMESTAMP"
    ]


def _rows_between(file: Any, start: int, stop: int) -> Any:
    batches, at = [], 0
    for group in range(file.num_row_groups):
        end = at + file.metadata.row_group(group).num_rows
        for batch in file.iter_batches(row_groups=[group]) if start < end else ():
            if at >= stop:
                break
            if at + len(batch) > start:
                batches.append(batch[max(0, start - at) : stop - at])
            at += len(batch)
        if (at := end) >= stop:
            break
    return pa.Table.from_batches(batches, file.schema_arrow)
