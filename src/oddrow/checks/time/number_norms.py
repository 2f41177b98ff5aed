"""A column of numbers that sticks, changes its unit or moves as a whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddrow.checks.purposes.running_time import names_a_time
from oddrow.checks.rows import Rows
from oddrow.checks.time.eras import MOST_ERAS, by_moment, count_moments, eras_of
from oddrow.checks.time.norms import (
    FEWEST_VALUES,
    REMEMBERED_ROWS,
    Change,
    Norm,
)
from oddrow.checks.time.swings import Swings
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_shape
from oddrow.table.model import Severity, show_number

STANDARD_ERRORS = 5.0
LEVELS = np.linspace(0, 1, 41)
LOW, MEDIAN, HIGH = 10, 20, 30
# A change of size is another unit from this factor, and this many times the largest between eras.
UNIT_FACTOR, WANDERINGS = 4.0, 1.5
# A move of this share of the interquartile range is worth a note.
NOTED_MOVE = 0.5
# It is a break if it leaves the recent range, by this many times the largest move between eras.
SUDDEN_STEPS = 6
# An update outweighs the earlier rows only with this many moments, since one may be a Sunday.
REMEMBERED_MOMENTS = 7


@dataclass(frozen=True)
class NumberNorm(Norm):
    """`quantiles` are those of the latest era, and `sizes` of the logarithms of its sizes.

    From one era to the next the median has moved by up to `step`, and that of the sizes by up to
    `wander`. Over all eras, the latter has moved by `swing`. Shorter stretches have strayed
    by `brief_steps` and `brief_wanders`.
    """

    quantiles: Floats
    sizes: Floats
    step: float
    wander: float
    swing: float
    brief_steps: Swings
    brief_wanders: Swings

    @classmethod
    def of(cls, plain: Norm, eras: list[Floats], rows: Rows) -> "NumberNorm":
        brief_steps = brief_wanders = Swings()
        if len(eras) > 1:
            with np.errstate(divide="ignore"):
                brief_steps = _swings(rows, eras)
                brief_wanders = _swings(rows, [np.log(np.abs(each)) for each in eras])
        eras = [own for each in eras if len(own := each[~np.isnan(each)])]
        medians = np.array([np.median(each.clip(-1e150, 1e150)) for each in eras])
        sizes = np.array(
            [float(np.median(own)) for each in eras if len(own := _sizes(each))] or [0.0]
        )
        step, wander = (float(np.abs(np.diff(each)).max(initial=0)) for each in (medians, sizes))
        quantiles = _quantiles(eras[-1]), _quantiles(_sizes(eras[-1]))
        return cls(
            **vars(plain),
            quantiles=quantiles[0],
            sizes=quantiles[1],
            step=step,
            wander=wander,
            swing=float(np.ptp(sizes)),
            brief_steps=brief_steps,
            brief_wanders=brief_wanders,
        )

    def updated(self, rows: Rows) -> Norm:
        values = rows.by_column[self.column][eras_of(rows, REMEMBERED_ROWS)[-1]]
        values = values[~np.isnan(values)]
        weight = min(len(values) / min(self.rows, REMEMBERED_ROWS), 1)
        if len(self.brief_steps.lows) > 1:
            weight = min(weight, count_moments(rows) / REMEMBERED_MOMENTS)
        quantiles = _blend(self.quantiles, _quantiles(values), weight)
        sizes = _blend(self.sizes, _quantiles(_sizes(values)), weight)
        step = max(self.step, abs(quantiles[MEDIAN] - self.quantiles[MEDIAN]))
        newer = replace(self, quantiles=quantiles, sizes=sizes, step=float(step))
        return replace(newer, filled=super().updated(rows).filled)

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        is_whole = (rows.ordered(self.column) % 1 == 0).all()
        is_calendar = names_a_time(rows.names[self.column]) and is_whole and self.step
        # A month or an hour moves on with the time, and is the same throughout a short batch.
        if is_calendar and len(rows) <= 2 * self.rows:
            return
        if change := self._stuck(rows) or (not is_calendar and self._changed(rows, is_later)):
            yield change

    def _changed(self, rows: Rows, is_later: bool) -> Change | None:
        """A break is judged where the batch begins, since a trend goes on within it."""
        values, ordered = rows.by_column[self.column], rows.ordered(self.column)
        cells = np.flatnonzero(~np.isnan(values))
        first = eras_of(rows, min(self.rows, REMEMBERED_ROWS))[0]
        first = first[~np.isnan(values[first])]
        # A batch that begins at night is judged as a whole.
        if len(first) < FEWEST_VALUES or self._may_mislead(rows, first):
            first = cells
        head, moments = values[first], count_moments(rows, first)
        purpose = rows.purposes.of.get(rows.names[self.column])
        is_label = purpose == "code" or _is_next_run(ordered, self.quantiles[-1])
        kind = "moved"
        severity: Severity = "fault"
        if not is_label and (text := self._unit(head, moments, is_later)):
            kind = "changed_unit"
        elif purpose == "code" and np.mean(ordered % 1 != 0) > 0.5:
            kind, text = "changed_type", "has fractions, and used to hold codes"
        elif text := self._move(rows, first, is_later) or self._move(rows, cells, is_later):
            now, old = _quantiles(head), self.quantiles
            is_apart = now[LOW] > old[-1] or now[HIGH] < old[0]
            change = now[MEDIAN] - old[MEDIAN]
            is_sudden = abs(change) > SUDDEN_STEPS * self.step
            is_sudden &= not self.brief_steps.cover(change, moments)
            severity = "fault" if is_apart and is_sudden and not is_label else "note"
        else:
            return None
        return self._change(rows, kind, text, severity, cells)._replace(has_moved=True)

    def _may_mislead(self, rows: Rows, first: Ints) -> bool:
        """Whether so short a stretch has strayed by as much as another unit would."""
        moments, factor = count_moments(rows, first), math.log(UNIT_FACTOR)
        growth = self._growth(rows.by_column[self.column][first])
        return abs(growth) > factor and self.brief_wanders.cover(growth, moments)

    def _growth(self, values: Floats) -> float:
        return float(_quantiles(_sizes(values))[MEDIAN] - self.sizes[MEDIAN])

    def _unit(self, values: Floats, moments: int, is_later: bool) -> str | None:
        sizes, growth = _quantiles(_sizes(values)), self._growth(values)
        doubt = min(_width(sizes), _width(self.sizes)) * self._error(values)
        usual = WANDERINGS * self.wander if is_later else 2 * self.swing
        if not abs(growth) > max(math.log(UNIT_FACTOR), doubt, usual):
            return None
        if self.brief_wanders.cover(growth, moments):
            return None
        factor = show_number(float(f"{math.exp(min(abs(growth), 700)):.2g}"))
        way = "larger" if growth > 0 else "smaller"
        return f"is about {factor} times {way} than before, as if in another unit"

    def _move(self, rows: Rows, among: Ints, is_later: bool) -> str | None:
        """A trend may go on at its pace, and earlier rows may be where it was."""
        values = rows.by_column[self.column][among]
        now, old = _quantiles(values), self.quantiles
        width = max(_width(old), _width(now)) or (old[-1] - old[0])
        eras = max((1 + len(values) / self.rows) / 2, 1) if is_later else MOST_ERAS
        usual = max(max(NOTED_MOVE, self._error(values)) * width, WANDERINGS * self.step * eras)
        change = now[MEDIAN] - old[MEDIAN]
        if not abs(change) > usual or self.brief_steps.cover(change, count_moments(rows, among)):
            return None
        shown = [show_number(each[MEDIAN]) for each in (now, old)]
        return f"has moved as a whole: its median is {shown[0]}, and was {shown[1]}"

    def _error(self, values: Floats) -> float:
        """Of a difference of medians, in interquartile ranges."""
        return STANDARD_ERRORS * math.sqrt(1 / len(values) + 1 / self.rows)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape(LEVELS.shape, self.quantiles, self.sizes)


def _swings(rows: Rows, eras: list[Floats]) -> Swings:
    are_known = [np.abs(each) < 1e150 for each in eras]
    known = [np.where(is_known, each, 0) for each, is_known in zip(eras, are_known, strict=True)]
    sums = by_moment(rows, known, np.add)
    counts = by_moment(rows, [each.astype(float) for each in are_known], np.add)
    return Swings.of([sum_[n > 0] / n[n > 0] for sum_, n in zip(sums, counts, strict=True)])


def _is_next_run(ordered: Floats, highest: float) -> bool:
    """Whole numbers that carry on, without many gaps, from the earlier ones."""
    distinct = np.unique(ordered)
    is_run = not (distinct % 1).any() and 2 * len(distinct) > np.ptp(distinct) > FEWEST_VALUES
    return bool(is_run and distinct[0] >= highest)


def _sizes(values: Floats) -> Floats:
    return np.asarray(np.log(np.abs(values[values != 0])))


def _quantiles(values: Floats) -> Floats:
    if not len(values):
        return np.full(len(LEVELS), np.nan)
    ordered = np.sort(values).clip(-1e150, 1e150)
    # The outermost values may be the very outliers.
    return np.asarray(ordered[np.rint(LEVELS.clip(0.005, 0.995) * (len(ordered) - 1)).astype(int)])


def _width(quantiles: Floats) -> float:
    return float(quantiles[HIGH] - quantiles[LOW])


def _blend(old: Floats, new: Floats, weight: float) -> Floats:
    """The quantiles of a mixture."""
    if np.isnan(old).any() or np.isnan(new).any():
        return old if np.isnan(new).any() else new
    weights = np.repeat([1 - weight, weight], len(old))
    return np.asarray(
        np.quantile(np.append(old, new), LEVELS, weights=weights, method="inverted_cdf")
    )
