"""The slips that people and machines make, each undone to see whether the cell then fits.

Any large value divided by ten looks ordinary, so a repair alone proves little. Each comes with its
luck: the chance that some repair of its kind would fit a value that is wrong in another way.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from oddrow.checks.evidence import Expected
from oddrow.checks.purposes.vocabulary import names_a_signed_amount, unit_factors, unit_offsets
from oddrow.explain.backdrop import Backdrop
from oddrow.table.model import EPOCH

POWERS = (-1, 1, -2, 2, -3, 3, -6, 6)
# Values that are wrong at random are taken to spread over this many powers of ten. One that its
# column could hold is likelier to be a true exception, and those stray less far.
WRONG_DECADES, EXCEPTIONAL_DECADES = 6, 1.5
# A repaired value may lie outside the expected range by this share of its width; one that only
# casts doubt on another, by the second.
MARGIN, RIVAL_MARGIN = 0.15, 0.4
# A repair is no rival to one that is this many times less likely to fit by luck.
RIVAL_LUCK = 5
# Numbers with more significant digits were computed, and how they end says nothing.
TYPED_DIGITS = 7
# An exact rule leaves a value less room than this, in powers of ten.
EXACT_WIDTH = 0.01
# Where values often end in this many zeros, people quote round sums, and large ones more roundly.
ROUND_PLACES = 2
CENTURY_SHIFTS = (-100, 100, 1900, 2000)


@dataclass(frozen=True)
class Repair:
    """`changes` maps columns to new cells; `slip` says in words what had happened.

    If two fit of which each `is_power` of ten, the digits cannot decide: a value may end in 0.
    """

    slip: str
    changes: dict[int, float]
    luck: float
    is_power: bool = False


def only_repair(row: Backdrop, column: int, expected: Expected) -> Repair | None:
    """The repair that lands where the cell was expected, unless another does nearly as well."""
    low, high = _landing(row, column, expected, MARGIN)
    if low <= row.cells[column] <= high:
        return None
    least, most = _landing(row, column, expected, RIVAL_MARGIN)
    near = [
        repair
        for repair in (*_slips(row, column, low, high), *_swaps(row, column))
        if least <= repair.changes[column] <= most
    ]
    fitting = [repair for repair in near if low <= repair.changes[column] <= high]
    best = min(fitting, key=lambda repair: repair.luck, default=None)
    if best is None:
        return None
    is_rivalled = any(
        (other.luck < RIVAL_LUCK * best.luck or (other.is_power and best.is_power))
        and not math.isclose(other.changes[column], best.changes[column], rel_tol=1e-3)
        for other in near
    )
    return None if is_rivalled else best


def _landing(row: Backdrop, column: int, expected: Expected, margin: float) -> tuple[float, float]:
    low, _, high = expected
    rounding = 0.5 * 10.0 ** -float(row.profile.decimals[column])
    if low > 0 and row.schema.columns[column].kind == "number":
        stretch = (high / low) ** margin
        return low / stretch - min(rounding, low / 2), high * stretch + rounding
    room = margin * (high - low) + rounding
    return (low - room if low else 0.0), high + room


def _slips(row: Backdrop, column: int, low: float, high: float) -> Iterator[Repair]:
    value, described = float(row.cells[column]), row.schema.columns[column]
    if described.kind == "date":
        yield from _century_slips(column, value, (high - low) / 36_525)
    if described.kind != "number" or not 1e-12 < abs(value) < 1e15:
        return
    # The chance that one factor, picked at random, would make a wrong value fit.
    width = abs(math.log10(high / low)) if low * high > 0 else WRONG_DECADES / 2
    is_inside = not row.profile.beyond(column, value)
    chance = width / (EXCEPTIONAL_DECADES if is_inside else WRONG_DECADES)
    # Little else makes a value far more negative than any other, apart from the codes -1 to -9.
    is_telling = value < min(10 * row.profile.span(column)[0], 0) and value not in range(-9, 0)
    # A refund or a loss is as large as a sale or a profit, so that only an exact rule tells.
    if value > 0 or width < EXACT_WIDTH or not names_a_signed_amount(described.name):
        yield Repair("a wrong sign", {column: -value}, chance / (10 if is_telling else 1))
    if value.is_integer() and low > 1700 and high < 2200:
        for shift in CENTURY_SHIFTS:
            yield Repair("a century out", {column: value + shift}, (high - low) / 1000)
    places = sorted(_last_place(each) for each in row.profile.quantiles[column].tolist() if each)
    for power in POWERS if places else ():
        moved = float(f"{value * 10.0**power:.12g}")
        # A value that was made smaller and then rounded has lost digits that no repair restores.
        if power > 0 and _last_place(moved) > places[len(places) // 2] + 1:
            continue
        if _last_place(moved) >= places[0] or row.profile.decimals[column] > 3:
            slip = (
                f"a factor of {10 ** abs(power):,}" if abs(power) > 2 else "a slipped decimal point"
            )
            telling = _telling_digits(value, power, places)
            yield Repair(slip, {column: moved}, len(POWERS) * chance / 10**telling, True)
    digits = f"{value:.15g}"
    for at in range(1, len(digits)):
        if digits[at] == digits[at - 1] and "." not in digits[:at] and digits.count(digits[at]) < 4:
            shorter = float(digits[:at] + digits[at + 1 :])
            yield Repair("an extra digit", {column: shorter}, len(digits) * chance / 10)
    factors = unit_factors(described.name, described.unit)
    for units, factor in factors.items():
        for converted in (value * factor, value / factor):
            changes = {column: row.profile.rounded(column, converted)}
            yield Repair(f"a mix-up of {units}", changes, 2 * len(factors) * chance)
    # Only one of the two ways round can bring a value nearer.
    for units, factor, offset in unit_offsets(described.name):
        changes = {column: row.profile.rounded(column, (value - offset) / factor)}
        yield Repair(f"a mix-up of {units}", changes, chance)


def _last_place(value: float) -> int:
    """The power of ten of the last digit that is not zero: 2 for 4,500, and -1 for 4.5."""
    digits, _, exponent = f"{abs(value):.11e}".partition("e")
    return int(exponent) - len(digits.rstrip("0")) + 2


def _telling_digits(value: float, power: int, places: list[int]) -> int:
    """A moved point leaves zeros at the end, or decimals that the column's other values lack."""
    place = _last_place(value)
    # A round number, such as 1,000, is as often a guess as a slip.
    if not 1e-9 < math.log10(abs(value)) - place < TYPED_DIGITS:
        return 0
    surplus = place - places[len(places) // 2] if power < 0 else places[0] - place
    if power == -1 and places[len(places) * 3 // 4] >= ROUND_PLACES:
        return 0
    return min(max(surplus, 0), abs(power))


def _century_slips(column: int, days: float, luck: float) -> Iterator[Repair]:
    for years in CENTURY_SHIFTS:
        try:
            moment = EPOCH + timedelta(days=days)
            moved = moment.replace(year=moment.year + years)
        except (ValueError, OverflowError):
            continue
        yield Repair("a century out", {column: (moved - EPOCH) / timedelta(days=1)}, luck / 10)


def _swaps(row: Backdrop, column: int) -> Iterator[Repair]:
    """Both cells must lie outside their columns, and each inside the other's."""
    profile, cells = row.profile, row.cells
    if not profile.beyond(column, cells[column]):
        return
    lows, highs = profile.quantiles[:, 0], profile.quantiles[:, -1]
    takes_it = (lows <= cells[column]) & (cells[column] <= highs)
    for other in (takes_it & ((cells < lows) | (cells > highs))).nonzero()[0].tolist():
        described = row.schema.columns[other]
        if (
            described.kind == row.schema.columns[column].kind
            and row.measured(described.name) is not None
            and profile.beyond(other, cells[other]) > MARGIN
            and profile.rounded(other, cells[column]) == cells[column]
            and profile.rounded(column, cells[other]) == cells[other]
        ):
            changes = {column: float(cells[other]), other: float(cells[column])}
            yield Repair("swapped columns", changes, takes_it.sum() / profile.rows / 10)
