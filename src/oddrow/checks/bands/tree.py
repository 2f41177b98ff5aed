"""A small classification tree, of which each node cuts one number into bands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrow.checks.bands.segmentation import MIXED, Segments, entropy, segment
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require_indices, require_shape

NO_BAND = -1
DEEPEST, FEWEST_ROWS, MOST_BRANCHES = 3, 20, 3
SCREENED_ROWS = 2000
# A number is tried if, in its order, labels change at most this share as often as by chance. It is
# used if it cuts their description to this share.
SCREENED, SHORTENED = 0.65, 0.75


class Condition(NamedTuple):
    column: int
    low: float
    high: float


@dataclass(frozen=True)
class Node:
    """Among the rows that meet the `given` conditions, those whose `column` lies from `lows[b]` to
    `highs[b]` have the label `labels[b]`.
    """

    given: tuple[Condition, ...]
    column: int
    lows: Floats
    highs: Floats
    labels: Floats

    def bands(self, rows: Rows) -> Ints:
        values = rows.by_column[self.column]
        bands = np.searchsorted(self.lows, values, "right") - 1
        is_inside = values <= self.highs[bands]
        for column, low, high in self.given:
            is_inside &= (rows.by_column[column] >= low) & (rows.by_column[column] <= high)
        return np.where(is_inside, bands, NO_BAND)

    def conditions(self, band: int) -> tuple[Condition, ...]:
        return (*self.given, Condition(self.column, self.lows[band], self.highs[band]))

    def _validate_stored(self, width: int) -> None:
        require_indices([self.column, *(each.column for each in self.given)], width)
        require_shape((max(len(self.lows), 1),), self.lows, self.highs, self.labels)


@dataclass(frozen=True)
class BandTree:
    """It predicts `column`. Its leaves are the bands of all its nodes, one after another: of the
    `counts[0, leaf]` rows there, `counts[1, leaf]` have the leaf's label, and `counts[2, leaf]`
    the label of another leaf.
    """

    column: int
    nodes: tuple[Node, ...]
    counts: Ints

    @cached_property
    def labels(self) -> Floats:
        return np.concatenate([node.labels for node in self.nodes])

    @cached_property
    def predictors(self) -> set[int]:
        return {each.column for node in self.nodes for each in node.conditions(0)}

    def leaves(self, rows: Rows) -> Ints:
        leaves, first = np.full(len(rows), NO_BAND), 0
        for node in self.nodes:
            bands = node.bands(rows)
            leaves = np.where(bands == NO_BAND, leaves, first + bands)
            first += len(node.labels)
        return leaves

    def conditions(self, leaf: int) -> tuple[Condition, ...]:
        for node in self.nodes:
            if leaf < len(node.labels):
                break
            leaf -= len(node.labels)
        return node.conditions(leaf)

    def compare(self, rows: Rows) -> tuple[Ints, Bools, Bools]:
        """Each row's leaf, whether it has that leaf's label, and whether it has another leaf's."""

        def compare() -> tuple[Ints, Bools, Bools]:
            leaves, own = self.leaves(rows), rows.by_column[self.column]
            agrees = (leaves != NO_BAND) & (self.labels[leaves] == own)
            strays = (leaves != NO_BAND) & ~agrees
            strays[strays] = np.isin(own[strays], self.labels)
            return leaves, agrees, strays

        return rows.remember(("leaves", id(self.nodes)), compare)

    def count(self, rows: Rows) -> Ints:
        leaves, agrees, strays = self.compare(rows)
        kinds = leaves != NO_BAND, agrees, strays
        return np.array([np.bincount(leaves[each], minlength=len(self.labels)) for each in kinds])

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)
        require_shape((3, len(self.labels)), self.counts)


