"""Decide what part a column plays, from the set of its values and never from their order."""

from collections.abc import Callable, Collection, Mapping
from typing import cast, get_args

import numpy as np
import polars as pl

from oddrow.arrays import Floats
from oddrow.errors import InputError
from oddrow.table.model import Role
from oddrow.table.names import list_names

ROLES: tuple[Role, ...] = get_args(Role)


def check_roles(roles: Mapping[str, str], names: Collection[str]) -> dict[str, Role]:
    for name, role in roles.items():
        if name not in names:
            raise InputError(f"--role names {name!r}, but the columns are {list_names(names)}.")
        if role not in ROLES:
            raise InputError(f"{role!r} is not a role; choose from {', '.join(ROLES)}.")
    return cast(dict[str, Role], dict(roles))


def is_key(distinct: Floats, filled: int, repeated_rows: Callable[[], int]) -> bool:
    """Whether sorted distinct numbers count or label the rows, and measure nothing.

    `repeated_rows` counts copies of whole rows, which repeat a key without making it less of one.
    """
    count = len(distinct)
    if count < 5 or 3 * count < filled or distinct[0] < 0 or (distinct != np.floor(distinct)).any():
        return False
    span = float(distinct[-1] - distinct[0] + 1)
    if count < 20:
        return count == filled == span and (distinct[0] <= 1 or count >= 10)
    if _has_stray_end(distinct):
        return False
    width = len(f"{distinct[0]:.0f}")
    is_one_width = width == len(f"{distinct[-1]:.0f}")
    # Measurements this crowded would have collided many times, as birthdays do.
    never_collide = count == filled and count * count > 20 * span
    fills_its_width = width >= 8 and _is_even(distinct, 10.0 ** (width - 1), 10.0**width)
    is_counter = count >= (0.5 if count >= 100 else 0.8) * span
    if not (is_counter or (is_one_width and width >= 6 and (never_collide or fills_its_width))):
        return False
    return count >= 0.95 * filled or count >= 0.95 * (filled - repeated_rows())


def _has_stray_end(distinct: Floats) -> bool:
    steps = np.diff(distinct)
    outer = min(10, len(steps) // 5)
    usual = float(np.median(steps)) * 1.5
    return bool(max(steps[:outer].max(), steps[-outer:].max()) > 10 * usual - 5)


def _is_even(distinct: Floats, low: float, high: float) -> bool:
    """Kolmogorov's test, at about 0.1%, that the values were drawn evenly from a range."""
    expected = (np.arange(len(distinct)) + 0.5) / len(distinct)
    return bool(np.abs((distinct - low) / (high - low) - expected).max() < 2 / len(distinct) ** 0.5)


def text_role(labels: pl.Series, filled: int, repeated_rows: Callable[[], int]) -> Role:
    """The role of a text column, from its distinct labels and the number of rows that hold one."""
    count = len(labels)
    if count <= 1:
        return "constant" if count else "text"
    if count > 10 and 4 * count > filled:
        filled = max(count, filled - repeated_rows())
    spaces = labels.str.count_matches(" ", literal=True)
    if count == filled > 2 or (count > 10 and 2 * count > filled):
        are_codes = 2 * int((spaces > 0).sum()) < count and (
            2 * int(labels.str.contains("[0-9]").sum()) > count
        )
        return "identifier" if are_codes else "text"
    is_prose = count > 20 and 10 * count > filled and spaces.sum() > 6 * count
    return "text" if is_prose else "category"
