"""Write rows with their scores, in files that a spreadsheet can open safely."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.export.typed import typed_frame, written_text
from oddrow.support.arrays import Bools, Floats
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.model import Issue, Table

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".xlsx": "excel",
}
SEPARATORS = {"csv": ",", "tsv": "\t"}
_FORMULA = r"^(?:[\t\r]|\s*[-=+@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}])"
_SIGNED_NUMBER = r"^ *[-+](?:-*|(?i:inf)|[$€£]?[0-9.,:' ]+(?:[eE][-+]?[0-9]+)? ?[%$€£]?) *$"


def output_format(path: PathLike) -> str:
    """The format that a file's name asks for. With no extension, as for a pipe, it is CSV."""
    suffix = Path(path).suffix.lower() or ".csv"
    if suffix not in FORMATS:
        raise InputError(
            f"{path} has an unknown extension; end it in .csv, .tsv, .xlsx, .parquet or .jsonl."
        )
    return FORMATS[suffix]


def annotate(
    raw: pl.DataFrame,
    scores: Floats,
    flagged: Bools,
    findings: Iterable[Finding],
    p_values: Floats | None = None,
    faults: Sequence[Issue] = (),
) -> pl.DataFrame:
    """The rows with their score, flag, verdict and reason. Those of a fault have the last two."""
    ordered = sorted(findings, key=lambda finding: finding.row)
    rows = np.array([finding.row for finding in ordered], np.int64)
    added = [pl.Series("score", scores, nan_to_null=True), pl.Series("flagged", flagged)]
    if p_values is not None:
        added.insert(1, pl.Series("p_value", p_values, nan_to_null=True))
    shared = _shared_faults(faults, raw.height)
    verdicts = pl.select(pl.when(shared.is_not_null()).then(pl.lit("likely_error"))).to_series()
    for name, others in (("verdict", verdicts), ("reason", shared)):
        texts = pl.Series([getattr(finding, name) for finding in ordered], dtype=pl.String)
        added.append(others.alias(name).scatter(rows, texts))
    taken, prefix = {name.casefold() for name in raw.columns}, ""
    while any(prefix + each.name in taken for each in added):
        prefix += "oddrow_"
    return raw.hstack([each.alias(prefix + each.name) for each in added])


def _shared_faults(faults: Sequence[Issue], height: int) -> pl.Series:
    """A reason for each row of a fault, in the same words whichever batch the row is in."""
    reasons = pl.Series(dtype=pl.String).clear(height)
    for fault in (each for each in faults if each.rows):
        rows, kind = list(fault.rows), fault.kind.replace("_", " ")
        reason = f"{fault.column or 'The row'} is part of a fault of the table: {kind}."
        reasons.scatter(rows, (reasons.gather(rows) + " ").fill_null("") + reason)
    return reasons


def csv_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each cell and name that a spreadsheet would run as a formula."""
    names: list[str] = []
    taken = set(frame.columns)
    for original, name in zip(frame.columns, _disarmed(pl.Series(frame.columns)), strict=True):
        while name != original and name in taken:
            name = f"'{name}"
        taken.add(name)
        names.append(name)
    columns = [
        cells if _is_plain(cells.dtype) else _disarmed(written_text(cells)) for cells in frame
    ]
    return pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])


def write_rows(
    frame: pl.DataFrame,
    path: PathLike,
    table: Table,
    inputs: Iterable[PathLike | None] = (),
    blamed: Mapping[int, Sequence[str]] | None = None,
) -> None:
    """Write the table's rows, with any added columns. A workbook marks the `blamed` cells."""
    format = output_format(path)
    with atomic_write(path, inputs) as stream:
        write_table(frame, stream, format, table, blamed or {})


def write_table(
    frame: pl.DataFrame,
    stream: BinaryIO,
    format: str,
    table: Table,
    blamed: Mapping[int, Sequence[str]],
) -> None:
    if format == "excel":
        from oddrow.export.workbook import write_workbook

        write_workbook(frame, stream, table, blamed)
    else:
        _write_frames(
            [frame if format in SEPARATORS else typed_frame(frame, table)], stream, format
        )


def write_batches(
    frames: Iterable[pl.DataFrame], path: PathLike, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Write one or more frames of one schema as they come, in any format but a workbook."""
    format = output_format(path)
    if format == "excel":
        raise InputError("This table is too large for a workbook; write .csv or .parquet.")
    with atomic_write(path, inputs) as stream:
        _write_frames(frames, stream, format)


def _write_frames(frames: Iterable[pl.DataFrame], stream: BinaryIO, format: str) -> None:
    if format in SEPARATORS:
        for at, frame in enumerate(frames):
            csv_safe(frame).write_csv(stream, separator=SEPARATORS[format], include_header=not at)
    elif format == "parquet":
        import pyarrow.parquet as pq

        tables = (
            frame.with_columns(pl.col(pl.Int128).cast(pl.String)).to_arrow() for frame in frames
        )
        first = next(tables)
        with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))
    elif format == "jsonl":
        for frame in frames:
            _for_json(frame).write_ndjson(stream)
    else:
        stream.write(b"[")
        for at, frame in enumerate(frame for frame in frames if frame.height):
            stream.write(b"," * bool(at) + _for_json(frame).write_json()[1:-1].encode())
        stream.write(b"]")


def _for_json(frame: pl.DataFrame) -> pl.DataFrame:
    others = (cells for cells in frame if cells.dtype in (pl.Binary, pl.Duration))
    return frame.with_columns(*map(written_text, others))


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time)


def _disarmed(text: pl.Series) -> pl.Series:
    suspects = text.str.contains(_FORMULA).arg_true()
    risky = suspects.filter(~text.gather(suspects).str.contains(_SIGNED_NUMBER))
    return text.clone().scatter(risky, "'" + text.gather(risky)) if len(risky) else text
