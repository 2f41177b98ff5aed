"""What a scan found."""

from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from oddrow.detectors.base import Detector
from oddrow.detectors.registry import Method, method_of
from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.export.rows import output_format
from oddrow.review.decisions import Decisions
from oddrow.review.identity import Origin
from oddrow.review.marking import Held, Review
from oddrow.scans.history import History
from oddrow.scans.plan import Plan
from oddrow.scans.rows import RowsInMemory, ScoredRows
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.model import Issue, Table
from oddrow.table.names import find_columns
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.thresholds.cut import Cut

Answer = TypeVar("Answer")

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
    "file": pl.String(),
}


def _kept_until_recut(work: Callable[["Result"], Answer]) -> Callable[["Result"], Answer]:
    @wraps(work)
    def kept(result: "Result") -> Answer:
        result._follow_cut()
        if work.__name__ not in result._answers:
            result._answers[work.__name__] = work(result)
        answer: Answer = result._answers[work.__name__]
        return answer

    return kept


class Result:
    """What `scan` or `score` found in a table.

    Reasons are worked out when first asked for, and everything follows `detector.recut`. For a
    table that was read in batches, `scores`, `flagged` and `to_frame` bring every row into
    memory, while `flagged_rows`, `frames` and `write` do not.

    Attributes
    ----------
    scores : ndarray of shape (n_rows,)
        In input order; higher is stranger. A row with nothing to score has NaN.
    flagged : ndarray of bool of shape (n_rows,)
        The rows above the cut, but for those that `decisions` accept.
    flagged_rows : ndarray of int
        Their numbers, counted from 0, strangest first.
    findings : polars.DataFrame
        The flagged rows, strangest first, each with its reason and verdict.
    issues, faults : list of Issue
        Problems of the table as a whole, and those of them that say that the data is wrong.
    blind_spots : list of str
        Why something may have gone unflagged, such as a check that needs the whole table.
    notes : list of str
        The conventions that the method used, and what it could not see.
    cut : Cut
        The `threshold` above which rows are flagged, and how it was chosen.
    detector : Detector
        Fitted; it can score new rows or be saved.
    input_index : pandas.Index or None
        The index of the data, if that came from pandas.
    table : Table
        The data as it was understood; only a sample, if it was read in batches.

    Examples
    --------
    >>> import oddrow
    >>> result = oddrow.scan({"size": [10, 11, 12, 11, 10, 95]}, "mad")
    >>> result.flagged_rows.tolist(), result.explain()[0].columns
    ([5], ('size',))
    """

    def __init__(
        self, rows: ScoredRows, plan: Plan | None = None, decisions: Decisions | None = None
    ) -> None:
        self.plan, self.decisions = plan, decisions
        self.input_index: Any = None
        self._scored_rows = rows
        self._answers: dict[str, Any] = {}

    @classmethod
    def of_fit(cls, table: Table, detector: Detector, plan: Plan | None = None) -> Self:
        """The result for the table that a detector was fitted on."""
        return cls(RowsInMemory.of(table, detector, detector.scores_), plan)

    @classmethod
    def of_scores(cls, table: Table, detector: Detector, scores: Floats) -> Self:
        """The result for another table, which the detector gave these scores."""
        return cls(RowsInMemory.of(table, detector, scores))

    @property
    def table(self) -> Table:
        return self._scored_rows.table

    @property
    def detector(self) -> Detector:
        return self._scored_rows.detector

    @property
    def row_count(self) -> int:
        return len(self._scored_rows)

    @property
    def exchanged_rows(self) -> int:
        """How many rows an exact neighbour search on a cluster sent between regions."""
        return self._scored_rows.exchanged_rows

    @property
    @_kept_until_recut
    def scores(self) -> Floats:
        return self._rows.all_scores()

    @property
    @_kept_until_recut
    def flagged(self) -> Bools:
        return self._rows.mask(self.flagged_rows)

    @property
    @_kept_until_recut
    def flagged_rows(self) -> Ints:
        """Row numbers, strangest first; tied rows are in row order."""
        rows, scores = self._rows.above_cut()
        ranked = rows[np.argsort(-scores, kind="stable")]
        return ranked[~np.isin(ranked, self.accepted_rows)]

    @property
    @_kept_until_recut
    def accepted_rows(self) -> Ints:
        """The rows above the cut that an earlier review accepted."""
        if self.decisions is None:
            return np.empty(0, np.int64)
        held = self.held
        above = np.flatnonzero(held.scores > self.threshold)
        decided = self.decisions.about(held.table, above, held.rows[above])
        return np.array([row for row, each in decided.items() if each.accepts], np.int64)

    @property
    @_kept_until_recut
    def held(self) -> Held:
        """The rows that are in memory: all, or the flagged ones and a sample."""
        return self._rows.held()

    @property
    def method(self) -> Method:
        return method_of(self.detector)

    @property
    def cut(self) -> Cut:
        return self._rows.cut

    @property
    def threshold(self) -> float:
        return self.cut.value

    @property
    def blind_spots(self) -> list[str]:
        """Why something may have gone unflagged."""
        missed = "; ".join(self._rows.missed())
        apart = f"The rows were not all read at once, so these were not checked: {missed}."
        return self.detector.blind_spots_ + [apart] * bool(missed)

    @property
    def notes(self) -> list[str]:
        """The conventions that the method used, and what it could not see."""
        notes = self.blind_spots + self.detector.notes_
        if self.decisions is not None:
            count = len(self.accepted_rows)
            notes.append(f"An earlier review accepted {count:,} of the rows above the cut.")
        return [*notes, *self._rows.remarks]

    @property
    @_kept_until_recut
    def issues(self) -> list[Issue]:
        """Problems of the table as a whole."""
        # An issue quotes cells, which a column that was left out must not show.
        left_out = {each.name for each in self.detector.schema_.inputs if each.role == "ignored"}
        issues = [issue for issue in self._rows.issues() if issue.column not in left_out]
        count, rows = self._rows.unscored(issues)
        if not count:
            return issues
        where = f" (first: {self.place(int(rows[0]))})" if len(rows) else ""
        message = (
            f"{count:,} of the rows could not be scored, for want of values or of rows to "
            f"compare with{where}."
        )
        return [*issues, Issue("unscored", message, count=count, rows=tuple(rows.tolist()))]

    @property
    def faults(self) -> list[Issue]:
        """The issues that say that the data is wrong."""
        return [issue for issue in self.issues if issue.severity == "fault"]

    def place(self, row: int) -> str:
        """Where a person finds a row: its line in a file, or else its number."""
        return self._rows.place(int(self._row_numbers(row)[0]))

    def explain(self, rows: Any = None) -> list[Finding]:
        """Findings for any scored rows, flagged or not; by default, for all the flagged ones.

        `rows` is a row number counted from 0, several of them, or a mask.
        """
        return self._rows.explain(self.flagged_rows if rows is None else self._row_numbers(rows))

    @property
    @_kept_until_recut
    def findings(self) -> pl.DataFrame:
        """The flagged rows, strangest first, each with its reason and verdict."""
        findings = self.explain()
        columns = {"suggestion": pl.Series([*map(_suggestion_text, findings)], dtype=pl.String)}
        for name in FINDING_SCHEMA.keys() - columns.keys():
            columns[name] = _series(
                [getattr(each, name) for each in findings], FINDING_SCHEMA[name]
            )
        return pl.DataFrame(columns).select(*FINDING_SCHEMA)

    def history(self, row: int, column: str | None = None) -> History | None:
        """A row's entity over time, with the expected band, by default in the column at fault.

        None unless the default scan judged that cell as part of a series.
        """
        row = int(self._row_numbers(row)[0])
        if column is not None:
            return self._rows.history(row, find_columns(column, self.table.raw.columns))
        return self._rows.history(row, [c.column for each in self.explain(row) for c in each.cells])

    def impact(self) -> pl.DataFrame:
        """Each numeric column's mean, median and spread, with and without the flagged rows."""
        return self._rows.impact(self.flagged_rows)

    def frames(self) -> Iterator[pl.DataFrame]:
        """`to_frame()`, a batch at a time."""
        return self._rows.frames(self.flagged_rows)

    def to_frame(self) -> pl.DataFrame:
        """Every input row as it came, with its score, flag, verdict and reason."""
        return pl.concat(self.frames())

    def to_pandas(self) -> Any:
        """`to_frame()` for pandas, under the index of the input, with numbers as numbers."""
        from oddrow.export.to_pandas import pandas_frame

        return pandas_frame(self.to_frame(), self.table, self.input_index)

    def write(self, path: PathLike) -> None:
        """Save `to_frame()` as .csv, .tsv, .parquet, .jsonl, .json, or .xlsx with blame marked."""
        output_format(path)
        self._rows.write(path, self.flagged_rows, self._inputs())

    def to_html(self, path: PathLike | None = None, *, command: str | None = None) -> str:
        """The report, as one page that works offline. It is also written to `path`, if given."""
        from oddrow.report.pages.scan import report_page

        page = report_page(self, command or self._call(), self._reading)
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
        origin = Origin.of(self.held.table, self._reading)
        return Review(origin, self.held, self.explain, self.decisions)

    def with_decisions(self, decisions: Decisions | PathLike) -> Self:
        """This result, without flags on the rows that a review kept or dismissed."""
        result = type(self)(self._rows, self.plan, Decisions.of(decisions))
        result.input_index = self.input_index
        return result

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
                "blind": bool(self.blind_spots),
            },
            "columns": [{"name": each.name, "role": each.role} for each in self.table.columns],
            "purposes": dict(self.detector.purposes.of),
            "issues": [issue.to_dict() for issue in self.issues],
            "findings": [finding.to_dict() for finding in self.explain()],
        }

    def __repr__(self) -> str:
        counts = f"{len(self.flagged_rows):,} of {self.row_count:,} rows"
        return f"<oddrow.Result: {counts} flagged by {self.method.name}>"

    def _repr_html_(self) -> str:
        from oddrow.report.pages.scan import notebook_view

        return notebook_view(self)

    @property
    def _rows(self) -> ScoredRows:
        self._follow_cut()
        return self._scored_rows

    @property
    def _reading(self) -> ReadOptions:
        return self.plan.reading if self.plan else DEFAULT_OPTIONS

    def _follow_cut(self) -> None:
        if (current := self._scored_rows.current()) is not self._scored_rows:
            self._scored_rows, self._answers = current, {}

    def _row_numbers(self, rows: Any) -> Ints:
        given, count = np.atleast_1d(np.asarray(rows)), self.row_count
        if given.dtype == bool and given.shape == (count,):
            return np.flatnonzero(given)
        if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
            raise InputError("Rows are given by their numbers, or by a mask over all of them.")
        if ((given >= count) | (given < -count)).any():
            raise InputError(f"The table has {count:,} rows; rows are counted from 0.")
        return given.astype(np.int64) % count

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
        return [*self._rows.files(), None if self.decisions is None else self.decisions.path]


def _series(values: list[Any], dtype: pl.DataType) -> pl.Series:
    """Polars takes lists one at a time, which is slow, so they are cut from one flat column."""
    if not isinstance(dtype, pl.List):
        return pl.Series(values, dtype=dtype)
    flat = pl.Series([item for each in values for item in each], dtype=dtype.inner)
    owners = np.repeat(np.arange(len(values)), [len(each) for each in values])
    frame = pl.DataFrame({"owner": owners, "items": flat})
    return frame.group_by("owner", maintain_order=True).agg("items")["items"]


def _suggestion_text(finding: Finding) -> str | None:
    changes = (f"{name} = {value or 'empty'}" for name, value in finding.suggestions.items())
    return ", ".join(changes) or None
