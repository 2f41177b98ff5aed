import numpy as np
import pytest

from oddrow import KNN, LOF, choose_cut
from oddrow.thresholds.rules import RULES


def flags(scores, **request):
    return np.flatnonzero(np.asarray(scores) > choose_cut(scores, **request).value).tolist()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("value", [0.0, 1.0, -3.0])
def test_equal_scores_get_no_flags(rule, value):
    assert flags([value] * 30, threshold=rule) == []


def test_a_score_on_the_threshold_is_not_flagged():
    assert flags([1, 2, np.nan, 3], threshold=2) == [3]


def test_quotas():
    scores = np.arange(100.0)
    assert flags(scores, top=2) == [98, 99]
    assert len(flags(scores, top=500)) == 100
    assert [len(flags(scores, contamination=share)) for share in (0, 0.07, 0.5)] == [0, 7, 50]
    assert flags([1, 0.1 + 0.2, 0.3, 0], top=2) == [0, 1, 2]


@pytest.mark.parametrize("detector", [KNN(), LOF()], ids=repr)
@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("rows", [60, 500, 5000])
def test_quiet_on_clean_data_but_not_on_planted_rows(detector, width, rows):
    false_flags = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        for table in (rng.normal(size=(rows, width)), 3 * rng.random((rows, width))):
            false_flags += detector.fit(table).flagged_.sum()
            table[:2] = [[14], [-11]]
            assert detector.fit(table).flagged_[:2].all()
    assert false_flags <= 4 + 8 * rows / 500


@pytest.mark.parametrize("detector", [KNN(), LOF()], ids=repr)
def test_ties_cause_no_flood(detector):
    rng = np.random.default_rng(0)
    grid = np.indices((30, 30)).reshape(2, -1).T * 0.1
    assert not detector.fit(grid).flagged_.any()
    for table in (
        rng.normal(size=(3000, 2)).round(),
        rng.poisson(2, (3000, 3)),
        rng.normal(size=(500, 2)).round(1),
    ):
        assert detector.fit(table).flagged_.sum() <= 3


def test_a_detached_crowd_is_not_taken_for_a_tail():
    rng = np.random.default_rng(0)
    scores = np.append(rng.gamma(4, size=900), rng.uniform(60, 200, 100))
    assert flags(scores) == list(range(900, 1000))
