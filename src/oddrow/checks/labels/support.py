"""Whether the other cells of its rows bear out a value that is spelt nearly like another."""

from collections.abc import Mapping

import numpy as np

from oddrow.checks.labels.levels import GAP, Levels
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Ints

MOST_WITNESSES = 40
# A mistyped row would differ so from the rows of the common value with at most this chance.
CHANCE = 0.03
# The rows of one value are no independent trials, so only this many count.
MOST_TRIALS = 3
APART_SHARE = 0.7


def supported(
    rows: Rows, name: str, meant: Mapping[int, int], fewest: int, doubted: Mapping[str, list[int]]
) -> set[int]:
    """The variants, of `fewest` rows or more, that keep other company than the value they resemble.

    A typo's row looks like the rows of the value that was meant. Another team, town or product
    has, in some column, a value that those rows never have. `doubted` levels prove nothing.
    """
    levels = Levels.of(rows, name)
    variants = {one: other for one, other in meant.items() if levels.counts[one] >= fewest}
    if not variants:
        return set()
    order = np.argsort(levels.codes, kind="stable")
    holders = np.split(order, np.searchsorted(levels.codes[order], np.arange(len(levels))))[1:]
    found = set()
    for witness in [each for each in rows.names if each != name][:MOST_WITNESSES]:
        others = Levels.of(rows, witness)
        if 2 * len(others) > len(rows):
            continue
        is_telling = np.append(others.counts >= fewest, False)
        is_telling[doubted.get(witness, [])] = False
        usual = {at: _tally(others.codes[holders[at]]) for at in set(variants.values())}
        for variant, common in variants.items():
            own, (values, counts) = others.codes[holders[variant]], usual[common]
            apart = np.count_nonzero(~np.isin(own[is_telling[own]], values))
            # The share of values seen once estimates the chance of a new one (Good, 1953).
            novelty = (np.count_nonzero(counts == 1) + 0.5) / (counts.sum() + 1)
            if apart > APART_SHARE * len(own) and novelty ** min(apart, MOST_TRIALS) < CHANCE:
                found.add(variant)
    return found


def _tally(codes: Ints) -> tuple[Ints, Ints]:
    values, counts = np.unique(codes[codes != GAP], return_counts=True)
    return values, counts
