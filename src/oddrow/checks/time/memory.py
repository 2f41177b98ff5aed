"""The latest values of each entity, which a model keeps to judge the next batch by."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oddrow.checks.rows import Rows
from oddrow.checks.time.timeline import Timeline, ticks_of
from oddrow.checks.time.track import Track
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

NO_ROW = -1


@dataclass(frozen=True)
class Memory:
    """Points in the order of a timeline. `values` is (columns, points)."""

    labels: tuple[str, ...]
    entities: Ints
    moments: Floats
    values: Floats

    @classmethod
    def empty(cls, columns: int) -> "Memory":
        return cls((), np.empty(0, np.int64), np.empty(0), np.empty((columns, 0)))

    def joined(
        self, rows: Rows, columns: list[int], keeps_all: bool = False
    ) -> tuple["Memory", Ints]:
        """The rows after what is remembered of their entities, and the row of each point.

        What the rows overlap is left out, and so are other entities, unless it `keeps_all`.
        """
        timeline = Timeline.of(rows)
        is_used = ~timeline.is_repeated
        own, moments = timeline.rows[is_used], timeline.moments[is_used]
        known = pl.Series(self.labels, dtype=pl.String)
        labels = pl.concat([timeline.labels, known]).unique(maintain_order=True)
        entities = timeline.entities[is_used]
        recalled = (
            known.cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.int64)[self.entities]
        )
        firsts = np.flatnonzero(np.diff(entities, prepend=-1))
        begins, ends = np.full((2, len(labels)), np.inf if keeps_all else -np.inf)
        begins[entities[firsts]] = moments[firsts]
        ends[entities[firsts]] = moments[np.append(firsts[1:], len(own))[: len(firsts)] - 1]
        is_kept = (self.moments < begins[recalled]) | (keeps_all & (self.moments > ends[recalled]))
        entities = np.concatenate([recalled[is_kept], entities])
        moments = np.concatenate([self.moments[is_kept], moments])
        values = np.hstack([self.values[:, is_kept], rows.by_column[columns][:, own]])
        points = np.concatenate([np.full(np.count_nonzero(is_kept), NO_ROW), own])
        order = np.lexsort((moments, entities)) if is_kept.any() else slice(None)
        return Memory(tuple(labels), entities[order], moments[order], values[:, order]), points[
            order
        ]

    def track(self, position: int, step: float) -> tuple[Track, Ints]:
        """One column without its gaps, and which points those are."""
        points = np.flatnonzero(np.abs(self.values[position]) < 1e150)
        ticks = ticks_of(self.moments, step)[points]
        return Track(self.entities[points], ticks, self.values[position, points]), points

    def latest(self, count: int, positions: list[int]) -> "Memory":
        """So many points of each entity, in some of the columns."""
        is_kept = Track(self.entities, self.moments, self.moments).after < count
        values = self.values[positions][:, is_kept]
        return Memory(self.labels, self.entities[is_kept], self.moments[is_kept], values)

    def _validate_stored(self, width: int) -> None:
        require_shape((self.values.shape[-1],), self.entities, self.moments, *self.values)
        require_indices(self.entities, len(self.labels))
