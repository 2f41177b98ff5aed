import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from oddrow import KNN, Auto
from oddrow.checks.combiner import WEIGHTS, Combiner
from oddrow.checks.surprise import surprise_cut

ROWS = 1000


@pytest.fixture
def signals():
    rng = np.random.default_rng(0)
    return {name: rng.lognormal(size=ROWS) for name in WEIGHTS}


@pytest.fixture
def combiner(signals):
    return Combiner.fit(signals, np.arange(ROWS), ROWS)


def test_a_row_is_flagged_if_and_only_if_a_check_flags_it(combiner, signals):
    strongest = np.linspace(0, 10, ROWS)
    for factor in 0, 1, 1e30:
        scores = combiner.combine(strongest, {name: factor * own for name, own in signals.items()})
        assert np.array_equal(scores > surprise_cut(ROWS), strongest > surprise_cut(ROWS))


def test_the_order_below_the_cut_keeps_the_common_scale(combiner, signals):
    scores = combiner.combine(np.zeros(ROWS), signals)
    assert 5 <= np.sum(scores > 2) <= 20


def test_equal_surprises_are_ordered_by_the_signals(combiner, signals):
    tied, free = (combiner.combine(np.full(ROWS, level), signals) for level in (9.0, 0.0))
    assert np.array_equal(np.argsort(tied), np.argsort(free))


def test_rows_of_another_class_rank_high():
    rng = np.random.default_rng(0)
    table, is_other = rng.normal(size=(ROWS, 6)), np.arange(ROWS) < 40
    table[:, 0] = np.where(is_other, 3, rng.choice([1, 2, 4, 5], ROWS))
    table[is_other, 1:] += 0.5
    ours, plain = (roc_auc_score(is_other, kind().fit(table).scores_) for kind in (Auto, KNN))
    assert ours > plain + 0.05
