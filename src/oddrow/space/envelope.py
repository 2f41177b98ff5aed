"""The box that holds the training rows, for telling when a row lies far outside it."""

from dataclasses import dataclass

import numpy as np

from oddrow.kernels.columns import column_ranges
from oddrow.support.arrays import Bools, Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require_shape
from oddrow.table.schema import Schema

LARGEST = 1e300
FEW_ROWS = 100


@dataclass(frozen=True)
class Envelope:
    low: Floats
    high: Floats

    @classmethod
    def around(cls, cells: Floats) -> "Envelope":
        return cls(np.full(cells.shape[1], np.inf), np.full(cells.shape[1], -np.inf)).widen(cells)

    @classmethod
    def around_bulk(cls, cells: Floats, schema: Schema) -> "Envelope":
        """Leave out the values more than three widths beyond the central 98% of their column."""
        kept = cells.copy()
        for column in (kept[:, at] for at in np.flatnonzero(~schema.is_category)):
            present = column[~np.isnan(column)]
            if len(present) >= 10:
                trim = -(-len(present) // 100)
                low, high = np.partition(present, (trim, -trim - 1))[[trim, -trim - 1]]
                with np.errstate(over="ignore"):
                    margin = 3 * (high - low) if high > low else np.inf
                    column[(column < low - margin) | (column > high + margin)] = np.nan
        return cls.around(kept)

    def widen(self, cells: Floats) -> "Envelope":
        require_shape(cells.shape[1:], self.low, self.high)

        def widened(start: int, stop: int) -> Floats:
            ends = np.stack([self.low, self.high])
            column_ranges(cells[start:stop], ends[0], ends[1])
            return ends

        ends = np.stack(
            run_blocks(widened, len(cells), 1_000_000 // cells.shape[1]) or [widened(0, 0)]
        )
        return Envelope(ends[:, 0].min(axis=0), ends[:, 1].max(axis=0))

    def excess(self, cells: Floats) -> Floats:
        """For each cell, how many widths of its column it lies outside; above 1 is far.

        Any real departure from a constant column is far.
        """
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            size = np.maximum(np.abs(self.low), np.abs(self.high))
            width = np.maximum(self.high - self.low, 1e-12 * size)
            outside = np.fmax(np.fmax(self.low - cells, cells - self.high), 0)
            excess = outside / np.where(width > 0, width, 1e-12)
        return np.nan_to_num(excess, nan=0, posinf=LARGEST)

    def far_excess(self, cells: Floats, is_number: Bools) -> Floats:
        """The largest excess of each row, where it is far, and otherwise zero."""
        if len(cells) < FEW_ROWS and not ((cells < self.low) | (cells > self.high)).any():
            return np.zeros(len(cells))
        whole = Envelope.around(cells)
        corners = np.stack([np.fmin(whole.low, self.high), np.fmax(whole.high, self.low)])
        # Category codes have no order: only leaving a constant one is far.
        counts = is_number | (self.low == self.high)
        if not (self.excess(corners) * counts > 1).any():
            return np.zeros(len(cells))
        largest = (self.excess(cells) * counts).max(axis=1)
        return np.where(largest > 1, largest, 0)
