"""Build a k-d tree whose leaves are stored column by column, ready for vector loads."""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at
from oddrow.support.arrays import Floats, Ints

LEAF = 32
SAMPLE = 48


class Splits(NamedTuple):
    """Nodes in preorder. A node's left child follows it; `right` is its other child, or ~leaf.

    Leaf `i` holds the points from `leaf_starts[i]` to `leaf_starts[i + 1]`, in tree order.
    """

    right: Ints
    axes: Ints
    cuts: Floats
    leaf_starts: Ints


class Tree(NamedTuple):
    """`leaves` is (leaves, columns, LEAF); `lower` and `upper` are each node's box."""

    splits: Splits
    leaves: Floats
    lower: Floats
    upper: Floats


@helper
def _widest_axis(points: Floats, order: Ints, start: int, stop: int, sums: Floats) -> int:
    """The axis of most variance in a sample; leaves the sample's means in `sums[0]`."""
    width, origin = points.shape[1], order[start]
    for axis in range(width):
        sums[0, axis] = sums[1, axis] = 0.0
    taken = 0
    for position in range(start, stop, 1 + (stop - start) // SAMPLE):
        row = order[position]
        taken += 1
        for axis in range(width):
            step = at(points, row * width + axis) - at(points, origin * width + axis)
            sums[0, axis] += step
            sums[1, axis] += step * step
    widest, most = 0, -1.0
    for axis in range(width):
        mean = sums[0, axis] / taken
        spread = sums[1, axis] - mean * sums[0, axis]
        sums[0, axis] = points[origin, axis] + mean
        if spread > most:
            widest, most = axis, spread
    return widest


@helper
def _partition(
    points: Floats, order: Ints, spare: Ints, start: int, stop: int, axis: int, cut: float
) -> int:
    """Move the rows below the cut to the front, keeping their order, and say where they end."""
    low, high = start, 0
    for position in range(start, stop):
        row = at(order, position)
        is_low = at(points, row * points.shape[1] + axis) < cut
        order[np.uint64(low)] = spare[np.uint64(high)] = row
        low += is_low
        high += not is_low
    for position in range(high):
        order[np.uint64(low + position)] = at(spare, position)
    return low


@kernel
def split_points(
    points: Floats, order: Ints, spare: Ints, stack: Ints, sums: Floats, splits: Splits
) -> int:
    """Rearrange `order` into tree order, fill `splits`, and return the number of nodes.

    Cutting at the mean never parts equal values, and sets outliers aside early.
    """
    nodes = leaves = 0
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(order), -1
    depth = 1
    while depth:
        depth -= 1
        start, stop, parent = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        if parent >= 0:
            splits.right[parent] = nodes
        while stop - start > LEAF:
            axis = _widest_axis(points, order, start, stop, sums)
            middle = _partition(points, order, spare, start, stop, axis, sums[0, axis])
            if not start < middle < stop:
                middle = (start + stop) // 2
            splits.axes[nodes], splits.cuts[nodes] = axis, sums[0, axis]
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = middle, stop, nodes
            depth, nodes, stop = depth + 1, nodes + 1, middle
        splits.right[nodes] = ~leaves
        splits.leaf_starts[leaves], splits.leaf_starts[leaves + 1] = start, stop
        nodes, leaves = nodes + 1, leaves + 1
    return nodes


@kernel
def fill_tree(points: Floats, tree: Tree) -> None:
    """Copy points, already in tree order, into the leaves, and measure the boxes from below."""
    right, leaf_starts = tree.splits.right, tree.splits.leaf_starts
    for node in range(len(right) - 1, -1, -1):
        for axis in range(points.shape[1]):
            if right[node] >= 0:
                low = min(tree.lower[node + 1, axis], tree.lower[right[node], axis])
                high = max(tree.upper[node + 1, axis], tree.upper[right[node], axis])
            else:
                leaf, low, high = ~right[node], np.inf, -np.inf
                for lane in range(leaf_starts[leaf + 1] - leaf_starts[leaf]):
                    value = points[leaf_starts[leaf] + lane, axis]
                    tree.leaves[leaf, axis, lane] = value
                    low, high = min(low, value), max(high, value)
            tree.lower[node, axis], tree.upper[node, axis] = low, high


@kernel
def find_leaves(splits: Splits, queries: Floats, leaves: Ints) -> None:
    """The leaf in which each query would have been stored."""
    for query in range(len(queries)):
        node = 0
        while splits.right[node] >= 0:
            is_low = queries[query, splits.axes[node]] < splits.cuts[node]
            node = node + 1 if is_low else splits.right[node]
        leaves[query] = ~splits.right[node]
