"""From scored rows to findings, for any detector."""

from dataclasses import replace

import numpy as np
import polars as pl

from oddrow.detectors.base import Detector
from oddrow.detectors.comparison import Condition
from oddrow.detectors.grouped import Grouped
from oddrow.explain.blame import blamed_columns, compare
from oddrow.explain.case import Case
from oddrow.explain.finding import Finding, Peers
from oddrow.explain.reasons import reason_for
from oddrow.explain.repairs import Repair, propose_repairs
from oddrow.explain.verdicts import judge
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import Pace
from oddrow.table.model import Table
from oddrow.table.schema import Schema

CELLS_AT_ONCE = 100_000


def explain_rows(
    detector: Detector, table: Table, cells: Floats, scores: Floats, rows: Ints
) -> list[Finding]:
    """A finding for each of `rows`, in their order. They need scores, but no flags."""
    if not len(rows):
        return []
    if not isinstance(detector, Grouped):
        return _explain(detector, table, cells, scores, rows)
    found = {}
    for member, group, name, conditions in detector.parts(cells):
        wanted = np.flatnonzero(np.isin(group, rows))
        if not len(wanted):
            continue
        own_cells = cells[np.ix_(group, detector.judged_)]
        own_scores = member.score_cells(own_cells)
        for finding in _explain(member, table.take(group), own_cells, own_scores, wanted):
            row = int(group[finding.row])
            found[row] = replace(
                finding,
                row=row,
                score=float(scores[row]),
                reason=f"Among rows where {name}: {finding.reason}",
                peers=_peers(detector.schema_, conditions) + finding.peers,
            )
    return [found[row] for row in rows.tolist() if row in found]


# Differences of values near the largest float overflow, and compare correctly as infinities.
@np.errstate(over="ignore", invalid="ignore")
def _explain(
    detector: Detector, table: Table, cells: Floats, scores: Floats, rows: Ints
) -> list[Finding]:
    profile = detector.profile_ or detector.profile_of(cells, scores)
    chunks = np.array_split(rows, -(-len(rows) // max(1, CELLS_AT_ONCE // cells.shape[1])))
    findings, pace = [], Pace("Finding reasons", len(chunks))
    for done, chunk in enumerate(chunks, 1):
        cases = _cases(detector, profile, table, cells, chunk)
        repairs = _working_repairs(detector, cases, cells[chunk])
        for row, label, case, working in zip(
            chunk.tolist(), _labels(table, chunk), cases, repairs, strict=True
        ):
            judgement, first = judge(case, working), case.blamed[0]
            expected = case.expected(first)[::2]
            has_range = np.isfinite(expected).all() and not case.is_category(first)
            findings.append(
                Finding(
                    row=row,
                    line=None if table.lines is None else int(table.lines[row]),
                    label=label,
                    score=float(scores[row]),
                    columns=tuple(map(case.name, case.blamed)),
                    values=tuple(case.written),
                    reason=f"{reason_for(case)} {judgement.advice}".strip(),
                    verdict=judgement.verdict,
                    evidence=judgement.evidence,
                    cause=judgement.cause,
                    suggestions=judgement.suggestions,
                    expected=expected if has_range else None,
                    peers=_peers(case.schema, case.remark.peers if case.remark else ()),
                )
            )
        pace.reach(done)
    return findings


def _cases(
    detector: Detector, profile: Profile, table: Table, cells: Floats, rows: Ints
) -> list[Case]:
    schema, comparison = detector.schema_, compare(detector, profile, cells, rows)
    cases = []
    for at, row in enumerate(rows.tolist()):
        ranges = comparison.typical[at], comparison.low[at], comparison.high[at]
        remark = comparison.remarks[at] if comparison.remarks else None
        blamed = blamed_columns(comparison.blame[at], cells[row])
        case = Case(schema, profile, cells[row], blamed, [], *ranges, comparison.basis, remark)
        if certain := case.invalid_columns() or case.coded_columns():
            case = replace(case, blamed=certain, remark=None)
        written = [
            table.values[case.name(column)][row]
            if case.is_category(column)
            else schema.show(column, cells[row, column])
            for column in case.blamed
        ]
        cases.append(replace(case, written=written))
    return cases


def _working_repairs(detector: Detector, cases: list[Case], cells: Floats) -> list[list[Repair]]:
    """Score every proposed repair in one batch, and keep those that make the row ordinary."""
    trials = [(at, repair) for at, case in enumerate(cases) for repair in propose_repairs(case)]
    working: list[list[Repair]] = [[] for _ in cases]
    if not trials:
        return working
    mended = cells[[at for at, _ in trials]]
    for row, (_, repair) in zip(mended, trials, strict=True):
        row[list(repair.changes)] = list(repair.changes.values())
    before, after = detector.score_cells(cells), detector.score_cells(mended)
    for (at, repair), score in zip(trials, after, strict=True):
        if score <= detector.default_cut_.value and score < before[at]:
            working[at].append(repair)
    return working


def _labels(table: Table, rows: Ints) -> list[str | None]:
    for role in ("identifier", "text"):
        for column in table.columns:
            cells = table.raw[column.name]
            if (
                column.role == role
                and cells.null_count() < len(cells) / 2
                and not cells.dtype.is_nested()
            ):
                return cells.gather(rows).cast(pl.String, strict=False).str.strip_chars().to_list()
    return [None] * len(rows)


def _peers(schema: Schema, conditions: tuple[Condition, ...]) -> tuple[Peers, ...]:
    return tuple(
        Peers(schema.names[each.column], level=schema.show(each.column, each.low))
        if schema.is_category[each.column]
        else Peers(schema.names[each.column], low=each.low, high=each.high)
        for each in conditions
    )
