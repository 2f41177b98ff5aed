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
from oddrow.table.formats.sources import stack
from oddrow.table.model import RawTable
from oddrow.table.names import list_names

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
    sample = join_rows([raw for raw, _, _ in drawn], parts, is_strict=True)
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
    return replace(raw, cells=cells, lines=lines, issues=(), void_rows=void_rows)


def join_rows(taken: Sequence[RawTable], parts: Parts, *, is_strict: bool = False) -> RawTable:
    taken = [each for each in taken if each.cells.height]
    if not taken:
        raise InputError(f"{parts.source_name} has no rows; give a table with at least one.")
    first, starts = taken[0], np.cumsum([0, *(each.cells.height for each in taken)]).tolist()
    names = dict.fromkeys(name for each in taken for name in each.cells.columns)
    for each in taken:
        # Only JSON Lines may leave a column out.
        lacking = [name for name in names if name not in each.cells.schema]
        if lacking and is_strict and each.source and each.source.format != "jsonl":
            raise InputError(
                f"{each.source.name} lacks the columns {list_names(lacking)}; "
                "give files that are parts of one table."
            )
    columns = [_joined_column(taken, name) for name in names]
    void_rows = (
        row + start for each, start in zip(taken, starts, strict=False) for row in each.void_rows
    )
    lines = [each.lines for each in taken if each.lines is not None]
    source = first.source
    if source and len(parts.files) > 1:
        source = replace(source, name=parts.source_name, path=None)
    return RawTable(
        pl.DataFrame(columns).rechunk(),
        np.concatenate(lines) if len(lines) == len(taken) else None,
        source,
        named=first.named,
        void_rows=tuple(void_rows),
    )


def _joined_column(taken: Sequence[RawTable], name: str) -> pl.Series:
    found = [each.cells.get_column(name, default=None) for each in taken]
    gaps = next(cells for cells in found if cells is not None)
    return stack(
        [
            gaps.clear(each.cells.height) if cells is None else cells
            for each, cells in zip(taken, found, strict=True)
        ]
    )
