"""How a person knows a row and its cells."""

import numpy as np
import polars as pl

from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Ints
from oddrow.table.model import Table
from oddrow.table.text import as_text

# A frame's timestamps end in digits that say nothing.
_EMPTY_CLOCK = r" 00:00:00\.0+$|(:\d\d)\.0+$"


def row_labels(table: Table, purposes: Purposes, rows: Ints) -> list[str | None]:
    """Each row's pandas index, its entity and time, or else its identifier or name."""
    naming = [
        column.name
        for role in ("identifier", "text")
        for column in table.columns
        if column.role == role
        and table.raw[column.name].null_count() < len(table) / 2
        and not table.raw[column.name].dtype.is_nested()
    ][:1]
    if purposes.entity or not naming:
        varying = {column.name for column in table.columns if column.role != "constant"}
        naming = [name for name in (*purposes.entity, *purposes.time) if name in varying]
    naming = list(table.index) or naming
    if not naming:
        return [None] * len(rows)
    texts = (as_text(table.raw[name].gather(rows)).str.strip_chars() for name in naming)
    parts = pl.DataFrame([each.str.replace(_EMPTY_CLOCK, "$1") for each in texts])
    joined = parts.select(pl.concat_str(pl.all(), separator=", ", ignore_nulls=True))
    return [label or None for label in joined.to_series()]


def row_name(place: str, label: str | None) -> str:
    """As in "line 59 (A-10458)"."""
    return f"{place} ({label[:40]})" if label else place


class CellTexts:
    """A number or date as it was understood; text, or a cell that could not be read, as written."""

    def __init__(self, rows: Rows, wanted: Ints) -> None:
        self._rows, self._wanted = rows, wanted
        self._places = {row: at for at, row in enumerate(wanted.tolist())}
        self._columns: dict[str, list[str]] = {}

    def of(self, row: int, name: str) -> str:
        """For one of the wanted rows."""
        if name not in self._columns:
            self._columns[name] = self._written(name)
        return self._columns[name][self._places[row]]

    def _written(self, name: str) -> list[str]:
        rows, wanted = self._rows, self._wanted
        texts: list[str | None] = [None] * len(wanted)
        column = rows.names.index(name) if name in rows.names else None
        if column is not None and rows.schema.columns[column].kind != "text":
            values, places = np.unique(rows.cells[wanted, column], return_inverse=True)
            shown = [rows.show(column, each) if each == each else None for each in values.tolist()]
            texts = [shown[at] for at in places.tolist()]
        elif (text := rows.text(name)) is not None and text.dtype == pl.String:
            texts = text.gather(wanted).to_list()
        assert rows.table is not None
        gaps = [at for at, text in enumerate(texts) if text is None]
        raw = iter(as_text(rows.table.raw[name].gather(wanted[gaps])) if gaps else ())
        return [(next(raw) or "").strip() or "empty" if text is None else text for text in texts]
