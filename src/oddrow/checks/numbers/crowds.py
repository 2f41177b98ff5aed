"""Whether a crowd of odd rows is a population of its own, and so no fault."""

import math

import numpy as np

from oddrow.checks.groupings import Grouping, Groups
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools

MOST_COLUMNS, FEWEST_MEMBERS = 100, 3
# Random crowds show how far one can gather by chance, in so many draws and standard deviations.
DRAWS, DEVIATIONS = 20, 4.0
# Beyond that, a column must tell this share of all that there is to know about who is in the crowd.
IN_PART, IN_FULL = 0.15, 0.85


def is_explained(
    rows: Rows,
    column: int,
    members: Bools,
    rng: np.random.Generator,
    in_full: bool = False,
    most_groups: float = math.inf,
) -> bool:
    """Whether another column tells the `members` from the other rows that have a value.

    With `in_full`, it must be a label that all but decides them. They may fill `most_groups` of its
    groups. Dates never count: a feed that changes its unit one day is at fault all the same.
    """
    filled = np.flatnonzero(~np.isnan(rows.by_column[column]))
    crowd = np.flatnonzero(members[filled])
    if len(crowd) < FEWEST_MEMBERS:
        return False
    draws = [crowd, *(rng.choice(len(filled), len(crowd), replace=False) for _ in range(DRAWS))]
    others = rows.columns_for("category", "entity", "code", "count", "measurement")
    for other in others[:MOST_COLUMNS]:
        is_date = rows.schema.columns[other].kind == "date"
        if other == column or is_date or not (grouping := Grouping.fit(rows, other)):
            continue
        if in_full and not grouping.is_discrete:
            continue
        groups = grouping.groups(rows)[filled] + 1
        if len(np.unique(groups[crowd])) > most_groups:
            continue
        own, *chance = (_gathering(groups, each) for each in draws)
        excess = own - np.mean(chance)
        needed = -np.mean(chance) * (IN_FULL if in_full else IN_PART)
        if excess > max(DEVIATIONS * np.std(chance), needed):
            return True
    return False


def _gathering(groups: Groups, crowd: np.ndarray) -> float:
    """The mean logarithm of the crowd's share of each member's group: 0 if it fills them."""
    own = groups[crowd]
    return float(np.log(np.bincount(own)[own] / np.bincount(groups)[own]).mean())
