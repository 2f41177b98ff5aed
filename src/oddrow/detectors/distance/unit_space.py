"""The space of HDOutliers and Stray: each column on a unit range, any two categories 1 apart."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddrow.kernels.exemplars import project_rows
from oddrow.space.embedding import CategoryAxes, Embedding
from oddrow.space.envelope import Envelope
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require_shape
from oddrow.table.schema import Schema
from oddrow.thresholds.gap import few_rows

# A value is gross if a gap of this many widths of the rest parts it from them.
GROSS_GAP = 2.0
# A column that is nearly all one value needs this many others to show its width.
WITNESSES = 50
# A combination of categories with no more rows than this is too small to give them neighbours.
SPARSE_ROWS = 10
WIDEST_UNPROJECTED = 10_000
DISTORTION = 0.2

Measure = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class UnitEmbedding(Embedding):
    """`ranges` scales the numbers. The counts leave out the columns that were constant."""

    ranges: Scaling
    varying_numbers: int
    varying_columns: int

    @classmethod
    def measured(
        cls, cells: Floats, schema: Schema, measure: Measure, allows_chance: bool
    ) -> "UnitEmbedding":
        """`measure` gives each column's origin and unit, with a unit of zero for a constant.

        With `allows_chance`, categories that combine rarely by chance alone isolate no row.
        """
        plain = Embedding.fit(cells, schema, False)
        numbers = cells.take(plain.numbers, axis=1) if len(plain.categories) else cells
        origin, unit = measure(plain.associations.fill(numbers))
        # Indicators, in place of lengths that grow with rarity.
        axes = tuple(
            CategoryAxes(each.axes, np.sign(each.lengths) / math.sqrt(2))
            for each in plain.category_axes
        )
        varying = int((unit > 0).sum())
        unit = np.where(unit > 0, unit, np.where(origin == 0, 1, np.abs(origin)))
        ranges = Scaling(origin, np.minimum(unit, np.finfo(float).max))
        columns = varying + sum(each.width > 1 for each in axes)
        if allows_chance and varying and columns > varying + 1:
            spacing = len(cells) ** (-1 / columns)
            axes = _drawn_together(axes, cells[:, plain.categories], spacing)
        parts = plain.numbers, plain.categories, plain.associations
        return cls(*parts, axes, False, ranges, varying, columns)

    def apply(self, cells: Floats) -> Floats:
        return self._convert(super().apply(cells), self.ranges.apply)

    def undo(self, space: Floats) -> Floats:
        return super().undo(self._convert(space, self.ranges.undo))

    def _convert(self, space: Floats, convert: Callable[[Floats], Floats]) -> Floats:
        numbers = convert(space[:, : len(self.numbers)])
        return (
            np.hstack([numbers, space[:, len(self.numbers) :]]) if self.category_axes else numbers
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape(self.numbers.shape, self.ranges.unit)


def _drawn_together(
    axes: tuple[CategoryAxes, ...], codes: Floats, spacing: float
) -> tuple[CategoryAxes, ...]:
    """Put the common levels `spacing` apart, if chance leaves a combination all but empty."""
    rows = len(codes)
    rare = max(min(3, few_rows(rows)), rows // 100)
    combinations, expected = np.zeros(rows, np.int64), np.full(rows, float(rows))
    drawn = []
    for each, column in zip(axes, codes.T, strict=True):
        levels = np.nan_to_num(column, nan=len(each.axes) - 1).astype(np.int64)
        held = each.axes[levels]
        counts = np.bincount(held, minlength=each.width)
        combinations = np.unique(combinations * each.width + held, return_inverse=True)[1]
        expected *= np.where(counts > rare, counts / rows, np.inf)[held]
        is_common = (counts[each.axes] > rare) & (each.lengths > 0)
        drawn.append(CategoryAxes(each.axes, each.lengths * np.where(is_common, spacing, 1)))
    sizes = np.bincount(combinations)[combinations]
    is_chance = (sizes <= max(SPARSE_ROWS, few_rows(rows))) & (expected <= 3 * sizes + 3)
    return tuple(drawn) if is_chance.any() else axes


def whole_range(values: Floats) -> tuple[Floats, Floats]:
    box = Envelope.around(values)
    with np.errstate(over="ignore"):
        return box.low, box.high - box.low


def bulk_range(values: Floats) -> tuple[Floats, Floats]:
    """The range without gross values, which would squeeze all the others into one spot."""
    count = len(values)
    low, high = np.empty((2, values.shape[1]))
    most = max(few_rows(count), count // 10)

    def measure(start: int, stop: int) -> None:
        ordered = values[:, start:stop].T.copy()
        ordered.sort()
        is_off_center = ordered != ordered[:, count // 2, None]
        spare = is_off_center.sum(axis=1) - min(WITNESSES, count // 4)
        # Both run from the outside inwards.
        bottom, top = ordered[:, : most + 1], ordered[:, : -most - 2 : -1]
        columns, depths = np.arange(stop - start), np.arange(1, most + 1)
        with np.errstate(over="ignore", invalid="ignore"):
            widths = (top - bottom)[:, 1:]
            can_tell = (widths > 0) & (depths <= spare[:, None])
            for ends, side in ((low, bottom), (high, top)):
                is_gross = can_tell & (np.abs(np.diff(side)) > GROSS_GAP * widths)
                ends[start:stop] = side[columns, (is_gross * depths).max(axis=1, initial=0)]

    run_blocks(measure, values.shape[1], 400_000 // count)
    with np.errstate(over="ignore"):
        return low, high - low


def quartile_range(values: Floats) -> tuple[Floats, Floats]:
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    return median, q3 - q1


def euclidean_norm(values: Floats) -> tuple[Floats, Floats]:
    return np.zeros(values.shape[1]), np.hypot.reduce(values, axis=0, initial=0)


def projected_width(rows: int, width: int) -> int:
    """The width to project onto, after Johnson and Lindenstrauss, or 0 for no projection."""
    enough = math.ceil(4 * math.log(rows) / (DISTORTION**2 / 2 - DISTORTION**3 / 3))
    return enough if width > max(WIDEST_UNPROJECTED, enough) else 0


def project(space: Floats, width: int, seed: int, n_jobs: int | None) -> Floats:
    """Project with Gaussian weights, which keeps distances on average."""
    # The weights are too large to store. RandomState's stream is frozen across NumPy versions.
    draws, out = np.random.RandomState(seed), np.zeros((len(space), width))

    def add(part: Floats) -> None:
        weights = draws.standard_normal((part.shape[1], width)) / math.sqrt(width)
        run_blocks(
            lambda start, stop: project_rows(part, weights, start, stop, out),
            len(part),
            256,
            n_jobs,
        )

    for start in range(0, space.shape[1], 64):
        add(space[:, start : start + 64].copy())
    return out
