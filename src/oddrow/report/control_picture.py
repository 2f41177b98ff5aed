"""A control chart of one column."""

from typing import Any

import numpy as np

from oddrow.arrays import Floats, Ints
from oddrow.detectors.control_chart import ControlChart
from oddrow.report import plots
from oddrow.report.plots import BLUE, INK, ORANGE, VERMILION, Figure

MOST_POINTS = 6000
MOST_MARKS = 2000


def control_figure(chart: ControlChart, cells: Floats, column: int, rows: Ints) -> Figure:
    """`rows` are the numbers that the rows of `cells` have in the input."""
    schema, order = chart.schema_, chart.order_columns_
    moments = np.nansum(cells[:, order], axis=1) if len(order) else rows.astype(float)
    if len(order):
        moments[np.isnan(cells[:, order[0]])] = np.nan
    sequence = chart.sequence(cells)
    sequence = sequence[~np.isnan(moments[sequence] + cells[sequence, column])]
    moments, values = moments[sequence], cells[sequence, column]

    def points(chosen: Ints) -> tuple[list[Any], list[Any]]:
        x = (
            plots.on_axis(schema.columns[order[0]], moments[chosen])
            if len(order)
            else moments[chosen].tolist()
        )
        return x, plots.compact(values[chosen])

    line = plots.curve(*points(outline(values, MOST_POINTS)), BLUE, hoverinfo="x+y")
    line["line"]["width"] = 1.5 if len(values) <= 300 else 1
    if len(values) <= 300:
        line |= {"mode": "lines+markers", "marker": {"size": 5}}
    traces = [line]
    broken = chart.broken_rules(cells)[sequence, column]
    for name, is_marked in (("completes a run", broken > 1), ("beyond a limit", broken == 1)):
        marked = np.flatnonzero(is_marked)
        if len(marked):
            chosen = marked[outline(values[marked], MOST_MARKS)]
            traces.append(
                plots.flags(*points(chosen), name=f"{name} ({len(marked):,})", hoverinfo="x+y")
            )
            traces[-1]["marker"]["line"]["width"] = 1 if len(marked) < 100 else 0
            traces[-1]["marker"]["size"] = 9 if len(marked) < 100 else 5
        if len(marked) and broken[marked[0]] > 1:
            traces[-1]["marker"] |= {"color": ORANGE, "symbol": "square"}
    ends = points(np.array([0, -1]))[0] if len(values) else []
    limits = (
        ("control limits", VERMILION, "dash", chart.lower_, chart.upper_),
        ("warning limits", ORANGE, "dot", chart.warning_lower_, chart.warning_upper_),
        ("centre", INK, "solid", chart.center_, chart.center_),
    )
    for name, colour, dash, lower, upper in limits:
        low, high = plots.compact(np.array([lower[column], upper[column]]))
        x, y = [*ends, None, *ends], [low, low, None, high, high]
        traces.append(plots.curve(x, y, colour, dash, name=name, hoverinfo="y+name"))
        traces[-1]["line"]["width"] = 1.25
    across = plots.axis_of(schema.columns[order[0]]) if len(order) else plots.axis("row")
    return plots.figure(traces, across, plots.axis_of(schema.columns[column]))


def outline(values: Floats, most: int) -> Ints:
    """About `most` places of a series: the lowest and highest of each stretch, so no peak is lost."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(stretches)) * size
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], *extremes]))
