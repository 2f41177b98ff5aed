"""The isolation forest, against a plain walk of its trees and against scikit-learn's."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import ensemble

from oddrow import InputError, IsolationForest


def normal(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def usual_length(size):
    if size < 3:
        return size - 1
    return 2 * (np.log(size - 1) + np.euler_gamma) - 2 * (size - 1) / size


def walk(trees, tree, row):
    """The leaf that a row reaches, as (node, side), and its depth."""
    node, depth = trees.starts[tree], 1
    row = ((row - trees.center) / trees.unit).astype(np.float32)
    while True:
        side = int(row[trees.columns[node]] > trees.cuts[node])
        if not trees.steps[node, side]:
            return (node, side), depth
        node, depth = node + trees.steps[node, side], depth + 1


@pytest.mark.parametrize("rows", [3, 40, 200])
@pytest.mark.parametrize("decimals", [0, 9])
def test_scores_follow_the_paper_when_every_tree_sees_every_row(rows, decimals):
    table = normal(rows, 3).round(decimals)
    forest = IsolationForest(n_estimators=7).fit(table)
    lengths = np.zeros(rows)
    for tree in range(7):
        leaves, depths = zip(*(walk(forest.trees_, tree, row) for row in table), strict=True)
        assert max(depths) <= np.ceil(np.log2(rows))
        lengths += np.add(depths, [usual_length(leaves.count(leaf)) for leaf in leaves])
    assert forest.scores_ == pytest.approx(2 ** (-lengths / 7 / usual_length(rows)), rel=1e-6)


@pytest.mark.parametrize("max_samples", [64, 1.0])
def test_blocks_threads_and_single_rows_agree_with_a_plain_walk(max_samples):
    table = np.random.default_rng(0).uniform(size=(5000, 4))
    forest = IsolationForest(n_estimators=5, max_samples=max_samples).fit(table)
    trees, picked = forest.trees_, table[::131]
    sums = [sum(trees.values[walk(trees, t, row)[0]] for t in range(5)) for row in picked]
    expected = 2 ** (-np.array(sums, float) / 5 / usual_length(forest.max_samples_))
    assert forest.scores_[::131] == pytest.approx(expected, rel=1e-6)
    assert [-forest.score_samples(row[None])[0] for row in picked] == list(forest.scores_[::131])


def test_scores_match_scikit_learns_up_to_sampling_error():
    table = np.exp(normal(600, 3))
    ours = IsolationForest(n_estimators=1000).fit(table).scores_
    theirs = (
        -ensemble.IsolationForest(n_estimators=300, random_state=0).fit(table).score_samples(table)
    )
    assert np.abs(ours - theirs).max() < 0.035
    assert spearmanr(ours, theirs).statistic > 0.98


def test_column_order_and_a_huge_offset_change_nothing():
    table = normal(300, 5).round(3)
    expected = IsolationForest().fit(table).scores_
    assert np.array_equal(IsolationForest().fit(table[:, ::-1]).scores_, expected)
    assert IsolationForest().fit(table + 1.7e9).scores_ == pytest.approx(expected, abs=2e-3)


def test_each_tree_keeps_to_its_columns():
    trees = IsolationForest(max_features=2, bootstrap=True).fit(normal(300, 6)).trees_
    used = [set(columns) for columns in np.split(trees.columns, trees.starts[1:-1])]
    assert max(map(len, used)) == 2
    assert set().union(*used) == set(range(6))


def test_the_default_cut_can_be_reached():
    table = normal(200, 2)
    table[0] = 9
    assert np.flatnonzero(IsolationForest().fit(table).flagged_).tolist() == [0]


@pytest.mark.parametrize(
    "params", [{"n_estimators": 0}, {"max_samples": 1}, {"max_samples": 1.5}, {"max_features": "x"}]
)
def test_bad_parameters_are_named(params):
    with pytest.raises(InputError, match=next(iter(params))):
        IsolationForest(**params).fit(normal(20, 2))
