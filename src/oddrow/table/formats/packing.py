"""One file inside a gzip, bzip2, xz or zip file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import IO, Any

from oddrow.errors import InputError
from oddrow.table import limits

ZIP = b"PK\x03\x04"
_STREAMS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (rb"\x1f\x8b", gzip.open),
    ".bz2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", bz2.open),
    ".xz": (rb"\xfd7zXZ", lzma.open),
}
SUFFIXES = (*_STREAMS, ".zip")
_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)
# Folders, and what macOS and other systems add to an archive of their own accord.
_CLUTTER = re.compile(r"/$|(?:^|/)(?:\.|__MACOSX|Thumbs\.db$|desktop\.ini$)")


def is_packed(start: bytes) -> bool:
    return start.startswith(ZIP) or any(re.match(mark, start) for mark, _ in _STREAMS.values())


@contextmanager
def unpacking(packed: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The stream of the file inside. A workbook, or a file that is not packed, is its own."""
    start = packed.read(16)
    packed.seek(0)
    if not is_packed(start):
        yield packed
        return
    try:
        with ExitStack() as opened:
            if start.startswith(ZIP):
                archive = opened.enter_context(zipfile.ZipFile(packed))
                member = _only_file(archive.namelist(), name)
                packed.seek(0)
                yield packed if member is None else opened.enter_context(archive.open(member))
            else:
                opener = next(each for mark, each in _STREAMS.values() if re.match(mark, start))
                yield opened.enter_context(opener(packed))
    except InputError:
        raise
    except (*_ERRORS, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be unpacked ({error}); is it complete?") from None


def _only_file(members: list[str], name: str) -> str | None:
    if "[Content_Types].xml" in members or "mimetype" in members:
        return None
    files = [member for member in members if not _CLUTTER.search(member)]
    if len(files) != 1:
        raise InputError(f"{name} holds {len(files)} files; unpack it and name one.")
    return files[0]


def unpack(content: bytes, name: str) -> bytes:
    with unpacking(packed := io.BytesIO(content), name) as stream:
        return content if stream is packed else limits.read_unpacked(stream, len(content), name)


def pack(content: bytes, path: PurePath) -> bytes:
    """Pack as the name of the file asks, if it does."""
    suffix, packed = path.suffix.lower(), io.BytesIO()
    if suffix in _STREAMS:
        with _STREAMS[suffix][1](packed, "wb") as stream:
            stream.write(content)
    elif suffix == ".zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(path.stem, content)
    else:
        return content
    return packed.getvalue()
