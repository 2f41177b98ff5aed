"""The 16-bit first pass changes no neighbour, distance or tie."""

import os
import subprocess
import sys

import naive
import numpy as np
import pytest

import oddrow
from oddrow.neighbors import shortlist
from oddrow.neighbors.index import NeighborIndex
from oddrow.neighbors.shortlist import Shortlist

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=(1500, 11))
ORDINARY = {
    "normal": NORMAL,
    "yes or no": (RNG.random((1500, 24)) < 0.3).astype(float),
    "scaled ratings": RNG.integers(1, 4, (1500, 9)) / 0.7 + 1e6,
    "large whole numbers": (NORMAL * 1e5).round(),
    "clusters": NORMAL + 30 * RNG.normal(size=(6, 11))[RNG.integers(6, size=1500)],
    "wild rows": np.vstack([NORMAL, 1e9 + NORMAL[:3], 40 * NORMAL[:5]]),
    "wide": RNG.normal(size=(400, 901)),
}
AWKWARD = {
    "all tied": np.eye(300),
    "finer than the rounding": np.vstack([NORMAL[:700], 1e-7 * NORMAL[700:]]),
    "heavy tails": RNG.standard_cauchy((1500, 7)) ** 3,
    **{f"seed {seed}": naive.awkward_table(seed, 700) for seed in range(14)},
}


@pytest.fixture(params=["plain", "screened"])
def always(request, monkeypatch):
    """Makes a search take the shortlist, in blocks small enough for some to be skipped."""

    def forced(index, k):
        width = index.points.shape[1]
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(width, max(1, width - 3))))[0]
        return Shortlist(
            index.points, index.splits, index.n_jobs, axes if request.param == "screened" else None
        )

    monkeypatch.setattr(shortlist, "BLOCK_CELLS", 1000)
    return lambda: monkeypatch.setattr(NeighborIndex, "_quicker_shortlist", forced)


@pytest.mark.parametrize("k", [2, 27])
@pytest.mark.parametrize("name", ORDINARY | AWKWARD)
def test_neighbours_and_ties_equal_direct_differences(name, k, always):
    always()
    index = NeighborIndex.build((ORDINARY | AWKWARD)[name])
    matrix = naive.distances(index.points, index.points)
    distances, indices, ties = index.nearest_with_ties(k)
    assert np.array_equal(distances, np.sort(matrix)[:, :k])
    assert np.array_equal(indices, index.nearest(k, np.arange(len(index)))[1])
    for rows, counts, others in ties:
        for row, more in zip(rows, np.split(others, counts.cumsum()), strict=False):
            listed = matrix[row, [*indices[row], *more]]
            assert len({*indices[row], *more}) == len(listed) and listed.max() == distances[row, -1]
            # Distances that differ in their last bits can share a root.
            assert (matrix[row] < listed.max()).sum() < len(listed)
    if name in ORDINARY:
        assert sum(len(each.rows) for each in ties) > 0.98 * len(index)


@pytest.mark.parametrize("name", ["yes or no", "scaled ratings", "all tied"])
def test_scores_with_ties_are_those_of_the_other_routes(name, always):
    table = (ORDINARY | AWKWARD)[name]
    expected = oddrow.LOF(10).fit(table).scores_
    always()
    one, many = (oddrow.LOF(10, n_jobs=jobs).fit(table).scores_ for jobs in (1, 3))
    np.testing.assert_allclose(one, expected, rtol=1e-13)
    assert np.array_equal(one, many)


def test_it_is_chosen_for_a_large_table_that_it_can_settle():
    rows = RNG.normal(size=(30_000, 20))
    assert NeighborIndex.build(rows)._quicker_shortlist(24)
    assert not NeighborIndex.build(rows[:1000])._quicker_shortlist(24)
    rows[:27_000] *= 1e-7
    assert not NeighborIndex.build(rows)._quicker_shortlist(24)


def test_pair_products_without_avx2():
    program = """
import numba, numpy as np
from oddrow.kernels.lanes import HAS_AVX2, load, pair_products, store
a, b = np.random.default_rng(0).integers(-32000, 32000, (2, 32), np.int16)
out = np.empty(16, np.int32)
work = numba.njit(lambda a, b, out: store(out, 0, pair_products(load(a, 0, 16), load(b, 0, 16))))
work(a.view(np.int32), b.view(np.int32), out)
assert not HAS_AVX2 and np.array_equal(out, (a * b.astype(int)).reshape(16, 2).sum(axis=1))
"""
    settings = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", program], env=settings, check=True)
