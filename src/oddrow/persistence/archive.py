"""The container of a model: a zip of a header, `model.json` and numbered arrays."""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from oddrow import __version__
from oddrow.errors import InputError
from oddrow.persistence.migrations import VERSION
from oddrow.persistence.records import NUMBER_KINDS, Array
from oddrow.table import limits

FORMAT = "oddrow model"
HEADER, OBJECTS = "oddrow.json", "model.json"
MAX_ARRAYS = 5_000_000
# Larger arrays are stored as they are: they barely shrink, and packing them is slow.
LARGEST_PACKED = 2**20


def write_archive(stream: IO[bytes], objects: list[dict[str, Any]], arrays: list[Array]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:

        def add(name: str, content: bytes) -> str:
            is_packed = len(content) <= LARGEST_PACKED
            # ZipInfo's fixed date gives the same model the same bytes.
            archive.writestr(
                zipfile.ZipInfo(name),
                content,
                zipfile.ZIP_DEFLATED if is_packed else zipfile.ZIP_STORED,
            )
            return hashlib.sha256(content).hexdigest()

        digests = {name: add(name, content) for name, content in _members(objects, arrays)}
        header = {"format": FORMAT, "version": VERSION, "oddrow": __version__, "sha256": digests}
        add(HEADER, json.dumps(header, indent=1).encode())


def _members(objects: list[dict[str, Any]], arrays: list[Array]) -> Iterator[tuple[str, bytes]]:
    yield OBJECTS, json.dumps(objects, allow_nan=False, separators=(",", ":")).encode()
    for position, array in enumerate(arrays):
        content = io.BytesIO()
        np.lib.format.write_array(content, array, (1, 0), allow_pickle=False)
        yield _array_name(position), content.getvalue()


def read_archive(stream: IO[bytes], name: str) -> tuple[int, list[dict[str, Any]], list[Array]]:
    """The version, objects and arrays. No member is parsed before its digest is checked."""
    size = stream.seek(0, io.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if sum(each.file_size for each in members) > limits.unpacked_limit(size):
            raise ValueError(f"it unpacks to over {limits.MAX_UNPACK_RATIO} times its size")
        if len(members) > MAX_ARRAYS:
            raise ValueError(f"it holds over {MAX_ARRAYS:,} arrays")

        def read(member: str) -> bytes:
            entry = archive.getinfo(member)
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{member} is packed in an unknown way")
            with archive.open(entry) as content:
                return content.read(entry.file_size)

        version, digests = _check_header(limits.parse_json(read(HEADER), name), name)

        def checked(member: str) -> bytes:
            content = read(member)
            if hashlib.sha256(content).hexdigest() != digests[member]:
                raise ValueError(f"{member} does not match its checksum")
            return content

        objects = limits.parse_json(checked(OBJECTS), name)
        arrays = [_parse_array(checked(_array_name(at))) for at in range(len(digests) - 1)]
        return version, objects, arrays


def _check_header(header: dict[str, Any], name: str) -> tuple[int, dict[str, str]]:
    if header["format"] != FORMAT:
        raise ValueError("its header names another format")
    if header["version"] > VERSION:
        raise InputError(
            f"{name} is in model format {header['version']}, newer than the {VERSION} that "
            f"oddrow {__version__} reads; upgrade oddrow."
        )
    return header["version"], dict(header["sha256"])


def _parse_array(content: bytes) -> Array:
    """The size comes from the bytes present, never from what the array's header claims."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, is_by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in NUMBER_KINDS:
        raise ValueError("an array holds something other than numbers")
    flat = np.frombuffer(content, dtype, offset=stream.tell())
    if flat.size != math.prod(shape):
        raise ValueError("an array does not have its stated size")
    return flat.astype(dtype.newbyteorder("=")).reshape(shape, order="F" if is_by_column else "C")


def _array_name(position: int) -> str:
    return f"arrays/{position}.npy"
