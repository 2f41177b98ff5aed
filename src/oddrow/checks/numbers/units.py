"""Part of a column in another unit: a second population that one factor lays onto the first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.numbers.crowds import is_explained
from oddrow.checks.numbers.signs import MOST_SLIPS
from oddrow.checks.purposes.vocabulary import unit_factors, unit_offsets
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.space.precision import MOST_DECIMALS, decimals_of
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices
from oddrow.table.model import Issue, Remedy, show_number

POWERS_OF_TEN = (10.0, 100.0, 1e3, 1e6)
# Populations this many times apart are seldom natural, so that less evidence will do.
GROSS = 99.0
# A population of its own has a name or two. A copy of the bulk in more groups is their other unit.
MOST_KINDS = 2
# Where more values than this are negative, sizes near zero are nothing special.
NEGATIVE_SHARE = 0.1
# Fewer rows than this are flagged one by one.
FEWEST_ROWS = 5
# From this many rows on, the shape of a crowd tells whether it is a copy of the bulk; from the
# second, beyond doubt.
TELLING_ROWS, PLAIN_ROWS = 12, 50
# In logarithms, the two populations are apart by this share of the factor, and of the bulk's width;
# and by this many of the usual steps between the outermost values on either side.
LEAST_GAP, GAP_STEPS = 0.3, 6.0
# A gap of this many widths of the bulk is a sign by itself.
WIDE_GAP = 0.8
# A crowd with less than this share of the bulk's width is no part of it in any unit.
NARROWEST = 0.01
# Some column of some table is bound to have a gap that is likelier than this: (narrow, wide).
CHANCE_GAPS = 1e-6, 1e-3
# Kolmogorov's distance between two samples of one population exceeds this, over the root of their
# effective size, once in 1,000 times; and real populations differ a little anyway.
KOLMOGOROV, LEEWAY = 1.95, 0.05


@dataclass(frozen=True)
class OtherUnit:
    """Values whose size lies from `low` to `high` are `factor` times what the others would be.

    Negative ones count if the column `is_signed`; otherwise they are wrong in any unit. The
    `offset` has been added to them too, as for degrees Fahrenheit.
    """

    column: int
    low: float
    high: float
    factor: float
    units: str | None
    decimals: int
    is_certain: bool
    is_signed: bool
    offset: float = 0.0

    def holders(self, rows: Rows) -> Ints:
        values = rows.by_column[self.column]
        sizes = np.abs(values) if self.is_signed else values
        return np.flatnonzero((sizes >= self.low) & (sizes <= self.high))

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)


@dataclass(frozen=True)
class MixedUnits(Check):
    found: tuple[OtherUnit, ...]

    name = "units"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample, found = study.sample, []
        for column in sample.columns_for("measurement", "count"):
            for unit, is_copy in _other_units(sample, column):
                members = np.isin(np.arange(len(sample)), unit.holders(sample))
                is_gross = bool(unit.offset) or not 1 / GROSS < unit.factor < GROSS
                kinds = MOST_KINDS if is_gross and is_copy else math.inf
                if not is_explained(sample, column, members, study.rng(), is_gross, kinds):
                    found.append(unit)
        return cls(tuple(found)) if found else None

    def issues(self, rows: Rows) -> Iterator[Issue]:
        for unit in self.found:
            if len(holders := unit.holders(rows)):
                yield _issue(unit, rows, holders)

    def set_aside(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        return ((unit.holders(rows), unit.column) for unit in self.found)


class _Match(NamedTuple):
    """Logarithms from `low` to `high`, less `shift`, lie on the bulk. The best sorts first.

    Unless it `is_plain`, the two may be true populations of a wide column, and get no remedy.
    """

    has_other_shape: bool
    rows_left: int
    distance: float
    low: float
    high: float
    shift: float
    units: str | None
    is_plain: bool
    gap: tuple[float, float]


def _other_units(sample: Rows, column: int) -> Iterator[tuple[OtherUnit, bool]]:
    """Each with whether its values have the very shape of the bulk."""
    described, ordered = sample.schema.columns[column], sample.ordered(column)
    logs = np.log(np.abs(ordered[ordered != 0]))
    if described.kind != "number" or len(logs) < 5 * FEWEST_ROWS:
        return
    if shifted := _shifted_unit(sample, column):
        yield shifted, True
        return
    if (ordered < 0).sum() > NEGATIVE_SHARE * len(ordered):
        return
    logs.sort(kind="stable")
    named = unit_factors(described.name, described.unit).items()
    factors = [*((None, each) for each in POWERS_OF_TEN), *named]
    found = sorted(_matches(logs, factors), key=lambda each: each[:3])
    matches = [each for each in found if _has_clear_gap(each, found, logs)]
    while matches:
        best = matches[0]
        rivals = [each for each in matches if each.low < best.high and best.low < each.high]
        matches = [each for each in matches if each not in rivals]
        low, high = math.exp(best.low), math.exp(best.high)
        others = ordered[(np.abs(ordered) < low) | (np.abs(ordered) > high)]
        factor, decimals = float(f"{math.exp(best.shift):.12g}"), decimals_of(skim(others, 200))
        is_certain = sum(each.has_other_shape == best.has_other_shape for each in rivals) == 1
        is_certain &= best.is_plain
        is_signed = bool((ordered < 0).sum() > MOST_SLIPS)
        unit = OtherUnit(column, low, high, factor, best.units, decimals, is_certain, is_signed)
        yield unit, not best.has_other_shape


def _has_clear_gap(match: _Match, matches: list[_Match], logs: Floats) -> bool:
    """Values on the way to the bulk, unless in a unit of their own, show errors of many sizes."""
    between = _between(logs, *match.gap)
    for each in matches:
        between = between[(between < each.low) | (between > each.high)]
    return len(between) <= MOST_SLIPS + len(_between(logs, match.low, match.high)) / 10


def _shifted_unit(sample: Rows, column: int) -> OtherUnit | None:
    """A crowd beyond a gap that is wider than the bulk, and that a conversion lays onto it."""
    ordered, conversions = sample.ordered(column), unit_offsets(sample.names[column])
    if not conversions:
        return None
    at = FEWEST_ROWS + int(np.diff(ordered[FEWEST_ROWS - 1 : 1 - FEWEST_ROWS]).argmax())
    crowd, bulk = sorted((ordered[:at], ordered[at:]), key=len)
    least, most = bulk[1], bulk[-2]
    if ordered[at] - ordered[at - 1] < WIDE_GAP * (most - least):
        return None
    for units, factor, offset in conversions:
        ends = np.array([least, most]) + np.array([-1, 1]) * (most - least)
        low, high = (ends * factor + offset).tolist()
        held = _between(crowd, low, high)
        if len(held) < max(FEWEST_ROWS, len(crowd) - MOST_SLIPS) or len(np.unique(held)) < 3:
            continue
        mended = (np.median(held) - offset) / factor
        is_central = np.quantile(bulk, 0.1) <= mended <= np.quantile(bulk, 0.9)
        if is_central and not len(_between(bulk, low, high)):
            decimals = decimals_of(skim(bulk, 200))
            return OtherUnit(column, low, high, factor, units, decimals, True, False, offset)
    return None


def _matches(logs: Floats, factors: list[tuple[str | None, float]]) -> Iterator[_Match]:
    """Cut the sorted logarithms at their gaps, and lay each outer run onto the middle one."""
    inner = logs[FEWEST_ROWS - 1], logs[-FEWEST_ROWS]
    middle, steps = logs[len(logs) // 2], np.diff(logs)
    for units, factor in factors:
        size = math.log(factor)
        edges = [_gap(logs, steps, middle, shift, inner) for shift in (-size, size)]
        if edges == [None, None]:
            continue
        bulk = _between(logs, edges[0] or middle - size / 2, edges[1] or middle + size / 2)
        for edge, shift in zip(edges, (-size, size), strict=True):
            if edge is None or len(bulk) < len(logs) / 2:
                continue
            least, most = bulk[[1 + len(bulk) // 500, -2 - len(bulk) // 500]]
            margin = (most - least) / 2 + 0.05 * size
            low, high = least + shift - margin, most + shift + margin
            low, high = (max(low, edge), high) if shift > 0 else (low, min(high, edge))
            crowd = _between(logs, low, high)
            # A value or two that many rows hold are codes or levels, and tell nothing of a unit.
            if len(crowd) < FEWEST_ROWS or np.count_nonzero(np.diff(crowd)) < 2:
                continue
            if crowd[-1] - crowd[0] < NARROWEST * (most - least):
                continue
            # A run that goes on past the bulk's copy is a long tail, or errors of many sizes.
            beyond = (high, high + margin) if shift > 0 else (low - margin, low)
            if len(_between(logs, *beyond)) > 1 + len(crowd) / 10:
                continue
            apart = crowd[0] - bulk[-1] if shift > 0 else bulk[0] - crowd[-1]
            widths = apart / max(most - least, 1e-9)
            if _chance_of_gap(logs, crowd, shift) > CHANCE_GAPS[bool(widths > WIDE_GAP)]:
                continue
            distance = _distance(crowd - shift, bulk)
            is_copy = distance < KOLMOGOROV * math.sqrt(1 / len(crowd) + 1 / len(bulk)) + LEEWAY
            # A run of rows need not have the bulk's shape, so any two of these signs will do.
            signs = (
                factor > GROSS or bool(units and is_copy),
                widths > WIDE_GAP,
                is_copy and len(crowd) >= TELLING_ROWS,
            )
            if widths > LEAST_GAP and sum(map(bool, signs)) >= 2:
                left = len(logs) - len(crowd)
                is_plain = bool(widths > WIDE_GAP or units or len(crowd) >= PLAIN_ROWS)
                ends = float(low), float(high)
                gap = (most + margin, crowd[0]) if shift > 0 else (crowd[-1], least - margin)
                yield _Match(not is_copy, left, distance, *ends, shift, units, is_plain, gap)


def _gap(
    logs: Floats, steps: Floats, middle: float, shift: float, inner: tuple[float, float]
) -> float | None:
    """The middle of the widest gap on the way from the median to its shifted copy, if it is one."""
    low, high = sorted((middle, middle + shift))
    start, stop = np.searchsorted(logs, [max(low, inner[0]), min(high, inner[1])])
    start = max(start - (shift < 0), FEWEST_ROWS - 1)
    if stop <= start:
        return None
    at = start + int(steps[start:stop].argmax())
    if steps[at] < LEAST_GAP * abs(shift):
        return None
    beside = np.concatenate(
        [steps[:at][steps[:at] > 0][-4:], steps[at + 1 :][steps[at + 1 :] > 0][:4]]
    )
    if len(beside) < 4 or steps[at] < GAP_STEPS * np.median(beside):
        return None
    return float(logs[at] + steps[at] / 2)


def _chance_of_gap(logs: Floats, crowd: Floats, shift: float) -> float:
    """That a tail, as dense as the crowd or denser, would leave its way to the bulk so empty.

    One value may lie in the gap, as a slip of its own.
    """
    others = logs[logs < crowd[0]][-2:] if shift > 0 else logs[logs > crowd[-1]][:2]
    width = crowd[-1] - crowd[0]
    return float((width / np.ptp([*others, crowd[0], crowd[-1]])) ** len(crowd))


def _between(ordered: Floats, low: float, high: float) -> Floats:
    return ordered[np.searchsorted(ordered, low) : np.searchsorted(ordered, high, "right")]


def _distance(crowd: Floats, bulk: Floats) -> float:
    """Kolmogorov's, for sorted samples, with a little give for values that were rounded."""
    below = np.searchsorted(bulk, crowd - 0.005) / len(bulk)
    above = np.searchsorted(bulk, crowd + 0.005) / len(bulk)
    shares = np.arange(len(crowd) + 1) / len(crowd)
    return float(max((below - shares[:-1]).max(), (shares[1:] - above).max()))


