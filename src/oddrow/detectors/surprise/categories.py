"""Categories that are odd alone, and pairs of values that otherwise never meet."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.surprise.groupings import Grouping
from oddrow.detectors.surprise.tails import breach_surprise, most_breaches
from oddrow.kernels.tails import NO_GROUP
from oddrow.support.arrays import Floats, Ints
from oddrow.table.columns.spelling import COMMONER_BY, intended_level

MOST_COLUMNS = 60
MOST_PAIRS = 100
MOST_SPELLINGS = 200
MISSPELT = 2.5


@dataclass(frozen=True)
class Rarity:
    """The surprise of each level of one column; the last entry is for a level never seen."""

    column: int
    surprises: Floats
    counts: Ints

    @classmethod
    def fit(cls, column: int, codes: Floats, levels: tuple[str, ...]) -> "Rarity":
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels) + 1)
        rows = max(int(counts.sum()), 1)
        # A rare level is no surprise among many: what counts is the rows in levels about as rare.
        ordered = np.sort(counts)
        alike = np.searchsorted(ordered, 4 * np.maximum(counts, 1), "right")
        company = np.maximum(np.cumsum(ordered)[alike - 1], 1)
        next_count = np.append(ordered, 1)[alike]
        standoff = np.maximum(np.log10(next_count / (20 * company)), 0)
        surprises = np.log10(rows / company) + np.where(company <= most_breaches(rows), standoff, 0)
        surprises[-1] += 0.5
        suspects = np.flatnonzero((counts > 0) & (counts * COMMONER_BY <= counts.max()))
        suspects = suspects[counts[suspects] <= 1.5 + most_breaches(rows) / 6]
        for level in suspects if len(suspects) <= MOST_SPELLINGS else ():
            if intended_level(levels[level], counts[level], levels, counts[:-1]) is not None:
                surprises[level] = max(
                    surprises[level], np.log10(rows / company[level] ** 0.5) + MISSPELT
                )
        return cls(column, np.where(surprises > np.log10(rows) / 2, surprises, 0), counts)

    def surprise(self, cells: Floats) -> Floats:
        codes = (
            np.nan_to_num(cells[:, self.column], nan=-1).clip(max=len(self.counts) - 1).astype(int)
        )
        return np.where(codes < 0, 0, self.surprises[codes])


@dataclass(frozen=True)
class Pairing:
    """How often the groups of two groupings meet, and the surprise of each meeting."""

    first: int
    second: int
    counts: Ints
    surprises: Floats

    def surprise(self, codes: NDArray[np.uint8]) -> Floats:
        padded = np.pad(self.surprises, (0, 1))
        rows, columns = self.surprises.shape
        return np.asarray(
            padded[codes[:, self.first].clip(max=rows), codes[:, self.second].clip(max=columns)]
        )


def find_pairings(groupings: tuple[Grouping, ...], codes: NDArray[np.uint8]) -> tuple[Pairing, ...]:
    discrete = [at for at, grouping in enumerate(groupings) if grouping.is_discrete][:MOST_COLUMNS]
    levels = {
        at: np.where(codes[:, at] == NO_GROUP, len(groupings[at]), codes[:, at]).astype(np.int64)
        for at in discrete
    }
    found = []
    for first, second in combinations(discrete, 2):
        shape = len(groupings[first]) + 1, len(groupings[second]) + 1
        counts = np.bincount(
            levels[first] * shape[1] + levels[second], minlength=shape[0] * shape[1]
        )
        counts = counts.reshape(shape)[:-1, :-1]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
        if expected.max() < 10:
            continue
        # A level that has several rare partners makes each of them less of a surprise.
        strays = np.where(10 * counts < expected, counts, 0)
        company = np.maximum(strays.sum(axis=1, keepdims=True), strays.sum(axis=0))
        company = np.maximum(company, counts)
        surprises = breach_surprise(len(codes), company, expected) * (
            company <= most_breaches(len(codes))
        )
        if surprises.any():
            found.append(Pairing(first, second, counts, surprises))
    return tuple(sorted(found, key=lambda pairing: -pairing.surprises.max())[:MOST_PAIRS])
