"""The rows of a table in the order of time, entity after entity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from oddrow.checks.purposes.clock import MONTH, show_cell
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools, Floats, Ints

SEPARATOR = "\x1f"
# A time within this share of a step counts as on it: months are up to 8% off their mean length.
ON_THE_BEAT = 0.11


def moments_of(rows: Rows) -> Floats:
    """Each row's time on the table's clock, and NaN where that is not known or was set aside."""
    clock, table = rows.purposes.clock, rows.table
    if clock is None or table is None:
        return np.full(len(rows), np.nan)

    def read() -> Floats:
        moments = clock.moments(table)
        for column in rows.columns_for("time"):
            moments[np.isnan(rows.by_column[column])] = np.nan
        return moments

    return rows.remember("moments", read)


def may_come_twice(rows: Rows, moments: Floats) -> Bools:
    """Clocks go back in the small hours of a Sunday. Day 3 of the count is one."""
    hours = (moments - 3) % 7 * 24
    has_calendar = rows.purposes.has_calendar
    return np.asarray(has_calendar & (hours > 0.5) & (hours < 4))


def usual_step(gaps: Floats, has_calendar: bool) -> float:
    """The median of the gaps that are not zero. Months differ in length, but count alike."""
    gaps = gaps[gaps > 0]
    step = float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 1.0
    if not has_calendar:
        return step
    months = round(step / MONTH)
    if months and abs(step - months * MONTH) < 3:
        return months * MONTH
    return round(step * 86_400) / 86_400 if step > 1 / 1440 else step


def ticks_of(moments: Floats, step: float) -> Floats:
    """Steps since the first moment. Those that are nearly whole are made so."""
    ticks = (moments - moments.min(initial=np.inf)) / step
    whole = np.rint(ticks)
    return np.asarray(np.where(np.abs(ticks - whole) < ON_THE_BEAT, whole, ticks))


def entity_name(rows: Rows, row: int) -> str:
    assert rows.table is not None
    return ", ".join(show_cell(rows.table, name, row) for name in rows.purposes.entity)


def for_entity(rows: Rows, row: int) -> str:
    return f" for {entity_name(rows, row)}" if rows.purposes.entity else ""


def time_of(rows: Rows, row: int) -> str:
    assert rows.table is not None and rows.purposes.clock is not None
    return rows.purposes.clock.show(rows.table, row)


@dataclass(frozen=True)
class Timeline:
    """`rows` are those with a time and an entity. `entities` are positions among the `labels`."""

    rows: Ints
    entities: Ints
    moments: Floats
    labels: pl.Series

    @classmethod
    def of(cls, rows: Rows) -> "Timeline":
        return rows.remember("timeline", lambda: cls._of(rows))

    @classmethod
    def _of(cls, rows: Rows) -> "Timeline":
        moments, names = moments_of(rows), list(rows.purposes.entity)
        entities, labels = np.zeros(len(rows), np.int64), pl.Series([""])
        if names and rows.table is not None and set(names) <= set(rows.table.values.columns):
            joined = pl.concat_str(pl.all().cast(pl.String), separator=SEPARATOR)
            text = rows.table.values[names].select(joined).to_series()
            labels = text.drop_nulls().unique().sort()
            codes = text.cast(pl.Enum(labels)).to_physical().cast(pl.Int64)
            entities = codes.fill_null(-1).to_numpy()
        elif names:
            entities -= 1
        known = np.flatnonzero(np.isfinite(moments) & (entities >= 0))
        order = known[np.lexsort((moments[known], entities[known]))]
        return cls(order, entities[order], moments[order], labels)

    @cached_property
    def gaps(self) -> Floats:
        """The time since the entity's previous row, and NaN for its first."""
        gaps = np.diff(self.moments, prepend=np.nan)
        return np.where(np.diff(self.entities, prepend=-1) == 0, gaps, np.nan)

    @cached_property
    def is_repeated(self) -> Bools:
        """Which rows share their time with another of their entity."""
        return np.asarray((self.gaps == 0) | np.append(self.gaps[1:] == 0, False)[: len(self.gaps)])

    @property
    def is_series(self) -> bool:
        """Whether rows mostly have a time of their own, and a neighbour."""
        return bool(np.count_nonzero(self.gaps > 0) > 9 * np.count_nonzero(self.gaps == 0))
