"""What moves on with time, so that later rows are not odd for being later."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from oddrow.checks.base import Check
from oddrow.checks.purposes.running_time import names_a_time
from oddrow.checks.purposes.vocabulary import vocabulary, words
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.time.eras import eras_of
from oddrow.checks.time.far_moments import reach_beyond
from oddrow.checks.time.timeline import Timeline, moments_of
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require_indices

# A column moves if its eras differ by this many standard deviations, beyond what chance gives.
MOVING, BY_CHANCE = 0.5, 5.0
# It may move on this many times as fast as it has, but an amount no more than 30-fold.
HASTE, LARGEST_GROWTH = 2.0, float(np.log(30))
# A label that so many rows of an absorbed batch hold is no longer new.
WELCOMING_ROWS = 3
DELIVERIES = vocabulary("batch run export file load version snapshot source extract")


@dataclass(frozen=True)
class Movement:
    """A column's range, and how far its level has `moved`. All are logarithms if `in_logs`."""

    column: int
    in_logs: bool
    low: float
    high: float
    center: float
    spread: float
    moved: float

    @classmethod
    def fit(cls, rows: Rows, column: int) -> "Movement | None":
        ordered = rows.ordered(column)
        if not len(ordered):
            return None
        in_logs = bool(ordered[0] > 0) and rows.schema.columns[column].kind == "number"
        ends = np.quantile(ordered, [0.002, 0.02, 0.5, 0.98, 0.998], method="nearest")
        low, least, center, most, high = np.log(ends) if in_logs else ends.clip(-1e150, 1e150)
        draft = cls(column, in_logs, low, high, center, 0.0, 0.0)
        values = draft.values(rows).clip(least, most)
        spread, eras = float(np.nanstd(values)), eras_of(rows)
        if len(eras) == 1:
            return replace(draft, spread=spread)
        if rows.purposes.entity:
            values = _within_entities(rows, values)
        parts = (values[era] for era in eras)
        filled = [own for part in parts if len(own := part[~np.isnan(part)])]
        moved = float(np.ptp([each.mean() for each in filled] or [0]))
        needed = MOVING + BY_CHANCE * np.sqrt(len(filled) / len(ordered)) / 2
        is_moving = moved > needed * (np.nanstd(values) if rows.purposes.entity else spread) > 0
        return replace(draft, spread=spread, moved=moved * is_moving)

    def values(self, rows: Rows) -> Floats:
        return rows.logs(self.column) if self.in_logs else rows.by_column[self.column]

    def allows(self, rows: Rows, spans: Floats) -> Bools:
        """`spans` is the time since the last known row, over that which the known rows cover."""
        reach = self.moved * HASTE * (0.25 + spans) + self.spread
        if self.in_logs:
            reach = np.minimum(reach, LARGEST_GROWTH)
        values = self.values(rows)
        return np.asarray((values >= self.low - reach) & (values <= self.high + reach))

    def updated(self, rows: Rows) -> "Movement":
        """A few odd rows must not widen it, and a few rows show no change of level."""
        values = self.values(rows)
        if not len(values := values[~np.isnan(values)]):
            return self
        low, center, high = np.quantile(values, [0.05, 0.5, 0.95], method="nearest").tolist()
        change = abs(center - self.center)
        is_clear = len(values) > 4 and change > self.spread * (
            MOVING + BY_CHANCE / len(values) ** 0.5
        )
        if not (is_clear or (self.moved and self.allows(rows, np.ones(1)).mean() > 0.5)):
            return self
        low, high = min(self.low, low), max(self.high, high)
        return replace(self, low=low, high=high, moved=max(self.moved, change))

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)


