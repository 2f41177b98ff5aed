"""The scored rows behind a result, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.detectors.base import Detector
from oddrow.explain.finding import Finding
from oddrow.explain.impact import impact
from oddrow.explain.rows import explain_rows
from oddrow.export.rows import annotate, write_rows
from oddrow.review.marking import Held, input_paths
from oddrow.scans.history import History, history_of
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.files import PathLike
from oddrow.table.model import Issue, Table
from oddrow.thresholds.cut import Cut


@dataclass(eq=False, repr=False)
class ScoredRows(ABC):
    """A table's rows with their scores, under one cut. Row numbers are those of the input.

    `table` is the whole table or a sample of it. `remarks` say how the rows were scored.
    """

    table: Table
    detector: Detector
    cut: Cut
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    exchanged_rows: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        self._detectors_cut = self.detector.cut_
        self._findings: dict[int, Finding] = {}

    def current(self) -> Self:
        """These rows, or new ones without any saved answers if the detector was recut."""
        return self if self.detector.cut_ is self._detectors_cut else self._recut()

    def explain(self, rows: Ints) -> list[Finding]:
        """A finding for each of the rows that has a score, in their order."""
        new = np.array(
            sorted({row for row in rows.tolist() if row not in self._findings}), np.int64
        )
        if len(new):
            self._findings.update((finding.row, finding) for finding in self._explain(new))
        return [self._findings[row] for row in rows.tolist() if row in self._findings]

    def missed(self) -> list[str]:
        """What was not sought, because the rows were not all at hand together."""
        return self.detector.missed_in_parts() if self.table.is_part else []

    def mask(self, rows: Ints) -> Bools:
        is_listed = np.zeros(len(self), bool)
        is_listed[rows] = True
        return is_listed

    def history(self, row: int, columns: list[str]) -> History | None:
        """Only rows that are all in memory have one."""
        return None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def all_scores(self) -> Floats: ...

    @abstractmethod
    def above_cut(self) -> tuple[Ints, Floats]:
        """The rows that score above the cut, in row order, and their scores."""

    @abstractmethod
    def held(self) -> Held:
        """The rows that a report or a review can show."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a person finds a row."""

    @abstractmethod
    def issues(self) -> list[Issue]:
        """What reading the table showed."""

    @abstractmethod
    def unscored(self, issues: list[Issue]) -> tuple[int, Ints]:
        """How many rows lack a score for a reason that no issue gives, and the first of them."""

    @abstractmethod
    def impact(self, flagged: Ints) -> pl.DataFrame: ...

    @abstractmethod
    def frames(self, flagged: Ints) -> Iterator[pl.DataFrame]:
        """Every row as it came, with its score, flag, verdict and reason."""

    @abstractmethod
    def write(self, path: PathLike, flagged: Ints, inputs: list[Path | None]) -> None:
        """Save the `frames`, but never over one of the `inputs`."""

    @abstractmethod
    def files(self) -> list[Path]:
        """The files that the rows were read from."""

    @abstractmethod
    def _explain(self, rows: Ints) -> Iterable[Finding]:
        """Findings for those of some sorted rows that have a score."""

    @abstractmethod
    def _recut(self) -> Self: ...

    def _faults(self) -> list[Issue]:
        return [issue for issue in self.issues() if issue.severity == "fault"]

    def _write_whole(
        self, table: Table, path: PathLike, flagged: Ints, inputs: list[Path | None]
    ) -> None:
        blamed = {finding.row: finding.columns for finding in self.explain(flagged)}
        for fault in self._faults():
            for row in fault.rows if fault.column else ():
                blamed[row] = (*blamed.get(row, ()), str(fault.column))
        write_rows(pl.concat(self.frames(flagged)), path, table, inputs, blamed)


@dataclass(eq=False, repr=False)
class RowsInMemory(ScoredRows):
    scores: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        # A new fit or an update replaces `scored_`, so it tells whether `scores_` is of these rows.
        self._fit = self.detector.scored_ if self.scores is self.detector.scores_ else None

    @classmethod
    def of(cls, table: Table, detector: Detector, scores: Floats) -> Self:
        return cls(table, detector, detector.cut_, scores)

    def __len__(self) -> int:
        return len(self.scores)

    def all_scores(self) -> Floats:
        return self.scores

    def above_cut(self) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(self.scores > self.cut.value)
        return rows, self.scores[rows]

    def held(self) -> Held:
        return Held(self.table, self.scores, np.arange(len(self)))

    def place(self, row: int) -> str:
        return self.table.place(row)

    def issues(self) -> list[Issue]:
        return [*self.table.issues, *self.detector.issues_in(self._rows)]

    def unscored(self, issues: list[Issue]) -> tuple[int, Ints]:
        rows = np.setdiff1d(np.flatnonzero(np.isnan(self.scores)), rows_set_aside(issues))
        return len(rows), rows[:100]

    def impact(self, flagged: Ints) -> pl.DataFrame:
        return impact(self.table, self.mask(flagged))

    def frames(self, flagged: Ints) -> Iterator[pl.DataFrame]:
        yield self.annotated(self.table.raw, flagged)

    def annotated(self, raw: pl.DataFrame, flagged: Ints) -> pl.DataFrame:
        """`raw` holds the table's cells, in the types that are to be written."""
        calibrate = getattr(self.detector, "p_values_of", None)
        p_values = calibrate and calibrate(self.scores)
        findings = self.explain(flagged)
        return annotate(raw, self.scores, self.mask(flagged), findings, p_values, self._faults())

    def write(self, path: PathLike, flagged: Ints, inputs: list[Path | None]) -> None:
        self._write_whole(self.table, path, flagged, inputs)

    def files(self) -> list[Path]:
        return input_paths(self.table)

    def history(self, row: int, columns: list[str]) -> History | None:
        return history_of(self.detector, self._rows, row, columns)

    def _explain(self, rows: Ints) -> Iterable[Finding]:
        scored = rows[~np.isnan(self.scores[rows])]
        return explain_rows(self.detector, self._rows, self.scores, scored)

    def _recut(self) -> Self:
        # DBOutlier works out the scores below its own cut only when it is recut.
        scores = self.detector.scores_ if self._fit is self.detector.scored_ else self.scores
        return replace(self, cut=self.detector.cut_, scores=scores)

    @cached_property
    def _rows(self) -> Rows:
        return self.detector.rows(self.table)


def rows_set_aside(issues: list[Issue]) -> Ints:
    """The rows that an issue about whole rows already accounts for."""
    return np.array([row for each in issues if each.column is None for row in each.rows], np.int64)
