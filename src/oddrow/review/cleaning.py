"""`oddrow.clean`: apply decisions to the data that they were made on, and log each change."""

import hashlib
import io
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.export.rows import FORMATS, output_format, write_rows, write_table
from oddrow.review.decisions import Decisions
from oddrow.review.edits import Edits
from oddrow.review.marking import input_paths
from oddrow.review.read_back import check_converted, check_edited
from oddrow.review.sheet_edits import edit_workbook
from oddrow.review.text_files import edit_delimited, edit_json
from oddrow.review.workbook_parts import SUFFIXES, Workbook
from oddrow.support.files import PathLike, atomic_write, check_output, standard_input
from oddrow.table.formats import packing
from oddrow.table.formats.databases import find_database
from oddrow.table.formats.sources import PIPE_NAME, read_bytes, reading
from oddrow.table.formats.xlsx import BOOK
from oddrow.table.interpret import conform_raw, infer_table
from oddrow.table.load import load_table
from oddrow.table.model import RawTable, Source, Table
from oddrow.table.options import ReadOptions


@dataclass(frozen=True)
class Cleaned:
    """What `clean` did.

    Attributes
    ----------
    frame : polars.DataFrame
        The cleaned cells.
    changes : polars.DataFrame
        The audit log.
    log : Path or None
        Where that was saved.
    notes : list of str
        What could not be kept as it was.

    Examples
    --------
    >>> import oddrow
    >>> table = {"size": [10, 11, 12, 11, 10, 95]}
    >>> len(oddrow.clean(table, oddrow.scan(table, "mad").review().set(5, {"size": 9})).changes)
    1
    """

    frame: pl.DataFrame
    changes: pl.DataFrame
    log: Path | None = None
    notes: list[str] = field(default_factory=list)


def clean(
    data: Any,
    decisions: Decisions | PathLike,
    output: PathLike | None = None,
    *,
    log: PathLike | None = None,
    query: str | None = None,
) -> Cleaned:
    """Drop rows and change cells as a review decided, and log every change.

    Parameters
    ----------
    data : path, frame or array
        The data that was reviewed; any other is refused. It is never modified.
    decisions : Decisions or path
        From `Result.review`, or a file that the report saved.
    output : path, optional
        In the format of the input, it keeps all that was not decided on, byte for byte.
    log : path, optional
        The audit log; by default NAME.audit.csv beside the output.
    query : str, optional
        The SQL that gave the reviewed rows, since a decisions file holds none.

    Returns
    -------
    Cleaned

    Examples
    --------
    >>> import oddrow
    >>> table = {"size": [10, 11, 12, 11, 10, 95]}
    >>> oddrow.clean(table, oddrow.scan(table, "mad").review().drop(5)).frame["size"].to_list()
    [10, 11, 12, 11, 10]
    """
    decisions = Decisions.of(decisions)
    options = decisions.origin.reading()
    # A decisions file holds no SQL, so that applying someone else's runs none.
    options = options if query is None else replace(options, table=None, query=query)
    table, content = _read(data, decisions, options)
    decisions.check(table)
    edits = Edits.of(decisions, table)
    frame = edits.applied_to(table.raw)
    inputs = [*input_paths(table), decisions.path]
    log_path = _log_path(None if output is None else check_output(output, inputs), log)
    if log_path is not None:
        output_format(check_output(log_path, inputs))
    notes: list[str] = []
    if output is not None:
        target = Path(output)
        inner = Path(target.stem) if target.suffix.lower() in packing.SUFFIXES else target
        written, notes = _in_place(content, table, edits, inner) or (None, [])
        if content and table.source and written is not None:
            with reading(Source("The cleaned copy", table.source.format)):
                check_edited(content, written, table, edits, options)
        else:
            written = _converted(frame, table, edits, output_format(inner))
            notes = [f"{output} holds the table's values, without its layout."] * bool(table.source)
        with atomic_write(output, inputs) as stream:
            stream.write(packing.pack(written, target))
    if log_path is not None:
        write_rows(edits.log, log_path, Table(pl.DataFrame(), pl.DataFrame(), ()), inputs)
    return Cleaned(frame, edits.log, log_path, notes)