@dataclass(frozen=True)
class Drift(Check):
    """It flags nothing, and vouches for cells of the rows that come after `since`.

    Rows are known from `first` to `last`. `renewing` columns keep getting new values, as serial
    numbers do, and `welcome` holds the labels that are on the rise or that updates have brought.
    """

    movements: tuple[Movement, ...]
    renewing: tuple[int, ...]
    first: float
    since: float
    last: float
    welcome: dict[str, tuple[str, ...]] = field(default_factory=dict)

    name = "drift"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows = study.rows
        if rows.table is None:
            return None
        known = moments_of(rows)[~np.isnan(moments_of(rows))]
        first, last = (float(known.min()), float(known.max())) if len(known) else (-np.inf, -np.inf)
        numbers = np.flatnonzero(~rows.schema.is_category).tolist()
        movements = rows.for_each(lambda column: Movement.fit(rows, column), numbers)
        renewing = (column for column in range(len(rows.names)) if _renews(rows, column))
        rising = {
            rows.names[at]: _rising(rows, at)
            for at in np.flatnonzero(rows.schema.is_category).tolist()
        }
        welcome = {name: labels for name, labels in rising.items() if labels}
        return cls(tuple(filter(None, movements)), tuple(renewing), first, last, last, welcome)

    def updated(self, rows: Rows) -> Self:
        welcome = dict(self.welcome)
        for column in set(np.flatnonzero(rows.schema.is_category).tolist()) - set(self.renewing):
            name = rows.names[column]
            if (text := rows.text(name)) is not None:
                counts = text.filter(_is_new(rows, column)).rename("label").value_counts()
                common = counts.filter(pl.col("count") >= WELCOMING_ROWS)["label"]
                if labels := sorted({*common, *welcome.get(name, ())}):
                    welcome[name] = tuple(labels)
        last = float(np.fmax.reduce(moments_of(rows), initial=self.last))
        movements = tuple(each.updated(rows) for each in self.movements)
        return replace(self, movements=movements, last=last, welcome=welcome)

    def vouches_for(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        is_later, spans = np.ones(len(rows), bool), np.zeros(len(rows))
        if self.since > -np.inf:
            moments = moments_of(rows)
            is_later = moments > self.since
            spans = np.maximum(moments - self.last, 0) / ((self.last - self.first) or 1)
        if not is_later.any():
            return
        for each in self.movements:
            values = rows.by_column[each.column]
            if each.column in self.renewing:
                is_date = rows.schema.columns[each.column].kind == "date"
                is_near = np.abs(values - each.high) < reach_beyond(0, 0) if is_date else True
                yield np.flatnonzero(is_later & is_near), each.column
            elif each.moved:
                yield np.flatnonzero(is_later & each.allows(rows, spans)), each.column
        for column in np.flatnonzero(rows.schema.is_category).tolist():
            name, text = rows.names[column], rows.text(rows.names[column])
            if column in self.renewing:
                yield np.flatnonzero(is_later & _is_new(rows, column)), column
            elif name in self.welcome and text is not None:
                yield (
                    np.flatnonzero(
                        is_later & text.is_in(self.welcome[name]).fill_null(False).to_numpy()
                    ),
                    column,
                )


def _is_new(rows: Rows, column: int) -> Bools:
    return np.asarray(rows.by_column[column] == len(rows.schema.levels[column]))


def _rising(rows: Rows, column: int) -> tuple[str, ...]:
    """The labels that are far commoner in the latest era than in all the rows."""
    codes, levels = rows.by_column[column], rows.schema.levels[column]
    latest = eras_of(rows)[-1]
    ever, lately = (
        np.bincount(own[own < len(levels)].astype(np.int64), minlength=len(levels))
        for own in (codes, codes[latest])
    )
    usual = ever * len(latest) / len(rows)
    is_rising = (lately > 2 * usual) & (lately > usual + BY_CHANCE * np.sqrt(usual))
    return tuple(levels[at] for at in np.flatnonzero(is_rising & (lately >= WELCOMING_ROWS)))


def _renews(rows: Rows, column: int) -> bool:
    """Times and entities do, and so does a label or a code whose latest values are mostly new."""
    name, described, eras = rows.names[column], rows.schema.columns[column], eras_of(rows)
    purpose = rows.purposes.of.get(name)
    if purpose == "time" or name in rows.purposes.entity:
        return True
    if described.role == "constant":
        is_named = names_a_time(name) or not DELIVERIES.isdisjoint(words(name))
        return is_named or described.kind == "date"
    if purpose not in ("category", "code") or len(eras) < 3:
        return False
    values = rows.by_column[column]
    latest = values[eras[-1]][~np.isnan(values[eras[-1]])]
    return bool(len(latest) and np.isin(latest, values[np.concatenate(eras[:-1])]).mean() < 0.5)


def _within_entities(rows: Rows, values: Floats) -> Floats:
    timeline, centred = Timeline.of(rows), np.full(len(values), np.nan)
    own = values[timeline.rows]
    sums, counts = (
        np.bincount(timeline.entities, each) for each in (np.nan_to_num(own), ~np.isnan(own))
    )
    centred[timeline.rows] = own - (sums / np.maximum(counts, 1))[timeline.entities]
    return centred if counts.any() else values
