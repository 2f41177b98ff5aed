"""Whether a crowd of odd rows is a population of its own, and so no fault."""

import numpy as np

from oddrow.checks.groupings import Grouping, Groups
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools

MOST_COLUMNS = 100
# Random crowds show how far one can gather by chance, in so many draws and standard deviations.
DRAWS, DEVIATIONS = 20, 4.0
# Beyond that, a column must tell this share of all that there is to know about who is in the crowd.
EXPLAINED_SHARE = 0.15


def is_explained(rows: Rows, column: int, members: Bools, rng: np.random.Generator) -> bool:
    """Whether another column tells the `members` from the other rows that have a value.

    Dates do not count: a feed that changes its unit one day is at fault all the same.
    """
    filled = np.flatnonzero(~np.isnan(rows.by_column[column]))
    crowd = np.flatnonzero(members[filled])
    draws = [crowd, *(rng.choice(len(filled), len(crowd), replace=False) for _ in range(DRAWS))]
    others = rows.columns_for("category", "entity", "code", "count", "measurement")
    for other in others[:MOST_COLUMNS]:
        is_date = rows.schema.columns[other].kind == "date"
        if other == column or is_date or not (grouping := Grouping.fit(rows, other)):
            continue
        groups = grouping.groups(rows)[filled] + 1
        own, *chance = (_gathering(groups, each) for each in draws)
        excess = own - np.mean(chance)
        most = np.log(len(filled) / len(crowd))
        if excess > max(DEVIATIONS * np.std(chance), EXPLAINED_SHARE * most):
            return True
    return False


def _gathering(groups: Groups, crowd: np.ndarray) -> float:
    """How far the crowd's spread over the groups diverges from that of all rows, in nats."""
    own = groups[crowd]
    return float(np.log(np.bincount(own)[own] / np.bincount(groups)[own]).mean())
