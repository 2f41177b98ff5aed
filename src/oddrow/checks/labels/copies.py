"""Rows that copy another row or share its key, found from their fingerprints."""

from typing import NamedTuple

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools, Floats, Ints, count_distinct

# Copies up to this share of the rows may be slips. More are a second load only if no row has two.
SLIP_SHARE = 0.1
# A key that more rows than this share have in common with another row is no key.
CLASH_SHARE = 0.01
# Without a key, rows are twins if chance would make so few such pairs in the whole table.
BY_CHANCE, FEWEST_COLUMNS = 0.01, 3
# Many twins may come of columns that go together, which that reckoning misses, so it takes more.
FEW_TWINS, FEW_SHARE, MANY_BY_CHANCE = 2, 0.01, 1e-6
# Rows that differ in just one column show how likely twins are. They are sought among so many
# cells, in the most varied columns.
NEAR_CELLS, FEWEST_VARIED = 2_000_000, 4


class Twins(NamedTuple):
    """`rows[i]` repeats `twins[i]`."""

    rows: Ints
    twins: Ints

    def where(self, is_kept: Bools) -> "Twins":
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
    again = len(copies.rows) - count_distinct(copies.twins)
    return len(copies.rows) <= SLIP_SHARE * rows or again <= CLASH_SHARE * len(copies.rows)


def find_clashes(keys: pl.Series, copies: Twins, is_declared: bool) -> Twins:
    """The rows, other than copies, that share a key. Either may be wrong, so both are given."""
    later = find_twins(keys.clone().scatter(copies.rows, None))
    if not is_declared and len(later.rows) > max(1, CLASH_SHARE * len(keys)):
        return NO_TWINS
    firsts, at = np.unique(later.twins, return_index=True)
    return Twins(np.append(later.rows, firsts), np.append(later.twins, later.rows[at]))


def beyond_chance(values: pl.DataFrame, twins: Twins, copies: Twins, rows: Rows) -> Twins:
    """The twins, if rows are too varied to agree by chance. `copies` are known repeats."""
    if not len(twins.rows) or not are_slips(twins, len(rows)):
        return NO_TWINS
    is_distinct = np.ones(len(rows), bool)
    is_distinct[twins.rows] = is_distinct[copies.rows] = False
    names = [name for name in values.columns if rows.purposes.of.get(name) != "formula"]
    hashes = [values[name].hash(seed).to_numpy() for seed, name in enumerate(names)]
    chances, varieties = [], []
    telling: dict[int | bytes, Floats] = {}
    tallies = rows.for_each(
        lambda column: np.unique(column[is_distinct], return_index=True, return_counts=True), hashes
    )
    for at, (column, (kinds, firsts, counts)) in enumerate(zip(hashes, tallies, strict=True)):
        varieties.append(len(kinds))
        own, total = counts[np.searchsorted(kinds, column[twins.twins])], counts.sum()
        # A value of its own recurs no more readily than the column's values do at large.
        at_large = (counts @ (counts - 1) + 2) / total**2
        chances.append(np.where(own > 1, own / total, min(at_large, 1 / total)))
        # A column that splits the rows as an earlier one does says the same in other words.
        split = at if counts.max() == 1 else np.sort(firsts * len(rows) + counts).tobytes()
        telling.setdefault(split, chances[at])
    if len(telling) < FEWEST_COLUMNS:
        return NO_TWINS
    whole, expected = np.sum(hashes, axis=0)[is_distinct], np.prod([*telling.values()], axis=0)
    expected *= len(rows) ** 2
    for at in np.argsort(varieties, kind="stable")[::-1][
        : max(FEWEST_VARIED, NEAR_CELLS // len(rows))
    ]:
        near = len(whole) - count_distinct(whole - hashes[at][is_distinct])
        # Each pair of rows that differ only here might have agreed.
        expected = np.maximum(expected, near * chances[at])
    are_few = len(twins.rows) <= max(FEW_TWINS, FEW_SHARE * len(rows))
    is_unlikely = expected < (BY_CHANCE if are_few else MANY_BY_CHANCE)
    return twins.where(is_unlikely) if is_unlikely.mean() > 0.5 else NO_TWINS
