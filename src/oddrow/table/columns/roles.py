"""Decide what part a column plays, from the set of its values and never from their order."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import cast, get_args

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.arrays import Floats
from oddrow.table.model import NumberPurpose, Role
from oddrow.table.names import list_names

ROLES: tuple[Role, ...] = get_args(Role)
# A shorter run of whole numbers may well be doses, ages or steps of an experiment.
_TELLING_RUN = 50
_KEY_NAME = re.compile(r"(?:^|[\W_])(?i:id|key|identifier)$|[a-z]I[dD]$|^(?i:id)[\W_]")
_COUNTER_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:no|nr|num|number|row|rownames|index|idx|line|seq|serial|record)[\W_]*$"
    r"|^(?:#|column_1|unnamed: 0|__.*index.*__)$"
)


def check_roles(roles: Mapping[str, str], names: Collection[str]) -> dict[str, Role]:
    for name, role in roles.items():
        if name not in names:
            raise InputError(f"--role names {name!r}, but the columns are {list_names(names)}.")
        if role not in ROLES:
            choices = ", ".join((*ROLES, *get_args(NumberPurpose)))
            raise InputError(f"{role!r} is not a role; choose from {choices}.")
    return cast(dict[str, Role], dict(roles))


def is_key(name: str, distinct: Floats, filled: int, repeated_rows: Callable[[], int]) -> bool:
    """Whether sorted distinct numbers count or label the rows, and measure nothing.

    The values must allow it; the name only settles what they leave open. `repeated_rows` counts
    copies of whole rows, which repeat a key without making it less of one.
    """
    count = len(distinct)
    if count < 3 or distinct[0] < 0 or distinct[-1] > 2**63 or (distinct % 1).any():
        return False
    span = float(distinct[-1] - distinct[0] + 1)
    is_named_key = _KEY_NAME.search(name) is not None
    if count >= 6 and _has_stray_end(distinct):
        is_run = np.median(np.diff(distinct)) == 1
        if is_run or not is_named_key:
            return False
    if is_named_key and (count > 20 or count == filled):
        return True
    if count < _TELLING_RUN:
        is_run = count >= 0.8 * span and _COUNTER_NAME.search(name) is not None
    else:
        is_run = count >= (0.5 if count >= 100 else 0.8) * span or _is_serial_number(distinct)
    if not is_run or 3 * count < filled:
        return False
    return count >= 0.95 * filled or count >= 0.95 * (filled - repeated_rows())


def _is_serial_number(distinct: Floats) -> bool:
    """Long numbers of one width that never collide, or that are spread evenly over that width."""
    width = len(f"{distinct[0]:.0f}")
    is_timestamp = width in (10, 13) and distinct[-1] < 2.2 * 10 ** (width - 1)
    if width < 6 or width != len(f"{distinct[-1]:.0f}") or is_timestamp:
        return False
    # Measurements this crowded would have collided many times, as birthdays do.
    if width >= 11 or len(distinct) ** 2 > 200 * (distinct[-1] - distinct[0]):
        return True
    even = np.linspace(10.0 ** (width - 1), 10.0**width, len(distinct))
    return width >= 8 and bool(np.abs(distinct - even).max() < 0.2 * 10.0**width)


def _has_stray_end(distinct: Floats) -> bool:
    steps = np.diff(distinct)
    outer = min(10, len(steps) // 5)
    usual = float(np.median(steps)) * 1.5
    return bool(max(steps[:outer].max(), steps[-outer:].max()) > 10 * usual - 5)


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
