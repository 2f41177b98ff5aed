"""DBSCAN's clusters, in linear memory at any radius."""

import numpy as np

from oddrow.kernels.components import find_owners, join_in_tree, join_listed, number_clusters
from oddrow.neighbors.neighborhoods import Neighborhoods
from oddrow.neighbors.tree_route import TreeRoute
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.pool import run_blocks


def connected_clusters(around: Neighborhoods, is_core: Bools, radius: float) -> Ints:
    """Each location's cluster, or -1, numbered as scikit-learn does.

    `around` must list, for each location that is not core, all its neighbours within the radius.
    """
    index, count = around.index, len(around.index)
    parents = np.where(is_core, np.arange(count), -1)
    join_listed(around.lists, radius, parents)
    # The short lists join most of each cluster. Any missing link has an end outside the largest
    # part, and at a location whose list stops short of the radius.
    largest = np.bincount(parents + 1, minlength=2)[1:].argmax()
    asks = is_core & (parents != largest) & (around.distances[:, -1] <= radius)
    if asks.any() and isinstance(index.route, TreeRoute):
        _join_by_tree(index.route, asks, index.metric.reduce(np.array([radius])), parents)
    elif asks.any():
        asking = np.flatnonzero(asks)
        for lists in index.within(radius, asking):
            join_listed(lists._replace(rows=asking[lists.rows]), radius, parents)
    labels = np.full(count, -1)
    number_clusters(around.distances, around.indices, radius, parents, index.locations, labels)
    return labels


def _join_by_tree(route: TreeRoute, asks: Bools, bound: Floats, parents: Ints) -> None:
    tree, scratch = route.tree, route.scratch()
    owners = np.empty(len(tree.lower), np.int64)
    find_owners(tree, parents, owners)
    run_blocks(
        lambda first, last: join_in_tree(
            tree, asks, bound[0], route.power, first, last, parents, owners, scratch
        ),
        len(tree.leaves),
        256,
        n_jobs=1,
        task="Joining clusters",
    )
