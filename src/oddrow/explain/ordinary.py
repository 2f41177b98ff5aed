"""What a table's ordinary rows say of each column, worked out once for all the rows explained."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrow.checks.evidence import Expected
from oddrow.checks.purposes.model import Purposes
from oddrow.space.profile import LEVELS, Profile
from oddrow.support.arrays import Floats, row_lists
from oddrow.table.schema import Schema

# Columns go together from this correlation.
CORRELATED = 0.3


class Partner(NamedTuple):
    column: int
    correlation: float


class Standing(NamedTuple):
    """For each cell of a row: its distance from the median in robust deviations, and the side
    (-1, 0 or 1) on which it is `beyond_most` of the ordinary rows, and `beyond_all`.
    """

    distances: list[float]
    beyond_most: list[int]
    beyond_all: list[int]


@dataclass(frozen=True)
class Ordinary:
    schema: Schema
    profile: Profile
    purposes: Purposes
    cells: Floats
    _strays: dict[int, Floats] = field(default_factory=dict, init=False)
    _partners: dict[int, list[Partner]] = field(default_factory=dict, init=False)

    @cached_property
    def measured(self) -> dict[str, int]:
        """The positions of the measurements, counts and dates, and of no labels."""
        return {
            each.name: at
            for at, each in enumerate(self.schema.columns)
            if each.kind != "text"
            and self.purposes.of.get(each.name) not in ("code", "key", "entity", "angle")
        }

    @cached_property
    def ranges(self) -> list[Expected]:
        """Each column's least, usual and greatest value. Zero is never usual."""
        ranges = []
        for column, quantiles in enumerate(self.profile.quantiles.tolist()):
            positive = [each for each in quantiles if each > 0]
            usual = self.profile.quantile(column, 0.5) or (positive[0] if len(positive) > 3 else 0)
            ranges.append(Expected(quantiles[0], usual, quantiles[-1]))
        return ranges

    @cached_property
    def telling_rows(self) -> list[float]:
        """For each column, about how many rows differ from its commonest value. Only they show how
        far it can stray.
        """
        quantiles = self.profile.quantiles
        is_equal = quantiles[:, :, None] == quantiles[:, None, :]
        piled = (is_equal * (LEVELS - LEVELS[:, None])).max(axis=(1, 2))
        return list((self.profile.rows * (1 - piled)).tolist())

    def strays(self, column: int) -> Floats:
        """The `cells` that lie beyond the ordinary rows, in order."""
        if column not in self._strays:
            values, (low, high) = self.cells[:, column], self.profile.span(column)
            self._strays[column] = np.sort(values[(values < low) | (values > high)])
        return self._strays[column]

    def partners(self, column: int) -> list[Partner]:
        """The columns that go with this one, the closest first."""
        if column not in self._partners:
            self._partners[column] = self._find_partners(column)
        return self._partners[column]

    def standings(self, cells: Floats) -> Iterator[Standing]:
        is_number, quantiles = ~self.schema.is_category, self.profile.quantiles
        distances = np.zeros_like(cells)
        distances[:, is_number] = self.profile.associations.scaling.apply(cells[:, is_number])
        sides = (
            (cells > quantiles[:, -1 - end]).astype(int) - (cells < quantiles[:, end])
            for end in (3, 0)
        )
        return map(Standing, *map(row_lists, (np.abs(distances), *sides)))

    def _find_partners(self, column: int) -> list[Partner]:
        if self.profile.associations.precision is None:
            return []
        numbers = np.flatnonzero(~self.schema.is_category)
        correlation = self.profile.associations.correlation[np.searchsorted(numbers, column)]
        order = np.argsort(-np.abs(correlation))
        # A formula's result merely repeats the cells that it is made from.
        return [
            each
            for each in map(Partner, numbers[order].tolist(), correlation[order].tolist())
            if each.column != column
            and abs(each.correlation) > CORRELATED
            and self.purposes.of.get(self.schema.columns[each.column].name) != "formula"
        ]
