"""Decide whether data is worked on whole or in pieces, and lay the pieces out."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.large.budget import Extent
from oddrow.large.pieces.piece import SpooledPiece
from oddrow.large.pieces.splitting import TableFile
from oddrow.large.runners.cluster import Cluster, active_client, is_dask, partitions_of
from oddrow.large.runners.machine import OneMachine
from oddrow.large.runners.runner import Runner
from oddrow.support.files import standard_input
from oddrow.table.formats.databases import Database, find_database
from oddrow.table.formats.joining import join
from oddrow.table.formats.sources import PIPE_NAME, file_sources
from oddrow.table.load import check_has_rows
from oddrow.table.model import RawTable, Source
from oddrow.table.options import ReadOptions

# A pipe that holds more than this is copied to disk, to be read in several passes.
HELD_FROM_PIPE = 2**24
# No ordinary file needs more memory than this for each of its bytes, so a small one is not probed.
MOST_PER_BYTE = 10_000


@dataclass(frozen=True)
class Parts:
    """A table as pieces for `read_piece`. No piece holds more rows than its entry in `spans`.

    `blank_files` are those of `files` that hold no rows.
    """

    runner: Runner
    pieces: list[Any]
    spans: list[int]
    extent: Extent
    budget: int
    name: str | None = None
    files: Sequence[Path] = ()
    blank_files: Sequence[Path] = ()

    @property
    def source_name(self) -> str:
        return self.name or "The data"


class Piped(io.BytesIO):
    name = PIPE_NAME


def whole_or_parts(
    data: Any,
    options: ReadOptions,
    budget: int,
    scheduler: Any = None,
    expected: Sequence[str] = (),
) -> Any:
    """`Parts` for a cluster or above the budget; otherwise something for the plain readers."""
    if is_dask(data):
        return _from_dask(data, budget, scheduler or active_client())
    if isinstance(data, str) and data == "-":
        if scheduler is not None:
            raise InputError("A cluster cannot read standard input; save it to a file first.")
        return from_pipe(b"", options, budget, expected)
    if database := find_database(data):
        return _from_database(database, options, budget, scheduler)
    if isinstance(data, str | os.PathLike):
        return _from_files(data, options, budget, scheduler, expected)
    return _from_memory(data, budget, scheduler)


def from_pipe(start: bytes, options: ReadOptions, budget: int, expected: Sequence[str]) -> Any:
    """Standard input, of which `start` has been read already."""
    pipe = standard_input()
    start += pipe.read(min(budget // MOST_PER_BYTE, HELD_FROM_PIPE))
    if not (more := pipe.read(1)):
        return Piped(start)
    machine = OneMachine()
    copy = machine.scratch / "piped"
    with copy.open("wb") as target:
        target.write(start + more)
        shutil.copyfileobj(pipe, target)
    file = TableFile(copy, Source(PIPE_NAME, "csv"), options, expected)
    if file.extent is None or file.extent.cost <= budget:
        return Piped(copy.read_bytes())
    return _split([file], file.extent, machine, budget, PIPE_NAME)


def _from_dask(data: Any, budget: int, scheduler: Any) -> Any:
    """Without a client, this machine computes the partitions, one at a time if it must."""
    pieces, width = partitions_of(data), data.shape[1] if data.ndim > 1 else 1
    runner = OneMachine() if scheduler is None else Cluster(scheduler)
    if isinstance(runner, Cluster):
        pieces = runner.hold(pieces)
    spans = list(runner.each(_count_rows, [(each,) for each in pieces], "Counting rows"))
    extent = Extent(sum(spans), width)
    if scheduler is None and extent.cost <= budget:
        return data.compute()
    return Parts(runner, pieces, spans, extent, budget)


def _count_rows(piece: Any) -> int:
    return len(piece.compute() if is_dask(piece) else piece)


def _from_database(database: Database, options: ReadOptions, budget: int, scheduler: Any) -> Any:
    """The query runs once. What passes the budget is copied to disk, or to the cluster."""
    batches, held = database.batches(options), list[RawTable]()
    extent = Extent(0, 0)
    for batch in batches:
        held.append(batch)
        rows = extent.rows + batch.cells.height
        extent = Extent(
            rows, batch.cells.width, batch.cells.estimated_size() / max(1, batch.cells.height)
        )
        if rows and (scheduler is not None or extent.cost > budget):
            break
    else:
        return check_has_rows(database.joined(held))
    runner = OneMachine() if scheduler is None else Cluster(scheduler)
    pieces: list[Any] = []
    spans = []
    for at, cells in enumerate(_regrouped(chain(held, batches), extent.piece_rows(budget))):
        spans.append(cells.height)
        if isinstance(runner, OneMachine):
            cells.write_ipc(file := runner.scratch / f"rows-{at}", compression="lz4")
            pieces.append(file)
        else:
            pieces.append(runner.share(cells))
    # Only now is the source complete.
    source = database.source
    if isinstance(runner, Cluster):
        pieces = [runner.submit(RawTable, cells, None, source) for cells in pieces]
    else:
        pieces = [SpooledPiece(file, source) for file in pieces]
    return Parts(runner, pieces, spans, replace(extent, rows=sum(spans)), budget, source.name)


def _regrouped(batches: Iterable[RawTable], rows: int) -> Iterator[pl.DataFrame]:
    waiting: list[RawTable] = []
    for batch in batches:
        waiting.append(batch)
        if sum(each.cells.height for each in waiting) >= rows:
            cells, waiting = join(waiting).cells, []
            yield from cells.iter_slices(-(-cells.height // (cells.height // rows)))
    if waiting:
        yield join(waiting).cells


def _from_files(
    path: Any, options: ReadOptions, budget: int, scheduler: Any, expected: Sequence[str]
) -> Any:
    sources = file_sources(path)
    paths = [Path(source.name) for source in sources]
    sizes = [each.stat().st_size for each in paths]
    if scheduler is None and (MOST_PER_BYTE * sum(sizes) < budget or not paths[0].is_file()):
        return path
    files = [TableFile(Path(source.name), source, options, expected) for source in sources]
    # The largest files speak for the others.
    probed = np.argsort(sizes)[-8:].tolist()
    known = [(extent, sizes[at]) for at in probed if (extent := files[at].extent)]
    if not known:
        if scheduler is None:
            return path
        raise InputError(f"{path} cannot be split for a cluster; save it as Parquet or CSV.")
    rows = sum(extent.rows for extent, _ in known) * sum(sizes) // sum(size for _, size in known)
    extent = Extent(rows, known[-1][0].width, known[-1][0].text_per_row)
    if scheduler is None and extent.cost <= budget:
        return path
    runner = OneMachine() if scheduler is None else Cluster(scheduler)
    return _split(files, extent, runner, budget, str(path))


def _split(files: list[TableFile], extent: Extent, runner: Runner, budget: int, name: str) -> Parts:
    scratch = runner.scratch if isinstance(runner, OneMachine) else None
    rows, pieces, paths, blank = _piece_rows(extent, runner, budget), [], [], []
    spans: list[int] = []
    while files:
        # Each file is let go once split, since it holds its opening.
        file, earlier = files.pop(0), len(spans)
        paths.append(file.file)
        for piece, span in file.split(rows, scratch):
            pieces.append(piece)
            spans.append(span)
        if not any(spans[earlier:]):
            blank.append(file.file)
    exact = Extent(sum(spans), extent.width, extent.text_per_row)
    return Parts(runner, pieces, spans, exact, budget, name, paths, blank)


def _from_memory(data: Any, budget: int, scheduler: Any) -> Any:
    rows = data.iloc if hasattr(type(data), "iloc") else data
    is_sliceable = rows is not data or isinstance(data, pl.DataFrame | np.ndarray)
    if not is_sliceable or len(data.shape) not in (1, 2):
        if scheduler is None:
            return data
        raise InputError("A cluster cannot split this data; give a path, a frame or an array.")
    extent = Extent(len(data), data.shape[1] if len(data.shape) > 1 else 1)
    if scheduler is None and extent.cost <= budget:
        return data
    runner = OneMachine() if scheduler is None else Cluster(scheduler)
    step = _piece_rows(extent, runner, budget)
    pieces = [rows[start : start + step] for start in range(0, len(data), step)]
    return Parts(runner, [*map(runner.share, pieces)], [*map(len, pieces)], extent, budget)


def _piece_rows(extent: Extent, runner: Runner, budget: int) -> int:
    """On a cluster, every thread should get a piece."""
    shares = runner.thread_count if isinstance(runner, Cluster) else 1
    return min(extent.piece_rows(budget), 1 + extent.rows // shares)
