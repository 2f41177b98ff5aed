"""Slow twins of the neighbour methods, written from the papers. They import nothing of oddrow."""

import numpy as np


def distances(queries, rows, metric="euclidean", p=2):
    """Direct differences, added up column by column."""
    if metric == "cosine":
        norms = np.linalg.norm(queries, axis=1)[:, None] * np.linalg.norm(rows, axis=1)
        return 1 - queries @ rows.T / norms
    total = np.zeros((len(queries), len(rows)))
    for column in range(rows.shape[1]):
        step = np.abs(queries[:, column, None] - rows[:, column])
        if metric == "chebyshev":
            total = np.maximum(total, step)
        else:
            total += {"euclidean": step * step, "manhattan": step, "minkowski": step**p}[metric]
    return {"euclidean": np.sqrt(total), "minkowski": total ** (1 / p)}.get(metric, total)


def between_others(rows, metric="euclidean"):
    matrix = distances(rows, rows, metric)
    np.fill_diagonal(matrix, np.inf)
    return matrix


def k_distances(matrix, k):
    return np.sort(matrix, axis=1)[:, k - 1]


def mean_distances(matrix, k):
    radii = k_distances(matrix, k)
    return np.array([row[row <= radius].mean() for row, radius in zip(matrix, radii, strict=True)])


def lof(rows, k, queries=None, metric="euclidean"):
    matrix = between_others(rows, metric)
    radii = k_distances(matrix, k)
    locations = np.unique(rows, axis=0)
    if len(locations) == 1:
        return np.ones(len(rows))
    for row in np.flatnonzero(radii == 0):
        others = np.sort(distances(rows[[row]], locations, metric)[0])[1:]
        radii[row] = others[min(k, len(others)) - 1]

    def densities(matrix, own_radii):
        near = matrix <= own_radii[:, None]
        reach = np.maximum(matrix, radii)
        return near, np.array([1 / row[mask].mean() for row, mask in zip(reach, near, strict=True)])

    near, lrd = densities(matrix, radii)
    own = lrd
    if queries is not None:
        matrix = distances(queries, rows, metric)
        near, own = densities(matrix, k_distances(matrix, k))
    return np.array([lrd[mask].mean() for mask in near]) / own


def awkward_table(seed, most_rows=260):
    """A small table with some of: ties, piles, constant columns, huge offsets, far clusters."""
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(8, most_rows), rng.choice([1, 2, 3, 7, 20, 45])
    table = rng.normal(size=(rows, width))
    style = seed % 7
    if style == 1:
        table = rng.integers(0, 3, table.shape).astype(float)
    elif style == 2:
        table = table[rng.integers(0, max(3, rows // 12), rows)]
    elif style == 3:
        table = np.eye(width + 40)[rng.integers(0, width + 40, rows)]
    elif style == 4:
        table = np.round(table, 1) + 1.7e9
    elif style == 5:
        table = table * 1e-4 + 1e6 * rng.integers(0, 3, (rows, 1))
    elif style == 6:
        table = np.exp(6 * table)
    if seed % 3 == 0:
        table = np.column_stack([table, np.full(rows, 5.0)])
    return table
