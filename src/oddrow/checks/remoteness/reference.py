"""Distances from any rows to their nearest neighbours in a fixed sample."""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.crowds import ABSENT, WIDTH, crowd_distances
from oddrow.kernels.lanes import aligned
from oddrow.support.arrays import Floats, Singles

# The shares of the sample that make a neighbourhood. A crowd of outliers hides in any share
# smaller than its own, while a large share blurs the structure of the bulk.
WIDE_SHARE, NEAR_SHARE, FEWEST_NEIGHBORS = 0.3, 0.008, 5


class Distances(NamedTuple):
    """The mean distance to the `wide` and to the `near` neighbourhood, and the mean of the latter
    over the near neighbours themselves.
    """

    wide: Floats
    near: Floats
    neighbors_near: Floats


class Reference:
    """The sample, as `points` in whitened coordinates. A row is not its own neighbour."""

    def __init__(self, points: Singles) -> None:
        self.points = points
        self.wide_count, self.near_count = (
            min(max(round(share * len(points)), FEWEST_NEIGHBORS), max(len(points) // 3, 1))
            for share in (WIDE_SHARE, NEAR_SHARE)
        )
        self._panels = _panels(points)
        self._first_radii, self._near = (1.0, 1.0), np.empty(0)
        own = self.distances(points)
        self._first_radii, self._near = (_usual_radius(own.wide), _usual_radius(own.near)), own.near

    def distances(self, points: Singles) -> Distances:
        out, counts = np.empty((3, len(points))), (self.wide_count, self.near_count)
        space = np.empty((4, len(self._panels) * WIDTH), np.float32), np.empty(WIDTH, np.float32)
        crowd_distances(points, self._panels, counts, self._first_radii, self._near, *space, out)
        return Distances(*out)


def _panels(points: Singles) -> Singles:
    size, width = points.shape
    padded = np.full((-(-size // WIDTH) * WIDTH, width), ABSENT, np.float32)
    padded[:size] = points
    panels = aligned((len(padded) // WIDTH, width, WIDTH), 0, np.float32)
    panels[:] = padded.reshape(-1, WIDTH, width).transpose(0, 2, 1)
    return panels


def _usual_radius(mean_distances: Floats) -> float:
    """A power of two, so that rounding in the distances cannot move where a search starts."""
    return float(2.0 ** np.ceil(np.log2(np.median(mean_distances) + 1e-3)))
