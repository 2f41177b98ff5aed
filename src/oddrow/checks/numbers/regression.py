"""Find the few-term linear relations that nearly all rows obey. In logs these are ratios."""

from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats, Ints

CANDIDATES = 20
MOST_TERMS = 10
# Relations are kept if they leave less than this share of their target's spread.
LOOSEST = 0.6
NEAR_EXACT = 0.06
FEWEST_ROWS = 15


@dataclass(frozen=True)
class Relation:
    """`weights @ (row[terms] - centers)` is near zero, within about `spread`.

    The first term is the target, whose own spread is 1 in these units.
    """

    terms: Ints
    weights: Floats
    centers: Floats
    spread: float


def find_relations(standard: Floats, most: int) -> list[Relation]:
    """The tightest relations among robustly standardised columns, which may hold gaps."""
    columns, core = _clean_core(standard)
    if len(columns) < 2:
        return []
    correlation = np.atleast_2d(np.corrcoef(core.T))
    found: dict[frozenset[int], Relation] = {}
    for terms in _choose_terms(correlation, len(core))[: 3 * most]:
        if frozenset(columns[terms].tolist()) in found:
            continue
        relation = _refine(standard, columns[terms])
        if relation is not None:
            found.setdefault(frozenset(relation.terms.tolist()), relation)
    return sorted(found.values(), key=lambda relation: relation.spread)[:most]


def _clean_core(standard: Floats) -> tuple[Ints, Floats]:
    """Varying columns and complete rows, without the few rows that would bend a covariance."""
    is_gap = np.isnan(standard)
    columns = np.flatnonzero(~is_gap.all(axis=0))
    while len(columns) > 1 and (~is_gap[:, columns].any(axis=1)).mean() < 0.25:
        columns = columns[is_gap[:, columns].sum(axis=0) < is_gap[:, columns].sum(axis=0).max()]
    core = standard[:, columns][~is_gap[:, columns].any(axis=1)]
    if len(core) < FEWEST_ROWS or len(columns) < 2:
        return columns[:0], core
    largest = np.abs(core).max(axis=1)
    core = core[largest <= max(8, np.quantile(largest, 0.97, method="lower"))]
    for _ in range(2):
        centred = core - core.mean(axis=0)
        covariance = centred.T @ centred / len(core) + 1e-6 * np.eye(len(columns))
        distances = (centred @ np.linalg.pinv(covariance, hermitian=True) * centred).sum(axis=1)
        core = core[
            distances <= max(np.quantile(distances, 0.98, method="lower"), 3 * len(columns) + 8)
        ]
    varies = core.std(axis=0) > 1e-6
    return columns[varies], core[:, varies]


def _choose_terms(correlation: Floats, rows: int) -> list[Ints]:
    """For each target, drop predictors one by one while that costs little; tightest first.

    Going backwards finds a ratio whose parts say nothing about the target one at a time.
    """
    width = len(correlation)
    count = max(1, min(CANDIDATES, width - 1, rows // 6))
    targets = np.arange(width)
    precision = np.linalg.inv(correlation + (1e-4 + (width / rows) ** 2) * np.eye(width))
    scale = np.sqrt(np.diag(precision))
    promise = np.abs(precision / np.outer(scale, scale)) + 0.3 * np.abs(correlation)
    np.fill_diagonal(promise, -1)
    predictors = np.argsort(-promise, axis=1)[:, :count]
    among = correlation[predictors[:, :, None], predictors[:, None, :]]
    inverse = np.linalg.inv(among + 1e-7 * np.eye(count))
    with_target = correlation[targets[:, None], predictors]
    slopes = (inverse @ with_target[..., None])[..., 0]
    left = np.maximum(1 - (slopes * with_target).sum(axis=1), 0) + 1e-6
    is_kept = np.ones((width, count), bool)
    for remaining in range(count, 1, -1):
        pivots = np.where(is_kept, np.diagonal(inverse, axis1=1, axis2=2), 1)
        costs = np.where(is_kept, slopes**2 / pivots, np.inf)
        weakest = costs.argmin(axis=1)
        is_cheap = costs[targets, weakest] < left * (0.15 + 12 / rows)
        at = np.flatnonzero(
            (is_cheap | (remaining > MOST_TERMS)) & (is_kept.sum(axis=1) == remaining)
        )
        column = inverse[at, :, weakest[at]]
        share = column / pivots[at, weakest[at], None]
        slopes[at] -= share * slopes[at, weakest[at], None]
        inverse[at] -= share[:, :, None] * column[:, None, :]
        left[at] += costs[at, weakest[at]]
        is_kept[at, weakest[at]] = False
    tight = [target for target in np.argsort(left) if left[target] < LOOSEST**2]
    return [np.append(target, predictors[target, is_kept[target]]) for target in tight]


def _refine(standard: Floats, terms: Ints) -> Relation | None:
    """Least squares again and again, each time without the rows that fit worst."""
    rows = standard[:, terms]
    rows = rows[(np.abs(rows) < 1e6).all(axis=1)]
    size = np.abs(rows).max(axis=1)
    is_kept = size <= max(8, np.quantile(size, 0.97, method="lower"))
    for _ in range(4):
        centers = rows[is_kept].mean(axis=0)
        centred = rows - centers
        products = centred[is_kept].T @ centred[is_kept] / is_kept.sum()
        slopes = np.linalg.lstsq(products[1:, 1:], products[0, 1:], rcond=1e-10)[0]
        weights = np.append(1, -slopes)
        errors = np.abs(centred @ weights)
        typical = np.quantile(errors, 0.8) / 1.28
        is_kept = errors <= 3 * typical + 1e-9
    spreads = np.sqrt(np.diag(products))
    # A near-exact relation reads better without the terms that only trim its noise.
    least = typical * (0.8 if typical < NEAR_EXACT * spreads[0] else 0.2)
    matters = np.abs(weights) * spreads > least + 1e-6
    if not matters[0] or matters.sum() < 2 or typical > LOOSEST * spreads[0]:
        return None
    if not matters.all():
        return _refine(standard, terms[matters])
    return Relation(terms, weights / spreads[0], centers, float(typical / spreads[0]))
