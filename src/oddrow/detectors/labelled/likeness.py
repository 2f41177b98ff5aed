"""Why boosted trees take a row for an outlier: the cells that it shares with labelled ones."""

from dataclasses import replace

import numpy as np

from oddrow.detectors.comparison import Comparison, Remark
from oddrow.kernels.forest import Trees, leaf_sums
from oddrow.support.arrays import Floats, Ints
from oddrow.table.schema import Schema

COMPARED_OUTLIERS = 5


def falls_in_log_odds(trees: Trees, features: Floats, ordinary: Floats, groups: Ints) -> Floats:
    """(rows, groups): the mean fall when a group of features takes the values of ordinary rows."""
    falls = np.zeros((len(features), groups.max() + 1))
    before = leaf_sums(trees, features, 1)
    trials = np.repeat(features, len(ordinary), axis=0)
    for group in np.unique(groups[trees.columns]):
        members = groups == group
        own = trials[:, members]
        trials[:, members] = np.tile(ordinary[:, members], (len(features), 1))
        falls[:, group] = before - leaf_sums(trees, trials, 1).reshape(len(features), -1).mean(1)
        trials[:, members] = own
    return np.maximum(falls, 0)


def with_likeness(
    unsupervised: Comparison, falls: Floats, cells: Floats, outliers: Floats, schema: Schema
) -> Comparison:
    """Take over the rows whose cells count for more than their unsupervised scores, which are the
    last group of `falls`.
    """
    by_cell = np.where(np.isnan(cells), 0, falls[:, :-1])
    is_alike = by_cell.max(axis=1) > falls[:, -1]
    remarks = list(unsupervised.remarks or [None] * len(cells))
    for row in np.flatnonzero(is_alike).tolist():
        column = int(by_cell[row].argmax())
        is_other = ((outliers != cells[row]) & ~np.isnan(outliers)).any(axis=1)
        text = _likeness(cells[row, column], outliers[is_other, column], column, schema)
        is_alike[row] = text is not None
        remarks[row] = Remark(text, "like labelled outliers") if text else remarks[row]
    blame, typical, low, high = (
        np.where(is_alike[:, None], own, theirs)
        for own, theirs in (
            (by_cell, unsupervised.blame),
            (np.nan, unsupervised.typical),
            (np.nan, unsupervised.low),
            (np.nan, unsupervised.high),
        )
    )
    return replace(unsupervised, blame=blame, typical=typical, low=low, high=high, remarks=remarks)


def _likeness(value: float, labelled: Floats, column: int, schema: Schema) -> str | None:
    labelled = labelled[~np.isnan(labelled)]
    if schema.is_category[column]:
        same = int(np.sum(labelled == value))
        return f"{same:,} of {len(labelled):,} labelled outliers have it too" if same else None
    if not len(labelled):
        return None
    nearest = labelled[np.argsort(np.abs(labelled - value))[:COMPARED_OUTLIERS]]
    low, high = (schema.show(column, end, 6) for end in (nearest.min(), nearest.max()))
    return (
        f"the labelled outliers nearest to that have {low if low == high else f'{low} to {high}'}"
    )
