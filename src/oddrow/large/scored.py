"""A table in pieces together with its scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddrow.errors import InputError
from oddrow.large.judge import Judge
from oddrow.large.pieces.gathering import join_rows, take_rows
from oddrow.large.pieces.parts import Parts
from oddrow.large.pieces.piece import read_piece
from oddrow.large.runners.runner import Handle, Outcome
from oddrow.large.scores import Scores
from oddrow.large.tally import MOST_MENDED, Tally
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import RawTable

# A row's fingerprint and its key's, and the copies that it takes to sort them.
PRINT_BYTES = 40


@dataclass(frozen=True)
class Scored:
    """Pieces without rows have been dropped. `judge` is shared with the runner."""

    parts: Parts
    judge: Handle
    scores: Scores
    tallies: list[Tally]

    @classmethod
    def by(cls, judge: Judge, parts: Parts) -> "Scored":
        shared = parts.runner.share(judge)
        room = MOST_MENDED // len(parts.pieces)
        keeps_prints = PRINT_BYTES * sum(parts.spans) <= parts.budget
        calls = [(shared, piece, room, keeps_prints) for piece in parts.pieces]
        return cls.of(parts, shared, *parts.runner.keep(Judge.score, calls, "Scoring rows"))

    @classmethod
    def of(cls, parts: Parts, judge: Handle, kept: list[Handle], tallies: list[Tally]) -> "Scored":
        filled = [at for at, tally in enumerate(tallies) if tally.rows]
        if not filled:
            raise InputError(f"{parts.source_name} has no rows; give a table with at least one.")
        counts = [tallies[at].rows for at in filled]
        parts = replace(parts, pieces=[parts.pieces[at] for at in filled], spans=counts)
        scores = Scores(parts.runner, [kept[at] for at in filled], np.cumsum([0, *counts]))
        return cls(parts, judge, scores, [tallies[at] for at in filled])

    def visit(
        self,
        work: Callable[..., Outcome],
        rows: Ints,
        task: str | None,
        *,
        terms: tuple[Any, ...] | None = None,
        skips_others: bool = True,
    ) -> Iterator[Outcome]:
        """Call `work(judge, piece, scores, rows, *terms)` with each piece's share of sorted rows.

        Without `terms`, the last argument is the piece's first row.
        """
        starts = self.scores.starts.tolist()
        shares = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        places = zip(self.parts.pieces, self.scores.handles, shares, starts, strict=False)
        calls = [
            (self.judge, piece, scores, share - start, *((start,) if terms is None else terms))
            for piece, scores, share, start in places
            if len(share) or not skips_others
        ]
        return self.parts.runner.each(work, calls, task)

    def take(self, rows: Ints) -> tuple[RawTable, Floats]:
        """The cells and the scores of some sorted rows."""
        taken = list(self.visit(_take, rows, "Fetching rows", terms=()))
        raw = join_rows([raw for raw, _ in taken], self.parts)
        return raw, np.concatenate([scores for _, scores in taken])


def _take(judge: Judge, piece: Any, scores: Floats, rows: Ints) -> tuple[RawTable, Floats]:
    return take_rows(read_piece(piece), rows), scores[rows]
