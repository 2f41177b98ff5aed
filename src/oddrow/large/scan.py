"""Scan a table in pieces: fit on a sample or on merged summaries, then score every row."""

from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.detectors.base import Detector, UpdatableDetector
from oddrow.detectors.inputs import learn_rows
from oddrow.large.budget import show_size
from oddrow.large.census import countable_columns, recount, takes_census
from oddrow.large.exact.neighbors import has_exact_scores
from oddrow.large.exact.scan import score_exactly
from oddrow.large.judge import Judge, Reader
from oddrow.large.methods import check_can_fit
from oddrow.large.pieces.gathering import draw_sample, opening_rows
from oddrow.large.pieces.parts import Parts
from oddrow.large.rows import RowsInPieces
from oddrow.large.runners.cluster import Cluster
from oddrow.large.scored import Scored
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.table.interpret import infer_table
from oddrow.table.model import Table
from oddrow.table.schema import Schema
from oddrow.thresholds.rules import check_request


def scan_parts(parts: Parts, plan: Plan) -> Result:
    asked = plan.detector()
    is_exact = isinstance(parts.runner, Cluster) and not plan.is_grouped and has_exact_scores(asked)
    if not is_exact:
        check_can_fit(asked, parts)
    check_request(asked.top, asked.contamination, asked.threshold)
    seed = int(asked.random_state) if isinstance(asked.random_state, Integral) else 0
    raw, rows = draw_sample(parts, parts.extent.sample_rows(parts.budget), seed)
    is_partial = raw.cells.height < rows
    sample = replace(
        plan.interpret(raw, _counters(parts, plan) if is_partial else ()), issues=(), is_part=True
    )
    detector, schema = plan.detector(sample), learn_rows(sample).schema
    is_merged = isinstance(detector, UpdatableDetector)
    listed = [
        each.name for each in schema.columns if each.kind == "text" and (is_exact or is_merged)
    ]
    if takes_census(detector):
        listed = countable_columns(schema, sample, rows)
    if is_partial and listed:
        schema = _with_all_levels(parts, Reader(schema, plan.reading), listed)
    cells, top = schema.cells(sample), detector.top
    detector.top = top and -(-top * len(sample) // rows)
    detector.fit_rows(
        Rows(schema, cells, sample), is_scan=True, population=rows if is_partial else None
    )
    detector.top = top
    plan.remember_in(detector)
    drawn = f"a random sample of {len(sample):,} rows" if is_partial else "all the rows"
    if is_exact and has_exact_scores(detector):
        scored, own_cut, sent = score_exactly(parts, detector, cells, plan.reading)
        remark = (
            f"Scores are exact over all {rows:,} rows; {sent:,} were sent between regions. "
            f"Reasons, and the fitted detector, rest on {drawn}."
        )
        cut = scored.scores.asked_cut(detector) or own_cut
        found = RowsInPieces(sample, detector, cut, scored, Reader(schema, plan.reading), own_cut)
        return Result(replace(found, remarks=(remark,), exchanged_rows=sent), plan)
    if is_merged:
        detector = _merged(parts, Judge.of(detector, plan.reading))
        drawn = f"summaries merged from {len(parts.pieces):,} pieces"
    judge = Judge.of(detector, plan.reading)
    if is_partial and takes_census(detector):
        recount(parts, judge, Rows(schema, cells, sample))
    scored = Scored.by(judge, parts)
    if asked_cut := scored.scores.asked_cut(detector):
        detector.adopt_cut(asked_cut)
        scored = replace(scored, judge=parts.runner.share(judge))
    where = (
        "On the cluster"
        if isinstance(parts.runner, Cluster)
        else f"To stay within {show_size(parts.budget)}"
    )
    remark = f"{where}, the model was fitted on {drawn}; then all {rows:,} rows were scored."
    cut, own_cut = detector.cut_, detector.default_cut_
    found = RowsInPieces(sample, detector, cut, scored, judge.reader, own_cut, remarks=(remark,))
    return Result(found, plan)


def _counters(parts: Parts, plan: Plan) -> list[str]:
    """A column that counts the rows is a run in the opening rows, but not in a sample."""
    first = next(piece for piece, span in zip(parts.pieces, parts.spans, strict=True) if span)
    opening = next(parts.runner.each(opening_rows, [(first,)]))
    columns = infer_table(opening, plan.reading).columns if opening.cells.height else ()
    return [each.name for each in columns if each.role == "identifier" and each.kind == "number"]


def _with_all_levels(parts: Parts, reader: Reader, names: list[str]) -> Schema:
    """The schema with every level of these columns, in the order that one machine would give."""
    schema, shared = reader.schema, parts.runner.share(reader)
    levels = [set(each) for each in schema.levels]
    calls = [(shared, piece, names) for piece in parts.pieces]
    for found in parts.runner.each(Reader.levels, calls, "Reading"):
        for name, own in zip(names, found, strict=True):
            levels[schema.names.index(name)].update(own)
    longest = max(map(len, levels))
    values = pl.DataFrame(
        {
            name: [*each, *[None] * (longest - len(each))]
            for name, each in zip(schema.names, levels, strict=True)
        },
        dict.fromkeys(schema.names, pl.String),
    )
    blank = replace(schema, levels=((),) * len(levels))
    return blank.with_levels_of(Table(values, values, schema.columns))


def _merged(parts: Parts, judge: Judge) -> Detector:
    shared = parts.runner.share(judge)
    calls = [(shared, piece) for piece in parts.pieces]
    summaries = (each for each in parts.runner.each(_summary, calls, "Summarising") if each)
    merged: Detector = reduce(lambda first, second: first.merge(second), summaries)
    return merged


def _summary(judge: Judge, piece: Any) -> Any:
    cells = judge.reader.cells(piece)[0]
    detector: Any = judge.detector
    return None if np.isnan(cells).all() else detector.summary_of(cells)
