"""Search a k-d tree for a batch of nearby queries at once.

Sums run over the columns in order, without fused operations, so they equal direct float64
differences; rounding is monotonic, so a box's distance never exceeds that of a point inside it.
"""

from typing import NamedTuple

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import (
    Lanes,
    at,
    bit_count,
    bits,
    larger,
    load,
    lowest_bit,
    magnitude,
    smaller,
    splat,
    store,
)
from oddrow.kernels.sink import COLLECT, Sink, offer
from oddrow.kernels.tree_build import LEAF, Tree
from oddrow.support.arrays import Floats, Ints


class Batches(NamedTuple):
    """Batch `i` is the queries `order[starts[i]:starts[i + 1]]`, at most LEAF of them."""

    queries: Floats
    order: Ints
    starts: Ints


class Scratch(NamedTuple):
    """One thread's workspace: a batch by column, its bounds, a leaf's distances, pending nodes."""

    columns: Floats
    bounds: Floats
    distances: Floats
    stack: Ints


@helper
def accumulate(total: Lanes, step: Lanes, power: float | None, spare: Floats) -> Lanes:
    """Add one column's differences to reduced distances. A power of None compiles to squares."""
    if power is None:
        return total + step * step
    if power == 1:
        return total + magnitude(step)
    if power > 1e300:
        return larger(total, magnitude(step))
    store(spare, 0, magnitude(step))
    for lane in range(LEAF):
        spare[lane] = spare[lane] ** power
    return total + load(spare, 0, LEAF)


@helper
def box_distances(tree: Tree, node: int, scratch: Scratch, power: float | None) -> Lanes:
    """From every query of the batch to the nearest corner or face of a node's box."""
    width = tree.lower.shape[1]
    total = splat(0.0, LEAF)
    for axis in range(width):
        column = load(scratch.columns, axis * LEAF, LEAF)
        low, high = at(tree.lower, node * width + axis), at(tree.upper, node * width + axis)
        step = column - smaller(larger(column, low), high)
        total = accumulate(total, step, power, scratch.distances)
    return total


@helper
def leaf_distances(
    tree: Tree, leaf: int, lane: int, scratch: Scratch, power: float | None
) -> Lanes:
    """From one query of the batch to every point of a leaf."""
    width = tree.lower.shape[1]
    total = splat(0.0, LEAF)
    for axis in range(width):
        column = load(tree.leaves, (leaf * width + axis) * LEAF, LEAF)
        step = column - at(scratch.columns, axis * LEAF + lane)
        total = accumulate(total, step, power, scratch.distances)
    return total


@kernel
def search_tree(
    tree: Tree,
    batches: Batches,
    first: int,
    last: int,
    power: float | None,
    sink: Sink,
    scratch: Scratch,
) -> int:
    """Offer the sink every point within bounds, for batches `first` to `last`; count the work."""
    splits, stack = tree.splits, scratch.stack
    work = 0
    for batch in range(first, last):
        start = batches.starts[batch]
        size = batches.starts[batch + 1] - start
        store(scratch.bounds, 0, splat(-1.0, LEAF))
        for lane in range(size):
            query = batches.order[start + lane]
            scratch.bounds[lane] = sink.bounds[query]
            for axis in range(batches.queries.shape[1]):
                scratch.columns[axis, lane] = batches.queries[query, axis]
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            active = bits(
                box_distances(tree, node, scratch, power) <= load(scratch.bounds, 0, LEAF)
            )
            work += 1
            if not active:
                continue
            right = splits.right[node]
            if right >= 0:
                # The nearer child first tightens bounds; collected points stay in index order.
                value = scratch.columns[splits.axes[node], lowest_bit(active)]
                left_first = value < splits.cuts[node] or sink.mode == COLLECT
                stack[depth] = right if left_first else node + 1
                stack[depth + 1] = node + 1 if left_first else right
                depth += 2
                continue
            base = splits.leaf_starts[~right]
            filled = (1 << (splits.leaf_starts[~right + 1] - base)) - 1
            work += bit_count(active)
            while active:
                lane = lowest_bit(active)
                active &= active - 1
                distances = leaf_distances(tree, ~right, lane, scratch, power)
                hits = bits(distances <= at(scratch.bounds, lane)) & filled
                if hits:
                    query = at(batches.order, start + lane)
                    store(scratch.distances, 0, distances)
                    while hits:
                        hit = lowest_bit(hits)
                        hits &= hits - 1
                        offer(sink, query, base + hit, at(scratch.distances, hit))
                    scratch.bounds[lane] = sink.bounds[query]
    return work
