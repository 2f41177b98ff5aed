"""What a scan found."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from oddrow.detectors.base import Detector
from oddrow.detectors.registry import Method, method_of
from oddrow.explain.finding import Finding
from oddrow.explain.impact import impact
from oddrow.explain.rows import explain_rows
from oddrow.export.rows import annotate, output_format, write_rows
from oddrow.review.decisions import Decisions
from oddrow.review.identity import Origin
from oddrow.review.marking import Held, Review, input_paths
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.model import Issue, Table
from oddrow.table.options import DEFAULT_OPTIONS
from oddrow.thresholds.cut import Cut

if TYPE_CHECKING:
    from oddrow.scans.plan import Plan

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
    for. `detector` is fitted, and can score new rows or be saved. A row that `decisions` accept
    keeps its score and is not flagged.
    """

    table: Table
    detector: Detector
    scores: Floats
    plan: "Plan | None" = field(default=None, kw_only=True)
    decisions: Decisions | None = field(default=None, kw_only=True)
    _explained: dict[int, Finding] = field(default_factory=dict, init=False)

    @classmethod
    def of_fit(cls, table: Table, detector: Detector, plan: "Plan | None" = None) -> "Result":
        return cls(table, detector, detector.scores_, plan=plan)

    @property
    def row_count(self) -> int:
        return len(self.scores)

    @cached_property
    def flagged(self) -> Bools:
        flagged = self.scores > self.threshold
        flagged[self.accepted_rows] = False
        return flagged

    @cached_property
    def accepted_rows(self) -> Ints:
        """The rows above the cut that an earlier review accepted."""
        if self.decisions is None:
            return np.empty(0, np.int64)
        held = self.held
        above = np.flatnonzero(held.scores > self.threshold)
        decided = self.decisions.about(held.table, above, held.rows[above])
        return np.array([row for row, each in decided.items() if each.accepts], np.int64)

    @cached_property
    def held(self) -> Held:
        return Held(self.table, self.scores, np.arange(self.row_count))

    @cached_property
    def flagged_rows(self) -> Ints:
        """Row numbers, strangest first; tied rows are in row order."""
        rows = np.flatnonzero(self.flagged)
        return rows[np.argsort(-self.scores[rows], kind="stable")]

    @property
    def method(self) -> Method:
        return method_of(self.detector)

    @property
    def cut(self) -> Cut:
        return self.detector.cut_

    @property
    def threshold(self) -> float:
        return self.cut.value

    @property
    def notes(self) -> list[str]:
        """The conventions that the method used, and what it could not see."""
        notes = self.detector.blind_spots_ + self.detector.notes_
        if self.decisions is not None:
            count = len(self.accepted_rows)
            notes.append(f"An earlier review accepted {count:,} of the rows above the cut.")
        return notes

    @cached_property
    def issues(self) -> list[Issue]:
        """Problems of the table as a whole."""
        issues = self._of_columns_in_play(self.table.issues)
        explained = [row for issue in issues if issue.column is None for row in issue.rows]
        unscored = np.setdiff1d(np.flatnonzero(np.isnan(self.scores)), explained)
        if not len(unscored):
            return issues
        message = (
            f"{len(unscored):,} of the rows could not be scored, for want of values or of rows to "
            f"compare with (first: {self.place(int(unscored[0]))})."
        )
        rows = tuple(unscored[:100].tolist())
        return [*issues, Issue("unscored", message, count=len(unscored), rows=rows)]

    @property
    def faults(self) -> list[Issue]:
        """The issues that say that the data is wrong."""
        return [issue for issue in self.issues if issue.severity == "fault"]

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
        calibrate = getattr(self.detector, "p_values_of", None)
        p_values = calibrate and calibrate(self.scores)
        return annotate(self.table.raw, self.scores, self.flagged, self.explain(), p_values)

    def write(self, path: PathLike) -> None:
        """Save `to_frame()` as .csv, .tsv, .parquet, .jsonl, .json, or .xlsx with blame marked."""
        output_format(path)
        blamed = {finding.row: finding.columns for finding in self.explain()}
        write_rows(self.to_frame(), path, self.table, self._inputs(), blamed)

    def to_html(self, path: PathLike | None = None, *, command: str | None = None) -> str:
        """The report, as one page that works offline. It is also written to `path`, if given."""
        from oddrow.report.pages.scan import report_page

        page = report_page(self, command or self._call())
        if path is not None:
            with atomic_write(path, self._inputs()) as stream:
                stream.write(page.encode(errors="replace"))
        return page

    def plot(
        self, kind: str = "scores", *, row: int | None = None, column: str | None = None
    ) -> Any:
        """A picture of the report for Plotly: "scores", "map", "method", a row or a column."""
        from oddrow.report.pages.summary import one_figure

        return one_figure(self, kind, row, column)

    def review(self) -> Decisions:
        """Decisions to fill in, as in `result.review().drop(7).keep([3, 9], "checked")`."""
        origin = Origin.of(self.held.table, self.plan.reading if self.plan else DEFAULT_OPTIONS)
        return Review(origin, self.held, self.explain, self.decisions)

    def with_decisions(self, decisions: Decisions | PathLike) -> Self:
        """This result, without flags on the rows that a review kept or dismissed."""
        return replace(self, decisions=Decisions.of(decisions))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON."""
        cut = self.cut
        return {
            "rows": self.row_count,
            "flagged": len(self.flagged_rows),
            "accepted": len(self.accepted_rows),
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
        counts = f"{len(self.flagged_rows):,} of {self.row_count:,} rows"
        return f"<oddrow.Result: {counts} flagged by {self.method.name}>"

    def _repr_html_(self) -> str:
        from oddrow.report.pages.scan import notebook_view

        return notebook_view(self)

    def _of_columns_in_play(self, issues: Iterable[Issue]) -> list[Issue]:
        """An issue quotes cells, which a column that was left out must not show."""
        left_out = {each.name for each in self.detector.schema_.inputs if each.role == "ignored"}
        return [issue for issue in issues if issue.column not in left_out]

    def _call(self) -> str:
        """The Python that gives this result."""
        data = repr(self.table.source.name) if self.table.source else "table"
        if self.plan is None:
            return f"oddrow.scan({data}, oddrow.{self.detector!r})"
        given = vars(self.plan) | dict(self.plan.params) | vars(self.plan.reading)
        defaults = vars(type(self.plan)()) | vars(DEFAULT_OPTIONS)
        keywords = [
            f"{name}={'oddrow.' * isinstance(value, Detector)}{value!r}"
            for name, value in given.items()
            if name not in ("params", "reading") and repr(value) != repr(defaults.get(name, ...))
        ]
        return f"oddrow.scan({', '.join([data, *keywords])})"

    def _inputs(self) -> list[Path | None]:
        return [*input_paths(self.table), None if self.decisions is None else self.decisions.path]

    @cached_property
    def _cells(self) -> Floats:
        return self.detector.cells(self.table)


def _suggestion_text(finding: Finding) -> str | None:
    changes = (f"{name} = {value or 'empty'}" for name, value in finding.suggestions.items())
    return ", ".join(changes) or None
