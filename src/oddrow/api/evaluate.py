"""`oddrow.evaluate`: run methods on a table without its labels, then measure them by the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oddrow.api.keywords import handed_on
from oddrow.api.lineup import Methods, plans_for
from oddrow.api.scan import scan
from oddrow.detectors.registry import method_of
from oddrow.errors import InputError
from oddrow.metrics import Labels, Metrics, measure
from oddrow.neighbors.sharing import shared_searches
from oddrow.report.figures.plots import to_plotly
from oddrow.report.pages import evaluation as evaluation_page
from oddrow.report.pages.page import Section, write_page
from oddrow.review.marking import input_paths
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.docstrings import sharing_entries
from oddrow.support.files import PathLike
from oddrow.table.formats.frames import raw_from_memory
from oddrow.table.load import read_raw
from oddrow.table.model import Table
from oddrow.table.names import Names, find_columns
from oddrow.table.options import Spellings
from oddrow.table.text import as_text


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` measured.

    Attributes
    ----------
    metrics : dict of Metrics
        By method, in the order asked for.
    results : dict of Result
        Each method's scan, with its reasons.
    labels : Labels
        The `classes`, which rows are outliers (`is_outlier`), and the `rule` that said so.

    Examples
    --------
    >>> import oddrow
    >>> evaluation = oddrow.evaluate([10, 11, 12, 13, 14, 90], [0, 0, 0, 0, 0, 1], "mad")
    >>> evaluation.metrics["mad"].roc_auc
    1.0
    """

    labels: Labels
    metrics: dict[str, Metrics]
    results: dict[str, Result]

    @property
    def summary(self) -> str:
        rows, outliers = int((self.labels.codes >= 0).sum()), int(self.labels.is_outlier.sum())
        words = [f"{outliers:,} of {rows:,} labelled rows are outliers.", self.labels.rule]
        if outliers > rows / 2:
            words.append("The outliers are the majority; if that is wrong, give --normal.")
        if unlabelled := len(self.labels.codes) - rows:
            words.append(f"Rows without a label are scored but not counted: {unlabelled:,}.")
        return " ".join(words)

    @property
    def remarks(self) -> list[str]:
        """Each method's cut, and what it could not see."""
        remarks = []
        for name, result in self.results.items():
            words = [f"{name}: {result.cut.description}.", *result.detector.blind_spots_]
            if unscored := self.metrics[name].unscored:
                words.append(f"Rows without a score rank last and count as passed: {unscored:,}.")
            remarks.append(" ".join(words))
        return remarks

    def to_frame(self) -> pl.DataFrame:
        """One row for each method."""
        rows = [{"method": name} | vars(each) for name, each in self.metrics.items()]
        names = [name for name in rows[0] if name not in ("by_class", "curves")]
        frame = pl.DataFrame({name: [row[name] for row in rows] for name in names})
        return frame.cast({pl.Null: pl.Float64})

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON."""
        labels = self.labels
        return {
            "rows": len(labels.codes),
            "unlabelled": int((labels.codes < 0).sum()),
            "outliers": int(labels.is_outlier.sum()),
            "normal": [labels.classes[at] for at in np.flatnonzero(labels.is_normal)],
            "rule": labels.rule,
            "methods": [
                {"name": name, "threshold": result.cut.description, "notes": result.notes}
                | self.metrics[name].to_dict()
                for name, result in self.results.items()
            ],
        }

    def plot(self, kind: str = "roc") -> Any:
        """The "roc" or the "precision_recall" curves, as a Plotly figure."""
        if kind not in ("roc", "precision_recall"):
            raise InputError(f"kind is {kind!r}; choose from roc, precision_recall.")
        page = evaluation_page
        draw = page.roc_figure if kind == "roc" else page.precision_recall_figure
        return to_plotly(draw(self.metrics))

    def sections(self) -> list[Section]:
        in_faults = {name: self._missed_in_faults(each) for name, each in self.results.items()}
        return evaluation_page.sections(self.metrics, self.remarks, in_faults)

    def _missed_in_faults(self, result: Result) -> int:
        rows = np.array(list({row for each in result.faults for row in each.rows}), np.int64)
        return int((self.labels.is_outlier & ~result.flagged)[rows].sum())

    def to_html(self, path: PathLike) -> None:
        """Write the tables and curves as one page that works offline."""
        table = next(iter(self.results.values())).table
        title = f"Evaluation of {Path(table.source.name).name}" if table.source else "Evaluation"
        write_page(path, title, self.summary, self.sections(), input_paths(table))

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.to_frame()}"


@sharing_entries(scan)
def evaluate(
    data: Any,
    label: Any,
    method: Methods = "auto",
    *,
    normal: Any = None,
    columns: Names = None,
    ignore: Names = None,
    by: Names = None,
    top: int | None = None,
    contamination: float | None = None,
    roles: Mapping[str, str] | None = None,
    valid: Mapping[str, Any] | None = None,
    rules: str | Sequence[str] | None = None,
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
    **params: Any,
) -> Evaluation:
    """Measure one method or several against labels, which no method gets to see.

    Outliers are the positive class. Rows without a label are scored but not counted.

    Parameters
    ----------
    label : str, int or array
        A column's name or position, or one label for each row.
    method : str, Detector or a list of them, default="auto"
        The methods to measure.
    normal : label or list of labels, optional
        The labels of normal rows; every other is an outlier's. By default the first of "normal",
        "inlier", "benign", "ok", "false", "no" and 0 that occurs, in any letter case and with or
        without a full stop. Failing that, the commonest label other than "outlier", "anomaly",
        "true" and "yes"; a tie is an error.
    **params
        Parameters of the methods. Each goes to those that have it.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import oddrow
    >>> table = {"amount": [10, 11, 12, 13, 14, 15, 16, 90, 95], "kind": ["ok"] * 7 + ["spike"] * 2}
    >>> oddrow.evaluate(table, "kind", ["mad", "zscore"]).to_frame()["tp"].to_list()
    [2, 0]
    """
    plan = Plan.of(**handed_on(locals(), "data", "label", "method", "normal"))
    given = [] if normal is None else np.ravel(np.array(normal, object)).tolist()
    return run_evaluation(data, label, method, given, plan)


def run_evaluation(
    data: Any, label: Any, methods: Methods, normal: Sequence[object], plan: Plan
) -> Evaluation:
    plans = plans_for(methods, plan)
    for name in (name for name, each in plans.items() if method_of(each.detector()).needs_labels):
        raise InputError(f"{name} learns from labels, which an evaluation hides; choose another.")
    table, cells = _split(data, label, plan)
    labels = Labels.of(as_text(cells).clone().scatter(list(table.void_rows), None), normal)
    with shared_searches():
        results = {
            name: Result.of_fit(table, each.detector(table).fit(table), each)
            for name, each in plans.items()
        }
    metrics = {name: measure(labels, each.scores, each.flagged) for name, each in results.items()}
    return Evaluation(labels, metrics, results)


def _split(data: Any, label: Any, plan: Plan) -> tuple[Table, pl.Series]:
    """The table with the label set aside, and the label's cells."""
    raw = read_raw(data, plan.reading)
    if not isinstance(label, str | int | np.integer):
        cells = raw_from_memory(label).cells
        if cells.shape != (raw.cells.height, 1):
            raise InputError(
                f"The labels have the shape {cells.shape}; "
                f"give one for each of the {raw.cells.height:,} rows."
            )
        return plan.interpret(raw), cells.to_series()
    names = raw.cells.columns
    found = find_columns(label if isinstance(label, str) else int(label), names)
    if len(found) != 1:
        raise InputError(f"The label is {label!r}; name one column.")
    if found[0] in find_columns(plan.by, names):
        raise InputError(f"Grouping by {found[0]!r} would give the label away; group by another.")
    return replace(plan, label=found[0]).interpret(raw), raw.cells[found[0]]
