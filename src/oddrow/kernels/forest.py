"""Grow isolation trees, and add up the leaves that rows reach in any set of trees.

Small trees are not walked. Every node is evaluated for a block of rows at once, from the leaves up,
which takes no gathers and no branch that depends on a row.
"""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import HAS_AVX512, aligned, at, load, splat, store, where
from oddrow.support.arrays import Floats, Ints, Singles, for_kernel
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require, require_indices, require_shape

BLOCK = 128 if HAS_AVX512 else 64
DEEPEST = 64
# Walking is quicker for a handful of rows, and for trees with more nodes than this.
FEWEST_SWEPT, LARGEST_SWEPT = 6, 600
LARGEST_SINGLE = 1e38


class Trees(NamedTuple):
    """The splits of tree `t` are nodes `starts[t]` to `starts[t + 1]`, in preorder.

    A row takes side 1 of a node if its value in `columns[node]` exceeds `cuts[node]`. That side
    lies `steps[node, side]` nodes further on or, where this is 0, is a leaf worth
    `values[node, side]`. Rows are compared as float32, after subtracting `center` and dividing by
    `unit`, so that no offset or scale costs them their digits.
    """

    center: Floats
    unit: Floats
    starts: Ints
    columns: Ints
    cuts: Singles
    steps: Ints
    values: Singles

    def _validate_stored(self, width: int) -> None:
        nodes = len(self.cuts)
        require_shape((len(self.center),), self.center, self.unit)
        require_shape((nodes,), self.cuts, self.columns)
        require_shape((nodes, 2), self.steps, self.values)
        require_shape((None,), self.starts)
        require_indices(self.starts, nodes + 1)
        require_indices(self.columns, len(self.center))
        sizes = np.diff(self.starts)
        require(len(sizes) and self.starts[0] == 0 and self.starts[-1] == nodes and sizes.min() > 0)
        ends = np.repeat(self.starts[1:], sizes)
        require((self.steps >= 0) & (self.steps < (ends - np.arange(nodes))[:, None]))
        # A sweep runs backwards: a node with two leaves pushes, and one with none pops.
        pushed = np.append(np.cumsum((self.steps[::-1] == 0).sum(axis=1) - 1)[::-1], 0)
        require_indices(pushed[:-1] - pushed[ends], DEEPEST + 1)


@helper
def _single(trees: Trees, value: float, column: int) -> np.float32:
    standard = (value - at(trees.center, column)) / at(trees.unit, column)
    return np.float32(min(max(standard, -LARGEST_SINGLE), LARGEST_SINGLE))


@helper
def _sweep(trees: Trees, block: Singles, stack: Singles, totals: Singles) -> None:
    """`block` is (columns, BLOCK). The last subtree's result stays in registers."""
    store(totals, 0, splat(np.float32(0), BLOCK))
    for tree in range(len(trees.starts) - 1):
        result, top = splat(np.float32(0), BLOCK), 0
        for node in range(trees.starts[tree + 1] - 1, trees.starts[tree] - 1, -1):
            offset, cut = at(trees.columns, node) * BLOCK, at(trees.cuts, node)
            left, right = at(trees.values, 2 * node), at(trees.values, 2 * node + 1)
            if at(trees.steps, 2 * node) == 0:
                if at(trees.steps, 2 * node + 1) == 0:
                    store(stack, top, result)
                    result, top = splat(right, BLOCK), top + BLOCK
                result = where(load(block, offset, BLOCK) <= cut, left, result)
            elif at(trees.steps, 2 * node + 1) == 0:
                result = where(load(block, offset, BLOCK) > cut, right, result)
            else:
                top -= BLOCK
                result = where(load(block, offset, BLOCK) > cut, load(stack, top, BLOCK), result)
        store(totals, 0, load(totals, 0, BLOCK) + result)


@helper
def _walk(trees: Trees, block: Singles, count: int, totals: Singles) -> None:
    for lane in range(count):
        totals[lane] = 0
    for tree in range(len(trees.starts) - 1):
        for lane in range(count):
            node, step, side = trees.starts[tree], 1, 0
            while step:
                value = at(block, at(trees.columns, node) * BLOCK + lane)
                side = 2 * node + (value > at(trees.cuts, node))
                step = at(trees.steps, side)
                node += step
            totals[lane] += at(trees.values, side)


