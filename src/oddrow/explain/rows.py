"""From scored rows to findings, for any detector."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from oddrow.checks.declared import declared_evidence
from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.numbers.codes import Codes
from oddrow.checks.rows import Rows
from oddrow.checks.surprise import surprise_cut
from oddrow.detectors.base import Detector
from oddrow.detectors.grouped import Grouped
from oddrow.explain.backdrop import Backdrop
from oddrow.explain.case import Case, cases_in
from oddrow.explain.comparisons import compared_evidence
from oddrow.explain.finding import CellFinding, Finding
from oddrow.explain.labels import CellTexts, row_labels
from oddrow.explain.ordinary import Ordinary
from oddrow.explain.verdicts import Judgement, judge
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import Pace

CELLS_AT_ONCE = 100_000
# A row's reason quotes every likely error, and other cells up to this many in all.
QUOTED_CELLS = 2


def explain_rows(detector: Detector, rows: Rows, scores: Floats, wanted: Ints) -> list[Finding]:
    """A finding for each of the wanted rows, in their order. They need scores, but no flags."""
    if not len(wanted):
        return []
    if not isinstance(detector, Grouped):
        return _Explainer(detector, rows, scores).explain(wanted)
    found = {}
    for member, group, name, peers in detector.parts(rows.cells):
        if not len(own_wanted := np.flatnonzero(np.isin(group, wanted))):
            continue
        own = detector.judged(rows, group)
        for finding in _Explainer(member, own, member.score_rows(own)).explain(own_wanted):
            row, among = int(group[finding.row]), f"Among rows where {name}: "
            found[row] = replace(
                finding,
                row=row,
                score=float(scores[row]),
                reason=among + finding.reason,
                cells=tuple(replace(cell, reason=among + cell.reason) for cell in finding.cells),
                twin=None if finding.twin is None else int(group[finding.twin]),
                peers=peers + finding.peers,
            )
    return [found[row] for row in wanted.tolist() if row in found]


@dataclass(frozen=True)
class _Explainer:
    detector: Detector
    rows: Rows
    scores: Floats

    @cached_property
    def profile(self) -> Profile:
        return self.detector.profile_ or self.detector.profile_of(self.rows, self.scores)

    @cached_property
    def ordinary(self) -> Ordinary:
        return Ordinary(self.rows.schema, self.profile, self.detector.purposes, self.rows.cells)

    # Differences of values near the largest float overflow, and compare correctly as infinities.
    @np.errstate(over="ignore", invalid="ignore")
    def explain(self, wanted: Ints) -> list[Finding]:
        step = max(1, CELLS_AT_ONCE // max(len(self.rows.names), 1))
        findings: list[Finding] = []
        pace = Pace("Finding reasons", len(wanted))
        for start in range(0, len(wanted), step):
            findings += self._findings(wanted[start : start + step])
            pace.reach(len(findings))
        return findings

    def _findings(self, wanted: Ints) -> Iterator[Finding]:
        evidence: dict[int, list[Evidence]] = defaultdict(list)
        defence: dict[tuple[int, str], tuple[str, ...]] = defaultdict(tuple)
        for each in (
            *declared_evidence(self.rows, wanted),
            *self.detector.evidence(self.rows, wanted),
        ):
            if isinstance(each, Defence):
                defence[each.row, each.column] += each.by
            else:
                evidence[each.row].append(each)
        for source in (Codes(1.0).evidence, self._compared):
            if len(others := np.array([row for row in wanted.tolist() if row not in evidence])):
                for each in source(self.rows, others):
                    evidence[each.row].append(each)
        assert self.rows.table is not None
        cut = surprise_cut(self.detector.population_)
        labels = row_labels(self.rows.table, self.detector.purposes, wanted)
        texts, cells = CellTexts(self.rows, wanted), self.rows.cells[wanted]
        backdrops = map(partial(Backdrop, self.ordinary), cells, self.ordinary.standings(cells))
        for row, label, backdrop in zip(wanted.tolist(), labels, backdrops, strict=True):
            cases = cases_in(evidence.pop(row), cut)
            is_alone = (
                len(cases) < 2
                or sum(backdrop.measured(case.column) is not None for case in cases) < 2
            )
            judged = [
                (case, judge(case, backdrop, defence.get((row, case.column), ()), is_alone))
                for case in cases
            ]
            judged.sort(key=lambda pair: pair[1].verdict != "likely_error")
            yield self._finding(row, label, judged, texts)

    def _compared(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        return compared_evidence(self.detector, self.profile, rows, wanted)

    def _finding(
        self, row: int, label: str | None, judged: list[tuple[Case, Judgement]], texts: CellTexts
    ) -> Finding:
        cells = self._cells(row, judged, texts)
        case, judgement = judged[0]
        evidence, suspect = case.lead
        partners = [other.column for other in evidence.suspects]
        given = [name for each, _ in judged for name in each.lead.evidence.compared]
        columns = tuple(
            dict.fromkeys([*(cell.column for cell in cells), *case.rivals, *partners, *given])
        )
        quoted = (
            cell.reason
            for at, cell in enumerate(cells)
            if at < QUOTED_CELLS or cell.verdict == "likely_error"
        )
        expected = suspect.expected and (suspect.expected.low, suspect.expected.high)
        assert self.rows.table is not None
        lines, files = self.rows.table.lines, self.rows.table.files
        return Finding(
            row=row,
            line=None if lines is None else int(lines[row]),
            file=None if files is None else files[row],
            label=label,
            score=float(self.scores[row]),
            columns=columns,
            values=tuple(texts.of(row, name) for name in columns),
            reason=" ".join(dict.fromkeys(quoted)),
            verdict=judgement.verdict,
            evidence=judgement.evidence,
            cause=judgement.cause,
            suggestions={
                cell.column: cell.suggestion for cell in cells if cell.suggestion is not None
            },
            cells=cells,
            twin=evidence.twin,
            event=evidence.event,
            expected=expected if expected and all(map(math.isfinite, expected)) else None,
            peers=evidence.peers,
        )

    def _cells(
        self, row: int, judged: list[tuple[Case, Judgement]], texts: CellTexts
    ) -> tuple[CellFinding, ...]:
        """A repair of two cells speaks for both."""
        cells: dict[str, CellFinding] = {}
        for case, judgement in judged:
            evidence, suspect = case.lead
            written = texts.of(row, case.column)
            reason = (
                f"{case.column} is {written}; {suspect.expectation}. {judgement.advice}".strip()
            )
            for name in dict.fromkeys([case.column, *judgement.suggestions]):
                if name not in cells:
                    value = texts.of(row, name)
                    suggestion = judgement.suggestions.get(name)
                    cells[name] = CellFinding(
                        name, value, evidence.check, judgement.verdict, reason, suggestion
                    )
        return tuple(cells.values())
