"""How large an input may be. Each limit lies well above real use; past it, reading is refused."""

import json
from typing import IO, Any

import numpy as np

from oddrow.errors import InputError

MAX_COLUMNS = 50_000
MAX_CELL_BYTES = 1_000_000
MAX_JSON_DEPTH = 64
MAX_BLANK_BYTES = 4_000_000
# Tables shrink 3 to 100 times when packed; a file made to exhaust memory shrinks 1,000 times.
ALWAYS_UNPACKED_BYTES = 128 * 2**20
MAX_UNPACK_RATIO = 200
# A small input can stand for a huge table of gaps: a sheet with one far cell, records that share no
# keys, a sparse matrix.
MAX_FILLED_IN_CELLS = 100_000_000
MAX_SPARSE_CELLS = 500_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns and the limit is {MAX_COLUMNS:,}; "
            "keep fewer, or check that rows and columns are not swapped."
        )


def check_filled_in(rows: int, columns: int, name: str, most: int = MAX_FILLED_IN_CELLS) -> None:
    check_columns(columns, name)
    if rows * columns > most:
        raise InputError(
            f"{name} spans {rows:,} rows by {columns:,} columns and the limit is "
            f"{most:,} cells; keep fewer rows or columns."
        )


def check_blank_lines(content: bytes, name: str) -> None:
    """Each line costs about a hundred bytes to track, so millions of empty ones exhaust memory."""
    sample = content[::101]
    line_ends = sample.count(b"\n") + sample.count(b"\r")
    if len(content) > MAX_BLANK_BYTES and line_ends > 0.9 * len(sample):
        raise InputError(f"{name} is almost wholly blank lines; remove them.")


def cell_too_large(name: str) -> InputError:
    return InputError(
        f"{name} has a cell of over {MAX_CELL_BYTES:,} bytes; "
        "look for a quote that is never closed, or drop that column."
    )


def unpacked_limit(packed_size: int) -> int:
    return max(ALWAYS_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed_size)


def check_unpacked(size: int, packed_size: int, name: str) -> None:
    if size > unpacked_limit(packed_size):
        raise InputError(
            f"{name} unpacks to over {MAX_UNPACK_RATIO} times its size; "
            "if you trust it, unpack it yourself or save it as CSV."
        )


def read_unpacked(stream: IO[bytes], packed_size: int, name: str) -> bytes:
    """Read a decompressing stream, and stop as soon as it passes the limit."""
    pieces, size = [], 0
    while piece := stream.read(2**24):
        size += len(piece)
        check_unpacked(size, packed_size, name)
        pieces.append(piece)
    return b"".join(pieces)


def check_json_depth(content: bytes, name: str) -> None:
    """Refuse deep nesting in UTF-8 JSON before a parser recurses into it."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_JSON_DEPTH:
        raise InputError(f"{name} nests over {MAX_JSON_DEPTH} levels deep; flatten it first.")


def parse_json(content: bytes, name: str) -> Any:
    """Parse UTF-8 JSON within the limits, or say in one line what is wrong with it."""
    check_json_depth(content, name)
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(
            f"{name} is not valid JSON ({error}); repair it, or fetch it again."
        ) from None
