"""What one column has lately been like, and how a whole batch can depart from that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oddrow.checks.purposes.running_time import names_a_time
from oddrow.checks.rows import Rows
from oddrow.checks.time.eras import MOST_ERAS, eras_of
from oddrow.checks.time.timeline import moments_of
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require, require_indices, require_shape
from oddrow.table.model import Issue, Severity, show_number
from oddrow.table.names import list_names

# A change is reported if chance would give it in fewer batches than this.
BY_CHANCE = 1e-5
STANDARD_ERRORS = 5.0
FEWEST_VALUES = 5
LEVELS = np.linspace(0, 1, 41)
LOW, MEDIAN, HIGH = 10, 20, 30
# An update outweighs the earlier rows once it has this many.
REMEMBERED_ROWS = 300
STUCK_SHARE = 0.95
# A change of size is another unit from this factor, and this many times the largest between eras.
UNIT_FACTOR, WANDERINGS = 4.0, 1.5
# A move of this share of the interquartile range is worth a note.
NOTED_MOVE = 0.5
# It is a break if it leaves the recent range, by this many times the largest move between eras.
SUDDEN_STEPS = 6
# With more labels than this, a column names things rather than sorts them.
MANY_LABELS = 20
# A category has flooded if it gains this share of all rows, and doubles.
FLOOD = 0.3
COMMON_SHARE = 0.02


class Change(NamedTuple):
    """`cells` are the rows whose cell it accounts for. If the column `has_moved`, its values can
    still be judged among themselves.
    """

    issue: Issue
    column: int
    cells: Ints
    has_moved: bool = False


@dataclass(frozen=True)
class Norm:
    """`filled` is the least share of an era that had a value, of about `rows` rows. `ties` is the
    chance that two rows agree or, if it `is_per_moment` (the same in all rows of one), two moments.
    """

    column: int
    rows: int
    filled: float
    ties: float
    is_per_moment: bool

    @staticmethod
    def fit(rows: Rows, column: int) -> "Norm":
        values, eras = rows.by_column[column], eras_of(rows)
        filled = min(float(np.mean(~np.isnan(values[era]))) for era in eras)
        plain = Norm(column, len(eras[-1]), filled, *_ties(rows, column))
        eras = [era[~np.isnan(values[era])] for era in eras]
        if not (parts := [values[era] for era in eras if len(era)]):
            return plain
        if rows.schema.columns[column].kind == "text":
            return LabelNorm.of(plain, parts, len(rows.schema.levels[column]))
        is_time = rows.purposes.of.get(rows.names[column]) in ("time", "entity")
        is_number = rows.schema.columns[column].kind == "number"
        return NumberNorm.of(plain, parts) if is_number and not is_time else plain

    def changes(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        """`is_later` is false for a batch that overlaps the known rows in time."""
        assert rows.table is not None
        name, count = rows.names[self.column], len(rows) - len(rows.table.void_rows)
        held = rows.table.values[name].count()
        filled = self.filled * self.rows / (self.rows + 1)
        if held < 0.7 * filled * count and _chance(held, count, filled) < BY_CHANCE:
            yield self._emptied(rows, held, count)
            if held < FEWEST_VALUES:
                return
        values = rows.ordered(self.column)
        if len(values) >= FEWEST_VALUES and type(self) is not Norm:
            is_constant = rows.schema.columns[self.column].role == "constant"
            yield from (
                self._renamed(rows, values) if is_constant else self._of_values(rows, is_later)
            )

    def updated(self, rows: Rows) -> "Norm":
        weight = min(len(rows) / REMEMBERED_ROWS, 1)
        filled = float(np.mean(~np.isnan(rows.by_column[self.column])))
        return replace(self, filled=self.filled + weight * (filled - self.filled))

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        return iter(())

    def _emptied(self, rows: Rows, held: int, count: int) -> Change:
        assert rows.table is not None
        name, kind = rows.names[self.column], rows.schema.columns[self.column].kind
        is_unreadable = rows.table.unreadable.get(name)
        gaps = np.flatnonzero(rows.table.values[name].is_null())
        if is_unreadable is not None and 2 * np.count_nonzero(is_unreadable) > len(gaps):
            text = f"has changed type: {np.count_nonzero(is_unreadable):,} cells hold no {kind}"
            return self._change(rows, "changed_type", text, "fault", gaps)
        now = f"is filled in only {held:,} of {count:,} rows" if held else "has arrived empty"
        severity: Severity = "fault" if held < self.filled * count / 2 else "note"
        text = f"{now}; it used to be filled in {self.filled:.0%} or more"
        return self._change(rows, "emptied", text, severity, gaps)

    def _renamed(self, rows: Rows, values: Floats) -> Iterator[Change]:
        """A column with one value in each file may well have another in the next."""
        if values[0] == values[-1]:
            yield Change(Issue("", ""), self.column, np.arange(len(rows)))

    def _stuck(self, rows: Rows) -> Change | None:
        values = rows.ordered(self.column)
        value = values[len(values) // 2]
        same = int(np.count_nonzero(values == value))
        is_stuck = same >= (STUCK_SHARE if self.ties < 0.5 else 1) * len(values)
        tries = len(np.unique(moments_of(rows))) if self.is_per_moment else len(values)
        if not is_stuck or _chance(len(values) - same, tries - 1, 1 - self.ties) > BY_CHANCE:
            return None
        text = f"is stuck at {rows.show(self.column, value)} in {same:,} rows; it used to vary"
        cells = np.flatnonzero(rows.by_column[self.column] == value)
        return self._change(rows, "stuck", text, "fault", cells)

    def _change(self, rows: Rows, kind: str, text: str, severity: Severity, cells: Ints) -> Change:
        """The issue lists no rows, as it is about the batch."""
        name = rows.names[self.column]
        issue = Issue(kind, f"{name} {text}.", name, count=len(cells), severity=severity)
        return Change(issue, self.column, cells)

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require(0 <= self.filled <= 1 and 0 <= self.ties <= 1 and self.rows > 0)


@dataclass(frozen=True)
class NumberNorm(Norm):
    """`quantiles` are those of the latest era, and `sizes` of the logarithms of its sizes.

    From one era to the next the median has moved by up to `step`, and that of the sizes by up to
    `wander`. Over all eras, the latter has moved by `swing`.
    """

    quantiles: Floats
    sizes: Floats
    step: float
    wander: float
    swing: float

    @classmethod
    def of(cls, plain: Norm, eras: list[Floats]) -> "NumberNorm":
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
        )

    def updated(self, rows: Rows) -> Norm:
        values = rows.by_column[self.column][eras_of(rows, REMEMBERED_ROWS)[-1]]
        values = values[~np.isnan(values)]
        weight = min(len(values) / min(self.rows, REMEMBERED_ROWS), 1)
        quantiles = _blend(self.quantiles, _quantiles(values), weight)
        sizes = _blend(self.sizes, _quantiles(_sizes(values)), weight)
        step = max(self.step, abs(quantiles[MEDIAN] - self.quantiles[MEDIAN]))
        newer = replace(self, quantiles=quantiles, sizes=sizes, step=float(step))
        return replace(newer, filled=super().updated(rows).filled)

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        name = rows.names[self.column]
        if names_a_time(name) and (rows.ordered(self.column) % 1 == 0).all() and self.step:
            return
        if change := self._stuck(rows) or self._changed(rows, is_later):
            yield change

    def _changed(self, rows: Rows, is_later: bool) -> Change | None:
        """A break is judged where the batch begins, since a trend goes on within it."""
        values, ordered = rows.by_column[self.column], rows.ordered(self.column)
        head = values[eras_of(rows, min(self.rows, REMEMBERED_ROWS))[0]]
        head = head[~np.isnan(head)]
        head = head if len(head) >= FEWEST_VALUES else ordered
        purpose = rows.purposes.of.get(rows.names[self.column])
        is_label = purpose == "code" or _is_next_run(ordered, self.quantiles[-1])
        kind = "moved"
        severity: Severity = "fault"
        if not is_label and (text := self._unit(head, is_later)):
            kind = "changed_unit"
        elif purpose == "code" and np.mean(ordered % 1 != 0) > 0.5:
            kind, text = "changed_type", "has fractions, and used to hold codes"
        elif text := self._move(head, is_later) or self._move(ordered, is_later):
            now, old = _quantiles(head), self.quantiles
            is_apart = now[LOW] > old[-1] or now[HIGH] < old[0]
            is_sudden = abs(now[MEDIAN] - old[MEDIAN]) > SUDDEN_STEPS * self.step
            severity = "fault" if is_apart and is_sudden and not is_label else "note"
        else:
            return None
        cells = np.flatnonzero(~np.isnan(values))
        return self._change(rows, kind, text, severity, cells)._replace(has_moved=True)

    def _unit(self, values: Floats, is_later: bool) -> str | None:
        sizes = _quantiles(_sizes(values))
        growth = sizes[MEDIAN] - self.sizes[MEDIAN]
        doubt = min(_width(sizes), _width(self.sizes)) * self._error(values)
        usual = WANDERINGS * self.wander if is_later else 2 * self.swing
        if not abs(growth) > max(math.log(UNIT_FACTOR), doubt, usual):
            return None
        factor = show_number(float(f"{math.exp(min(abs(growth), 700)):.2g}"))
        way = "larger" if growth > 0 else "smaller"
        return f"is about {factor} times {way} than before, as if in another unit"

    def _move(self, values: Floats, is_later: bool) -> str | None:
        """A trend may go on at its pace, and earlier rows may be where it was."""
        now, old = _quantiles(values), self.quantiles
        width = max(_width(old), _width(now)) or (old[-1] - old[0])
        eras = max((1 + len(values) / self.rows) / 2, 1) if is_later else MOST_ERAS
        usual = max(max(NOTED_MOVE, self._error(values)) * width, WANDERINGS * self.step * eras)
        if not abs(now[MEDIAN] - old[MEDIAN]) > usual:
            return None
        shown = [show_number(each[MEDIAN]) for each in (now, old)]
        return f"has moved as a whole: its median is {shown[0]}, and was {shown[1]}"

    def _error(self, values: Floats) -> float:
        """Of a difference of medians, in interquartile ranges."""
        return STANDARD_ERRORS * math.sqrt(1 / len(values) + 1 / self.rows)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape(LEVELS.shape, self.quantiles, self.sizes)


@dataclass(frozen=True)
class LabelNorm(Norm):
    """The `least` and the `most` that each level has held of an era. The last is for new ones."""

    least: Floats
    most: Floats

    @classmethod
    def of(cls, plain: Norm, eras: list[Floats], levels: int) -> "LabelNorm":
        shares = np.array([_shares(each, levels) for each in eras])
        return cls(**vars(plain), least=shares.min(axis=0), most=shares.max(axis=0))

    def updated(self, rows: Rows) -> Norm:
        values = rows.ordered(self.column)
        if len(values) < REMEMBERED_ROWS / 10:
            return self
        shares = _shares(values, len(self.least) - 1)
        least, most = np.minimum(self.least, shares), np.maximum(self.most, shares)
        return replace(self, least=least, most=most, filled=super().updated(rows).filled)

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        values, levels = rows.ordered(self.column), rows.schema.levels[self.column]
        shares, count = _shares(values, len(self.least) - 1), len(values)
        # A weekday, say, is the same throughout a day's batch.
        follows_time = self.is_per_moment or names_a_time(rows.names[self.column])
        is_steady = not follows_time and self.least.sum() > 0.5
        if shares[-1]:
            yield from self._newcomers(rows, float(shares[-1]), is_steady)
        if follows_time or shares[-1] > 0.5:
            return
        top = int((shares - self.most)[:-1].argmax())
        share, most = float(shares[top]), float(self.most[top])
        absent = np.flatnonzero((shares == 0) & (self.least > COMMON_SHARE))
        absent = absent[(1 - self.least[absent]) ** count < BY_CHANCE]
        is_flood = share > max(2 * most, most + FLOOD)
        if is_flood and _chance(round((1 - share) * count), count, 1 - most) < BY_CHANCE:
            text = f"is {levels[top]!r} in {share:.0%} of the rows; that was {most:.0%} at most"
            cells = np.flatnonzero(rows.by_column[self.column] == top)
            yield self._change(rows, "flooded", text, "fault" if is_steady else "note", cells)
        elif len(absent) and is_steady:
            labels = list_names([levels[at] for at in absent.tolist()])
            text = f"is never {labels}; {self.least[absent].sum():.0%} of the rows or more were"
            yield self._change(rows, "vanished", text, "fault", np.empty(0, np.int64))

    def _newcomers(self, rows: Rows, share: float, is_steady: bool) -> Iterator[Change]:
        """Where most labels are new they are serial numbers, or the feed has changed."""
        text = rows.text(rows.names[self.column])
        assert text is not None
        cells = np.flatnonzero(rows.by_column[self.column] >= len(self.least) - 1)
        labels = text.gather(cells).rename("label")
        counts = labels.value_counts().sort("count", "label", descending=[True, False])
        is_serial = (
            len(self.least) > MANY_LABELS and len(cells) >= FEWEST_VALUES and share > COMMON_SHARE
        )
        if not is_serial and share <= 0.5:
            counts = counts.filter(counts["count"] >= FEWEST_VALUES)
            cells = cells[labels.is_in(counts["label"].implode()).to_numpy()]
        if len(cells):
            is_broken = share > max(0.5, 2 * self.most[-1]) and is_steady and not is_serial
            said = (
                f"has new values in {len(cells):,} rows: {list_names(counts['label'].to_list(), 3)}"
            )
            yield self._change(rows, "new_labels", said, "fault" if is_broken else "note", cells)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((len(self.least),), self.least, self.most)


def _ties(rows: Rows, column: int) -> tuple[float, bool]:
    """In the latest era. Neighbours in time may agree more often than any two rows."""
    era = eras_of(rows, REMEMBERED_ROWS)[-1]
    era = era[~np.isnan(rows.by_column[column][era])]
    values, moments = rows.by_column[column][era], moments_of(rows)[era]
    if len(values) < 2:
        return 1.0, False
    commonest = float((np.unique(values, return_counts=True)[1].max() + 1) / (len(values) + 1))
    if np.isnan(moments).any():
        return commonest, False
    firsts = np.flatnonzero(np.diff(moments, prepend=-np.inf))
    lows, highs = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    if np.mean(lows == highs) < STUCK_SHARE or len(firsts) < 2:
        return commonest, False
    unchanged = (np.count_nonzero(np.diff(lows) == 0) + 1) / len(firsts)
    return max(commonest, unchanged), 2 * len(firsts) <= len(values)


def _chance(found: int, tries: int, share: float) -> float:
    """At most the chance of so few successes (Chernoff's bound)."""
    seen = found / max(tries, 1)
    if seen >= share:
        return 1.0
    share = min(share, 1 - 1e-9)
    distance = (1 - seen) * math.log((1 - seen) / (1 - share))
    return math.exp(-tries * (distance + (seen and seen * math.log(seen / share))))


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


def _shares(codes: Floats, levels: int) -> Floats:
    return np.asarray(
        np.bincount(codes.clip(max=levels).astype(np.int64), minlength=levels + 1) / len(codes)
    )
