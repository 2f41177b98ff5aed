"""From a path or a stream to raw cells: find the files, unpack them and pick the reader."""

import glob
import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from oddrow.errors import InputError
from oddrow.support.files import PathLike, allow_interrupts, standard_input
from oddrow.support.passwords import without_password
from oddrow.table.formats.databases import DATABASES, Database, find_database
from oddrow.table.formats.decoding import to_utf8
from oddrow.table.formats.delimited import read_delimited
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.formats.joining import as_part, join
from oddrow.table.formats.packing import unpack
from oddrow.table.formats.records import read_json, read_lines
from oddrow.table.formats.sniffing import binary_format, check_is_table, text_format
from oddrow.table.formats.statistics import read_statistics
from oddrow.table.model import Issue, RawTable, Source
from oddrow.table.options import ReadOptions

PIPE_NAME = "standard input"
_PART_SUFFIXES = {".parquet", ".pq", ".csv", ".tsv"}
_WILDCARD = re.compile(r"[*?\[]")


def expand_paths(path: PathLike) -> list[Path]:
    """The files of one table: a file, the Parquet or CSV files under a folder, or a glob's."""
    if database := Database.at_url(str(path)):
        return [database.source.path] if database.source.path else []
    given, shown = Path(path).expanduser(), without_password(str(path))[:200]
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
    elif not _WILDCARD.search(str(given)):
        raise InputError(f"There is no file {shown!r}; check the name and the folder.")
    else:
        found = [Path(match) for match in glob.glob(str(given), recursive=True)]  # noqa: PTH207
    if files := [file for file in found if file.is_file()]:
        # part-2 comes before part-10.
        return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))
    raise InputError(f"{shown} holds no CSV or Parquet file; name a file or another folder.")


def file_sources(path: PathLike) -> list[Source]:
    """A source for each file. Those of a folder or a glob know their place in it."""
    given, files = Path(path).expanduser(), expand_paths(path)
    if files == [given]:
        return [Source(str(given), "csv", given)]
    fixed = takewhile(lambda part: not _WILDCARD.search(part), given.parts)
    root = given if given.is_dir() else Path(*fixed)
    return [Source(str(f), "csv", f, part=f.relative_to(root).as_posix()) for f in files]


def joint_digest(digests: Iterable[str]) -> str:
    """Of a table of several files, from those of the files that hold rows."""
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def read_source(data: Any, options: ReadOptions, expected: Sequence[str] = ()) -> RawTable:
    """Read a path, a folder, a glob, a database's URL, "-" for standard input, or an open file."""
    allow_interrupts()
    if not isinstance(data, str | os.PathLike):
        return _read_stream(data, str(getattr(data, "name", "The stream")), options, expected)
    if data == "-":
        return _read_stream(standard_input(), PIPE_NAME, options, expected)
    try:
        if database := find_database(data):
            return database.read(options)
        parts = [
            as_part(read_bytes(Path(source.name).read_bytes(), source, options, expected))
            for source in file_sources(data)
        ]
    except OSError as error:
        raise InputError(
            f"{without_password(str(data))[:200]} cannot be read ({error.strerror}); check it."
        ) from None
    if len(parts) == 1:
        return parts[0]
    parts = [part for part in parts if part.cells.height] or parts[:1]
    sources = [part.source for part in parts if part.source]
    digest = joint_digest(each.digest for each in sources)
    return replace(
        join(parts), source=replace(sources[0], name=str(data), path=None, digest=digest)
    )


def _read_stream(stream: Any, name: str, options: ReadOptions, expected: Sequence[str]) -> RawTable:
    content = stream.read()
    if isinstance(content, str):
        content, options = content.encode(), replace(options, encoding="utf-8")
    return read_bytes(content, Source(name, "csv"), options, expected)


def read_bytes(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str] = ()
) -> RawTable:
    """The content decides the format."""
    source = replace(source, digest=hashlib.sha256(content).hexdigest())
    content = unpack(content, source.name)
    format = binary_format(content)
    if format in DATABASES:
        raise InputError(f"{source.name} is a database; name the file itself, unpacked.")
    options.check_asks_no_database(source.name)
    if format:
        source = replace(source, format=format)
        with reading(source):
            return _read_binary(content, source, options, expected)
    content, encoding = to_utf8(content, options.encoding, source.name)
    table = _read_text(content, replace(source, encoding=encoding), options, expected)
    return replace(table, issues=(*encoding_notes(encoding, options), *table.issues))


def encoding_notes(encoding: str, options: ReadOptions) -> list[Issue]:
    if options.encoding or encoding.startswith("utf"):
        return []
    message = f"The text was read as {encoding}; if letters look wrong, give --encoding."
    return [Issue("encoding", message, value=encoding)]


def _read_text(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str]
) -> RawTable:
    check_is_table(content, source.name, options)
    match text_format(content, options):
        case "jsonl":
            return read_lines(content, source)
        case "json":
            return read_json(content, source, expected)
    return read_delimited(content, source, options, expected)


def _read_binary(
    content: bytes, source: Source, options: ReadOptions, expected: Sequence[str]
) -> RawTable:
    if source.format == "excel":
        from oddrow.table.formats.sheets import read_sheet

        return read_sheet(content, source, options, expected)
    if source.format == "parquet":
        from oddrow.table.formats.parquet import read_parquet

        return replace(read_parquet(content, source.name), source=source)
    if source.format != "npy":
        return read_statistics(content, source, options)
    if b"'|O'" in content[:1000]:
        raise InputError(
            f"{source.name} holds pickled objects, which could run code; save it as CSV."
        )
    return replace(raw_from_memory(np.load(io.BytesIO(content))), source=source)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Each library has errors of its own for a damaged file, and those in Rust may panic."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0][:120]
        remedy = "is it complete?"
        if isinstance(error, FileNotFoundError | PermissionError):
            remedy = "it must be within reach of every machine that works on it."
        raise InputError(
            f"{source.name} cannot be read as {source.format} ({cause!r}); {remedy}"
        ) from None
