"""An event in its entity's history, with the band that was expected."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from oddrow.report.figures import plots
from oddrow.report.figures.control import outline
from oddrow.report.figures.plots import BLUE, Figure, plain
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Column

# Values drawn on each side of an event: four days of hourly ones. A long event gets its own length.
AROUND = 100
MOST_POINTS = 400
BAND_COLOUR = "rgba(0,114,178,0.16)"
# A stuck value, or a record that was reached in small steps, is flagged though it lies in the band.
BAND_NAME = "expected from nearby values"


class Plottable(Protocol):
    """What a picture asks of `Result.history`."""

    @property
    def entity(self) -> str | None: ...
    @property
    def time(self) -> Column: ...
    @property
    def rows(self) -> Ints: ...
    @property
    def times(self) -> Floats: ...
    @property
    def values(self) -> Floats: ...
    @property
    def low(self) -> Floats: ...
    @property
    def high(self) -> Floats: ...


@dataclass(frozen=True)
class Episode:
    """The part of a series around an event. `places` are those of the event's rows in it."""

    series: Plottable
    time: Column
    column: Column
    places: dict[int, int]

    @classmethod
    def of(cls, series: Plottable, time: Column, column: Column, rows: list[int]) -> "Episode":
        places = np.flatnonzero(np.isin(series.rows, rows))
        own = zip(series.rows[places].tolist(), places.tolist(), strict=True)
        return cls(series, time, column, dict(own))

    def figure(self) -> Figure:
        """Its traces have their times in common, under the figure's own key `x`."""
        series, event = self.series, np.fromiter(self.places.values(), np.int64)
        reach = max(AROUND, int(np.ptp(event)))
        span = np.arange(max(event[0] - reach, 0), min(event[-1] + reach + 1, len(series.rows)))
        drawn = span[outline(series.values[span], MOST_POINTS)]
        low, high, values = (
            plots.compact(y[drawn]) for y in (series.low, series.high, series.values)
        )
        edge = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
        name = plain(series.entity or self.column.name, 40)
        line = {"line": {"width": 1.25, "color": BLUE}, "name": name, "hoverinfo": "x+y"}
        traces = [
            edge | {"y": low},
            edge | {"y": high, "fill": "tonexty", "fillcolor": BAND_COLOUR, "name": BAND_NAME},
            edge | {"y": values} | line,
        ]
        if len(event) > 1:
            marked = event[outline(series.values[event], MOST_POINTS)]
            traces.append(plots.flags(*self.points(marked), 6, name="the event", hoverinfo="x+y"))
        across = plots.thinned(plots.axis_of(self.time), len(drawn), len(span), "values")
        times = self.points(drawn)[0]
        return plots.figure(traces, across, plots.axis_of(self.column)) | {"x": times}

    def points(self, places: Any) -> tuple[list[Any], list[Any]]:
        time, moments = self.time, self.series.times[places]
        x = moments.tolist() if time.kind == "number" else plots.on_axis(time, moments)
        return x, plots.compact(self.series.values[places])
