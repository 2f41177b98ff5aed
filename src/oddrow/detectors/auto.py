"""The default method."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.labels.levels import unscored_columns
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.purposes.named import Named
from oddrow.checks.rows import Rows
from oddrow.checks.scan import DefaultScan
from oddrow.checks.study import Study
from oddrow.checks.surprise import FALSE_FLAGS, surprise_cut
from oddrow.checks.time.batch import BATCH_KINDS, Batch
from oddrow.checks.time.summary import describe_time
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number
from oddrow.errors import InputError
from oddrow.space.sampling import sample_rows
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import fitted
from oddrow.table.model import Issue, Table
from oddrow.table.names import Names
from oddrow.thresholds.cut import Cut

# Checks learn from a sample of this many cells, and of so many rows, which keeps time linear.
SAMPLE_CELLS, SAMPLE_ROWS = 4_000_000, (2000, 100_000)


class Auto(Detector):
    """The default scan: puts every row through a list of checks, and scores it by the worst.

    It takes a raw table and needs no parameters. At a score of s, about 1 clean row in 10^s is as
    odd. `oddrow.scan` runs it, and adds the reasons and verdicts.

    Parameters
    ----------
    alpha : float, optional
        The number of false flags to aim at in a clean table; the default is 0.1.
    time, entity, key : str, int or a list of them, default="auto"
        The columns that give the running time, what it runs within, and what tells rows apart.
        "auto" infers them, and "none" turns one off.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> table = np.random.default_rng(0).normal(50, 5, (300, 3))
    >>> table[7, 1] = 5000
    >>> oddrow.Auto().fit(table).flagged_.nonzero()[0].tolist()
    [7]
    """

    alpha: float = FALSE_FLAGS
    time: Names = "auto"
    entity: Names = "auto"
    key: Names = "auto"

    scan_: DefaultScan = fitted()

    takes_cells = reads_text = True
    far_rows = "seen"

    def _can_score(self, rows: Rows) -> Bools:
        """Text counts where there is nothing else, and so does a cell that could not be read."""
        if rows.table is None:
            return super()._can_score(rows)
        if not rows.schema.columns:
            text = rows.table.values[unscored_columns(rows)]
            filled = [each.is_not_null().to_numpy() for each in text]
            return np.asarray(np.any([np.zeros(len(rows), bool), *filled], axis=0))
        spoilt = (at for name, at in rows.table.unreadable.items() if name in rows.names)
        return np.asarray(np.any([super()._can_score(rows), *spoilt], axis=0))

    def _fit_rows(self, rows: Rows) -> Floats:
        number("alpha", self.alpha)
        size = int(np.clip(SAMPLE_CELLS // max(rows.cells.shape[1], 1), *SAMPLE_ROWS))
        usable, rng = np.flatnonzero(self.scored_), self._rng()
        cells = rows.cells if len(usable) == len(rows) else rows.cells[usable]
        sampled = usable[sample_rows(cells, size, rng)]
        named = Named.among(rows, self.time, self.entity, self.key)
        if named.time and rows.table is None:
            rows = replace(rows, table=_table_of(rows))
        study = Study(rows, sampled, self.population_, int(rng.integers(2**63)), named)
        self.scan_, scores = DefaultScan.learn(study)
        self.notes_ += describe_time(self.scan_.purposes, self.scan_.checks, rows.names)
        if len(sampled) < len(usable):
            self.notes_.append(f"Patterns were learned from {len(sampled):,} sampled rows.")
        return scores

    def update(self, X: Any) -> Self:
        """Move on by one batch, so that the next is judged against it.

        Each entity's history, the recent levels and new categories are taken in. The rules, the
        relations and the cut stay as they were fitted. A batch with a fault of its own is refused.
        """
        rows = self.rows(X)
        if not rows.is_whole or not any(isinstance(each, Batch) for each in self.scan_.checks):
            raise InputError(
                "An update takes a table that fits in memory, and a model from a scan of a table; "
                "fit a new model instead."
            )
        for issue in self.issues_in(rows):
            if issue.kind in BATCH_KINDS and issue.severity == "fault":
                raise InputError(
                    f"{issue.message} The model is unchanged; mend the batch, or fit a new model."
                )
        self.scan_ = self.scan_.updated(rows)
        return self

    def _score_rows(self, rows: Rows, scored: Bools) -> Floats:
        return self.scan_.score(rows)

    def _sound_cells(self, rows: Rows) -> Floats:
        return [rows, *(seen for _, seen in self.scan_.views(rows))][-1].cells

    def _default_cut(self, scores: Floats) -> Cut:
        value = surprise_cut(self.population_, self.alpha)
        description = (
            f"scores above {value:.3g}, aimed at {self.alpha:g} false flags in a clean table of "
            "this size; short or heavy-tailed columns give more, and a rare value may be true"
        )
        return Cut(value, description, self.alpha)

    @property
    def purposes(self) -> Purposes:
        return self.scan_.purposes

    def evidence(self, rows: Rows, wanted: Ints) -> list[Evidence | Defence]:
        return self.scan_.evidence(rows, wanted, self.default_cut_.value)

    def missed_in_parts(self) -> list[str]:
        return self.scan_.missed(self.schema_)

    def issues_in(self, rows: Rows) -> list[Issue]:
        return self.scan_.issues(rows)


def _table_of(rows: Rows) -> Table:
    """Plain numbers come without one."""
    values = pl.DataFrame(rows.cells, rows.names, orient="row", nan_to_null=True)
    return Table(values, values, rows.schema.columns)
