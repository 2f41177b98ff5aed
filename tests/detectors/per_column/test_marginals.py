"""ECOD and HBOS, against their definitions."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import skew

from oddrow import ECOD, HBOS


def naive_ecod(train, rows):
    left = np.maximum((train[None] <= rows[:, None]).sum(axis=1), 0.5) / len(train)
    right = np.maximum((train[None] >= rows[:, None]).sum(axis=1), 0.5) / len(train)
    led = np.where(skew(train) < 0, left, right)
    return np.max([-np.log(shares).sum(axis=1) for shares in (left, right, led)], axis=0)


def naive_hbos(table, bins):
    total = 0
    for column in table.T:
        counts, edges = np.histogram(column, bins)
        total += np.log(counts.max() / counts[np.digitize(column, edges[1:-1])])
    return total


def test_ecod_is_the_largest_of_three_sums():
    scores = ECOD().fit([(1, 50), (2, 4), (3, 3), (4, 2), (50, 1)]).scores_
    assert scores == pytest.approx([1.609, 1.139, 1.022, 1.139, 1.609], abs=5e-4)


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("shape", [(9, 1), (150, 4), (40, 30)])
def test_ecod_matches_its_definition(shape, decimals):
    rng = np.random.default_rng(0)
    signs = rng.choice([-3, 3], shape[1])
    train, new = (rng.gamma(2, size=(2, *shape)) * signs).round(decimals)
    new = np.clip(new, train.min(axis=0) - 1, train.max(axis=0) + 1)
    fitted = ECOD().fit(train)
    assert fitted.scores_ == pytest.approx(naive_ecod(train, train))
    assert -fitted.score_samples(new) == pytest.approx(naive_ecod(train, new))


def test_ecod_does_not_let_a_batch_hide_itself():
    fitted = ECOD().fit(np.arange(100.0))
    assert set(fitted.score_samples([[500]] * 50)) == set(fitted.score_samples([[500]]))
    assert (fitted.predict([[500]] * 50) == -1).all()
    assert "only ranks" in fitted.blind_spots_[0]


@pytest.mark.parametrize("bins", [3, 10, "auto"])
def test_hbos_is_the_plain_histogram_when_nothing_is_far_out(bins):
    table = np.random.default_rng(0).normal(size=(400, 3))
    expected = naive_hbos(table, 20 if bins == "auto" else bins)
    assert HBOS(bins).fit(table).scores_ == pytest.approx(expected, abs=3e-5)


def test_one_wild_value_does_not_mask_another_in_hbos():
    fitted = HBOS().fit(np.append(np.random.default_rng(0).normal(size=500), [8, 1e6]))
    assert np.flatnonzero(fitted.flagged_).tolist() == [500, 501]
    assert fitted.scores_[501] > fitted.scores_[500]


def test_hbos_bins_survive_rounding_at_their_edges():
    table = np.random.default_rng(0).binomial(10, 0.5, (3000, 2)).astype(float)
    assert HBOS().fit(table * 0.1 + 1e6).scores_ == pytest.approx(HBOS().fit(table).scores_)


@pytest.mark.parametrize("kind", [ECOD, HBOS])
def test_categories_rank_by_rarity_and_a_gap_is_unremarkable(kind):
    fitted = kind().fit(pl.DataFrame({"size": 1.0, "kind": ["m"] * 80 + ["a"] * 17 + ["z"] * 3}))
    new = pl.DataFrame({"size": 1.0, "kind": ["m", None, "a", "z", "never seen"]})
    common, gap, *rarer = -fitted.score_samples(new)
    assert max(common, gap) < rarer[0] < rarer[1] < rarer[2]
