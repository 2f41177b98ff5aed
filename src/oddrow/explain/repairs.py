"""The slips that people and machines make, each undone to see whether the row then fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from oddrow.explain.case import Case
from oddrow.table.columns.spelling import intended_level
from oddrow.table.model import EPOCH

UNIT_FACTORS = {
    "inches and centimetres": 2.54,
    "pounds and kilograms": 2.20462,
    "feet and metres": 3.28084,
    "miles and kilometres": 1.609344,
    "months and years": 12.0,
    "seconds and minutes": 60.0,
}
MOST_SWAPPED = 40
UNKNOWN_SLIP = "a wrong entry"


@dataclass(frozen=True)
class Repair:
    """`changes` maps columns to new cells. A lower `rank` is a simpler story."""

    slip: str
    changes: dict[int, float]
    rank: int = 0


def propose_repairs(case: Case) -> list[Repair]:
    """Repairs of the blamed cells that land where a value was expected, likeliest first."""
    repairs = []
    for place, column in enumerate(case.blamed[: 4 if case.kind == "relation" else 2]):
        if case.is_category(column):
            continue
        low, typical, high = case.expected(column)
        slips = () if low <= case.cells[column] <= high else _slips(case, column)
        if case.kind == "relation" and place == 0:
            repairs.append(
                (9, place, 0.0, Repair(UNKNOWN_SLIP, {column: case.rounded(column, typical)}))
            )
        fitting = [each for each in slips if _fits(case, column, each.changes[column])]
        for repair in [*fitting, *_swaps(case, column)]:
            repairs.append((repair.rank, place, abs(repair.changes[column] - typical), repair))
    return [entry[-1] for entry in sorted(repairs, key=lambda entry: entry[:3])[:6]]


def misspelling(case: Case) -> Repair | None:
    for column, text in zip(case.blamed[:2], case.written, strict=False):
        if case.is_category(column):
            levels, counts = case.schema.levels[column], case.profile.level_counts[column]
            level = intended_level(text, case.level_count(column), levels, counts)
            if level is not None:
                return Repair("a misspelling", {column: level})
    return None


def is_pinned(case: Case, column: int) -> bool:
    """Whether the cell misses its expected range by so much that a chance repair is unlikely."""
    low, _, high = case.expected(column)
    value = float(case.cells[column])
    if max(low - value, value - high) <= 2 * (high - low) and not 0 < value < low / 3:
        return False
    if case.kind == "relation" or case.is_absurd(column):
        return True
    # In a column's thin upper tail, even the nearest rows lie well below the value.
    if not case.remark and value > case.profile.quantile(column, 0.99) and case.beyond(column) < 1:
        return False
    return low > 0 and value > 0 and max(value / high, low / value) > (high / low) ** 1.5


def _fits(case: Case, column: int, value: float) -> bool:
    low, _, high = case.expected(column)
    margin = 0.25 * (high - low) + 0.5 * 10.0 ** -float(case.profile.decimals[column])
    return low - margin <= value <= high + margin and _is_in_range(case, column, value)


def _is_in_range(case: Case, column: int, value: float) -> bool:
    least, most = case.profile.span(column)
    return least - 0.1 * (most - least) <= value <= most + 0.1 * (most - least)


def _slips(case: Case, column: int) -> Iterator[Repair]:
    value, kind = float(case.cells[column]), case.schema.columns[column].kind
    if kind == "date":
        yield from _century_slips(column, value)
    if kind != "number" or not 1e-12 < abs(value) < 1e15:
        return
    yield Repair("a wrong sign", {column: -value})
    low, high = case.profile.span(column)
    is_whole = case.profile.decimals[column] == 0
    if is_whole and low > 1700 and high < 2200:
        for shift in (-100, 100, 1900, 2000):
            yield Repair("a century out", {column: value + shift})
    # Any value fits a range around zero once it is made small enough.
    negligible = 0.02 * max(map(abs, case.expected(column)))
    for power in (-1, 1, -2, 2, -3, 3, -6, 6):
        moved = value * 10.0**power
        if abs(moved) < negligible:
            continue
        if not is_whole or abs(moved - round(moved)) < 1e-9 * abs(moved) or abs(moved) > 200:
            slip = (
                f"a factor of {10 ** abs(power):,}" if abs(power) > 2 else "a slipped decimal point"
            )
            yield Repair(slip, {column: case.rounded(column, moved)}, 1)
    digits = f"{value:.0f}"
    if is_whole and digits.isdigit() and len(digits) > 1:
        for shorter in sorted({digits[:at] + digits[at + 1 :] for at in range(len(digits))}):
            if shorter[0] != "0":
                yield Repair("an extra digit", {column: float(shorter)}, 3)
    expected_low, typical, expected_high = case.expected(column)
    # Some factor fits almost any value into a wide range, so these need a narrow one.
    if 0 < expected_high < 1.5 * expected_low:
        for units, factor in UNIT_FACTORS.items():
            for converted in (value * factor, value / factor):
                if case.kind != "relation" or abs(converted - typical) < 0.003 * typical:
                    yield Repair(
                        f"a mix-up of {units}", {column: case.rounded(column, converted)}, 4
                    )


def _century_slips(column: int, days: float) -> Iterator[Repair]:
    for years in (-100, 100, 1900, 2000):
        try:
            moment = EPOCH + timedelta(days=days)
            moved = moment.replace(year=moment.year + years)
        except (ValueError, OverflowError):
            continue
        yield Repair("a century out", {column: (moved - EPOCH) / timedelta(days=1)})


def _swaps(case: Case, column: int) -> Iterator[Repair]:
    kind = case.schema.columns[column].kind
    others = range(len(case.cells)) if len(case.cells) <= MOST_SWAPPED else case.blamed
    for other in others:
        if (
            other == column
            or case.schema.columns[other].kind != kind
            or np.isnan(case.cells[other])
        ):
            continue
        changes = {column: float(case.cells[other]), other: float(case.cells[column])}
        are_odd = all(case.beyond(at) > 0 or is_pinned(case, at) for at in (column, other))
        if are_odd and all(_is_in_range(case, at, value) for at, value in changes.items()):
            yield Repair("swapped columns", changes, 0)
