"""Find the few-term linear relations that nearly all rows obey. In logs these are ratios."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints

WIDEST = 200
CANDIDATES = 20
MOST_TERMS = 10
MOST_RELATIONS = 20
NEAR_EXACT = 0.06
FEWEST_ROWS = 12
# Far from zero a logarithm is as good as linear. This is the least spread of one that is not.
CURVED = 0.05


class Relation(NamedTuple):
    """`weights @ (row[columns] - centers)`, over logarithms if `in_logs`, is about `spread` from 0.

    The first term is the target, whose own spread is 1 in these units.
    """

    columns: tuple[int, ...]
    weights: tuple[float, ...]
    centers: tuple[float, ...]
    spread: float
    in_logs: bool


class _Fit(NamedTuple):
    terms: Ints
    weights: Floats
    centers: Floats
    spread: float


def fit_relations(rows: Rows, columns: list[int], loosest: float) -> list[Relation]:
    """Those that leave less than the share `loosest` of their target's spread."""
    if not 1 < len(columns) <= WIDEST or len(rows) < FEWEST_ROWS:
        return []
    values = rows.cells[:, columns]
    found = list(_relations(np.array(columns), values, False, loosest))
    is_number = np.array([rows.schema.columns[at].kind == "number" for at in columns])
    is_amount = is_number & ((values <= 0).mean(axis=0) < 0.1) & ((values < 0).mean(axis=0) < 0.01)
    if is_amount.sum() > 1:
        logs = np.log(np.where(values > 0, values, np.nan)[:, is_amount])
        found += _relations(np.array(columns)[is_amount], logs, True, loosest)
    return [each for each in found if not _is_outdone(each, found)]


def _relations(columns: Ints, values: Floats, in_logs: bool, loosest: float) -> Iterator[Relation]:
    scaling = Scaling.fit(values)
    if in_logs and (scaling.unit > CURVED).sum() < 2:
        return
    for terms, weights, centers, spread in _tightest(scaling.apply(values), loosest):
        unit, center = scaling.unit[terms], scaling.center[terms]
        parts = columns[terms], weights / unit, centers * unit + center
        names, slopes, middles = (tuple(part.tolist()) for part in parts)
        yield Relation(names, slopes, middles, spread, in_logs)


def _is_outdone(relation: Relation, others: list[Relation]) -> bool:
    """A straight line through a product, say, when the product itself was found."""
    return any(
        other.spread < relation.spread / 3 and {*other.columns} <= {*relation.columns}
        for other in others
    )


def _tightest(standard: Floats, loosest: float) -> list[_Fit]:
    """Among robustly standardised columns, which may hold gaps."""
    columns, core = _clean_core(standard)
    if len(columns) < 2:
        return []
    correlation = np.atleast_2d(np.corrcoef(core.T))
    found: dict[frozenset[int], _Fit] = {}
    # The rows that a robust fit will leave out still loosen the plain one.
    for terms in _choose_terms(correlation, len(core), max(loosest, 0.3))[: 3 * MOST_RELATIONS]:
        if frozenset(columns[terms].tolist()) in found:
            continue
        fit = _refine(standard, columns[terms])
        if fit is not None and fit.spread <= loosest:
            found.setdefault(frozenset(fit.terms.tolist()), fit)
    return sorted(found.values(), key=lambda fit: fit.spread)[:MOST_RELATIONS]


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


def _choose_terms(correlation: Floats, rows: int, loosest: float) -> list[Ints]:
    """For each target, drop predictors one by one while that costs little; tightest first.

    Going backwards finds a ratio whose parts say nothing about the target one at a time.
    """
    width = len(correlation)
    count = max(1, min(CANDIDATES, width - 1, max(rows // 6, 3)))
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
    tight = [target for target in np.argsort(left) if left[target] < loosest**2]
    return [np.append(target, predictors[target, is_kept[target]]) for target in tight]


def _refine(standard: Floats, terms: Ints) -> _Fit | None:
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
    if not matters[0] or matters.sum() < 2:
        return None
    if not matters.all():
        return _refine(standard, terms[matters])
    return _Fit(terms, weights / spreads[0], centers, float(typical / spreads[0]))
