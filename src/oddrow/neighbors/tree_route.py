"""The route for few columns, or few underlying dimensions: a k-d tree."""

import numpy as np

from oddrow.kernels.lanes import aligned
from oddrow.kernels.sink import Sink
from oddrow.kernels.tree_build import LEAF, Splits, Tree, fill_tree, find_leaves, split_points
from oddrow.kernels.tree_search import Batches, Scratch, search_tree
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_blocks


def split_space(points: Floats, rows: Ints) -> tuple[Ints, Splits]:
    """Put some rows of `points` into tree order, in which nearby rows are mostly adjacent."""
    count, order = len(rows), rows.copy()
    right, axes, leaf_starts, spare = (np.zeros(2 * count, np.int64) for _ in range(4))
    splits = Splits(right, axes, np.zeros(2 * count), leaf_starts)
    stack, sums = np.empty((count, 3), np.int64), np.empty((2, points.shape[1]))
    nodes = split_points(points, order, spare, stack, sums, splits)
    right, axes, leaf_starts = (right[:nodes], axes[:nodes], leaf_starts[: (nodes + 3) // 2])
    return order, Splits(right.copy(), axes.copy(), splits.cuts[:nodes].copy(), leaf_starts.copy())


class TreeRoute:
    """Searches `points`, which are in the order that `splits` describes."""

    def __init__(self, points: Floats, splits: Splits, power: float) -> None:
        self.points = points
        self.power = None if power == 2 else power
        width, boxes = points.shape[1], (len(splits.right), points.shape[1])
        leaves = aligned((len(splits.leaf_starts) - 1, width, LEAF), 0.0)
        self.tree = Tree(splits, leaves, np.empty(boxes), np.empty(boxes))
        fill_tree(points, self.tree)

    def batches(self, queries: Floats | None) -> Batches:
        """Group queries by the leaf that they fall in. None stands for the points themselves."""
        if queries is None:
            return Batches(self.points, np.arange(len(self.points)), self.tree.splits.leaf_starts)
        leaves = np.empty(len(queries), np.int64)
        find_leaves(self.tree.splits, queries, leaves)
        order = np.argsort(leaves, kind="stable")
        leaves = leaves[order]
        place_in_leaf = np.arange(len(leaves)) - np.searchsorted(leaves, leaves)
        starts = np.append(np.flatnonzero(place_in_leaf % LEAF == 0), len(leaves))
        return Batches(queries, order, starts)

    def scratch(self) -> Scratch:
        space = aligned((self.points.shape[1] + 2, LEAF), 0.0)
        stack = np.empty(len(self.tree.splits.leaf_starts), np.int64)
        return Scratch(space[2:], space[0], space[1], stack)

    def search_batches(self, batches: Batches, first: int, last: int, sink: Sink) -> int:
        return search_tree(self.tree, batches, first, last, self.power, sink, self.scratch())

    def search(self, queries: Floats | None, sink: Sink, n_jobs: int | None) -> None:
        batches = self.batches(queries)
        count = len(batches.starts) - 1
        # Even if nothing can be pruned, a block takes about a second.
        block = int(np.clip(min(count // 16, 200_000_000 // self.points.size), 4, 256))
        run_blocks(
            lambda first, last: self.search_batches(batches, first, last, sink),
            count,
            block,
            n_jobs,
            "Finding neighbours",
        )
