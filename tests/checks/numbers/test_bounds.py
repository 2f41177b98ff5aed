import numpy as np
from findings import accused_rows, only_finding, suggestions

import oddrow


def test_an_end_one_day_before_its_start(rng):
    sent = np.datetime64("2029-03-01") + rng.integers(0, 400, 200)
    received = sent + rng.integers(0, 12, 200)
    received[17] = sent[17] - 1
    finding = only_finding({"sent": sent, "received": received})
    assert (finding.row, finding.verdict, finding.suggestions) == (17, "likely_error", {})
    assert set(finding.columns) == {"sent", "received"}


def test_a_minimum_above_its_maximum(rng):
    low = rng.normal(10, 8, 150).round(1)
    high = low + rng.uniform(0.5, 9, 150).round(1)
    high[6] = low[6] - 0.2
    assert accused_rows(oddrow.scan({"temp_min": low, "temp_max": high})) == [6]


def test_a_part_above_its_whole(rng):
    whole = rng.integers(5, 100, 3000)
    part = np.rint(whole * rng.beta(2, 1, 3000))
    whole[7], part[7] = 50, 53
    finding = only_finding({"whole": whole, "part": part})
    assert (finding.row, set(finding.columns)) == (7, {"whole", "part"})


def test_a_difference_that_tails_off_past_zero_is_no_order(rng):
    before = rng.normal(100, 20, 1000)
    after = before + rng.normal(9, 3, 1000)
    after[0] = before[0] - 0.3
    assert not oddrow.scan({"before": before, "after": after}).flagged[0]


def test_a_lone_negative_is_a_wrong_sign(rng):
    waits = rng.exponential(20, 400).round(1)
    waits[30] = -23.5
    result = oddrow.scan({"wait": waits})
    assert suggestions(result) == {30: {"wait": "23.5"}}


def test_a_crowd_of_negatives_is_a_practice(rng):
    sales = rng.lognormal(4, 0.8, 8000).round(2)
    sales[:25] *= -1
    result = oddrow.scan({"sale": sales})
    assert not accused_rows(result) and not suggestions(result)


def test_one_step_below_zero_may_be_on_the_scale(rng):
    grades = rng.integers(0, 6, 500)
    grades[3] = -1
    assert not accused_rows(oddrow.scan({"grade": grades}))
