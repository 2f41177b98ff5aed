"""The scores of a large table, which stay on disk or on the cluster, and the cuts through them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddrow.detectors.base import Detector
from oddrow.large.runners.ranks import select
from oddrow.large.runners.runner import Handle, Outcome, Runner
from oddrow.support.arrays import Floats, Ints
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import TIE, Cut, share_count, share_cut, top_cut
from oddrow.thresholds.rules import choose_cut

# A rule that reads the shape of the scores sees all of them up to this many, then a random share.
MOST_SEEN = 2_000_000


@dataclass(frozen=True)
class Scores:
    """Piece i holds the rows from `starts[i]` to `starts[i + 1]`."""

    runner: Runner
    handles: list[Handle]
    starts: Ints

    def __len__(self) -> int:
        return int(self.starts[-1])

    def whole(self) -> Floats:
        scores = np.empty(len(self))
        for start, piece in zip(self.starts, self._each(np.asarray), strict=False):
            scores[start : start + len(piece)] = piece
        return scores

    def above(self, floor: float) -> tuple[Ints, Floats]:
        """The rows that score above the floor, in their order, and their scores."""
        return self._rows(_above, floor)

    def just_below(self, ceiling: float, count: int) -> Ints:
        rows, scores = self._rows(_just_below, ceiling, count)
        return rows[np.argsort(-scores, kind="stable")[:count]]

    @cached_property
    def unscored(self) -> tuple[int, Ints]:
        """How many rows have no score, and the first of them."""
        found = list(self._each(_unscored))
        rows = [rows + start for (_, rows), start in zip(found, self.starts, strict=False)]
        return sum(count for count, _ in found), np.concatenate(rows)[:100]

    @property
    def scored_count(self) -> int:
        return len(self) - self.unscored[0]

    def highest(self) -> float:
        return float(self._rows(_just_below, np.inf, 1)[1].max())

    def typical(self) -> Floats:
        """Scores without NaN that stand for all."""
        return np.concatenate(list(self._each(_thin, MOST_SEEN / len(self))))

    def asked_cut(self, detector: Detector) -> Cut | None:
        """A quota or a named rule is applied to the scores of all rows, and not of the sample."""
        if detector.top is not None or detector.contamination is not None:
            return self.quota_cut(detector.top, detector.contamination)
        if detector.threshold == "calibrated":
            return calibrated_cut(self.typical(), self.scored_count)
        if detector.threshold is not None:
            return choose_cut(self.typical(), threshold=detector.threshold)
        return None

    def quota_cut(self, top: int | None, contamination: float | None) -> Cut:
        """The cut that one machine would make, from only the scores at or above it and the next."""
        rows = self.scored_count
        count = min(rows, top if top is not None else share_count(contamination or 0, rows))
        lowest = float(select(self.runner, self.handles, np.array([rows - max(count, 1)]))[0])
        floor = float(np.nextafter(lowest - TIE * abs(lowest), -np.inf))
        tail = np.append(self.above(floor)[1], self._rows(_just_below, floor, 1)[1])
        return share_cut(tail, contamination or 0, rows) if top is None else top_cut(tail, top)

    def _rows(self, work: Callable[..., tuple[Ints, Floats]], *terms: Any) -> tuple[Ints, Floats]:
        found = list(self._each(work, *terms))
        rows = [rows + start for (rows, _), start in zip(found, self.starts, strict=False)]
        return np.concatenate(rows), np.concatenate([scores for _, scores in found])

    def _each(self, work: Callable[..., Outcome], *terms: Any) -> Iterator[Outcome]:
        return self.runner.each(work, [(handle, *terms) for handle in self.handles])


def _above(scores: Floats, floor: float) -> tuple[Ints, Floats]:
    rows = np.flatnonzero(scores > floor)
    return rows, scores[rows]


def _just_below(scores: Floats, ceiling: float, count: int) -> tuple[Ints, Floats]:
    rows = np.flatnonzero(scores <= ceiling)
    if len(rows) > count:
        rows = rows[np.argpartition(scores[rows], -count)[-count:]]
    return rows, scores[rows]


def _unscored(scores: Floats) -> tuple[int, Ints]:
    rows = np.flatnonzero(np.isnan(scores))
    return len(rows), rows[:100].copy()


def _thin(scores: Floats, share: float) -> Floats:
    is_drawn = np.random.default_rng(0).random(len(scores)) < share
    return scores[is_drawn & ~np.isnan(scores)]