@dataclass(frozen=True)
class Grower:
    """Grows trees on `rows`, which are in random order, from the numbers in `predictors`."""

    rows: Rows
    predictors: list[int]

    def trees(self, column: int, levels: Floats, most: int) -> Iterator[tuple[BandTree, float]]:
        """For the rows with one of `levels`; each with the share of them that it leaves mixed."""
        held = np.flatnonzero(np.isin(self.rows.by_column[column], levels))
        labels = np.searchsorted(levels, self.rows.by_column[column]).clip(max=len(levels) - 1)
        for predictor in self._promising(held, labels, {column})[:most]:
            nodes, mixed = self._grow(held, labels, predictor, (), {column})
            if nodes:
                named = (replace(node, labels=levels[node.labels.astype(int)]) for node in nodes)
                yield BandTree(column, tuple(named), np.empty((3, 0), np.int64)), mixed / len(held)

    def _grow(
        self, held: Ints, labels: Ints, predictor: int, given: tuple[Condition, ...], used: set[int]
    ) -> tuple[list[Node], int]:
        """The nodes from this one down, and how many of the `held` rows they leave mixed."""
        values = self.rows.by_column[predictor][held]
        held, values = held[~np.isnan(values)], values[~np.isnan(values)]
        if len(held) < FEWEST_ROWS or not labels[held].any():
            return [], len(held)
        found = segment(values, labels[held])
        if found.cost > SHORTENED * entropy(labels[held]):
            return [], len(held)
        nodes, mixed = (
            _nodes_of(found, given, predictor),
            int(found.sizes @ (found.labels == MIXED)),
        )
        branches = np.flatnonzero((found.labels == MIXED) & (found.sizes >= FEWEST_ROWS))
        for at in branches[:MOST_BRANCHES] if len(given) + 1 < DEEPEST else ():
            condition = Condition(predictor, float(found.lows[at]), float(found.highs[at]))
            inside, taken = (
                held[(values >= condition.low) & (values <= condition.high)],
                {predictor},
            )
            for other in self._promising(inside, labels, used | taken)[:1]:
                below, left = self._grow(inside, labels, other, (*given, condition), used | taken)
                nodes, mixed = nodes + below, mixed - len(inside) + left
        return nodes, mixed

    @cached_property
    def _orders(self) -> tuple[Ints, Bools]:
        """(predictors, rows): the first rows in the order of each, and which of them are filled."""
        values = self.rows.by_column[self.predictors, :SCREENED_ROWS]
        orders = np.argsort(values, axis=1, kind="stable")
        return orders, ~np.isnan(np.take_along_axis(values, orders, axis=1))

    def _promising(self, held: Ints, labels: Ints, used: set[int]) -> list[int]:
        """The predictors in whose order the held rows seldom change label, the best first."""
        orders, is_filled = self._orders
        held = held[held < SCREENED_ROWS]
        if len(held) < FEWEST_ROWS:
            return []
        if len(held) < orders.shape[1]:
            is_held = np.isin(orders, held)
            orders = orders[is_held].reshape(len(orders), -1)
            is_filled = is_filled[is_held].reshape(orders.shape)
        ordered = labels.astype(np.int8)[orders]
        # A number that half the rows lack tells at most half as much.
        shares = np.bincount(labels[held]) / len(held)
        by_chance = 1 - shares @ shares
        changes = ((ordered[:, 1:] != ordered[:, :-1]) & is_filled[:, 1:]).mean(axis=1)
        changes += by_chance * (1 - is_filled.mean(axis=1))
        best = (
            at for at in np.argsort(changes, kind="stable") if changes[at] < SCREENED * by_chance
        )
        return [self.predictors[at] for at in best if self.predictors[at] not in used]


def _nodes_of(found: Segments, given: tuple[Condition, ...], predictor: int) -> list[Node]:
    """The node of the ranges that have one label and more than one row, if there is any."""
    is_band = (found.labels != MIXED) & (found.sizes > 1)
    lows, highs, labels = found.lows[is_band], found.highs[is_band], found.labels[is_band]
    return [Node(given, predictor, lows, highs, labels.astype(float))] if len(lows) else []
