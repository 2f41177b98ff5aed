"""Rows that are strange whatever a formula says: far outside the data, or declared invalid."""

from dataclasses import dataclass

import numpy as np

from oddrow.checks.declared import breaks_declared
from oddrow.checks.rows import Rows
from oddrow.space.envelope import Envelope
from oddrow.support.arrays import Floats
from oddrow.support.stored import require_shape


@dataclass(frozen=True)
class Overrides:
    """Lifts such rows above `ceiling`: above the cut (`bar`) and above every training score."""

    envelope: Envelope | None
    saturates: bool
    bar: float
    ceiling: float

    @classmethod
    def fit(
        cls, envelope: Envelope | None, saturates: bool, scores: Floats, bar: float
    ) -> "Overrides":
        return cls(envelope, saturates, bar, max(bar, float(np.nanmax(scores))))

    def updated(self, cells: Floats, scores: Floats, bar: float) -> "Overrides":
        envelope = self.envelope and self.envelope.widen(cells)
        return Overrides.fit(envelope, self.saturates, np.append(scores, self.ceiling), bar)

    def apply(self, scores: Floats, rows: Rows, are_inside: bool = False) -> Floats:
        """`are_inside` says that the envelope was drawn around these very rows."""
        excess = np.zeros(len(scores))
        if self.envelope is not None and not are_inside:
            excess = self.envelope.far_excess(rows.cells, ~rows.schema.is_category)
            if not self.saturates:
                excess[scores > self.bar] = 0
        excess = np.maximum(excess, breaks_declared(rows))
        if not excess.any():
            return scores
        lifted = self.ceiling + 0.1 * (abs(self.ceiling) or 1) * np.log1p(excess)
        return np.where(excess > 0, np.fmax(scores, lifted), scores)

    def _validate_stored(self, width: int) -> None:
        if self.envelope is not None:
            require_shape((width,), self.envelope.low, self.envelope.high)