@kernel
def _add_leaves(
    trees: Trees, rows: Floats, block: Singles, stack: Singles, totals: Singles, sums: Floats
) -> None:
    is_small = len(trees.cuts) <= LARGEST_SWEPT * (len(trees.starts) - 1)
    for first in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - first)
        for lane in range(count):
            for column in range(rows.shape[1]):
                block[column, lane] = _single(trees, rows[first + lane, column], column)
        if is_small and count >= FEWEST_SWEPT:
            _sweep(trees, block, stack, totals)
        else:
            _walk(trees, block, count, totals)
        for lane in range(count):
            sums[first + lane] = totals[lane]


def leaf_sums(trees: Trees, rows: Floats, n_jobs: int | None) -> Floats:
    """For each row, the sum over the trees of the leaf that it reaches."""
    rows = for_kernel(rows)
    require_shape((None, len(trees.center)), rows)
    sums, width = np.empty(len(rows)), rows.shape[1]

    def add(start: int, stop: int) -> None:
        shape = width + DEEPEST + 1, BLOCK
        is_few = stop - start < FEWEST_SWEPT
        space = np.empty(shape, np.float32) if is_few else aligned(shape, 0, np.float32)
        block, stack, totals = space[:width], space[width:-1], space[-1]
        _add_leaves(trees, rows[start:stop], block, stack, totals, sums[start:stop])

    if len(rows) <= 16 * BLOCK:
        add(0, len(rows))
    else:
        run_blocks(add, len(rows), BLOCK * min(128, len(rows) // (8 * BLOCK)), n_jobs)
    return sums


@helper
def _uniform(seeds: Ints, tree: int) -> float:
    """The next number from 0 to 1 of the tree's SplitMix64 stream."""
    state = np.uint64(seeds[tree]) + np.uint64(0x9E3779B97F4A7C15)
    seeds[tree] = np.int64(state)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((state ^ (state >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


class Nursery(NamedTuple):
    """Tree `t` grows on the rows `members[t]` and the columns `allowed[t]`; both get reordered.

    `remaining[m]` is the path length credited to a leaf of m rows. The rest is working space.
    """

    members: Ints
    allowed: Ints
    seeds: Ints
    remaining: Floats
    singles: Singles
    pending: Ints


@helper
def _choose_split(
    trees: Trees, rows: Floats, nursery: Nursery, tree: int, node: int, start: int, stop: int
) -> bool:
    """Cut a random column that varies among these members, whose values are left in `singles`."""
    allowed, width = nursery.allowed, nursery.allowed.shape[1]
    for tried in range(width):
        pick = tried + int(_uniform(nursery.seeds, tree) * (width - tried))
        column = allowed[tree, pick]
        allowed[tree, pick], allowed[tree, tried] = allowed[tree, tried], column
        low, high = np.float32(np.inf), np.float32(-np.inf)
        for member in range(start, stop):
            value = _single(trees, rows[nursery.members[tree, member], column], column)
            nursery.singles[member], low, high = value, min(low, value), max(high, value)
        if low < high:
            cut = np.float32(low + _uniform(nursery.seeds, tree) * (np.float64(high) - low))
            trees.columns[node], trees.cuts[node] = column, cut if cut < high else low
            return True
    return False


@kernel
def grow_trees(trees: Trees, rows: Floats, nursery: Nursery, depth_limit: int) -> None:
    """Fill zeroed `trees`, which need room for one node per member. Leaves hold path lengths."""
    members, pending, node = nursery.members, nursery.pending, 0
    for tree in range(len(members)):
        start, stop, depth, parent, side, waiting = 0, members.shape[1], 0, -1, 0, 0
        while True:
            may_split = depth < depth_limit and stop - start > 1
            if may_split and _choose_split(trees, rows, nursery, tree, node, start, stop):
                middle = start
                for member in range(start, stop):
                    row = members[tree, member]
                    members[tree, member], members[tree, middle] = members[tree, middle], row
                    middle += nursery.singles[member] <= trees.cuts[node]
                if parent >= 0:
                    trees.steps[parent, side] = node - parent
                pending[waiting, 0], pending[waiting, 1] = middle, stop
                pending[waiting, 2], pending[waiting, 3] = depth + 1, node
                stop, depth, parent, side = middle, depth + 1, node, 0
                node, waiting = node + 1, waiting + 1
                continue
            length = depth + nursery.remaining[stop - start]
            if parent < 0:
                trees.values[node, 0] = trees.values[node, 1] = length
                node += 1
            else:
                trees.values[parent, side] = length
            if waiting == 0:
                break
            waiting, side = waiting - 1, 1
            start, stop = pending[waiting, 0], pending[waiting, 1]
            depth, parent = pending[waiting, 2], pending[waiting, 3]
        trees.starts[tree + 1] = node
