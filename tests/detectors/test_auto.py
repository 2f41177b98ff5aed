import numpy as np
import pytest
from findings import only_finding
from sklearn.datasets import make_blobs

import oddrow
from oddrow import Auto


@pytest.fixture
def rng():
    return np.random.default_rng(0)


CLEAN = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "counts": lambda rng, shape: rng.poisson(1.5, shape).astype(float),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(),
    "mostly zero": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.1),
    "bounded": lambda rng, shape: rng.normal(9, 2, shape).clip(max=10),
    "curved": lambda rng, shape: (
        rng.random((shape[0], 1)) ** [1, 2, 5] + 0.02 * rng.normal(size=shape)
    ),
}


@pytest.mark.parametrize("kind", CLEAN)
def test_quiet_on_clean_data_yet_sees_one_far_row(kind, rng):
    table = CLEAN[kind](rng, (6000, 3))
    flagged = Auto().fit(np.vstack([table, table.max(axis=0) + 2 * np.ptp(table, axis=0)])).flagged_
    assert flagged[-1]
    assert flagged[:-1].sum() <= 3


@pytest.mark.parametrize(
    "relation", [lambda a, b: a + b, lambda a, b: 100 * a / b], ids=["sum", "ratio"]
)
def test_a_broken_relation(relation, rng):
    a, b = rng.uniform(20, 80, (2, 1500)).round(1)
    a[3] = b[3] = 50
    c = relation(a, b).round(2)
    c[3] *= 1.06
    finding = only_finding({"a": a, "b": b, "c": c, "noise": rng.normal(size=1500)})
    assert (finding.row, set(finding.columns), finding.verdict) == (
        3,
        {"a", "b", "c"},
        "likely_error",
    )


def test_alpha_moves_the_cut_and_is_reported(rng):
    table = rng.standard_t(4, (3000, 3))
    strict, loose = (oddrow.scan(table, alpha=alpha) for alpha in (0.001, 30))
    assert np.array_equal(strict.scores, loose.scores)
    assert strict.flagged.sum() < loose.flagged.sum()
    assert loose.to_dict()["method"]["expected_false_flags"] == 30


def test_a_sparse_cluster_is_not_odd_for_overlapping_a_dense_one():
    table = make_blobs([7000, 2500, 500], 10, cluster_std=[1, 0.3, 2.5], random_state=1)[0]
    assert Auto().fit(table).flagged_.sum() <= 5
