"""Rows with their scores, as a pandas frame."""

from typing import Any

import polars as pl

from oddrow.export.typed import typed_frame
from oddrow.table.interpret import conform_raw
from oddrow.table.model import RawTable, Table


def pandas_frame(frame: pl.DataFrame, table: Table, index: Any) -> Any:
    """`table` need hold only some of the rows. `index` is that of a pandas input, or None."""
    numbers = [each for each in table.columns if each.kind == "number"]
    if in_text := [each for each in numbers if frame[each.name].dtype == pl.String]:
        cells = frame[[each.name for each in in_text]]
        frame = typed_frame(frame, conform_raw(RawTable(cells), in_text))
    if index is not None:
        return frame.drop(table.index).to_pandas().set_axis(index)
    if not table.index:
        return frame.to_pandas()
    # Arrow saves a level that has no name as __index_level_0__.
    names = [None if name.startswith("__index_level_") else name for name in table.index]
    return frame.to_pandas().set_index(list(table.index)).rename_axis(index=names)
