"""Plotly figures as plain dictionaries, in one style. Building them needs no import of Plotly."""

import html
import math
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from oddrow.support.arrays import Floats
from oddrow.table.model import SECONDS_PER_DAY, Column

Figure: TypeAlias = dict[str, Any]
Part: TypeAlias = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, ORANGE, PURPLE = "#0072B2", "#D55E00", "#E69F00", "#CC79A7"
PALETTE = BLUE, VERMILION, "#009E73", ORANGE, PURPLE, "#56B4E9"
INK, GREY, PALE, GRID = "#1d2733", "#8fa0b3", "#d3dbe4", "#edf0f4"
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
# The days of the years 1 to 9999, which are all that a date axis can show.
_DAYS = (-719_162, 2_932_896)
_ZEROS = re.compile(r"(?:(?:T00:00)?:00)?\.000$")


def plain(text: object, most: int = 60) -> str:
    """Users' text for a label or a hover, where Plotly would act on tags, $...$ and %{...}."""
    words = " ".join(str(text).split())
    words = words if len(words) <= most else f"{words[: most - 1]}…"
    return html.escape(words, quote=False).replace("$", "&#36;").replace("%", "&#37;")


def compact(values: Floats) -> list[Any]:
    """Numbers with no more digits than a picture can show; a gap becomes None."""
    values = np.asarray(values, np.float64)
    is_finite = np.isfinite(values)
    if is_finite.any():
        low, high = np.percentile(values[is_finite], [25, 75], method="nearest")
        if 1e-200 < high / 2 - low / 2 < 1e200 and np.abs(values[is_finite]).max() < 1e15:
            values = values.round(min(4 - math.floor(math.log10(high - low)), 200))
    numbers = values.astype(object)
    numbers[~is_finite] = None
    return list(numbers)


def on_axis(column: Column, values: Floats) -> list[Any]:
    """A column's values for `axis_of`.

    Dates and times go as text, since Plotly moves a number into the viewer's time zone.
    """
    if column.kind not in ("date", "time"):
        return compact(values)
    milliseconds = np.rint(np.clip(values, *_DAYS) * SECONDS_PER_DAY * 1000)
    moments = np.datetime_as_string(milliseconds.astype("datetime64[ms]")).tolist()
    return [None if each == "NaT" else _ZEROS.sub("", each) for each in moments]


def axis_of(column: Column) -> Part:
    clock = {"type": "date", "tickformat": "%H:%M", "hoverformat": "%H:%M:%S"}
    return axis(column.name, **{"date": {"type": "date"}, "time": clock}.get(column.kind, {}))


def axis(title: str = "", **settings: Any) -> Part:
    look = {"automargin": True, "gridcolor": GRID, "linecolor": PALE, "zeroline": False}
    return {
        "title": {"text": plain(title, 56), "standoff": 8, "font": {"size": 13}},
        **look,
        **settings,
    }


def figure(traces: Iterable[Part], x: str | Part, y: str | Part, **layout: Any) -> Figure:
    """`x` and `y` are axes or their titles. The legend lists the traces that have names."""
    data = [{"showlegend": "name" in trace} | trace for trace in traces]
    look = {
        "xaxis": axis(x) if isinstance(x, str) else x,
        "yaxis": axis(y) if isinstance(y, str) else y,
        "font": {"family": FONT, "size": 12, "color": INK},
        "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "showlegend": any(trace["showlegend"] for trace in data),
        "hovermode": "closest",
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
    }
    return {"data": data, "layout": look | layout}


def dots(x: list[Any], y: list[Any], colour: str = GREY, size: float = 5, **more: Any) -> Part:
    marker = {"color": colour, "size": size, "opacity": 0.6 if colour in (GREY, PALE) else 1}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, **more}


def flags(x: list[Any], y: list[Any], size: float = 9, **more: Any) -> Part:
    """Flagged rows differ from the rest in shape as well as in colour."""
    edge = {"color": "white", "width": 1 if len(x) <= 60 else 0}
    marker = {
        "color": VERMILION,
        "size": size if len(x) <= 300 else 5,
        "symbol": "diamond",
        "line": edge,
    }
    return dots(x, y, **more) | {"marker": marker}


def curve(x: list[Any], y: list[Any], colour: str = BLUE, dash: str = "solid", **more: Any) -> Part:
    line = {"color": colour, "width": 2, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, **more}


def bars(x: list[Any], y: list[Any], colour: str | list[str] = GREY, **more: Any) -> Part:
    return {"type": "bar", "x": x, "y": y, "marker": {"color": colour}, **more}


def rule(along: str, value: float, label: str = "", colour: str = INK, dash: str = "dash") -> Part:
    """A shape: a line across the whole plot, at a value on the axis "x" or "y"."""
    other = "y" if along == "x" else "x"
    ends = {f"{along}0": value, f"{along}1": value, f"{other}0": 0, f"{other}1": 1}
    anchors = {"xanchor": "right", "yanchor": "bottom" if along == "y" else "top"}
    text = {"text": plain(label), "textposition": "end", "textangle": 0, **anchors}
    line = {"color": colour, "width": 1.25, "dash": dash}
    return {
        "type": "line",
        f"{other}ref": "paper",
        "line": line,
        "label": text,
        "opacity": 1,
        **ends,
    }


def remark(text: str, side: str = "right") -> Part:
    """An annotation: a few words in an upper corner."""
    place = {"x": int(side == "right"), "xanchor": side, "y": 1, "yanchor": "top", "align": side}
    look = {"showarrow": False, "font": {"size": 11}, "bgcolor": "rgba(255,255,255,0.8)"}
    return {"text": text, "xref": "paper", "yref": "paper", **place, **look}


def thinned(across: Part, drawn: int, count: int, things: str) -> Part:
    """An axis whose title says, at any zoom, that not everything is drawn."""
    note = f"<br><i>{drawn:,} of {count:,} {things} drawn, at any zoom</i>" * (drawn < count)
    return across | {"title": across["title"] | {"text": across["title"]["text"] + note}}


def to_plotly(plot: Figure) -> Any:
    import plotly.graph_objects as go

    return go.Figure(plot["data"], plot["layout"] | {"template": "none"})
