"""A row among the others of its entity, in the order of time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.checks.time.history import OwnHistory
from oddrow.checks.time.memory import NO_ROW
from oddrow.checks.time.timeline import entity_name, moments_of
from oddrow.detectors.auto import Auto
from oddrow.detectors.base import Detector
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Column


@dataclass(frozen=True)
class History:
    """One column of one entity over time. The arrays have an entry for each of its values.

    Attributes
    ----------
    column : str
    entity : str or None
        None for a single series.
    time : Column
        What `times` hold. If its `kind` is "date", they are days from 1970.
    rows : ndarray of int
        Data rows, counted from 0, in the order of time.
    times, values : ndarray
    expected, low, high : ndarray
        What the neighbouring values and the cycles lead one to expect, and three standard
        deviations around that. NaN where nothing can be said.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> flow = np.arange(200) / 2 + np.random.default_rng(0).normal(size=200)
    >>> flow[120] += 25
    >>> history = oddrow.scan({"day": np.arange(200), "flow": flow}, time="day").history(120)
    >>> history.column, bool(history.values[120] > history.high[120])
    ('flow', True)
    """

    column: str
    entity: str | None
    time: Column
    rows: Ints
    times: Floats
    values: Floats
    expected: Floats
    low: Floats
    high: Floats

    def to_frame(self) -> pl.DataFrame:
        """The arrays as columns."""
        arrays = self.rows, self.times, self.values, self.expected, self.low, self.high
        names = "row", "time", "value", "expected", "low", "high"
        frame = pl.DataFrame(dict(zip(names, arrays, strict=True)), nan_to_null=True)
        if self.time.kind != "date":
            return frame
        return frame.with_columns(pl.from_epoch((pl.col("time") * 864e5).round().cast(int), "ms"))


def history_of(detector: Detector, rows: Rows, row: int, columns: list[str]) -> History | None:
    """For the first of the columns in which the row has one."""
    views = detector.scan_.views(rows) if isinstance(detector, Auto) else ()
    check, seen = next(((c, s) for c, s in views if isinstance(c, OwnHistory)), (None, rows))
    readings = (
        {seen.names[each.watch.column]: each for each in check.readings(seen)} if check else {}
    )
    for name in (name for name in columns if name in readings):
        reading = readings[name]
        if len(places := np.flatnonzero(reading.rows == row)):
            course = reading.course
            span = course.track.around(int(places[0]), len(reading.rows), len(reading.rows))
            points = span.start + np.flatnonzero(reading.rows[span] != NO_ROW)
            own, band = reading.rows[points], seen.remember(("band", name), reading.band)
            entity = entity_name(seen, row) if seen.purposes.entity else None
            time, times = _axis(seen, own)
            low, expected, high = band[:, points]
            return History(
                name, entity, time, own, times, course.track.values[points], expected, low, high
            )
    return None


def _axis(rows: Rows, own: Ints) -> tuple[Column, Floats]:
    """Years and plain numbers stay as they are written; other clocks become dates."""
    clock, table = rows.purposes.clock, rows.table
    assert clock is not None and table is not None
    name = clock.columns[0]
    if clock.hands in (("year",), ("steps",)) and table.column(name).kind != "text":
        return table.column(name), table.values[name].to_numpy()[own]
    if not clock.has_calendar:
        return table.column(name), moments_of(rows)[own] * (24 if clock.hands[0] == "hour" else 1)
    return Column(name, "date", "date"), moments_of(rows)[own]
