"""Why boosted trees take a row for an outlier: the cells that it shares with labelled ones."""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.evidence import Evidence, Suspect
from oddrow.checks.rows import Rows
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


def likeness_evidence(
    falls: Floats, rows: Rows, wanted: Ints, outliers: Floats
) -> Iterator[Evidence]:
    """For the rows whose cells count for more than their unsupervised scores, which are the last
    group of `falls`.
    """
    cells = rows.cells[wanted]
    by_cell = np.where(np.isnan(cells), 0, falls[:, :-1])
    for at in np.flatnonzero(by_cell.max(axis=1) > falls[:, -1]).tolist():
        column = int(by_cell[at].argmax())
        is_other = ((outliers != cells[at]) & ~np.isnan(outliers)).any(axis=1)
        if text := _likeness(cells[at, column], outliers[is_other, column], column, rows.schema):
            suspects = (Suspect(rows.names[column], text),)
            yield Evidence(int(wanted[at]), "supervised", 1.0, "like labelled outliers", suspects)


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
