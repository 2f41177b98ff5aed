"""Density-based clusters: reach, connected components by union and find, and border rows.

`distances` and `indices` are each location's nearest locations, itself first. In `parents`, a
location that is not core holds -1.
"""

import numpy as np

from oddrow.kernels.jit import helper, kernel
from oddrow.kernels.lanes import at, bits, load, lowest_bit
from oddrow.kernels.neighborhood import Lists
from oddrow.kernels.tree_build import LEAF, Tree
from oddrow.kernels.tree_search import Scratch, box_distances, leaf_distances
from oddrow.support.arrays import Bools, Floats, Ints

# What a node holds, in place of a member of the one component that all its core points are in.
NO_CORE, MIXED = -1, -2


@kernel
def least_reach(
    distances: Floats, indices: Ints, core: Floats, start: int, stop: int, out: Floats
) -> None:
    """Lower `out` to the least radius at which a listed neighbour is core and within reach."""
    for row in range(start, stop):
        least = out[row]
        for entry in range(distances.shape[1]):
            least = min(least, max(distances[row, entry], at(core, indices[row, entry])))
        out[row] = least


@helper
def find_root(parents: Ints, point: int) -> int:
    while at(parents, point) != point:
        above = at(parents, at(parents, point))
        parents[np.uint64(point)] = above
        point = above
    return point


@helper
def join_roots(parents: Ints, root: int, point: int) -> int:
    """Unite a root's component with a point's, and return the root of both."""
    other = find_root(parents, point)
    parents[np.uint64(max(root, other))] = min(root, other)
    return min(root, other)


@kernel
def join_listed(lists: Lists, radius: float, parents: Ints) -> None:
    """Join core locations to their listed core neighbours, and point each at its root."""
    for position in range(len(lists.rows)):
        if parents[lists.rows[position]] >= 0:
            root = find_root(parents, lists.rows[position])
            for entry in range(lists.starts[position], lists.starts[position + 1]):
                above = at(parents, at(lists.indices, entry))
                if above != root and above >= 0 and at(lists.distances, entry) <= radius:
                    root = join_roots(parents, root, above)
    # A parent always comes before its child.
    for point in range(len(parents)):
        if parents[point] >= 0:
            parents[point] = at(parents, parents[point])


@helper
def _shared(parents: Ints, first: int, second: int) -> int:
    if first == NO_CORE or second == NO_CORE:
        return first + second - NO_CORE
    if first == MIXED or second == MIXED or find_root(parents, first) != find_root(parents, second):
        return MIXED
    return first


@helper
def _owner(tree: Tree, node: int, parents: Ints, owners: Ints) -> int:
    """What a node holds, judged from its children or its points."""
    right = tree.splits.right[node]
    if right >= 0:
        return _shared(parents, owners[node + 1], owners[right])
    owner = NO_CORE
    for point in range(tree.splits.leaf_starts[~right], tree.splits.leaf_starts[~right + 1]):
        owner = _shared(parents, owner, parents[point])
    return owner


@kernel
def find_owners(tree: Tree, parents: Ints, owners: Ints) -> None:
    for node in range(len(owners) - 1, -1, -1):
        owners[node] = _owner(tree, node, parents, owners)


@kernel
def join_in_tree(
    tree: Tree,
    asks: Bools,
    bound: float,
    power: float | None,
    first: int,
    last: int,
    parents: Ints,
    owners: Ints,
    scratch: Scratch,
) -> None:
    """Join the asking points of leaves `first` to `last` to every core point within the bound.

    A node that lies wholly in the asker's component is skipped, so a wide radius costs no more than
    a narrow one: whatever is scanned gets joined, and is then skipped by all who follow.
    """
    starts, stack, roots = tree.splits.leaf_starts, scratch.stack, np.zeros(LEAF, np.int64)
    for leaf in range(first, last):
        asking, size = 0, starts[leaf + 1] - starts[leaf]
        for lane in range(size):
            if asks[starts[leaf] + lane]:
                asking |= 1 << lane
                roots[lane] = find_root(parents, starts[leaf] + lane)
                for axis in range(tree.lower.shape[1]):
                    scratch.columns[axis, lane] = tree.leaves[leaf, axis, lane]
        stack[0], depth = 0, int(asking != 0)
        while depth:
            depth -= 1
            node = stack[depth]
            if owners[node] == NO_CORE:
                continue
            active = asking & bits(box_distances(tree, node, scratch, power) <= bound)
            if active and owners[node] == MIXED:
                owners[node] = _owner(tree, node, parents, owners)
            if owners[node] >= 0:
                active &= ~bits(load(roots, 0, LEAF) == find_root(parents, owners[node]))
            right = tree.splits.right[node]
            if active and right >= 0:
                stack[depth], stack[depth + 1] = right, node + 1
                depth += 2
            elif active:
                filled = (1 << (starts[~right + 1] - starts[~right])) - 1
                while active:
                    lane = lowest_bit(active)
                    active &= active - 1
                    hits = (
                        bits(leaf_distances(tree, ~right, lane, scratch, power) <= bound) & filled
                    )
                    while hits:
                        above = parents[starts[~right] + lowest_bit(hits)]
                        hits &= hits - 1
                        if above >= 0 and above != roots[lane]:
                            roots[lane] = join_roots(
                                parents, find_root(parents, roots[lane]), above
                            )


@kernel
def number_clusters(
    distances: Floats, indices: Ints, radius: float, parents: Ints, locations: Ints, labels: Ints
) -> None:
    """Number clusters by their first core row; a border joins the lowest number within reach."""
    count = 0
    for location in locations:
        if parents[location] >= 0:
            root = find_root(parents, location)
            if labels[root] < 0:
                labels[root], count = count, count + 1
    for point in range(len(parents)):
        if parents[point] >= 0:
            labels[point] = labels[find_root(parents, point)]
            continue
        for entry in range(distances.shape[1]):
            if distances[point, entry] <= radius and parents[indices[point, entry]] >= 0:
                label = labels[find_root(parents, indices[point, entry])]
                labels[point] = label if labels[point] < 0 else min(labels[point], label)
