"""A control chart of one column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddrow.detectors.per_column.control_chart import WARNING, ControlChart
from oddrow.report.figures import plots
from oddrow.report.figures.plots import BLUE, INK, ORANGE, PURPLE, VERMILION, Figure
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Column

MOST_POINTS = 6000
MOST_MARKS = 2000
FEW_POINTS = 200


@dataclass(frozen=True)
class Series:
    """A column's values in the chart's order, each with its row, moment and broken rule, or 0.

    Without an `order` column, a moment is a row number. `limits` are the pairs of control limits,
    warning limits and centre lines at each value. They are level unless it `is_guided`.
    """

    column: Column
    order: Column | None
    rows: Ints
    moments: Floats
    values: Floats
    sigmas: Floats
    rules: Ints
    limits: Floats
    is_guided: bool

    @classmethod
    def of(cls, chart: ControlChart, cells: Floats, at: int, rows: Ints) -> "Series":
        """`rows` are the numbers that the rows of `cells` have in the input."""
        columns, order = chart.schema_.columns, chart.order_columns_
        sequence = chart.sequence(cells)
        sequence = sequence[~np.isnan(cells[sequence, at])]
        moments, values = rows[sequence].astype(float), cells[sequence, at]
        if len(order):
            moments = cells[sequence, order[0]] + np.nansum(cells[:, order[1:]], axis=1)[sequence]
        steady = chart.steadied(cells)
        sigmas = np.copysign(chart.cell_scores(steady)[:, at], steady[:, at] - chart.center_[at])
        reaches = np.outer([chart.threshold_, WARNING, 0], [-1, 1]).ravel()
        return cls(
            columns[at],
            columns[order[0]] if len(order) else None,
            rows[sequence],
            moments,
            values,
            np.clip(sigmas[sequence], -1e300, 1e300),
            chart.broken_rules(cells)[sequence, at],
            chart.lines(cells, at, reaches)[:, sequence].reshape(3, 2, -1),
            at in dict(chart.guides_),
        )

    def moment(self, at: int) -> str | None:
        is_known = self.order is not None and not np.isnan(self.moments[at])
        return self.order.show(float(self.moments[at])) if self.order and is_known else None

    @property
    def dated(self) -> int:
        """How many values have a moment. They come first."""
        return int(np.count_nonzero(~np.isnan(self.moments)))


def control_figure(series: Series) -> Figure:
    clock, values = series.order or Column("row", "numeric"), series.values[: series.dated]

    def points(chosen: Ints) -> tuple[list[Any], list[Any]]:
        moments = series.moments[chosen]
        x = moments.tolist() if clock.kind == "number" else plots.on_axis(clock, moments)
        return x, plots.compact(values[chosen])

    traces = [plots.curve(*points(outline(values, MOST_POINTS)), BLUE, hoverinfo="x+y")]
    traces[0]["line"]["width"] = 1
    if len(values) <= FEW_POINTS:
        traces[0] |= {"mode": "lines+markers", "marker": {"size": 5}}
    # Level lines need only their ends.
    drawn = outline(series.limits[2, 0, : series.dated], MOST_POINTS if series.is_guided else 2)
    drawn = drawn if series.is_guided else drawn[[0, -1][: len(drawn)]]
    times = points(drawn)[0]
    looks = (
        ("control limits", VERMILION, "dash"),
        ("warning limits", ORANGE, "dot"),
        ("expected" if series.is_guided else "centre", INK, "solid"),
    )
    for (name, colour, dash), pair in zip(looks, series.limits[:, :, drawn], strict=True):
        low, high = map(plots.compact, pair)
        x, y = ([*times, None, *times], [*low, None, *high]) if low != high else (times, low)
        traces.append(plots.curve(x, y, colour, dash, name=name, hoverinfo="y+name"))
        traces[-1]["line"]["width"] = 0.75 if series.is_guided else 1.5
    rules = series.rules[: series.dated]
    kinds = (
        ("completes a run", rules > 1, PURPLE, "square"),
        ("beyond a limit", rules == 1, VERMILION, "diamond"),
    )
    for name, is_marked, colour, symbol in kinds:
        if len(marked := np.flatnonzero(is_marked)):
            chosen, size = marked[outline(values[marked], MOST_MARKS)], 9 if len(marked) < 50 else 6
            mark = plots.dots(
                *points(chosen), colour, size, name=f"{name} ({len(marked):,})", hoverinfo="x+y"
            )
            mark["marker"]["symbol"] = symbol
            traces.append(mark)
    across = plots.thinned(plots.axis_of(clock), len(traces[0]["x"]), len(values), "values")
    return plots.figure(traces, across, plots.axis_of(series.column))


def outline(values: Floats, most: int) -> Ints:
    """About `most` places of a series: each stretch's lowest and highest, so no peak is lost."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(stretches)) * size
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([np.array([0, len(values) - 1]), *extremes]))
