"""Many later rows that fail one check alike are one issue; only rows beyond them are flagged."""

from typing import NamedTuple

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.rows import Rows
from oddrow.checks.time.drift import Drift
from oddrow.checks.time.timeline import moments_of
from oddrow.checks.vouching import Vouchings
from oddrow.table.model import Issue

LEAST_SHARE, FEWEST_ROWS = 0.05, 20
# This quantile of the flood's surprises is brought down to the cut, less the margin.
CREST, MARGIN = 0.95, 0.5


class Flood(NamedTuple):
    """The check's surprises are multiplied by `damping`."""

    damping: float = 1.0
    issue: Issue | None = None


def flood_in(
    check: Check, rows: Rows, vouchings: Vouchings, drift: Drift | None, cut: float
) -> Flood:
    """Only rows that are later in time: a batch without one may well be a fifth outliers."""

    def find() -> Flood:
        if not (check.floods_as and drift and rows.is_whole):
            return Flood()
        if not (moments_of(rows) > drift.since).mean() > 0.5:
            return Flood()
        surprise = vouchings.surprise(check, rows)
        odd = np.flatnonzero(surprise > cut)
        if len(odd) < max(LEAST_SHARE * len(rows), FEWEST_ROWS):
            return Flood()
        sample = odd[np.argsort(surprise[odd], kind="stable")][:: len(odd) // FEWEST_ROWS]
        found = check.evidence(vouchings.shown_to(check, rows), np.sort(sample))
        names = [each.suspects[0].column for each in found if each.suspects]
        column = max(sorted(names), key=names.count, default=None)
        message = (
            f"{len(odd):,} of the {len(rows):,} rows combine their values as the fitted rows did "
            f"not{f', most often in {column}' if column else ''}. If that is to last, fit anew."
        )
        issue = Issue(
            "changed_pattern", message, column, None, len(odd), (*odd.tolist(),), check.floods_as
        )
        return Flood((cut - MARGIN) / float(np.quantile(surprise[odd], CREST)), issue)

    return rows.remember(("flood", check.name), find)
