"""The scored rows of a table that is not in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from oddrow.checks.labels.repeats import REPEATED, Repeats
from oddrow.checks.time.batch import LATER_BATCH
from oddrow.explain.finding import Finding
from oddrow.explain.impact import impact
from oddrow.export.rows import output_format, write_batches
from oddrow.large.impact import merged_impact
from oddrow.large.judge import Judge, Reader
from oddrow.large.scored import Scored
from oddrow.large.tally import common_types, merge_issues
from oddrow.review.marking import Held, input_paths
from oddrow.scans.rows import ScoredRows, rows_set_aside
from oddrow.support.arrays import Floats, Ints
from oddrow.support.files import PathLike
from oddrow.table.formats.sources import joint_digest
from oddrow.table.model import Issue, describe_place
from oddrow.thresholds.cut import Cut

HELD_FLAGGED, HELD_BELOW_CUT, HELD_CELLS = 100_000, 200, 400_000
LONGEST_SHEET = 1_048_575


@dataclass(eq=False, repr=False)
class RowsInPieces(ScoredRows):
    """Answers by going back to the pieces; `table` holds only a sample.

    `own_cut` is given by a scan: the method's cut for all the rows, of which it saw a sample.
    """

    scored: Scored
    reader: Reader
    own_cut: Cut | None = None

    def __len__(self) -> int:
        return len(self.scored.scores)

    def all_scores(self) -> Floats:
        return self.scored.scores.whole()

    def above_cut(self) -> tuple[Ints, Floats]:
        return self._above_cut

    def held(self) -> Held:
        return self._held

    def place(self, row: int) -> str:
        if self.table.lines is None and self.table.files is None:
            return f"row {row}"
        if row in self._findings:
            return describe_place(row, self._findings[row].line, self._findings[row].file)
        return self.reader.conform(self.scored.take(np.array([row]))[0]).place(0, row)

    def issues(self) -> list[Issue]:
        issues = merge_issues(self.scored.tallies, self.place)
        if repeats := self._repeats:
            prints = pl.concat(
                each.prints for each in self.scored.tallies if each.prints is not None
            )
            issues += repeats.issues_over_pieces(prints, self.place)
        return issues

    def missed(self) -> list[str]:
        missed = self.detector.missed_in_parts()
        if self.own_cut is not None:
            missed = [each for each in missed if each != LATER_BATCH]
        narrowed = f"{REPEATED} under a new number"
        return [narrowed if each == REPEATED and self._repeats else each for each in missed]

    @property
    def _repeats(self) -> Repeats | None:
        has_prints = self.scored.tallies[0].prints is not None
        return Judge(self.detector, self.reader).repeats if has_prints else None

    def unscored(self, issues: list[Issue]) -> tuple[int, Ints]:
        count, first = self.scored.scores.unscored
        count -= sum(tally.void_count for tally in self.scored.tallies)
        return max(count, 0), np.setdiff1d(first, rows_set_aside(issues))

    def impact(self, flagged: Ints) -> pl.DataFrame:
        """Means and standard deviations are exact; medians come from an even sample."""
        sample = self._held.table.take(self._held.positions(self._even_rows))
        sampled = impact(sample, np.isin(self._even_rows, flagged))
        return merged_impact(self.scored, flagged, sampled)

    def frames(self, flagged: Ints) -> Iterator[pl.DataFrame]:
        return self._frames(flagged, common_types([tally.types for tally in self.scored.tallies]))

    def write(self, path: PathLike, flagged: Ints, inputs: list[Path | None]) -> None:
        format = output_format(path)
        if format == "excel" and len(self) <= LONGEST_SHEET:
            table = self.reader.conform(self.scored.take(np.arange(len(self)))[0])
            self._write_whole(table, path, flagged, inputs)
        elif format in ("csv", "tsv", "excel") or not self._has_numbers_in_text():
            write_batches(self.frames(flagged), path, inputs)
        else:
            # A column becomes numbers only if it can in every piece, which takes a pass to learn.
            parts = self.scored.parts
            calls = [(self.reader, piece) for piece in parts.pieces]
            types = common_types(list(parts.runner.each(Reader.typed_schema, calls, "Typing")))
            write_batches(self._frames(flagged, types), path, inputs)

    def files(self) -> list[Path]:
        return [*input_paths(self.table), *self.scored.parts.files]

    def _explain(self, rows: Ints) -> Iterable[Finding]:
        return chain.from_iterable(self.scored.visit(Judge.explain, rows, "Finding reasons"))

    def _recut(self) -> Self:
        cut = self.detector.cut_
        if self.own_cut is not None:
            cut = self.scored.scores.asked_cut(self.detector) or self.own_cut
        judge = self.scored.parts.runner.share(Judge(self.detector, self.reader))
        return replace(self, cut=cut, scored=replace(self.scored, judge=judge))

    @cached_property
    def _above_cut(self) -> tuple[Ints, Floats]:
        return self.scored.scores.above(self.cut.value)

    @cached_property
    def _held(self) -> Held:
        """An even sample, the strangest flagged rows, and those just below the cut."""
        above, scores = self._above_cut
        strangest = above[np.argsort(-scores, kind="stable")[:HELD_FLAGGED]]
        below = self.scored.scores.just_below(self.cut.value, HELD_BELOW_CUT)
        rows = np.unique(np.concatenate([self._even_rows, strangest, below]))
        raw, scores = self.scored.take(rows)
        source = raw.source
        if source and self.scored.parts.files:
            source = replace(source, digest=self._digest())
        return Held(replace(self.reader.conform(raw), source=source, issues=()), scores, rows)

    @cached_property
    def _even_rows(self) -> Ints:
        count = min(len(self), 20_000, max(1000, HELD_CELLS // len(self.table.columns)))
        # An even step could keep time with a cycle in the rows.
        return np.sort(np.random.default_rng(0).choice(len(self), count, replace=False))

    def _frames(self, flagged: Ints, types: pl.Schema) -> Iterator[pl.DataFrame]:
        return self.scored.visit(
            Judge.frame, np.sort(flagged), "Writing rows", terms=(types,), skips_others=False
        )

    def _has_numbers_in_text(self) -> bool:
        numbers = [each.name for each in self.detector.schema_.inputs if each.kind == "number"]
        tallies = self.scored.tallies
        return any(tally.types.get(name) == pl.String for tally in tallies for name in numbers)

    def _digest(self) -> str:
        """As the plain readers give it, so that decisions recognise the table either way."""
        parts, digests = self.scored.parts, []
        for file in [each for each in parts.files if each not in parts.blank_files]:
            with file.open("rb") as stream:
                digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
        return digests[0] if len(parts.files) == 1 else joint_digest(digests)
