"""What each distance means to the search routes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddrow.errors import InputError
from oddrow.kernels.distinct import count_untamed, tame
from oddrow.support.arrays import Floats, for_kernel

POWERS = {
    "euclidean": 2.0,
    "l2": 2.0,
    "sqeuclidean": 2.0,
    "cosine": 2.0,
    "manhattan": 1.0,
    "cityblock": 1.0,
    "l1": 1.0,
    "chebyshev": np.inf,
    "infinity": np.inf,
}
# Squares of coordinates between these two neither overflow nor vanish.
HUGE, TINY = 1e140, 1e-130


@dataclass(frozen=True)
class Metric:
    """A distance by name, or any function of two rows.

    The routes work on prepared rows and reduced distances. `unit` is a power of two that brings
    data of extreme magnitude into range; it is 1 for all other data.
    """

    name: str | Callable[..., float] = "euclidean"
    p: float = 2.0
    options: dict[str, Any] | None = None
    unit: float = 1.0

    def __post_init__(self) -> None:
        if self.name == "minkowski" and not self.p > 0:
            raise InputError(f"p is {self.p}; the Minkowski distance needs a p above 0.")

    @property
    def power(self) -> float | None:
        """The exponent of the sum, or None for a distance that only the matrix route can serve."""
        if self.options or not isinstance(self.name, str):
            return None
        return float(self.p) if self.name == "minkowski" else POWERS.get(self.name)

    def fitted_to(self, rows: Floats) -> "Metric":
        sample = np.abs(rows[:: 1 + rows.size // 4096])
        typical = np.quantile(sample[sample > 0], 0.5, method="lower") if sample.any() else 1.0
        if self.power is None or self.name == "cosine" or 1e-60 < typical < 1e60:
            return self
        return Metric(
            self.name, self.p, self.options, 2.0 ** -np.clip(np.frexp(typical)[1], -1000, 1000)
        )

    def prepare(self, rows: Floats) -> Floats:
        """The rows, or a copy, such that those at distance zero are bitwise identical."""
        if self.power is None:
            return np.add(rows, 0.0, order="C", dtype=np.float64)
        if self.name == "cosine":
            rows = _directions(rows)
        rows = for_kernel(rows)
        if self.unit == 1 and not count_untamed(rows.reshape(-1), TINY, HUGE):
            return rows
        with np.errstate(over="ignore"):
            prepared: Floats = np.multiply(rows, self.unit, order="C", dtype=np.float64)
        tame(prepared.reshape(-1), TINY, HUGE)
        return prepared

    def expand(self, reduced: Floats) -> Floats:
        """Turn reduced distances into real ones, in place."""
        if self.name == "cosine":
            reduced *= 0.5
        elif self.power == 2 and self.name != "sqeuclidean":
            np.sqrt(reduced, out=reduced)
        elif self.name == "minkowski" and self.power not in (None, 1, np.inf):
            np.power(reduced, 1 / self.p, out=reduced)
        if self.unit != 1:
            with np.errstate(over="ignore"):
                reduced /= self._stretch
            np.minimum(reduced, np.finfo(float).max, out=reduced)
        return reduced

    def reduce(self, radii: Floats) -> Floats:
        """The largest reduced distance that expands to no more than each radius."""
        radii = np.asarray(radii, np.float64)
        with np.errstate(over="ignore"):
            bounds = radii * self._stretch
            if self.name == "cosine":
                return 2 * bounds
            if self.power in (None, 1, np.inf) or self.name == "sqeuclidean":
                return bounds
            # Several neighbouring floats share one root: start above them all and step down.
            bounds = bounds**self.power * (1 + (8 if self.power == 2 else 1024) * 2.0**-53)
        while (above := np.flatnonzero(self.expand(bounds.copy()) > radii)).size:
            bounds[above] = np.nextafter(bounds[above], 0)
        return bounds

    @property
    def _stretch(self) -> float:
        return self.unit * self.unit if self.name == "sqeuclidean" else self.unit


def _directions(rows: Floats) -> Floats:
    """Unit vectors, whose squared distance is twice the cosine distance. Zero gets its own axis."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    rows = np.hstack([rows / np.where(largest > 0, largest, 1), largest == 0])
    directions: Floats = rows / np.sqrt(
        np.square(np.ascontiguousarray(rows)).sum(axis=1, keepdims=True)
    )
    return directions
