"""The result of a scan whose rows are not in memory."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from oddrow.detectors.base import Detector
from oddrow.errors import InputError
from oddrow.explain.finding import Finding
from oddrow.explain.impact import impact
from oddrow.export.rows import output_format, write_batches, write_rows
from oddrow.large.impact import merged_impact
from oddrow.large.judge import Judge, Reader
from oddrow.large.scored import Scored
from oddrow.large.tally import common_types, merge_issues
from oddrow.review.decisions import Decisions
from oddrow.review.marking import Held
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.arrays import Floats, Ints
from oddrow.support.files import PathLike
from oddrow.table.model import Issue, Table
from oddrow.thresholds.cut import Cut

HELD_FLAGGED, HELD_BELOW_CUT, HELD_CELLS = 100_000, 200, 400_000
LONGEST_SHEET = 1_048_575


class LargeResult(Result):
    """Answers as a `Result` does, in the input's row numbers, by going back to the pieces.

    `table` holds only a sample. `scores`, `flagged` and `to_frame()` bring every row into memory
    when first used; `frames()` and `write()` do not. `exchanged_rows` counts the rows that an exact
    neighbour search sent between regions.
    """

    def __init__(
        self,
        table: Table,
        detector: Detector,
        scored: Scored,
        cut: Cut,
        plan: Plan,
        remarks: list[str],
        exchanged_rows: int = 0,
    ) -> None:
        self.table, self.detector, self.plan, self.decisions = table, detector, plan, None
        self.exchanged_rows = exchanged_rows
        self._scored, self._cut, self._remarks = scored, cut, remarks
        self._reader = Reader(detector.schema_, plan.reading)
        self._explained = {}

    @cached_property
    def scores(self) -> Floats:  # type: ignore[override]
        return self._scored.scores.whole()

    @property
    def row_count(self) -> int:
        return len(self._scored.scores)

    @property
    def cut(self) -> Cut:
        return self._cut

    @cached_property
    def flagged_rows(self) -> Ints:
        return self._above_cut[~np.isin(self._above_cut, self.accepted_rows)]

    @cached_property
    def held(self) -> Held:
        """An even sample, the strangest flagged rows, and those just below the cut."""
        below = self._scored.scores.just_below(self.threshold, HELD_BELOW_CUT)
        rows = np.unique(np.concatenate([self._even_rows, self._above_cut[:HELD_FLAGGED], below]))
        raw, scores = self._scored.take(rows)
        source = raw.source and replace(raw.source, digest=self._digest())
        return Held(replace(self._reader.conform(raw), source=source, issues=()), scores, rows)

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._remarks]

    @cached_property
    def issues(self) -> list[Issue]:
        tallies = self._scored.tallies
        issues = self._of_columns_in_play(merge_issues(tallies, self.place))
        count, first = self._scored.scores.unscored
        count -= sum(tally.void_count for tally in tallies)
        if count <= 0:
            return issues
        rows = np.setdiff1d(first, [row for each in issues if not each.column for row in each.rows])
        where = f" (first: {self.place(int(rows[0]))})" if len(rows) else ""
        message = f"{count:,} of the rows had no values or no group to be scored by{where}."
        return [*issues, Issue("unscored", message, count=count, rows=tuple(rows.tolist()))]

    def place(self, row: int) -> str:
        if self.table.lines is None:
            return f"row {row}"
        if row in self._explained:
            return f"line {self._explained[row].line}"
        return self._scored.take(np.array([row]))[0].place(0)

    def explain(self, rows: Any = None) -> list[Finding]:
        wanted = self.flagged_rows if rows is None else np.atleast_1d(np.asarray(rows, int))
        if (wanted >= self.row_count).any() or (wanted < -self.row_count).any():
            raise InputError(f"The table has {self.row_count:,} rows; rows are counted from 0.")
        wanted = wanted % self.row_count
        new = np.setdiff1d(wanted, np.array(list(self._explained), np.int64))
        for found in self._scored.visit(Judge.explain, new, "Finding reasons"):
            self._explained.update((finding.row, finding) for finding in found)
        return [self._explained[row] for row in wanted.tolist() if row in self._explained]

    def impact(self) -> pl.DataFrame:
        """Means and standard deviations are exact; medians come from an even sample."""
        sample = self.held.table.take(self.held.positions(self._even_rows))
        sampled = impact(sample, np.isin(self._even_rows, self.flagged_rows))
        return merged_impact(self._scored, self.flagged_rows, sampled)

    def frames(self) -> Iterator[pl.DataFrame]:
        """`to_frame()`, a piece at a time."""
        return self._frames(common_types([tally.types for tally in self._scored.tallies]))

    def to_frame(self) -> pl.DataFrame:
        return pl.concat(self.frames())

    def write(self, path: PathLike) -> None:
        format = output_format(path)
        if format == "excel" and self.row_count <= LONGEST_SHEET:
            table = self._reader.conform(self._scored.take(np.arange(self.row_count))[0])
            blamed = {finding.row: finding.columns for finding in self.explain()}
            write_rows(self.to_frame(), path, table, self._inputs(), blamed)
        elif format in ("csv", "tsv", "excel") or not self._has_numbers_in_text():
            write_batches(self.frames(), path, self._inputs())
        else:
            # A column becomes numbers only if it can in every piece, which takes a pass to learn.
            parts = self._scored.parts
            calls = [(self._reader, piece) for piece in parts.pieces]
            types = common_types(list(parts.runner.each(Reader.typed_schema, calls, "Typing")))
            write_batches(self._frames(types), path, self._inputs())

    def with_decisions(self, decisions: Decisions | PathLike) -> Self:
        assert self.plan is not None
        state = self._scored, self._cut, self.plan, self._remarks, self.exchanged_rows
        reviewed = type(self)(self.table, self.detector, *state)
        reviewed.decisions = Decisions.of(decisions)
        return reviewed

    @cached_property
    def _above_cut(self) -> Ints:
        rows, scores = self._scored.scores.above(self.threshold)
        return rows[np.argsort(-scores, kind="stable")]

    @cached_property
    def _even_rows(self) -> Ints:
        count = min(self.row_count, 20_000, max(1000, HELD_CELLS // len(self.table.columns)))
        # An even step could keep time with a cycle in the rows.
        return np.sort(np.random.default_rng(0).choice(self.row_count, count, replace=False))

    def _frames(self, types: pl.Schema) -> Iterator[pl.DataFrame]:
        flagged = np.sort(self.flagged_rows)
        return self._scored.visit(
            Judge.frame, flagged, "Writing rows", terms=(types,), skips_others=False
        )

    def _has_numbers_in_text(self) -> bool:
        numbers = [each.name for each in self.detector.schema_.inputs if each.kind == "number"]
        tallies = self._scored.tallies
        return any(tally.types.get(name) == pl.String for tally in tallies for name in numbers)

    def _digest(self) -> str:
        """As the plain readers give it, so that decisions recognise the table either way."""
        parts, digests = self._scored.parts, []
        for file in [each for each in parts.files if each not in parts.blank_files]:
            with file.open("rb") as stream:
                digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
        joined = "".join(digests)
        return joined if len(parts.files) == 1 else hashlib.sha256(joined.encode()).hexdigest()

    def _inputs(self) -> list[Path | None]:
        return [*super()._inputs(), *self._scored.parts.files]
