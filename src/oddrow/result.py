"""What a scan found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from oddrow.arrays import Bools, Floats, Ints
from oddrow.detectors.base import Detector
from oddrow.detectors.registry import Method, method_of
from oddrow.explain.finding import Finding
from oddrow.explain.impact import impact
from oddrow.explain.rows import explain_rows
from oddrow.table.model import Issue, Table

FINDING_SCHEMA = {
    "row": pl.Int64(),
    "line": pl.Int64(),
    "label": pl.String(),
    "score": pl.Float64(),
    "columns": pl.List(pl.String),
    "values": pl.List(pl.String),
    "reason": pl.String(),
    "verdict": pl.String(),
    "evidence": pl.String(),
    "suggestion": pl.String(),
    "cause": pl.String(),
}


@dataclass(eq=False, repr=False)
class Result:
    """`scores` and `flagged` have one entry per input row, in input order; higher is stranger.

    A row with nothing to score has NaN and is not flagged. Reasons are worked out when first asked
    for. `detector` is fitted, and can score new rows or be saved.
    """

    table: Table
    detector: Detector
    scores: Floats
    _explained: dict[int, Finding] = field(default_factory=dict, init=False)

    @classmethod
    def of_fit(cls, table: Table, detector: Detector) -> "Result":
        return cls(table, detector, detector.scores_)

    @property
    def row_count(self) -> int:
        return len(self.scores)

    @cached_property
    def flagged(self) -> Bools:
        return self.scores > self.detector.threshold_

    @cached_property
    def flagged_rows(self) -> Ints:
        """Row numbers, strangest first; tied rows are in row order."""
        rows = np.flatnonzero(self.flagged)
        return rows[np.argsort(-self.scores[rows], kind="stable")]

    @property
    def method(self) -> Method:
        return method_of(self.detector)

    @property
    def threshold(self) -> float:
        return self.detector.threshold_

    @property
    def notes(self) -> list[str]:
        """The conventions that the method used, and what it could not see."""
        return self.detector.blind_spots_ + self.detector.notes_

    @cached_property
    def issues(self) -> list[Issue]:
        """Problems of the table as a whole."""
        explained = [
            row for issue in self.table.issues if issue.column is None for row in issue.rows
        ]
        unscored = np.setdiff1d(np.flatnonzero(np.isnan(self.scores)), explained)
        if not len(unscored):
            return list(self.table.issues)
        message = (
            f"{len(unscored):,} of the rows could not be scored, for want of values or of rows to "
            f"compare with (first: {self.place(int(unscored[0]))})."
        )
        rows = tuple(unscored[:100].tolist())
        return [*self.table.issues, Issue("unscored", message, count=len(unscored), rows=rows)]

    def place(self, row: int) -> str:
        """Where a person finds a row."""
        return f"row {row}" if self.table.lines is None else f"line {self.table.lines[row]}"

    def explain(self, rows: Any = None) -> list[Finding]:
        """Findings for any scored rows, flagged or not; by default, for all the flagged ones."""
        wanted = (
            self.flagged_rows
            if rows is None
            else np.arange(self.row_count)[np.atleast_1d(np.asarray(rows, int))]
        )
        new = np.setdiff1d(wanted[~np.isnan(self.scores[wanted])], list(self._explained))
        if len(new):
            found = explain_rows(self.detector, self.table, self._cells, self.scores, new)
            self._explained.update((finding.row, finding) for finding in found)
        return [self._explained[row] for row in wanted.tolist() if row in self._explained]

    @cached_property
    def findings(self) -> pl.DataFrame:
        """The flagged rows, strangest first, each with its reason and verdict."""
        records = [
            each.to_dict() | {"suggestion": _suggestion_text(each)} for each in self.explain()
        ]
        return pl.DataFrame(
            {name: [each[name] for each in records] for name in FINDING_SCHEMA}, FINDING_SCHEMA
        )

    def impact(self) -> pl.DataFrame:
        """Each numeric column's mean, median and spread, with and without the flagged rows."""
        return impact(self.table, self.flagged)

    def to_frame(self) -> pl.DataFrame:
        """Every input row as it came, with its score, flag, verdict and reason."""
        added = [
            pl.Series("score", self.scores, nan_to_null=True),
            pl.Series("flagged", self.flagged),
        ]
        order = np.argsort(self.flagged_rows)
        for name in ("verdict", "reason"):
            empty = pl.Series(name, [None], pl.String).new_from_index(0, self.row_count)
            added.append(empty.scatter(self.flagged_rows[order], self.findings[name].gather(order)))
        prefix = ""
        while any(prefix + each.name in self.table.raw.schema for each in added):
            prefix += "oddrow_"
        return self.table.raw.hstack([each.alias(prefix + each.name) for each in added])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON."""
        cut = self.detector.cut_
        return {
            "rows": self.row_count,
            "flagged": len(self.flagged_rows),
            "method": {
                "name": self.method.name,
                "score": self.method.score_meaning,
                "threshold": cut.description,
                "cut": cut.value,
                "expected_false_flags": cut.expected_false_flags,
                "notes": self.notes,
                "blind": bool(self.detector.blind_spots_),
            },
            "columns": [{"name": each.name, "role": each.role} for each in self.table.columns],
            "issues": [issue.to_dict() for issue in self.issues],
            "findings": [finding.to_dict() for finding in self.explain()],
        }

    def __repr__(self) -> str:
        return f"<oddrow.Result: {len(self.flagged_rows):,} of {self.row_count:,} rows flagged by {self.method.name}>"

    @cached_property
    def _cells(self) -> Floats:
        return self.detector.cells(self.table)


def _suggestion_text(finding: Finding) -> str | None:
    changes = (f"{name} = {value or 'empty'}" for name, value in finding.suggestions.items())
    return ", ".join(changes) or None
