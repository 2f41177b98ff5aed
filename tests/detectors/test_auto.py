import numpy as np
import pytest
from sklearn.datasets import make_blobs

import oddrow
from oddrow import Auto


def only_finding(data, **options):
    result = oddrow.scan(data, **options)
    assert result.flagged.sum() == 1, result.findings["reason"].to_list()
    return result.explain()[0]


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


def test_a_value_wrong_for_its_group(rng):
    kind = rng.choice(["child", "adult"], 900)
    height = np.where(kind == "child", rng.normal(110, 6, 900), rng.normal(172, 8, 900)).round()
    kind[5], height[5] = "child", 175
    finding = only_finding({"kind": kind, "height": height, "noise": rng.normal(size=900)})
    children = (kind == "child").sum()
    assert (finding.row, set(finding.columns)) == (5, {"height", "kind"})
    assert f"{children - 1} of the {children} rows with kind = child run from" in finding.reason
    assert finding.peers[0].level == "child"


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


def test_a_part_above_its_whole(rng):
    whole = rng.integers(5, 100, 3000)
    part = np.rint(whole * rng.beta(2, 1, 3000))
    whole[7], part[7] = 50, 53
    finding = only_finding({"whole": whole, "part": part})
    assert (finding.row, set(finding.columns)) == (7, {"whole", "part"})


def test_alpha_moves_the_cut_and_is_reported(rng):
    table = rng.standard_t(4, (3000, 3))
    strict, loose = (oddrow.scan(table, alpha=alpha) for alpha in (0.001, 30))
    assert np.array_equal(strict.scores, loose.scores)
    assert strict.flagged.sum() < loose.flagged.sum()
    assert loose.to_dict()["method"]["expected_false_flags"] == 30


def test_a_row_off_a_curve_among_unrelated_columns(rng):
    along = rng.uniform(-3, 3, 5000)
    table = np.column_stack([along, np.sin(2 * along), rng.normal(size=(5000, 3))])
    table[:, 1] += 0.05 * rng.normal(size=5000)
    table[0] = 0.8, -0.6, 0.3, -0.5, 0.1
    finding = only_finding(table)
    assert (finding.row, set(finding.columns)) == (0, {"x0", "x1"})


def test_a_sparse_cluster_is_not_odd_for_overlapping_a_dense_one():
    table = make_blobs([7000, 2500, 500], 10, cluster_std=[1, 0.3, 2.5], random_state=1)[0]
    assert Auto().fit(table).flagged_.sum() <= 5
