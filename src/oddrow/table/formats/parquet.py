"""Parquet files, as raw cells. Polars reads the ordinary ones, and pyarrow the others."""

import io
import struct
from contextlib import suppress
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
    with suppress(pa.ArrowNotImplementedError), open_parquet(data) as file:
        return file.metadata.num_rows, file.metadata.num_columns
    scan = _polars_scan(data)
    return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def _polars_scan(data: bytes | Path) -> pl.LazyFrame:
    source = io.BytesIO(data) if isinstance(data, bytes) else data
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def read_parquet(content: bytes, name: str) -> RawTable:
    rows, width = parquet_shape(content)
    limits.check_columns(width, name)
    limits.check_unpacked(rows * width, len(content), name)
    return read_rows(content, 0, rows)


def read_rows(data: bytes | Path, start: int, count: int) -> RawTable:
    scan = _polars_scan(data).slice(start, count)
    try:
        file = open_parquet(data)
    except pa.ArrowNotImplementedError:
        # Only Polars knows its own 128-bit integers.
        return raw_from_memory(scan.collect())
    with file:
        schema = file.schema_arrow
        intervals = {each.path for each in file.schema if each.converted_type == "INTERVAL"}
        if all(map(arrow.is_plain, schema)) and not intervals and not any(is_int96(file)):
            raw = raw_from_memory(scan.collect())
        else:
            raw = raw_from_memory(_rows_between(file, start, start + count))
            spans = (_durations(cells) for cells in raw.cells if cells.name in intervals)
            raw = replace(raw, cells=raw.cells.with_columns(*spans))
        name, numbers = arrow.saved_range(schema, file.metadata.num_rows) or (None, range(0))
    if name is None:
        return replace(raw, index=arrow.index_columns(schema))
    labels = pl.Series(name, numbers[start : start + count])
    return replace(raw, cells=raw.cells.with_columns(labels), index=(name,))


def _durations(intervals: pl.Series) -> pl.Series:
    """Parquet's own interval, as DuckDB writes it, is months, days and milliseconds in 12 bytes."""
    counts = (cell and struct.unpack("<3I", cell) for cell in intervals)
    spans = [each and arrow.duration(each[0], each[1], 1000 * each[2]) for each in counts]
    return pl.Series(intervals.name, spans, pl.Duration("us"))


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
