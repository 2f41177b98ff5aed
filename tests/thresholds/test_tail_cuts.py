"""The gap, exponential and knee rules."""

import numpy as np
import pytest

from oddrow import KNN, choose_cut

RULES = ["gap", "exponential", "knee"]


def flagged(scores, rule):
    scores = np.asarray(scores, float)
    return np.flatnonzero(scores > choose_cut(scores, threshold=rule).value).tolist()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "scores",
    [
        [4.0] * 30,
        [0.0] * 30,
        [-2.0] * 30,
        [3.0],
        np.diff(np.arange(100) * 0.1),
        np.arange(60.0),
        np.repeat([1, 2**0.5, 2], [600, 250, 150]),
    ],
    ids=["equal", "zeros", "negative", "one", "rounding", "even", "plateaus"],
)
def test_ties_and_even_steps_get_no_flags(rule, scores):
    assert flagged(scores, rule) == []


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("rows", [12, 300])
@pytest.mark.parametrize("is_tied", [False, True])
@pytest.mark.parametrize("shift", [0, -5])
def test_gross_scores_are_flagged_together(rule, rows, is_tied, shift):
    scores = np.ones(rows) if is_tied else np.random.default_rng(0).uniform(1, 2, rows)
    scores[[2, 5]] = 500
    assert flagged(scores + shift, rule) == [2, 5]


def test_the_exponential_cut_is_the_quantile_of_the_upper_half():
    scores = np.random.default_rng(0).exponential(size=101)
    tail = np.sort(scores)[50:]
    expected = tail[0] + (tail.mean() - tail[0]) * np.log(2000)
    assert choose_cut(scores, threshold="exponential").value == pytest.approx(expected)


def test_the_knee_is_the_widest_step_of_the_top_half():
    assert flagged([0, 50, 51, 52, 53, 54, 60, 61, 63], "knee") == [6, 7, 8]


def test_the_gap_test_seldom_fires_on_an_exponential_tail():
    samples = np.random.default_rng(0).exponential(size=(300, 200))
    assert np.mean([bool(flagged(scores, "gap")) for scores in samples]) < 0.04


@pytest.mark.parametrize("rule", RULES)
def test_any_detector_takes_a_rule(rule):
    table = np.random.default_rng(0).uniform(size=(200, 3))
    table[9] = 4
    detector = KNN(threshold=rule).fit(table)
    assert np.flatnonzero(detector.flagged_).tolist() == [9]
    assert rule in detector.cut_.description
