"""A short stand-in for wide rows, whose distances never exceed the real ones."""

from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats, Ints

WIDTHS = (16, 32, 48, 64, 96, 128, 192)
SAMPLE_ROWS = 1500
PROBES = 24


@dataclass(frozen=True)
class Sketch:
    """A centred row's coordinates along some orthonormal `axes`, and the length of the rest.

    `effective_width` is the width at which screening without it would cost as much.
    """

    axes: Floats
    effective_width: float = 0.0

    @classmethod
    def worth_having(cls, sample: Floats, rows: int) -> "Sketch | None":
        """From a centred sample of `rows` rows: the sketch that saves most, if any saves much."""
        width = sample.shape[1]
        widths = [each for each in WIDTHS if each <= min(width, len(sample)) / 2]
        if not widths:
            return None
        # Rows count equally, so that an outlier cannot claim an axis.
        directions = sample / (np.linalg.norm(sample, axis=1, keepdims=True) + 1e-300)
        axes = _leading_axes(directions, widths[-1])
        # Rows that helped to choose the axes flatter them, but the choice only affects speed.
        probes = np.arange(0, len(sample), 1 + len(sample) // PROBES)
        neighbour = 1 + 30 * len(sample) // rows
        radii = np.partition(_squared_distances(sample, probes), neighbour)[:, [neighbour]]
        costs = {}
        for each in widths:
            passed = (_squared_distances(cls(axes[:, :each]).apply(sample), probes) <= radii).mean()
            # A pair that passes the screen costs about as much as 15 screened at full width.
            costs[each] = each + 15 * width * passed
        best = min(costs, key=lambda each: costs[each])
        return cls(axes[:, :best].copy(), costs[best]) if costs[best] < 0.7 * width else None

    def apply(self, centred: Floats) -> Floats:
        along = centred @ self.axes
        rest = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", along, along)
        return np.column_stack([along, np.sqrt(np.maximum(rest, 0))])


def _leading_axes(rows: Floats, count: int) -> Floats:
    """Roughly the principal axes, by one power iteration from some of the rows."""
    start = rows[:: len(rows) // count][:count].T
    basis = np.linalg.qr(rows.T @ (rows @ start))[0]
    along = rows @ basis
    return np.asarray(basis @ np.linalg.eigh(along.T @ along)[1][:, ::-1])


def _squared_distances(rows: Floats, probes: Ints) -> Floats:
    norms = np.einsum("ij,ij->i", rows, rows)
    return np.asarray(norms[probes, None] + norms - 2 * rows[probes] @ rows.T)
