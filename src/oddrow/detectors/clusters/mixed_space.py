"""The space of one-pass clustering: numbers as coordinates, and categories as they are."""

from dataclasses import dataclass, replace

import numpy as np

from oddrow.kernels.one_pass import Placement, place_rows
from oddrow.neighbors.metric import Metric
from oddrow.space.embedding import COMMON_GAPS
from oddrow.space.envelope import Envelope
from oddrow.space.gaps import Associations
from oddrow.space.sampling import skim
from oddrow.space.scaling import Scaling, rarity
from oddrow.support.arrays import Floats, Ints, for_kernel
from oddrow.support.stored import require, require_shape
from oddrow.table.schema import Schema

SAMPLE = 8192
PAIRS = 20_000
# When scaled, this many robust spreads count as much as a different category. The bulk of a column
# then spans about 1, as under the published scaling to [0, 1], which an outlier would squeeze flat.
SPREADS = 4.0
# Farther out a value counts by its logarithm, so that a gross one cannot stretch the radius.
KNEE = 0.5


@dataclass(frozen=True)
class MixedSpace:
    """Coordinates come multiplied by `unit`, which is 1 unless the data is of extreme magnitude."""

    placement: Placement
    associations: Associations
    unit: float

    @classmethod
    def fit(
        cls, cells: Floats, schema: Schema, is_scaled: bool, rng: np.random.Generator
    ) -> "MixedSpace":
        numbers, categories = (
            np.flatnonzero(~schema.is_category),
            np.flatnonzero(schema.is_category),
        )
        sample = cells if len(cells) <= SAMPLE else cells[rng.choice(len(cells), SAMPLE, False)]
        values = sample.take(numbers, axis=1)
        scaling = Scaling.fit(values)
        if is_scaled and len(sample) < len(cells):
            _rescale_rare_columns(scaling, values, cells, numbers)
        unit = 1.0 if is_scaled or len(categories) else Metric().fitted_to(values).unit
        center, factor = np.zeros(len(numbers)), np.full(len(numbers), unit)
        if is_scaled:
            center, factor = scaling.center, 1 / scaling.unit / SPREADS
        gap_codes = np.array([_gap_code(sample[:, at]) for at in categories], np.int64)
        knee = KNEE if is_scaled else np.inf
        placement = Placement(
            numbers, center, factor, knee, categories, _slot_starts(schema), gap_codes
        )
        return cls(placement, Associations.fit(skim(values, SAMPLE // 8), scaling), unit)

    def with_levels_of(self, schema: Schema) -> "MixedSpace":
        return replace(self, placement=self.placement._replace(slot_starts=_slot_starts(schema)))

    def require_columns_of(self, schema: Schema) -> None:
        """For a stored model: that every cell of such a table has its coordinate or its slot."""
        numbers, center, factor, _, categories, slot_starts, gap_codes = self.placement
        require(np.array_equal(numbers, np.flatnonzero(~schema.is_category)))
        require(np.array_equal(categories, np.flatnonzero(schema.is_category)))
        require(np.array_equal(slot_starts, _slot_starts(schema)))
        require_shape(numbers.shape, center, factor, self.associations.scaling.unit)
        require_shape(categories.shape, gap_codes)
        require((gap_codes >= -1) & (gap_codes < np.diff(slot_starts) - 1))

    def filled(self, cells: Floats) -> Floats:
        """The cells with no gap among the numbers."""
        if not np.isnan(cells.min()):
            return for_kernel(cells)
        filled, numbers = np.array(cells, order="C"), self.placement.numbers
        filled[:, numbers] = self.associations.fill(cells.take(numbers, axis=1))
        return filled

    def place(self, cells: Floats) -> tuple[Floats, Ints]:
        """Each row's coordinates and category slots."""
        points = np.empty((len(cells), len(self.placement.numbers)))
        slots = np.empty((len(cells), len(self.placement.categories)), np.int64)
        place_rows(self.placement, self.filled(cells), points, slots)
        return points, slots

    def undo(self, points: Floats) -> Floats:
        """Coordinates as cells, with gaps in the columns of categories."""
        numbers, center, factor, knee, categories = self.placement[:5]
        is_far, points = np.abs(points) > knee, points.copy()
        points[is_far] = np.sign(points[is_far]) * knee * np.exp(np.abs(points[is_far]) / knee - 1)
        cells = np.full((len(points), len(numbers) + len(categories)), np.nan)
        cells[:, numbers] = points / factor + center
        return cells

    def pair_distances(self, cells: Floats, rng: np.random.Generator) -> tuple[float, float]:
        """The mean and standard deviation of the distances in all pairs, or in a random PAIRS."""
        count = len(cells)
        if count * (count - 1) // 2 <= PAIRS:
            first, second = np.triu_indices(count, 1)
        else:
            cells = cells[rng.choice(count, min(count, SAMPLE), False)]
            first = rng.integers(len(cells), size=PAIRS)
            second = (first + rng.integers(1, len(cells), PAIRS)) % len(cells)
        points, slots = self.place(cells)
        squares = np.zeros(len(first))
        for column in points.T.copy():
            squares += np.square(column[first] - column[second])
        for codes in slots.T.copy():
            squares += codes[first] != codes[second]
        distances = np.sqrt(squares)
        spread = distances.std(ddof=int(len(distances) > 1))
        return float(distances.mean() / self.unit), float(spread / self.unit)


def _rescale_rare_columns(scaling: Scaling, sample: Floats, cells: Floats, numbers: Ints) -> None:
    """If only rows outside the sample leave a constant, they are as far as they are rare."""
    is_constant = ~(np.abs(sample - scaling.center) > 0).any(axis=0)
    if is_constant.any():
        box = Envelope.around(cells)
        reach = np.maximum(box.high[numbers] - scaling.center, scaling.center - box.low[numbers])
        is_rare = is_constant & (reach > 0)
        scaling.unit[is_rare] = reach[is_rare] / rarity(1 / len(cells))


def _slot_starts(schema: Schema) -> Ints:
    widths = [len(schema.levels[at]) + 2 for at in np.flatnonzero(schema.is_category)]
    return np.cumsum([0, *widths], dtype=np.int64)


def _gap_code(codes: Floats) -> int:
    """Frequent gaps are a level of their own; occasional ones pass for the commonest level."""
    is_gap = np.isnan(codes)
    if is_gap.mean() >= COMMON_GAPS:
        return -1
    return int(np.bincount(codes[~is_gap].astype(np.int64)).argmax())
