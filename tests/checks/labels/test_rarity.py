import numpy as np

import oddrow


def test_a_lone_category_is_flagged_but_not_accused(rng):
    fuels = [*rng.choice(["petrol", "diesel"], 2999), "steam"]
    (finding,) = oddrow.scan({"fuel": fuels}).explain()
    assert (finding.row, finding.verdict, finding.suggestions) == (2999, "unclear", {})
    assert "only 1 of 3,000 counted rows has it" in finding.reason


def test_a_long_tail_of_categories_is_ordinary(rng):
    assert not oddrow.scan({"make": [f"m{each}" for each in rng.zipf(2, 5000)]}).flagged.any()


def test_a_seldom_filled_column_is_no_rarity(rng):
    remarks = [*rng.choice(["dented", "wet"], 30), *[None] * 7970]
    assert not oddrow.scan({"mass": rng.random(8000), "remark": remarks}).flagged[:30].any()


def test_a_category_never_seen_before(rng):
    model = oddrow.scan({"fuel": rng.choice(["petrol", "diesel"], 1000)}).detector
    result = oddrow.score({"fuel": ["petrol", "steam"]}, model)
    assert np.array_equal(result.flagged, [False, True])
    assert "fuel is steam; none of the 1,000 rows" in result.explain()[0].reason
