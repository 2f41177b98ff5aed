"""The embedding that one machine would fit on all the rows, from counts over the partitions."""

from dataclasses import replace

import numpy as np

from oddrow.large.runners.cluster import Cluster
from oddrow.large.runners.ranks import select
from oddrow.large.runners.runner import Handle
from oddrow.space.embedding import CategoryAxes, Embedding
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints


def exact_embedding(cluster: Cluster, cells: list[Handle], sampled: Embedding) -> Embedding:
    """Centres, units and category axes become exact. Gaps are still filled as the sample says."""
    embedding = sampled
    if sampled.category_axes:
        shared = cluster.share(sampled)
        counts = cluster.each(_count_levels, [(each, shared) for each in cells])
        axes = (CategoryAxes.of_counts(np.sum(each, axis=0)) for each in zip(*counts, strict=True))
        embedding = replace(embedding, category_axes=tuple(axes))
    if sampled.is_scaled and len(sampled.numbers):
        numbers = [cluster.submit(np.take, each, sampled.numbers, 1) for each in cells]
        scaling = _scaling(cluster, numbers)
        embedding = replace(embedding, associations=replace(sampled.associations, scaling=scaling))
    return embedding


def _scaling(cluster: Cluster, numbers: list[Handle]) -> Scaling:
    def count_unlike(center: Floats | float) -> Ints:
        return np.asarray(sum(cluster.each(_count_unlike, [(each, center) for each in numbers])))

    present = np.maximum(count_unlike(np.nan), 1)
    below = select(cluster, numbers, (present - 1) // 2)
    above = below if (present % 2).all() else select(cluster, numbers, present // 2)
    center = np.nan_to_num(below / 2 + above / 2)
    apart = count_unlike(center)
    quartile = np.minimum(present - apart + (apart - 1) * 3 // 4, present - 1)
    typical = select(cluster, numbers, quartile, center)
    return Scaling.of_statistics(center, typical, apart.astype(float), present.astype(float))


def _count_unlike(values: Floats, center: Floats | float) -> Ints:
    return np.asarray((~np.isnan(values) & (values != center)).sum(axis=0))


def _count_levels(cells: Floats, embedding: Embedding) -> list[Ints]:
    """For each category column: its levels, then unseen levels, then gaps."""
    usable = cells[~np.isnan(cells).all(axis=1)]
    counts = []
    for position, axes in zip(embedding.categories, embedding.category_axes, strict=True):
        codes = np.nan_to_num(usable[:, position], nan=len(axes.axes) - 1).astype(np.int64)
        counts.append(np.bincount(codes, minlength=len(axes.axes)))
    return counts
