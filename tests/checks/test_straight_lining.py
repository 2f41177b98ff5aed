import numpy as np
import pytest
from scipy.stats import betabinom

import oddrow
from oddrow.checks.straight_lining import _beta_binomial

WORDS = np.array(["never", "seldom", "sometimes", "often", "always"])


@pytest.fixture(params=[0, 1])
def rng(request):
    return np.random.default_rng(request.param)


def answers(rng, rows=300, questions=24):
    traits = rng.normal(size=(rows, 3))[:, np.arange(questions) % 3]
    keyed = traits * rng.choice([-0.8, 0.8], questions)
    return np.rint(2 + keyed + rng.normal(size=keyed.shape)).clip(0, 4).astype(int)


def findings(table):
    result = oddrow.scan({f"item{at}": column for at, column in enumerate(table.T)})
    return [each for each in result.explain() if each.cells[0].check == "straight_lining"]


@pytest.mark.parametrize("written", [np.arange(1, 6), WORDS], ids=["numbers", "words"])
def test_one_answer_to_every_question(written, rng):
    table = answers(rng)
    table[7], table[90] = 2, 4
    found = findings(written[table])
    assert sorted(each.row for each in found) == [7, 90]
    for each in found:
        assert "that answer to all 24 questions on that scale, item0 to item23" in each.reason
        assert each.verdict != "likely_error"


def test_many_such_rows_do_not_hide_each_other(rng):
    table = answers(rng)
    table[:40] = 2
    assert sorted(each.row for each in findings(table)) == list(range(40))


def test_one_other_answer_is_counted(rng):
    table = answers(rng)
    table[7, 1:], table[7, 0] = 3, 1
    (found,) = findings(table)
    assert "item1 is 3; the row gives that answer to 23 of the 24 questions" in found.reason


def test_having_no_symptom_is_natural(rng):
    severity = rng.normal(-0.5, 1.2, (500, 1))
    table = np.rint(severity + rng.normal(0, 0.8, (500, 12))).clip(0, 3).astype(int)
    assert (table == 0).all(axis=1).any()
    assert not findings(table)


def test_a_scale_of_one_trait_has_consistent_answers(rng):
    table = np.rint(3 + rng.normal(size=(800, 1)) + rng.normal(0, 0.6, (800, 10))).clip(1, 5)
    assert (table == 3).all(axis=1).any() or (table == 5).all(axis=1).any()
    assert not findings(table)


def test_the_chances_are_beta_binomial(rng):
    truth = betabinom(12, 2, 5)
    fitted = _beta_binomial(truth.rvs(200_000, random_state=rng), 12)
    np.testing.assert_allclose(fitted, truth.pmf(np.arange(13)), 0.05)
