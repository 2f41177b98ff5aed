"""From a path or a stream to raw cells: find the files, unpack them and pick the reader."""

import bz2
import glob
import gzip
import hashlib
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.files import PathLike
from oddrow.table import limits
from oddrow.table.formats.decoding import not_text, to_utf8
from oddrow.table.formats.delimited import read_delimited
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.formats.records import is_json, read_json
from oddrow.table.model import Format, Issue, RawTable, Source
from oddrow.table.names import list_names
from oddrow.table.options import ReadOptions
from oddrow.table.text import as_text

_PART_SUFFIXES = {".parquet", ".pq", ".csv", ".tsv"}
PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
BINARY_FORMATS: dict[bytes, Format] = {
    _ZIP: "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"PAR1": "parquet",
    b"\x93NUMPY": "npy",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_PRINTABLE = re.compile(rb"[\t\r\n -~]")
_MARKUP = re.compile(rb"\s*(?:<(?:\?xml|!doctype|html|table)|%PDF)", re.IGNORECASE)
UNPACK_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def expand_paths(path: PathLike) -> list[Path]:
    """The files of one table: a file, the Parquet or CSV files under a folder, or a glob's."""
    given = Path(path).expanduser()
    if given.is_dir():
        found = [
            file
            for file in given.rglob("*")
            if _PART_SUFFIXES.intersection(suffix.lower() for suffix in file.suffixes[-2:])
            and not any(part.startswith((".", "_")) for part in file.relative_to(given).parts)
        ]
        found = [file for file in found if file.suffix.lower() in (".parquet", ".pq")] or found
    elif given.exists():
        return [given]
    elif not re.search(r"[*?\[]", str(given)):
        raise InputError(f"There is no file {str(path)[:200]!r}; check the name and the folder.")
    else:
        found = [Path(match) for match in glob.glob(str(given), recursive=True)]  # noqa: PTH207
    if files := [file for file in found if file.is_file()]:
        # part-2 comes before part-10.
        return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))
    raise InputError(f"{path} holds no CSV or Parquet file; name a file or another folder.")


def read_source(data: Any, options: ReadOptions, expected: Sequence[str] = ()) -> RawTable:
    """Read a path, a folder, a glob, "-" for standard input, or an open file."""
    if not isinstance(data, str | os.PathLike):
        return _read_stream(data, str(getattr(data, "name", "The stream")), options, expected)
    if data == "-":
        return _read_stream(sys.stdin.buffer, "standard input", options, expected)
    try:
        parts = [
            read_bytes(path.read_bytes(), Source(str(path), "csv", path), options, expected)
            for path in expand_paths(data)
        ]
    except OSError as error:
        raise InputError(
            f"{str(data)[:200]} cannot be read ({error.strerror}); check it."
        ) from None
    if len(parts) > 1:
        parts = [with_partition(part) for part in parts if part.cells.height] or parts
        return join(parts, str(data))
    return parts[0]


def _read_stream(stream: Any, name: str, options: ReadOptions, expected: Sequence[str]) -> RawTable:
    content = stream.read()
    if isinstance(content, str):
        content, options = content.encode(), replace(options, encoding="utf-8")
    return read_bytes(content, Source(name, "csv"), options, expected)


def read_bytes(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
) -> RawTable:
    """The content decides the format, so a wrong extension does no harm."""
    source = replace(source, digest=hashlib.sha256(content).hexdigest())
    content = unpack(content, source.name)
    for signature, format in BINARY_FORMATS.items():
        if content.startswith(signature) and (format != "parquet" or b"\0" in content):
            return _read_binary(content, replace(source, format=format), options, expected)
    content, encoding = to_utf8(content, options.encoding, source.name)
    table = _read_text(content, replace(source, encoding=encoding), options, expected)
    if options.encoding or encoding.startswith("utf"):
        return table
    message = f"The text was read as {encoding}; if letters look wrong, give --encoding."
    return replace(table, issues=(Issue("encoding", message, value=encoding), *table.issues))


