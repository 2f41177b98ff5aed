"""Rows that copy another row or share its key, found from their fingerprints."""

from typing import NamedTuple

import numpy as np
import polars as pl

from oddrow.support.arrays import Ints

# Copies up to this share of the rows may be slips. More are a second load only if no row has two.
SLIP_SHARE = 0.1
# A key that more rows than this share have in common with another row is no key.
CLASH_SHARE = 0.01


class Twins(NamedTuple):
    """`rows[i]` repeats `twins[i]`."""

    rows: Ints
    twins: Ints

    def where(self, is_kept: np.ndarray) -> "Twins":
        return Twins(self.rows[is_kept], self.twins[is_kept])


NO_TWINS = Twins(np.empty(0, np.int64), np.empty(0, np.int64))


def find_twins(prints: pl.Series) -> Twins:
    """Each row whose fingerprint an earlier row has, and the first of those. Null is none."""
    ordered = np.sort(prints.drop_nulls().to_numpy())
    if not len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        return NO_TWINS
    rows = prints.is_in(pl.Series(repeated).implode()).arg_true().to_numpy().astype(np.int64)
    _, firsts, kinds = np.unique(
        prints.gather(rows).to_numpy(), return_index=True, return_inverse=True
    )
    return Twins(rows, rows[firsts[kinds]]).where(firsts[kinds] != np.arange(len(rows)))


def are_slips(copies: Twins, rows: int) -> bool:
    """Where repeats are natural, there are many, and some rows come three times or more."""
    again = len(copies.rows) - len(np.unique(copies.twins))
    return len(copies.rows) <= SLIP_SHARE * rows or again <= CLASH_SHARE * len(copies.rows)


def find_clashes(keys: pl.Series, copies: Twins, is_declared: bool) -> Twins:
    """The rows, other than copies, that share a key. Either may be wrong, so both are given."""
    later = find_twins(keys.clone().scatter(copies.rows, None))
    if not is_declared and len(later.rows) > max(1, CLASH_SHARE * len(keys)):
        return NO_TWINS
    firsts, at = np.unique(later.twins, return_index=True)
    return Twins(np.append(later.rows, firsts), np.append(later.twins, later.rows[at]))
