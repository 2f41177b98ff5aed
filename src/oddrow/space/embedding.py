"""Place rows of numbers, dates, categories and gaps in one space where distances make sense."""

from dataclasses import dataclass

import numpy as np

from oddrow.space.gaps import Associations
from oddrow.space.sampling import sample_rows, skim
from oddrow.space.scaling import Scaling, rarity
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require, require_indices, require_shape
from oddrow.table.schema import Schema

MOST_AXES = 24
COMMON_GAPS = 0.05
MANY_ONE_OFFS = 3
SAMPLE = 4096


@dataclass(frozen=True)
class CategoryAxes:
    """Code `c` lies at `lengths[c]` along axis `axes[c]`; the last two are unseen and gap.

    Two equally common levels are 1 apart, and a rarer level lies farther out. In a column of many
    levels, the small ones share one axis and differ only by rarity. An unseen level lies on the
    negative side of the first axis, away from all others, unless several of the small levels were
    seen only once: then more are to be expected, and it lies with them.
    """

    axes: Ints
    lengths: Floats

    @classmethod
    def fit(cls, codes: Floats, level_count: int) -> "CategoryAxes":
        counts = np.bincount(
            np.nan_to_num(codes, nan=level_count + 1).astype(np.int64), minlength=level_count + 2
        )
        return cls.of_counts(counts)

    @classmethod
    def of_counts(cls, counts: Ints) -> "CategoryAxes":
        """From the rows of each level, then of unseen levels, then of gaps."""
        counts = counts.copy()
        # Frequent gaps are a level of their own; occasional ones are no reason to stand out.
        if counts[-1] < COMMON_GAPS * counts.sum():
            counts[-1] = 0
        shares = np.maximum(counts, 0.25) / counts.sum()
        is_held = counts > 0
        entropy = (shares * rarity(shares) ** 2)[is_held].sum()
        lengths = rarity(shares) / np.sqrt(2 * max(entropy, 1))
        has_axis = is_held & ((is_held.sum() <= MOST_AXES) | (shares >= 1 / MOST_AXES))
        axes = np.where(has_axis, np.cumsum(has_axis) - 1, has_axis.sum())
        axes[~is_held], lengths[~is_held] = 0, -2 * lengths[~is_held]
        one_offs = np.flatnonzero((counts == 1) & ~has_axis)
        if len(one_offs) >= MANY_ONE_OFFS:
            axes[~is_held], lengths[~is_held] = axes[one_offs[0]], lengths[one_offs[0]]
        if not is_held[-1]:
            axes[-1], lengths[-1] = axes[counts.argmax()], lengths[counts.argmax()]
        return cls(axes, lengths)

    @property
    def width(self) -> int:
        return int(self.axes.max()) + 1

    def place(self, codes: Floats, out: Floats) -> None:
        unseen = len(self.axes) - 2
        positions = np.where(np.isnan(codes), unseen + 1, np.minimum(codes, unseen)).astype(int)
        out[np.arange(len(codes)), self.axes[positions]] = self.lengths[positions]

    def recover(self, placed: Floats) -> Floats:
        """The level on each row's longest axis, or NaN where that axis is shared or a gap's."""
        levels = np.flatnonzero(self.lengths[:-2] >= 0)
        is_alone = np.bincount(self.axes[levels], minlength=self.width) == 1
        level_of_axis = np.full(self.width, np.nan)
        level_of_axis[self.axes[levels]] = levels
        # The level of a constant column lies at the origin.
        recovered: Floats = np.where(is_alone, level_of_axis, np.nan)[placed.argmax(axis=1)]
        return recovered

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.axes),), self.axes, self.lengths)
        require(len(self.axes) >= 2)
        require_indices(self.axes, len(self.axes))


@dataclass(frozen=True)
class Embedding:
    """Numbers and dates come first, one axis each, then the axes of each category column.

    `numbers` and `categories` are positions among the schema's columns.
    """

    numbers: Ints
    categories: Ints
    associations: Associations
    category_axes: tuple[CategoryAxes, ...]
    is_scaled: bool

    @classmethod
    def fit(cls, cells: Floats, schema: Schema, is_scaled: bool) -> "Embedding":
        numbers = np.flatnonzero(~schema.is_category)
        categories = np.flatnonzero(schema.is_category)
        values = cells.take(numbers, axis=1) if len(categories) else cells
        has_gaps = bool(np.isnan(values).any())
        scaling = Scaling.fit(values) if is_scaled or has_gaps else None
        if has_gaps:
            sample = values[sample_rows(values, SAMPLE, np.random.default_rng(0))]
        else:
            sample = skim(values, SAMPLE // 8)
        axes = tuple(CategoryAxes.fit(cells[:, at], len(schema.levels[at])) for at in categories)
        return cls(numbers, categories, Associations.fit(sample, scaling), axes, is_scaled)

    @property
    def column_of_axis(self) -> Ints:
        widths = [axes.width for axes in self.category_axes]
        return np.append(self.numbers, np.repeat(self.categories, widths))

    def apply(self, cells: Floats) -> Floats:
        values = cells.take(self.numbers, axis=1) if self.category_axes else cells
        values = self.associations.fill(values)
        if self.is_scaled:
            values = self.associations.scaling.apply(values)
        if not self.category_axes:
            return values
        space = np.zeros((len(cells), len(self.column_of_axis)))
        space[:, : len(self.numbers)] = values
        for position, axes, span in self._spans():
            axes.place(cells[:, position], space[:, span])
        return space

    def undo(self, space: Floats) -> Floats:
        """Points of the space as cells, as nearly as can be told."""
        cells = np.empty((len(space), len(self.numbers) + len(self.categories)))
        values = space[:, : len(self.numbers)]
        cells[:, self.numbers] = (
            self.associations.scaling.undo(values) if self.is_scaled else values
        )
        for position, axes, span in self._spans():
            cells[:, position] = axes.recover(space[:, span])
        return cells

    def by_column(self, per_axis: Floats) -> Floats:
        """Add up (rows, axes) amounts into (rows, columns)."""
        totals = np.empty((len(per_axis), len(self.numbers) + len(self.categories)))
        totals[:, self.numbers] = per_axis[:, : len(self.numbers)]
        for position, _, span in self._spans():
            totals[:, position] = per_axis[:, span].sum(axis=1)
        return totals

    def require_columns_of(self, schema: Schema) -> None:
        require(np.array_equal(self.numbers, np.flatnonzero(~schema.is_category)))
        require(np.array_equal(self.categories, np.flatnonzero(schema.is_category)))

    def _spans(self) -> list[tuple[int, CategoryAxes, slice]]:
        spans, start = [], len(self.numbers)
        for position, axes in zip(self.categories, self.category_axes, strict=True):
            spans.append((int(position), axes, slice(start, start + axes.width)))
            start += axes.width
        return spans

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.associations.scaling.unit),), self.numbers)
        require_shape((len(self.category_axes),), self.categories)