def _read_text(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str]
) -> RawTable:
    opening = content[:4096]
    is_noise = len(_CONTROL.findall(opening)) > 2 + len(opening) / 50
    # Arbitrary bytes often pass for UTF-16, but then give next to no digits or separators.
    is_wide_noise = 50 * len(_PRINTABLE.findall(opening)) < len(opening) - 200
    if (is_noise or is_wide_noise) and not (options.separator or options.encoding):
        raise not_text(source.name)
    if options.separator is None and is_json(content):
        return read_json(content, source, expected)
    if _MARKUP.match(content):
        raise InputError(
            f"{source.name} is a web page, XML or PDF; save the table as CSV or Excel."
        )
    return read_delimited(content, source, options, expected)


def _read_binary(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str]
) -> RawTable:
    try:
        if source.format == "excel":
            from oddrow.table.formats.sheets import read_sheet

            return read_sheet(content, source, options, expected)
        read = _read_parquet if source.format == "parquet" else _read_npy
        return replace(raw_from_memory(read(content, source.name)), source=source)
    except InputError:
        raise
    # Each library has errors of its own for a damaged file, and those written in Rust may panic.
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0][:120]
        raise InputError(
            f"{source.name} cannot be read as {source.format} ({cause!r}); is it complete?"
        ) from None


def _read_parquet(content: bytes, name: str) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(content))
    width = len(scan.collect_schema())
    limits.check_columns(width, name)
    limits.check_unpacked(scan.select(pl.len()).collect().item() * width, len(content), name)
    return scan.collect()


def _read_npy(content: bytes, name: str) -> Any:
    if b"'|O'" in content[:1000]:
        raise InputError(f"{name} holds pickled objects, which could run code; save it as CSV.")
    return np.load(io.BytesIO(content), allow_pickle=False)


def unpack(content: bytes, name: str) -> bytes:
    """The one file inside a gzip, bzip2, xz or zip file. Anything else is returned as it is."""
    try:
        for signature, opener in PACKED.items():
            if content.startswith(signature):
                with opener(io.BytesIO(content)) as stream:
                    return limits.read_unpacked(stream, len(content), name)
        if not content.startswith(_ZIP):
            return content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.namelist()
            if "[Content_Types].xml" in members or "mimetype" in members:
                return content
            files = [m for m in members if not re.search(r"/$|(?:^|/)(?:\.|__MACOSX)", m)]
            if len(files) != 1:
                raise InputError(f"{name} holds {len(files)} files; unpack it and name one.")
            with archive.open(files[0]) as stream:
                return limits.read_unpacked(stream, len(content), name)
    except InputError:
        raise
    except UNPACK_ERRORS as error:
        raise InputError(f"{name} cannot be unpacked ({error}); is it complete?") from None


def with_partition(part: RawTable) -> RawTable:
    """Folders named key=value, as Hive and Spark write them, hold a column of the table."""
    assert part.source is not None
    folders = (folder.partition("=") for folder in Path(part.source.name).parent.parts)
    columns = {
        key: pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String)
        for key, equals, value in folders
        if key and equals and key not in part.cells.columns
    }
    return replace(part, cells=part.cells.with_columns(**columns))


def join(parts: Sequence[RawTable], name: str) -> RawTable:
    """Several files as one table. Its rows have numbers but no lines."""
    first = parts[0]
    assert first.source is not None
    digest = hashlib.sha256()
    issues, void_rows, offset = [], [], 0
    for part in parts:
        assert part.source is not None
        if differing := set(part.cells.columns) ^ set(first.cells.columns):
            raise InputError(
                f"{part.source.name} and {first.source.name} differ in the columns "
                f"{list_names(sorted(differing))}; give files that are parts of one table."
            )
        digest.update(part.source.digest.encode())
        for issue in part.issues:
            rows = tuple(row + offset for row in issue.rows)
            issues.append(replace(issue, message=f"{part.source.name}: {issue.message}", rows=rows))
        void_rows += [row + offset for row in part.void_rows]
        offset += part.cells.height
    columns = [stack([part.cells[column] for part in parts]) for column in first.cells.columns]
    source = replace(first.source, name=name, path=None, digest=digest.hexdigest())
    return RawTable(pl.DataFrame(columns), None, source, (*issues,), first.named, (*void_rows,))


def stack(pieces: Sequence[pl.Series]) -> pl.Series:
    if len({piece.dtype for piece in pieces}) == 1:
        return pl.concat(pieces)
    return pl.concat([as_text(piece) for piece in pieces])
