import numpy as np
from scipy.stats import norm, rankdata

from oddrow import Auto
from oddrow.checks.rows import Rows


def rank_distances(table):
    detector = Auto().fit(table)
    return detector.scan_.measure(Rows(detector.schema_, table))[1]["rank distance"]


def test_it_is_near_the_mahalanobis_distance_of_exact_normal_scores():
    rng = np.random.default_rng(0)
    table = rng.uniform(size=(2000, 3)) + rng.normal(size=(2000, 1)) / 3
    scores = norm.ppf(rankdata(table, axis=0) / 2001)
    exact = np.sqrt(np.sum(scores @ np.linalg.inv(np.cov(scores.T)) * scores, axis=1))
    assert np.quantile(np.abs(rank_distances(table) - exact), 0.95) < 0.1


def test_a_row_off_a_rising_curve_is_farthest():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=1000)
    table = np.column_stack([dose, np.tanh(dose + rng.normal(0, 0.1, 1000))])
    table[0] = 0.8, -0.4
    assert rank_distances(table).argmax() == 0
