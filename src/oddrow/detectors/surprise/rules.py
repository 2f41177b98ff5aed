"""A rule is a sum over a row's numbers, with the tails that clean rows give it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddrow.kernels.tails import Checks
from oddrow.support.arrays import Floats, Ints

WHOLE_TABLE = -1


@dataclass(frozen=True)
class Rule:
    """The sum is `weights @ (row[columns] - centers)`, over the logarithms if `in_logs`.

    A "column" or "group" rule has one term, a "relation" holds almost exactly and a "trend"
    loosely, and a "bound" says that one column is never below zero, or below another.
    `tails` and `summaries` have one entry for each group of the `grouping`.
    """

    kind: Literal["column", "group", "relation", "trend", "bound"]
    columns: Ints
    weights: Floats
    centers: Floats
    tails: Floats
    summaries: Floats
    grouping: int = WHOLE_TABLE
    in_logs: bool = False

    def solve(self, row: Floats, term: int, sums: Floats) -> Floats:
        """The values of one term that would give these sums, the rest of the row being as it is."""
        with np.errstate(all="ignore"):
            values = np.log(row[self.columns]) if self.in_logs else row[self.columns]
            others = np.delete(self.weights * (values - self.centers), term).sum()
            solved = (sums - others) / self.weights[term] + self.centers[term]
            solved[np.abs(solved) < 1e-12 * abs(self.centers[term])] = 0
            solved = np.exp(solved) if self.in_logs else solved
        return np.where(np.isfinite(solved), solved, np.nan)


def logged_columns(rules: list[Rule] | tuple[Rule, ...]) -> Ints:
    return np.array(sorted({at for rule in rules if rule.in_logs for at in rule.columns}), np.int64)


def features_of(cells: Floats, logged: Ints) -> Floats:
    """The cells, then the logarithms of some columns; NaN where there is none."""
    values = cells[:, logged]
    return np.ascontiguousarray(np.hstack([cells, np.log(np.where(values > 0, values, np.nan))]))


def pack(rules: list[Rule] | tuple[Rule, ...], width: int) -> Checks:
    """Rules over `features_of` a table with `width` columns, as flat arrays for the kernels."""
    logged = logged_columns(rules)
    features = [
        width + np.searchsorted(logged, rule.columns) if rule.in_logs else rule.columns
        for rule in rules
    ]
    return Checks(
        np.cumsum([0] + [len(rule.columns) for rule in rules], dtype=np.int64),
        np.concatenate(features, dtype=np.int64),
        np.concatenate([rule.weights for rule in rules]),
        np.concatenate([rule.centers for rule in rules]),
        np.array([rule.kind in ("relation", "trend") for rule in rules], np.int64),
        np.array([rule.grouping for rule in rules], np.int64),
        np.cumsum([0] + [len(rule.tails) for rule in rules], dtype=np.int64),
        np.concatenate([rule.tails for rule in rules]),
    )
