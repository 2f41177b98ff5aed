"""`oddrow.clean`: apply decisions to the data that they were made on, and log each change."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.export.rows import FORMATS, output_format, write_rows
from oddrow.review.decisions import Decisions
from oddrow.review.edits import Edits
from oddrow.review.marking import input_paths
from oddrow.review.sheet_edits import edit_workbook
from oddrow.review.text_files import edit_delimited, edit_json
from oddrow.support.files import PathLike, atomic_write, check_output
from oddrow.table.formats.sources import read_bytes, unpack
from oddrow.table.interpret import conform_raw, infer_table
from oddrow.table.load import load_table
from oddrow.table.model import RawTable, Source, Table

_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


@dataclass(frozen=True)
class Cleaned:
    """`frame` holds the cleaned cells, and `changes` the audit log, which is saved at `log`.

    `notes` say what could not be kept as it was.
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
) -> Cleaned:
    """Drop rows and change cells as decided. `data` is never modified.

    An `output` in the format of the input keeps all that was not decided on, byte for byte. The
    audit log goes to `log`, by default NAME.audit.csv beside the output.
    """
    decisions = Decisions.of(decisions)
    table, content = _read(data, decisions)
    decisions.check(table)
    edits = Edits.of(decisions, table)
    frame = edits.applied_to(table.raw)
    inputs = [*input_paths(table), decisions.path]
    log_path = _log_path(None if output is None else check_output(output, inputs), log)
    if log_path is not None:
        output_format(check_output(log_path, inputs))
    notes: list[str] = []
    if output is not None:
        notes = _write(Path(output), inputs, content, table, edits, frame)
    if log_path is not None:
        write_rows(edits.log, log_path, Table(pl.DataFrame(), pl.DataFrame(), ()), inputs)
    return Cleaned(frame, edits.log, log_path, notes)


def _read(data: Any, decisions: Decisions) -> tuple[Table, bytes | None]:
    """The table and, if it is one file, its bytes. They are read once, so that they must agree."""
    options = decisions.origin.reading()
    if not isinstance(data, str | os.PathLike) or (data != "-" and not Path(data).is_file()):
        return load_table(data, options), None
    source = (
        Source("standard input", "csv") if data == "-" else Source(str(data), "csv", Path(data))
    )
    content = source.path.read_bytes() if source.path else sys.stdin.buffer.read()
    digest = hashlib.sha256(content).hexdigest()
    decisions.check_origin(replace(decisions.origin, sha256=digest, name=source.name))
    return infer_table(read_bytes(content, source, options), options), unpack(content, source.name)


def _log_path(target: Path | None, log: PathLike | None) -> Path | None:
    if target is None:
        return None if log is None else Path(log)
    if log is None and target.exists() and not target.is_file():
        raise InputError(f"{target} is not a file, so no log can lie beside it; give --log.")
    path = target.with_name(f"{target.stem}.audit.csv") if log is None else Path(log)
    if path.resolve() == target.resolve():
        raise InputError(f"{target} is named for the output and the log; give each its own name.")
    return path


def _write(
    output: Path,
    inputs: list[Path | None],
    content: bytes | None,
    table: Table,
    edits: Edits,
    frame: pl.DataFrame,
) -> list[str]:
    is_packed = output.suffix.lower() in (*_PACKERS, ".zip")
    inner = Path(output.stem) if is_packed else output
    edited, notes = None, []
    if content is not None and table.source is not None and _keeps_format(table.source, inner):
        if table.source.format == "csv":
            edited = edit_delimited(content, table, edits)
        elif table.source.format in ("json", "jsonl"):
            edited = edit_json(content, table, edits)
        elif table.source.format == "excel":
            edited, notes = edit_workbook(content, table, edits) or (None, [])
        elif table.source.format == "npy":
            edited = _array_file(frame)
    if edited is None:
        cleaned = (
            conform_raw(RawTable(frame), table.columns)
            if frame.height
            else table.take(np.arange(0))
        )
        write_rows(frame, output, cleaned, inputs)
        is_exact = table.source is None or table.source.format == output_format(output) == "parquet"
        return [] if is_exact else [f"{output} holds the table's values, without its layout."]
    with atomic_write(output, inputs) as stream:
        stream.write(_packed(edited, output) if is_packed else edited)
    return notes


def _keeps_format(source: Source, output: Path) -> bool:
    suffix = output.suffix.lower()
    if suffix in (each.lower() for each in Path(source.name).suffixes[-2:]):
        return True
    if suffix not in FORMATS:
        return source.format != "excel" and (suffix == ".npy") == (source.format == "npy")
    is_tabbed = source.separator == "\t"
    return FORMATS[suffix] == ("tsv" if is_tabbed else source.format)


def _array_file(frame: pl.DataFrame) -> bytes:
    stream = io.BytesIO()
    np.save(stream, frame.to_numpy(structured=len(set(frame.dtypes)) > 1), allow_pickle=False)
    return stream.getvalue()


def _packed(content: bytes, output: Path) -> bytes:
    if packer := _PACKERS.get(output.suffix.lower()):
        return packer(content)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(output.stem, content)
    return stream.getvalue()
