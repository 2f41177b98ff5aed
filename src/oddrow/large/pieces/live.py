"""Rows from standard input, in batches of whatever has arrived."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import cast

from oddrow.errors import InputError
from oddrow.large.pieces.parts import Parts, from_pipe
from oddrow.large.pieces.piece import read_piece
from oddrow.large.pieces.splitting import OPENING_BYTES
from oddrow.large.pieces.text import TextForm
from oddrow.support.files import standard_input
from oddrow.table.formats.packing import is_packed
from oddrow.table.formats.sniffing import binary_format, text_format
from oddrow.table.formats.sources import PIPE_NAME
from oddrow.table.load import read_raw
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions

# The most lines that may pass before a header or a record, as titles and blank lines do.
LONGEST_PREAMBLE = 60


def arriving_rows(options: ReadOptions, expected: Sequence[str], budget: int) -> Iterator[RawTable]:
    """CSV and JSON Lines come as they arrive. Other formats can be read only once they end."""
    pipe = cast(io.BufferedIOBase, standard_input())
    chunks = iter(partial(pipe.read1, OPENING_BYTES), b"")
    start, form = _await_form(chunks, options, expected)
    batches: Iterable[RawTable]
    if form is None:
        data = from_pipe(start, options, budget, expected)
        is_split = isinstance(data, Parts)
        batches = map(read_piece, data.pieces) if is_split else [read_raw(data, options, expected)]
    else:
        batches = _read_blocks(form, chain([start[form.body_start(start) :]], chunks))
    yield from (raw for raw in batches if raw.cells.height)


def _read_blocks(form: TextForm, chunks: Iterable[bytes]) -> Iterator[RawTable]:
    for block, line in form.blocks(chunks):
        form = form.having_seen(block, line)
        yield form.read(block, line)


def _await_form(
    chunks: Iterator[bytes], options: ReadOptions, expected: Sequence[str]
) -> tuple[bytes, TextForm | None]:
    """Read until the first record is whole; no form is returned for what is not lines of text."""
    start = b""
    for chunk in chunks:
        start += chunk
        opening = start[: start.rfind(b"\n") + 1]
        is_binary = binary_format(start) or is_packed(start) or b"\0" in start[:4096]
        if is_binary or len(start) > 16 * OPENING_BYTES:
            break
        if not opening.strip():
            continue
        text = opening.removeprefix(b"\xef\xbb\xbf").lstrip()
        if text_format(text, options) != "csv" or text.strip() in (b"[", b"{"):
            first = text.partition(b"\n")[0].rstrip()
            if not (first.startswith(b"{") and first.endswith(b"}")):
                break
        is_late = opening.count(b"\n") > LONGEST_PREAMBLE + (options.skip_rows or 0)
        try:
            form = TextForm.of(opening, Source(PIPE_NAME, "csv"), options, expected)
        except InputError:
            if is_late:
                raise
            continue
        is_title = form.dialect and form.dialect.width == 1 < len(expected)
        if form.dialect is None or is_late or (form.columns and not is_title):
            return start, form
    return start, None