def _issue(unit: OtherUnit, rows: Rows, holders: Ints) -> Issue:
    name, values = rows.names[unit.column], rows.by_column[unit.column, holders]
    is_large = unit.factor > 1
    factor = show_number(unit.factor if is_large else 1 / unit.factor, 7)
    these = f"{len(holders):,} value{'s' * (len(holders) > 1)}"
    low, high = (rows.show(unit.column, end, 6) for end in (values.min(), values.max()))
    done = f"{'divided' if is_large else 'multiplied'} by {factor}"
    task = f"{'divide' if is_large else 'multiply'} these {these} by {factor}"
    if unit.offset:
        done, task = "converted", f"convert these {these} to the others' unit"
    message = (
        f"{name}: {these}, from {low} to {high}, would match the others if {done}. That looks like "
        + (f"a mix of {unit.units}." if unit.units else "another unit.")
    )
    remedy = None
    if unit.is_certain:
        mended = (values - unit.offset) / unit.factor
        if unit.units and unit.decimals < MOST_DECIMALS:
            mended = mended.round(unit.decimals)
        remedy = Remedy(task, tuple(show_number(each, 12) for each in mended.tolist()))
    found = tuple(holders.tolist())
    return Issue("mixed_units", message, name, None, len(found), found, "fault", remedy)
