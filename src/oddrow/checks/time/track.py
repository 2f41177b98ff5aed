"""One column's values in the order of time, entity after entity, and arithmetic along them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from oddrow.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Track:
    """`entities` rise, and within each so do `ticks`, which count usual steps. Nothing is NaN."""

    entities: Ints
    ticks: Floats
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.entities, prepend=-1))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=len(self))

    @cached_property
    def before(self) -> Ints:
        """How many points of its entity precede each point."""
        return np.asarray(np.arange(len(self)) - self.spread(self.starts))

    @cached_property
    def after(self) -> Ints:
        return np.asarray(self.spread(self.lengths) - 1 - self.before)

    @cached_property
    def moments(self) -> Ints:
        """The rank of each point's tick among those of all entities."""
        return pl.Series(self.ticks).rank("dense").to_numpy().astype(np.int64) - 1

    def spread(self, by_entity: np.ndarray) -> np.ndarray:
        """From a number for each entity to one for each point."""
        return np.repeat(by_entity, self.lengths)

    def total(self, by_point: np.ndarray) -> Floats:
        """The sum over each entity."""
        return np.asarray(np.add.reduceat(by_point, self.starts, dtype=float))

    def statistic(self, by_point: Floats, of_x: pl.Expr) -> Floats:
        """For each point, an expression in the column "x" over its entity. NaN counts as a gap."""
        frame = pl.DataFrame({"entity": self.entities, "x": by_point}, nan_to_null=True)
        wanted = of_x.over("entity") if len(self.starts) > 1 else of_x
        return np.asarray(frame.with_columns(wanted)["x"].to_numpy(), float)

    def at(self, array: Floats, offset: int) -> Floats:
        """For each point, the entry so many points later, or NaN beyond its entity."""
        moved, size = np.full(len(array), np.nan), max(len(array) - abs(offset), 0)
        if offset >= 0:
            moved[:size] = array[offset:]
        else:
            moved[len(array) - size :] = array[:size]
        if len(self.starts) > 1:
            moved[(self.after if offset >= 0 else self.before) < abs(offset)] = np.nan
        return moved

    def near(self, array: Floats, reach: int) -> Floats:
        """For each point, the sum over the points of its entity within `reach`."""
        sums, places = np.concatenate([[0.0], np.cumsum(array)]), np.arange(len(self))
        first, last = (
            places - np.minimum(self.before, reach),
            places + np.minimum(self.after, reach),
        )
        return np.asarray(sums[last + 1] - sums[first])

    def around(self, point: int, before: int, after: int) -> slice:
        """So many points on each side of one, as far as its entity has them."""
        return slice(
            point - min(before, self.before[point]), point + min(after, self.after[point]) + 1
        )

    def take(self, points: np.ndarray | slice) -> "Track":
        return Track(self.entities[points], self.ticks[points], self.values[points])

    def of(self, values: Floats) -> "Track":
        """Other values at the same points."""
        other = replace(self, values=values)
        vars(other).update({k: v for k, v in vars(self).items() if k not in vars(other)})
        return other


def middle(first: Floats, second: Floats, third: Floats | float) -> Floats:
    """The median of three, element by element; NaN if any is."""
    return np.asarray(
        np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    )


def lesser(first: Floats, second: Floats) -> Floats:
    """The one nearer to zero, or zero where the signs differ."""
    return middle(first, second, 0.0)


def either(first: Floats | float, second: Floats | float) -> Floats:
    """The first, with its gaps filled from the second."""
    return np.where(np.isnan(first), second, first)


def typical(sizes: Floats) -> float:
    """The mean size of the entries that are not zero, with little weight on far ones."""
    roots = np.sqrt(np.abs(sizes[~np.isnan(sizes) & (sizes != 0)]))
    return float(np.minimum(roots, 2.5 * roots.mean()).mean() ** 2) if len(roots) else 0.0
