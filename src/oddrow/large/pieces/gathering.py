"""Bring a bounded number of rows together: a seeded sample, or rows by their numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.large.pieces.parts import Parts
from oddrow.large.pieces.piece import read_piece
from oddrow.support.arrays import Floats, Ints
from oddrow.table.formats.joining import join
from oddrow.table.model import RawTable

OPENING_ROWS = 5000


def draw_sample(parts: Parts, size: int, seed: int) -> tuple[RawTable, int]:
    """Up to `size` rows in their order, and the number of rows in the table.

    A row's lot follows from its number, so the size of the pieces does not matter.
    """
    starts = np.cumsum([0, *parts.spans]).tolist()
    share = (size + 6 * size**0.5) / max(starts[-1], 1)
    calls = [(piece, at, share, seed) for piece, at in zip(parts.pieces, starts, strict=False)]
    drawn = list(parts.runner.each(_draw, calls, "Sampling rows"))
    counts = [count for _, _, count in drawn]
    if sum(len(lots) for _, lots, _ in drawn) < min(size, sum(counts)) and counts != parts.spans:
        # There were far more lines than rows.
        return draw_sample(replace(parts, spans=counts), size, seed)
    sample = join_rows([raw for raw, _, _ in drawn], parts)
    lots = np.concatenate([lots for _, lots, _ in drawn])
    return take_rows(sample, np.sort(np.argsort(lots)[:size])), sum(counts)


def _draw(piece: Any, start: int, share: float, seed: int) -> tuple[RawTable, Floats, int]:
    raw = read_piece(piece)
    lots = np.random.Generator(np.random.PCG64(seed).advance(start)).random(raw.cells.height)
    rows = np.flatnonzero(lots < share)
    return take_rows(raw, rows), lots[rows], raw.cells.height


def opening_rows(piece: Any) -> RawTable:
    raw = read_piece(piece)
    return take_rows(raw, np.arange(min(raw.cells.height, OPENING_ROWS)))


def take_rows(raw: RawTable, rows: Ints) -> RawTable:
    """A copy that keeps no hold on the piece: gathered strings would point into all of its text."""
    void_rows = tuple(np.flatnonzero(np.isin(rows, raw.void_rows)).tolist())
    cells = raw.cells[rows].with_columns(pl.col(pl.String) + "") if len(rows) else raw.cells.clear()
    lines = None if raw.lines is None else raw.lines[rows]
    files = None if raw.files is None else raw.files[rows]
    return replace(raw, cells=cells, lines=lines, issues=(), void_rows=void_rows, files=files)


def join_rows(taken: Sequence[RawTable], parts: Parts) -> RawTable:
    taken = [each for each in taken if each.cells.height]
    if not taken:
        raise InputError(f"{parts.source_name} has no rows; give a table with at least one.")
    raw = join(taken)
    source = raw.source
    if source and len(parts.files) > 1:
        source = replace(source, name=parts.source_name, path=None)
    return replace(raw, cells=raw.cells.rechunk(), source=source)
