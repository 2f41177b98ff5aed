"""`oddrow.chart`: control charts of a table's columns of numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from oddrow.api.keywords import handed_on
from oddrow.api.scan import scan
from oddrow.checks.purposes.named import Named
from oddrow.checks.purposes.running_time import time_alone
from oddrow.detectors.per_column.control_chart import (
    EXPECTED,
    MOVING_RANGE,
    RULE_WORDS,
    WARNING,
    ControlChart,
    PerColumn,
)
from oddrow.errors import InputError
from oddrow.report.clocks import offset_notes
from oddrow.report.figures.control import Series, control_figure
from oddrow.report.figures.plots import to_plotly
from oddrow.report.issues import told_once
from oddrow.report.pages.page import Block, Grid, Section, name_of, write_page
from oddrow.review.marking import input_paths
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.arrays import Floats, Ints
from oddrow.support.docstrings import sharing_entries
from oddrow.support.files import PathLike
from oddrow.table.load import read_raw
from oddrow.table.model import Issue, Table, show_number
from oddrow.table.names import Names, find_columns, list_names
from oddrow.table.options import Spellings

MOST_CHARTS = 20
MOST_LISTED = 1000
VIOLATION_SCHEMA = {
    "column": pl.String(),
    "row": pl.Int64(),
    "line": pl.Int64(),
    "time": pl.String(),
    "value": pl.Float64(),
    "sigmas": pl.Float64(),
    "rule": pl.Int64(),
    "reason": pl.String(),
}


@dataclass(eq=False, repr=False)
class Chart:
    """The control charts that `chart` made.

    Attributes
    ----------
    limits : polars.DataFrame
        Each column's centre, sigma, and warning and control limits. Where they follow a trend or
        a cycle, these are the ones at its latest value.
    violations : polars.DataFrame
        The values that break a rule, in the order of the chart.
    result : Result
        The scan behind the chart.
    model : ControlChart
        Its fitted detector.

    Examples
    --------
    >>> import oddrow
    >>> chart = oddrow.chart({"weight": [10.1, 9.8, 10.0, 11.2, 9.9]}, center=10, sigma=0.2)
    >>> chart.violations["row"].to_list(), chart.limits["upper"][0]
    ([3], 10.6)
    """

    result: Result
    model: ControlChart

    @cached_property
    def series(self) -> dict[str, Series]:
        cells, rows = self.model.cells(self.result.table), np.arange(self.result.row_count)
        names = self.model.schema_.names
        judged = np.flatnonzero(self.model.is_judged_).tolist()
        return {names[at]: Series.of(self.model, cells, at, rows) for at in judged}

    @cached_property
    def limits(self) -> pl.DataFrame:
        """Each column's centre, sigma, and warning and control limits."""
        names = ("center", "sigma", "warning_lower", "warning_upper", "lower", "upper")
        judged = self.model.is_judged_
        lines = {
            name: np.nan_to_num(getattr(self.model, f"{name}_")[judged], nan=np.nan)
            for name in names
        }
        for at, series in enumerate(self.series.values()):
            if series.is_guided:
                (lower, upper), warnings, (center, _) = series.limits[
                    :, :, max(series.dated - 1, 0)
                ]
                latest = center, (warnings[1] - center) / WARNING, *warnings, lower, upper
                for name, value in zip(names, latest, strict=True):
                    lines[name][at] = value
        return pl.DataFrame({"column": list(self.series), **lines}).fill_nan(None)

    @cached_property
    def violations(self) -> pl.DataFrame:
        """The values that break a rule, in the order of the chart. `sigmas` has a sign."""
        lines, parts = self.result.table.lines, []
        for name, series in self.series.items():
            broken = np.flatnonzero(series.rules)
            rows, rules = series.rows[broken], series.rules[broken]
            found = (
                [name] * len(rows),
                rows,
                [None] * len(rows) if lines is None else lines[rows],
                [series.moment(at) for at in broken.tolist()],
                series.values[broken],
                series.sigmas[broken],
                rules,
                [RULE_WORDS[rule] for rule in rules.tolist()],
            )
            parts.append(
                pl.DataFrame(dict(zip(VIOLATION_SCHEMA, found, strict=True)), VIOLATION_SCHEMA)
            )
        return pl.concat(parts)

    @property
    def headline(self) -> str:
        count = len(self.result.flagged_rows)
        some, verb = f"{count:,}" if count else "None", "are" if count > 1 else "is"
        return f"{some} of {self.result.row_count:,} rows {verb} out of control"

    def plot(self, column: str | None = None) -> Any:
        """The chart of a column, by default the first, as a Plotly figure."""
        name = find_columns(0 if column is None else column, list(self.series))[0]
        return to_plotly(control_figure(self.series[name]))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for strict JSON."""
        return {
            "rows": self.result.row_count,
            "flagged": len(self.result.flagged_rows),
            "notes": self.result.notes,
            "limits": self.limits.to_dicts(),
            "issues": [issue.to_dict() for issue in self.result.issues],
            "violations": self.violations.to_dicts(),
        }

    def sections(self, most_rows: int = MOST_LISTED) -> list[Section]:
        """One for each column, in the order of `series`, and then the conventions."""
        charts = [
            Section(name, [control_figure(series), *self._account(series, limits, most_rows)])
            for (name, series), limits in zip(self.series.items(), self.limits.rows(), strict=True)
        ]
        notes = [*self.result.notes, *(issue.message for issue in told_once(self.result.issues))]
        return [*charts, Section("Notes", notes + offset_notes(self.result.table))]

    def to_html(self, path: PathLike) -> None:
        table = self.result.table
        lead = f"{name_of(table)}: a value is flagged if it is {self.result.cut.description}."
        write_page(path, self.headline, lead, self.sections(), input_paths(table))

    def __repr__(self) -> str:
        return f"<oddrow.Chart: {self.headline}>"

    def _account(self, series: Series, limits: tuple[Any, ...], most_rows: int) -> list[Block]:
        if None in limits:
            return ["The baseline holds no value of this column, so it has no limits."]
        center, sigma, *ends = (show_number(value, 6) for value in limits[1:])
        warnings = np.count_nonzero((np.abs(series.sigmas) > WARNING) & (series.rules != 1))
        lead = (
            "The limits move with the expected value. At the end: centre"
            if series.is_guided
            else "Centre"
        )
        words = (
            f"{lead} {center}, sigma {sigma}. Warning limits {ends[0]} and {ends[1]}; control "
            f"limits {ends[2]} and {ends[3]}. Values in the warning zone: {warnings:,}. "
            f"Violations: {np.count_nonzero(series.rules):,}."
        )
        starts, stops = _stretches(series.rules, series.sigmas)
        listed = [
            self._stretch(series, *ends) for ends in zip(starts[:most_rows], stops, strict=False)
        ]
        headings = "where", "when", "values", "farthest", "sigmas", "rule"
        kept = [at for at in range(len(headings)) if series.order or headings[at] != "when"]
        grid = Grid([headings[at] for at in kept], [[row[at] for at in kept] for row in listed])
        more = f"{len(listed):,} of {len(starts):,} stretches are shown; --json lists every value."
        return [words, *[grid] * bool(listed), *[more] * (len(listed) < len(starts))]

    def _stretch(self, series: Series, start: int, stop: int) -> tuple[str, ...]:
        farthest = start + int(np.abs(series.sigmas[start:stop]).argmax())
        ends = dict.fromkeys((start, stop - 1))
        return (
            " to ".join(self.result.place(int(series.rows[at])) for at in ends),
            " to ".join(dict.fromkeys(series.moment(at) or "undated" for at in ends)),
            f"{stop - start:,}",
            show_number(series.values[farthest], 6),
            f"{series.sigmas[farthest]:+.3g}",
            RULE_WORDS[int(series.rules[start])],
        )


@sharing_entries(ControlChart, scan)
def chart(
    data: Any,
    columns: Names = None,
    *,
    time: str | None = None,
    center: PerColumn = None,
    sigma: PerColumn = None,
    baseline: Any = None,
    run_rules: bool = False,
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
) -> Chart:
    """Draw a Shewhart chart of individual values for each column of numbers.

    Warning limits lie 2 sigma from the centre and control limits 3. Where a column has a trend or
    a cycle, they are drawn around its expected value.

    Parameters
    ----------
    columns : str, int or a list of them, optional
        The columns to chart, 20 at most; by default, all those of numbers.
    time : str, optional
        The column that orders the rows. By default the first column of dates with the first of
        times, and without either the order of the rows. Undated rows are judged and listed, but not
        drawn.
    center : float, list, dict or "mean", optional
        A level centre line. Giving `sigma` or `baseline` also keeps it level, at the mean.
    sigma : float, list, dict or "sd", optional
        By default the mean moving range over 1.128; "sd" is the standard deviation.
    **params
        Other keywords of `scan`, such as `ignore`, `roles` or `threshold`.

    Returns
    -------
    Chart

    Examples
    --------
    >>> import oddrow
    >>> oddrow.chart({"weight": [10.1, 9.8, 10.0, 10.5, 11.2, 9.9]}, center=10, sigma=0.2)
    <oddrow.Chart: 1 of 6 rows is out of control>
    """
    return run_chart(data, time, Plan.of("controlchart", **handed_on(locals(), "data", "time")))


def run_chart(data: Any, time: str | None, plan: Plan) -> Chart:
    raw = read_raw(data, plan.reading)
    order, charted = (find_columns(each, raw.cells.columns) for each in (time, plan.columns))
    whole = replace(plan, columns=None).interpret(raw)
    found = whole.columns
    numbers = [each.name for each in found if each.role == "numeric" and each.name not in order]
    for name in set(charted) - {each.name for each in found if each.kind == "number"}:
        raise InputError(f"{name!r} holds no numbers; chart one of {list_names(numbers)}.")
    charted = charted or numbers or [each.name for each in found if each.role == "constant"]
    if not 0 < len(charted) <= MOST_CHARTS:
        raise InputError(
            f"There are {len(charted):,} columns of numbers; name 1 to {MOST_CHARTS} with --column."
        )
    clocks = order or [each.name for each in found if each.role in ("date", "time")]
    params = _estimates(plan.params) | ({"order": order[0]} if order else {})
    plan = replace(plan, columns=charted + clocks, params=params)
    table = plan.interpret(raw)
    table = replace(table, issues=(*table.issues, *_several_series(whole)))
    model = plan.detector(table).fit(table)
    if not isinstance(model, ControlChart):
        raise InputError("A chart follows one series; split the table instead of grouping it.")
    return Chart(Result.of_fit(table, model, plan), model)


def _several_series(table: Table) -> Iterator[Issue]:
    """Their differences widen the limits, until nothing in any one of them shows."""
    scored = [each for each in table.columns if each.is_scored]
    if entity := time_alone(scored, table, Named()).entity:
        message = (
            f"The table holds a series for each {' and '.join(entity)}, and the chart mixes them. "
            "Chart one at a time, or scan the table, which judges each by its own history."
        )
        yield Issue("several_series", message)


def _estimates(params: Mapping[str, Any]) -> dict[str, Any]:
    """A chart's defaults are a quality engineer's, and those of `ControlChart` the textbook's."""
    center, sigma = params.get("center"), params.get("sigma")
    if center is None and sigma is None and params.get("baseline") is None:
        center = EXPECTED
    sigma = MOVING_RANGE if sigma is None else sigma
    for name, given, word in (("center", center, "mean"), ("sigma", sigma, "sd")):
        if isinstance(given, str) and given not in (word, EXPECTED, MOVING_RANGE):
            raise InputError(f"{name} is {given!r}; give a number, or {word}.")
    center, sigma = (
        None if isinstance(each, str) and each in ("mean", "sd") else each
        for each in (center, sigma)
    )
    return {**params, "center": center, "sigma": sigma}


def _stretches(rules: Ints, sigmas: Floats) -> tuple[list[int], list[int]]:
    """The starts and stops of runs of values that break one rule on one side."""
    kinds = rules * np.where(sigmas < 0, -1, 1)
    edges = np.flatnonzero(np.diff(kinds, prepend=0, append=0))
    is_broken = kinds[edges[:-1]] != 0
    return edges[:-1][is_broken].tolist(), edges[1:][is_broken].tolist()
