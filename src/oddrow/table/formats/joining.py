"""Several files, or several pieces of them, as one table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.table.model import RawTable
from oddrow.table.names import list_names
from oddrow.table.text import as_text


def as_part(raw: RawTable) -> RawTable:
    """Rows from a file of a folder or a glob name that file, and so do their issues.

    Folders named key=value, as Hive and Spark write them, hold a column of the table.
    """
    if raw.source is None or raw.source.part is None or not raw.cells.height:
        return raw
    folders = (folder.partition("=") for folder in Path(raw.source.name).parent.parts)
    columns = {
        key: pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String)
        for key, equals, value in folders
        if key and equals and key not in raw.cells.columns
    }
    issues = (replace(each, message=f"{raw.source.name}: {each.message}") for each in raw.issues)
    files = pl.repeat(raw.source.part, raw.cells.height, eager=True)
    return replace(raw, cells=raw.cells.with_columns(**columns), issues=(*issues,), files=files)


def join(parts: Sequence[RawTable]) -> RawTable:
    """The rows of all the parts, under the source of the first."""
    starts = [0, *accumulate(part.cells.height for part in parts)]
    names = dict.fromkeys(name for part in parts for name in part.cells.columns)
    issues, void_rows = [], []
    for part, start in zip(parts, starts, strict=False):
        held = set(part.cells.columns)
        lacking = [name for name in names if name not in held]
        # Only records may leave a column out.
        if lacking and part.source and part.source.format not in ("json", "jsonl"):
            raise InputError(
                f"{part.source.name} lacks the columns {list_names(lacking)}; "
                "give files that are parts of one table."
            )
        issues += [replace(i, rows=tuple(row + start for row in i.rows)) for i in part.issues]
        void_rows += [row + start for row in part.void_rows]
    lines = [part.lines for part in parts if part.lines is not None]
    files = [part.files for part in parts if part.files is not None]
    return replace(
        parts[0],
        cells=pl.DataFrame([_joined_column(parts, name) for name in names]),
        lines=np.concatenate(lines) if len(lines) == len(parts) else None,
        files=pl.concat(files) if len(files) == len(parts) else None,
        issues=tuple(issues),
        void_rows=tuple(void_rows),
    )


def _joined_column(parts: Sequence[RawTable], name: str) -> pl.Series:
    """Cells of different types become text, or floats if all are numbers that fit one.

    A part that holds no cell has no say in the type.
    """
    found = [part.cells.get_column(name, default=None) for part in parts]
    present = [cells for cells in found if cells is not None]
    filled = [cells for cells in present if cells.count()] or present[:1]
    convert: Callable[[pl.Series], pl.Series] = pl.Series.clone
    if len({cells.dtype for cells in filled}) > 1:
        convert = _as_floats if all(map(_fits_floats, filled)) else as_text
    gaps = convert(filled[0].clear())
    return pl.concat(
        gaps.clear(part.cells.height) if cells is None or not cells.count() else convert(cells)
        for part, cells in zip(parts, found, strict=True)
    )


def _as_floats(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Float64)


def _fits_floats(cells: pl.Series) -> bool:
    is_whole = cells.dtype.is_integer() and (_as_floats(cells).abs() < 2**53).all()
    return bool(is_whole or cells.dtype == pl.Float64)
