"""FindOut: the dense regions of a table, found by a wavelet transform of its quantised rows."""

from dataclasses import dataclass

import numpy as np
import pywt
from scipy import ndimage

from oddrow.detectors.projection.ellipsoid import principal_axes, squared_lengths
from oddrow.kernels.product import product
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats
from oddrow.support.stored import require, require_shape

# The grid covers this many robust spreads each way, or more if a tenth of the rows lie far out, and
# has empty cells round its edge.
REACH, BORDER = 8.0, 4
MOST_CELLS = 2**20
# A cell needs the smoothed count of this many rows to be dense, so no row is dense by itself.
FEWEST_ROWS = 2.5


@dataclass(frozen=True)
class DenseRegions:
    """Standardised rows are turned onto `axes`; `remoteness` is a grid over them, in `step`s."""

    scaling: Scaling
    axes: Floats
    origin: Floats
    step: Floats
    remoteness: Floats

    @classmethod
    def fit(
        cls, rows: Floats, wavelet: str, dimensions: int, bins: int | None, sparse_share: float
    ) -> "DenseRegions":
        scaling = Scaling.fit(rows)
        standard = scaling.apply(rows)
        axes = _leading_axes(standard, dimensions)
        points, dimensions = product(standard, axes), axes.shape[1]
        bins = bins or round(4 * len(rows) ** (1 / (dimensions + 2)))
        bins = max(2, min(bins, int(MOST_CELLS ** (1 / dimensions)) - 2 * BORDER))
        is_near = np.abs(points) <= np.maximum(REACH, 2 * np.quantile(np.abs(points), 0.9, axis=0))
        low = points.min(axis=0, where=is_near, initial=0)
        step = np.maximum(points.max(axis=0, where=is_near, initial=0) - low, 1) / bins
        origin, size = low - BORDER * step, bins + 1 + 2 * BORDER
        # The nudge keeps rounding error from moving a value that lies between two cells.
        cells = np.floor((points[is_near.all(axis=1)] - origin) / step + 0.500001).astype(np.int64)
        shape = (size,) * dimensions
        counts = np.bincount(
            np.ravel_multi_index(tuple(cells.T), shape), minlength=size**dimensions
        )
        smooth = _approximation(counts.reshape(shape).astype(float), wavelet)
        heights = smooth[tuple(cells.T)] if len(cells) else np.zeros(1)
        alone = _approximation(np.eye(1, 64, 32)[0], wavelet).max() ** dimensions
        level = max(float(np.quantile(heights, sparse_share)), FEWEST_ROWS * alone)
        is_dense = smooth >= min(level, np.median(heights)) * (1 - 1e-9)
        # Within and near the dense regions, rows are ranked by how thin their cell is.
        thinness = step.mean() * level / (level + np.maximum(smooth, 0))
        remoteness = ndimage.distance_transform_edt(~is_dense, step) + thinness
        return cls(scaling, axes, origin, step, remoteness)

    def distances(self, rows: Floats) -> Floats:
        """Remoteness on the grid, joined with the distance beyond it and off the projection."""
        standard = self.scaling.apply(rows)
        points = product(standard, self.axes)
        cells = (points - self.origin) / self.step
        within = np.clip(cells, 0, len(self.remoteness) - 1)
        along = ndimage.map_coordinates(self.remoteness, within.T, order=1, mode="nearest")
        along += np.sqrt(squared_lengths((cells - within) * self.step))
        off = squared_lengths(standard - product(points, self.axes.T))
        distances: Floats = np.sqrt(along * along + off)
        return distances

    def _validate_stored(self, width: int) -> None:
        dimensions = self.remoteness.ndim
        require_shape((len(self.scaling.unit), dimensions), self.axes)
        require_shape((dimensions,), self.origin, self.step)
        require_shape((len(self.remoteness),) * dimensions, self.remoteness)
        require(self.remoteness.size)


def _leading_axes(standard: Floats, dimensions: int) -> Floats:
    if standard.shape[1] <= dimensions:
        return np.eye(standard.shape[1])
    tamed = np.clip(standard, -REACH / 2, REACH / 2)
    tamed -= tamed.mean(axis=0)
    if len(tamed) < tamed.shape[1]:
        return np.linalg.svd(tamed, full_matrices=False)[2][:dimensions].T.copy()
    return principal_axes(tamed.T @ tamed / len(tamed))[1][:, :dimensions].copy()


def _approximation(grid: Floats, wavelet: str) -> Floats:
    """The grid without its finest details, averaged over shifts so that no cell is favoured."""
    for axis in range(grid.ndim):
        size = grid.shape[axis]
        padding = [(0, size % 2 if each == axis else 0) for each in range(grid.ndim)]
        ((coarse, fine),) = pywt.swt(np.pad(grid, padding), wavelet, 1, axis=axis)
        grid = pywt.iswt([(coarse, 0 * fine)], wavelet, axis=axis).take(range(size), axis)
    return grid
