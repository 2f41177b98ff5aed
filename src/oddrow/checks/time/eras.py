"""A table cut into a few stretches of time, to see how much it changes by itself."""

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.checks.time.timeline import moments_of
from oddrow.support.arrays import Floats, Ints

MOST_ERAS, FEWEST_ROWS = 8, 12


def eras_of(rows: Rows, fewest: int = FEWEST_ROWS) -> list[Ints]:
    """Rows in the order of time; no moment is split. Without a time, all rows are one era."""

    def cut() -> list[Ints]:
        moments = moments_of(rows)
        known = np.flatnonzero(~np.isnan(moments))
        if not len(known):
            return [np.arange(len(rows))]
        order = known[np.argsort(moments[known], kind="stable")]
        count, ordered = int(np.clip(len(order) // fewest, 1, MOST_ERAS)), moments[order]
        starts = np.unique(
            np.searchsorted(ordered, ordered[np.arange(count) * len(order) // count])
        )
        return np.split(order, starts[1:][len(order) - starts[1:] >= fewest / 2])

    return rows.remember(("eras", fewest), cut)


def moment_starts(rows: Rows) -> list[Ints]:
    """Where each moment begins within each era. There are none without a time."""

    def find() -> list[Ints]:
        eras = (moments_of(rows)[era] for era in eras_of(rows))
        return [np.flatnonzero(np.diff(each, prepend=-np.inf) > 0) for each in eras]

    return rows.remember("moment starts", find)


def count_moments(rows: Rows, among: Ints | slice = slice(None)) -> int:
    return len(np.unique(moments_of(rows)[among]))


def by_moment(rows: Rows, eras: list[Floats], combine: np.ufunc) -> list[Floats]:
    """From a value for each row of each era to one for each of its moments."""
    return [
        values if len(starts) == len(values) else combine.reduceat(values, starts)
        for values, starts in zip(eras, moment_starts(rows), strict=True)
        if len(starts)
    ]
