"""Arrow columns as cells, including the types that Polars refuses or misreads."""

import json
import re
import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

# By the frequency of a pandas Period: a NumPy unit, how many make a period, and the first's start.
_PERIODS = {"Y": ("Y", 1, 0), "A": ("Y", 1, 0), "Q": ("M", 3, 0), "W": ("D", 7, -10)} | {
    name: (unit, 1, 0)
    for name, unit in {"M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}.items()
}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def to_series(field: Any, cells: Any) -> pl.Series:
    """Structs keep their fields, in order, so that each cell can be found in the table again."""
    if isinstance(cells, pa.Array):
        cells = pa.chunked_array([cells])
    if is_plain(field):
        return pl.Series(field.name, cells)
    kind, details = _extension(field)
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = pa.chunked_array([each.storage for each in cells.chunks], cells.type.storage_type)
    if kind == "arrow.uuid":
        keys = [cell and str(uuid.UUID(bytes=cell)) for cell in cells.to_pylist()]
        return pl.Series(field.name, keys, pl.String)
    if kind == "pandas.period":
        return _period_starts(pl.Series(field.name, cells), json.loads(details)["freq"])
    if kind:
        return to_series(pa.field(field.name, cells.type), cells)
    if pa.types.is_struct(cells.type):
        members = [to_series(*each) for each in zip(cells.type, cells.flatten(), strict=True)]
        return pl.DataFrame(members).to_struct(field.name)
    if pa.types.is_timestamp(cells.type):
        return pl.Series(field.name, cells.cast(pa.timestamp(cells.type.unit, "UTC")))
    if pa.types.is_dictionary(cells.type):
        return to_series(field.with_type(cells.type.value_type), cells.cast(cells.type.value_type))
    if pa.types.is_float16(cells.type):
        return pl.Series(field.name, cells.cast(pa.float32()))
    if pa.types.is_interval(cells.type):
        spans = [
            cell and duration(cell.months, cell.days, cell.nanoseconds / 1000)
            for cell in cells.to_pylist()
        ]
        return pl.Series(field.name, spans, pl.Duration("us"))
    written = [None if cell is None else str(cell) for cell in cells.to_pylist()]
    return pl.Series(field.name, written, pl.String)


def duration(months: int, days: int, microseconds: float) -> timedelta:
    """As SQL does, a month is taken to have 30 days."""
    return timedelta(30 * months + days, 0, microseconds)


def is_plain(field: Any) -> bool:
    """Whether Polars can take the column as it is."""
    kind = field.type
    if _extension(field)[0] or pa.types.is_float16(kind) or pa.types.is_interval(kind):
        return False
    if pa.types.is_timestamp(kind):
        return not re.match("[-+]", kind.tz or "")
    if pa.types.is_decimal(kind):
        return bool(pa.types.is_decimal128(kind) and kind.scale >= 0)
    if pa.types.is_dictionary(kind):
        return is_plain(field.with_type(kind.value_type))
    if pa.types.is_nested(kind) and not isinstance(kind, (pa.StructType, pa.MapType, *_LISTS)):
        return False
    return all(is_plain(kind.field(at)) for at in range(kind.num_fields))


def leaves(fields: Any) -> Iterator[tuple[int, ...]]:
    """For each column of the table as read, the positions of the fields that lead to it."""
    for at, field in enumerate(fields):
        kind = getattr(field.type, "storage_type", field.type)
        if pa.types.is_struct(kind):
            yield from ((at, *path) for path in leaves(kind))
        else:
            yield (at,)


def index_columns(schema: Any) -> tuple[str, ...]:
    """The columns in which pandas saved its index."""
    saved = (schema.pandas_metadata or {}).get("index_columns", ())
    return tuple(name for name in saved if isinstance(name, str) and name in schema.names)


def saved_range(schema: Any, rows: int) -> tuple[str | None, range] | None:
    """An index that counts in even steps is saved as its name and its ends, and not as a column."""
    for saved in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(saved, dict) and saved.get("kind") == "range":
            numbers = range(saved["start"], saved["stop"], saved["step"])
            name = None if saved["name"] in (None, *schema.names) else str(saved["name"])
            return (name, numbers) if len(numbers) == rows else None
    return None


def _extension(field: Any) -> tuple[str, bytes]:
    """A type that no imported library has registered shows only in the field's metadata."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    name = getattr(
        field.type, "extension_name", metadata.get(b"ARROW:extension:name", b"").decode()
    )
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _calendar_period(frequency: str) -> tuple[str, int, int] | None:
    return _PERIODS.get(re.sub("-(?:DEC|SUN)$", "", frequency))


def stored_values(values: pl.Series, field: Any) -> Any:
    """Undo `to_series`, for the types that it reads as something else than they are stored as."""
    kind, details = _extension(field)
    if kind == "arrow.uuid":
        return pa.array([cell and uuid.UUID(cell).bytes for cell in values], pa.binary(16))
    if kind == "pandas.period" and (known := _calendar_period(json.loads(details)["freq"])):
        unit, step, first = known
        counts = values.to_numpy().astype(f"M8[{unit}]").astype(np.int64)
        return pa.array((counts - first) // step, mask=values.is_null().to_numpy())
    return values.to_arrow()


def _period_starts(ordinals: pl.Series, frequency: str) -> pl.Series:
    """Periods that do not follow the calendar, such as fiscal quarters, keep their numbers."""
    if (known := _calendar_period(frequency)) is None:
        return ordinals
    unit, step, first = known
    starts = (ordinals.fill_null(0).to_numpy() * step + first).astype(f"M8[{unit}]")
    starts = starts.astype("M8[D]" if unit in "YMD" else "M8[us]")
    starts[ordinals.is_null().to_numpy()] = np.datetime64("NaT")
    return pl.Series(ordinals.name, starts)