def _read(data: Any, decisions: Decisions, options: ReadOptions) -> tuple[Table, bytes | None]:
    """The table and, if it is one file, its bytes. They are read once, so that they must agree."""
    is_named = isinstance(data, str | os.PathLike) and not find_database(data)
    if not is_named or (data != "-" and not os.path.isfile(data)):  # noqa: PTH113 (any length)
        return load_table(data, options), None
    source = Source(PIPE_NAME, "csv") if data == "-" else Source(str(data), "csv", Path(data))
    content = source.path.read_bytes() if source.path else standard_input().read()
    digest = hashlib.sha256(content).hexdigest()
    decisions.check_origin(replace(decisions.origin, sha256=digest, name=source.name))
    table = infer_table(read_bytes(content, source, options), options)
    return table, packing.unpack(content, source.name)


def _log_path(target: Path | None, log: PathLike | None) -> Path | None:
    if target is None:
        return None if log is None else Path(log)
    if log is None and target.exists() and not target.is_file():
        raise InputError(f"{target} is not a file, so no log can lie beside it; give --log.")
    path = target.with_name(f"{target.stem}.audit.csv") if log is None else Path(log)
    if path.resolve() == target.resolve():
        raise InputError(f"{target} is named for the output and the log; give each its own name.")
    return path


def _in_place(
    content: bytes | None, table: Table, edits: Edits, output: Path
) -> tuple[bytes | None, list[str]] | None:
    """The file with only the decided cells changed, if it can be edited and keeps its format."""
    source = table.source
    if content is None or source is None or not _keeps_format(source, output):
        return None
    match source.format:
        case "csv":
            return edit_delimited(content, table, edits), []
        case "json" | "jsonl":
            return edit_json(content, table, edits), []
        case "npy":
            return _array_file(content, edits.applied_to(table.raw)), []
        case "parquet":
            from oddrow.review.parquet_edits import edit_parquet

            return edit_parquet(content, table, edits), []
        case "excel":
            from oddrow.table.formats.sheets import workbook_parts

            if BOOK in (parts := workbook_parts(content, source.name)):
                return edit_workbook(Workbook(parts), table, edits, output)
    return None


def _converted(frame: pl.DataFrame, table: Table, edits: Edits, format: str) -> bytes:
    cleaned = (
        conform_raw(RawTable(frame), table.columns) if frame.height else table.take(np.arange(0))
    )
    write_table(frame, stream := io.BytesIO(), format, cleaned, {})
    check_converted(stream.getvalue(), format, table, edits)
    return stream.getvalue()


def _keeps_format(source: Source, output: Path) -> bool:
    suffix = output.suffix.lower()
    if suffix in (each.lower() for each in Path(source.name).suffixes[-2:]):
        return True
    if suffix in SUFFIXES:
        return source.format == "excel"
    if suffix not in FORMATS:
        return source.format != "excel" and (suffix == ".npy") == (source.format == "npy")
    is_tabbed = source.separator == "\t"
    return FORMATS[suffix] == ("tsv" if is_tabbed else source.format)


def _array_file(content: bytes, frame: pl.DataFrame) -> bytes:
    """In the shape of the old array, and in its type if that holds the new values."""
    old = np.load(io.BytesIO(content))
    columns = [cells.to_numpy() for cells in frame]
    columns = [each.astype(str) if each.dtype == object else each for each in columns]
    if old.dtype.names:
        fields = [_as_type(each, old.dtype[at]) for at, each in enumerate(columns)]
        new = np.rec.fromarrays(fields, names=list(old.dtype.names))  # type: ignore[call-overload]
    else:
        new = _as_type(np.column_stack(columns), old.dtype).reshape(-1, *old.shape[1:])
    np.save(stream := io.BytesIO(), new, allow_pickle=False)
    return stream.getvalue()


def _as_type(values: Any, dtype: Any) -> Any:
    with np.errstate(invalid="ignore", over="ignore"):
        narrowed = values.astype(dtype)
    return (
        narrowed
        if np.array_equal(narrowed.astype(values.dtype), values, values.dtype.kind in "fmM")
        else values
    )
