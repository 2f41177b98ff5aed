"""What every picture of a scan starts from: its cells, and a sample of its ordinary rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl

from oddrow.detectors.base import Detector
from oddrow.detectors.registry import Method
from oddrow.explain.finding import Finding
from oddrow.neighbors.index import NeighborIndex
from oddrow.report.clocks import titled
from oddrow.report.figures.history import Plottable
from oddrow.review.decisions import Decisions
from oddrow.review.marking import Held
from oddrow.space.embedding import Embedding
from oddrow.support.arrays import Floats, Ints
from oddrow.table.model import Column, Issue
from oddrow.table.schema import Schema
from oddrow.thresholds.cut import Cut

MOST_SAMPLED_ROWS = 60_000
MOST_SAMPLED_CELLS = 2_000_000


class Scan(Protocol):
    """What a report asks of a result. Rows are numbered as in the input."""

    @property
    def held(self) -> Held: ...
    @property
    def detector(self) -> Detector: ...
    @property
    def method(self) -> Method: ...
    @property
    def cut(self) -> Cut: ...
    @property
    def row_count(self) -> int: ...
    @property
    def flagged_rows(self) -> Ints: ...
    @property
    def accepted_rows(self) -> Ints: ...
    @property
    def issues(self) -> list[Issue]: ...
    @property
    def faults(self) -> list[Issue]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def blind_spots(self) -> list[str]: ...
    def explain(self, rows: Any = None) -> list[Finding]: ...
    def history(self, row: int, column: str | None = None) -> Plottable | None: ...
    def impact(self) -> pl.DataFrame: ...
    def review(self) -> Decisions: ...


@dataclass(eq=False)
class Scene:
    """A "position" counts the rows of `held`; a "column" counts those of `schema`."""

    scan: Scan

    @property
    def held(self) -> Held:
        return self.scan.held

    @cached_property
    def schema(self) -> Schema:
        """The detector's, with any categories that only these rows hold."""
        return self.scan.detector.schema_.with_levels_of(self.held.table)

    @cached_property
    def left_out(self) -> set[str]:
        """A page gets mailed, so it holds no cell of a column that the user left out."""
        return {each.name for each in self.schema.inputs if each.role == "ignored"}

    @cached_property
    def drawn_columns(self) -> list[Column]:
        return [titled(self.held.table, each) for each in self.schema.columns]

    @cached_property
    def column_at(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.schema.names)}

    @cached_property
    def cells(self) -> Floats:
        return self.schema.cells(self.held.table)

    @cached_property
    def unflagged(self) -> Ints:
        """The positions under the cut or, if there are none, of all scored rows."""
        scores = self.held.scores
        under = np.flatnonzero(scores <= self.scan.cut.value)
        return under if len(under) else np.flatnonzero(~np.isnan(scores))

    @cached_property
    def ordinary(self) -> Ints:
        """A sample of `unflagged` in random order, so that any first few are a sample too."""
        size = max(1000, min(MOST_SAMPLED_ROWS, MOST_SAMPLED_CELLS // (self.cells.shape[1] or 1)))
        rng = np.random.default_rng(0)
        return rng.choice(self.unflagged, min(size, len(self.unflagged)), replace=False)

    @cached_property
    def sample(self) -> Floats:
        """The cells of `ordinary`, laid out for work on one column at a time."""
        return np.asfortranarray(self.cells[self.ordinary])

    @property
    def is_thinned(self) -> bool:
        return len(self.ordinary) < len(self.unflagged) or len(self.held.rows) < self.scan.row_count

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.fit(self.cells[self.ordinary], self.schema, True)

    def placed(self, cells: Floats) -> Floats:
        """Rows in a space where every column has the same say."""
        return np.clip(np.nan_to_num(self.embedding.apply(cells)), -1e6, 1e6)

    def place(self, position: int) -> str:
        """Where a person finds a row."""
        return self.held.table.place(position, int(self.held.rows[position]))

    def positions_of(self, findings: list[Finding]) -> Ints:
        return self.held.positions(np.array([each.row for each in findings], np.int64))

    def judged_columns(self, finding: Finding) -> list[int]:
        return [self.column_at[name] for name in finding.columns if name in self.column_at]

    def nearest_ordinary(self, findings: list[Finding], count: int) -> list[list[int]]:
        """The positions of the ordinary rows most like each row, its suspect cells aside."""
        if not findings or not self.schema.columns:
            return [[] for _ in findings]
        positions = self.positions_of(findings)
        cells = self.cells[positions]
        if np.count_nonzero([each.role != "constant" for each in self.schema.columns]) > 1:
            for row, finding in zip(cells, findings, strict=True):
                suspects = [each.column for each in finding.cells]
                row[[self.column_at[name] for name in suspects if name in self.column_at]] = np.nan
        index = NeighborIndex.build(self.placed(self.cells[self.ordinary]))
        found = self.ordinary[index.first_rows[index.nearest(count + 1, self.placed(cells))[1]]]
        pairs = zip(positions.tolist(), found.tolist(), strict=True)
        return [[other for other in others if other != own][:count] for own, others in pairs]
