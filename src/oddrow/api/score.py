"""Judge new rows with a fitted model, and let a summary model absorb them."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any

from oddrow.api.keywords import handed_on, naming_nearest
from oddrow.api.scan import scan
from oddrow.detectors.auto import Auto
from oddrow.detectors.base import Detector
from oddrow.detectors.inputs import conform_to
from oddrow.detectors.labelled.conformal import Conformal
from oddrow.errors import InputError
from oddrow.large.budget import memory_budget
from oddrow.large.judge import Judge, Reader
from oddrow.large.methods import check_can_score
from oddrow.large.pieces.gathering import join_rows, opening_rows
from oddrow.large.pieces.live import arriving_rows
from oddrow.large.pieces.parts import Parts, whole_or_parts
from oddrow.large.pieces.piece import read_piece
from oddrow.large.rows import RowsInPieces
from oddrow.large.scored import Scored
from oddrow.persistence.files import load, updating
from oddrow.review.decisions import Decisions
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.arrays import Floats
from oddrow.support.docstrings import sharing_entries
from oddrow.support.files import PathLike
from oddrow.table.faults import find_totals
from oddrow.table.formats.frames import pandas_index
from oddrow.table.load import read_raw
from oddrow.table.model import RawTable, Table
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions, Spellings

# Nothing is gained by reading a larger file whole, since its rows are scored one by one.
STREAMING_BUDGET = 500_000_000


@naming_nearest
@sharing_entries(scan)
def score(
    data: Any,
    model: Detector | PathLike,
    *,
    decisions: Decisions | PathLike | None = None,
    memory: int | str | None = None,
    scheduler: Any = None,
    table: str | None = None,
    query: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    day_first: bool | None = None,
    year_first: bool = False,
    missing: Spellings = (),
    keep_codes: bool = False,
) -> Result:
    """Judge new rows by a fitted model, with the cut that it was given.

    Columns are matched by name, so their order and any extra ones do not matter. A missing column
    is an error, and a category that the model has not seen is scored as a new one. A large file is
    read in batches. To move the cut, `recut` the detector.

    Parameters
    ----------
    model : Detector or path
        A fitted detector, or a file from `save` or `oddrow fit`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import oddrow
    >>> model = oddrow.scan({"size": [10, 11, 12, 11, 10, 12]}, "mad").detector
    >>> oddrow.score({"size": [11, 95]}, model).flagged.tolist()
    [False, True]
    """
    reading = handed_on(locals(), "data", "model", "decisions", "memory", "scheduler")
    reviewed = None if decisions is None else Decisions.of(decisions)
    result = run_score(data, open_model(model), ReadOptions(**reading), memory, scheduler)
    result.input_index = pandas_index(data)
    return result if reviewed is None else result.with_decisions(reviewed)


def open_model(model: Detector | PathLike) -> Detector:
    detector = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(detector, Detector) or not hasattr(detector, "schema_"):
        raise InputError(
            f"This {type(detector).__name__} is not a fitted oddrow detector; "
            "give a model file from `oddrow fit`, or the `detector` of a scan."
        )
    return detector


def run_score(
    data: Any,
    detector: Detector,
    options: ReadOptions = DEFAULT_OPTIONS,
    memory: int | str | None = None,
    scheduler: Any = None,
) -> Result:
    reader = _reader(detector, options)
    is_read_whole = bool(detector.is_series or detector.purposes.time) and memory is None
    data = _laid_out(data, reader, memory_budget(None) if is_read_whole else memory, scheduler)
    if not isinstance(data, Parts):
        table = _whole_table(data, reader, detector.is_scan_)
        scores = detector.score_rows(detector.rows(table))
        return Result.of_scores(table, _with_batch_cut(detector, lambda: scores), scores)
    check_can_score(detector, data)
    opening = _opening_table(data, reader)
    scored = Scored.by(Judge(detector, reader), data)
    detector = _with_batch_cut(detector, scored.scores.whole)
    remark = f"The rows were scored in {len(data.pieces):,} batches."
    rows = RowsInPieces(opening, detector, detector.cut_, scored, reader, remarks=(remark,))
    return Result(rows, Plan(detector, reading=reader.options))


def score_arrivals(detector: Detector, options: ReadOptions) -> Iterator[Result]:
    """A result for each batch of rows on standard input, as soon as it has come.

    A series is judged as a whole, so its one result comes when the input ends.
    """
    if detector.is_series:
        yield run_score("-", detector, options)
        return
    reader = _reader(detector, options)
    batches = arriving_rows(reader.options, _input_names(reader), _budget(None))
    for number, raw in enumerate(batches):
        # Later records of JSON Lines may leave keys out, but the first ones show that they fit.
        table = reader.conform(raw) if number else conform_to(raw, reader.schema, reader.options)
        table = replace(table, is_part=True)
        yield Result.of_scores(table, detector, detector.score_rows(detector.rows(table)))


def run_update(
    data: Any,
    path: PathLike,
    options: ReadOptions = DEFAULT_OPTIONS,
    memory: int | str | None = None,
) -> tuple[Detector, int]:
    """Add rows to a model file, all of them or none. Returns the model and the rows absorbed."""
    with updating(path) as detector:
        reader, absorbed = _reader(detector, options), 0
        budget = memory_budget(memory) if isinstance(detector, Auto) else memory
        for table in _tables(_laid_out(data, reader, budget, None), reader, detector.is_scan_):
            if not any(table.values[name].count() for name in reader.schema.names):
                continue
            if isinstance(detector, Auto):
                detector.update(table)
                absorbed += len(table) - len(table.void_rows)
            else:
                absorbed += int(detector.partial_fit(table).scored_.sum())
        if not absorbed:
            raise InputError("The new rows hold no values; give rows with the model's columns.")
    return detector, absorbed


def _tables(data: Any, reader: Reader, finds_totals: bool) -> Iterator[Table]:
    if not isinstance(data, Parts):
        yield _whole_table(data, reader, finds_totals)
        return
    _opening_table(data, reader)
    for raw in data.runner.each(read_piece, [(piece,) for piece in data.pieces], "Updating"):
        if raw.cells.height:
            yield reader.conform(raw)


def _reader(detector: Detector, options: ReadOptions) -> Reader:
    missing = (*detector.gap_spellings_, *options.missing)
    return Reader(detector.schema_, replace(options, missing=missing))


def _budget(memory: int | str | None) -> int:
    return memory_budget(memory) if memory else min(memory_budget(None), STREAMING_BUDGET)


def _input_names(reader: Reader) -> list[str]:
    return [column.name for column in reader.schema.inputs]


def _laid_out(data: Any, reader: Reader, memory: int | str | None, scheduler: Any) -> Any:
    is_file = isinstance(data, str | os.PathLike)
    budget = _budget(memory) if is_file else memory_budget(memory)
    return whole_or_parts(data, reader.options, budget, scheduler, _input_names(reader))


def _whole_table(data: Any, reader: Reader, finds_totals: bool) -> Table:
    """A scan sets a totals row aside, so scoring the same file must too."""
    if isinstance(data, Table):
        return conform_to(data, reader.schema, reader.options)
    raw = read_raw(data, reader.options, _input_names(reader))
    table = conform_to(raw, reader.schema, reader.options)
    numbers = [
        table.values[each.name].to_numpy() for each in table.columns if each.kind == "number"
    ]
    if finds_totals and (totals := find_totals(raw, numbers)):
        raw = replace(raw, issues=(*raw.issues, totals), void_rows=raw.void_rows + totals.rows)
        return conform_to(raw, reader.schema, reader.options)
    return table


def _opening_table(parts: Parts, reader: Reader) -> Table:
    """The first rows, which show before a long pass whether the columns fit."""
    openings = parts.runner.each(opening_rows, [(piece,) for piece in parts.pieces])
    first: list[RawTable] = [*islice((raw for raw in openings if raw.cells.height), 1)]
    return conform_to(join_rows(first, parts), reader.schema, reader.options)


def _with_batch_cut(detector: Detector, scores: Callable[[], Floats]) -> Detector:
    """A false-discovery rate is the one cut that depends on the batch."""
    if not isinstance(detector, Conformal) or detector.fdr is None:
        return detector
    return copy(detector).adopt_cut(detector.discovery_cut(scores()))
