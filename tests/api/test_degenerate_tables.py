"""Any table gets a sound answer or a one-line refusal from every method, and never a warning."""

import json

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.detectors.registry import METHODS

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=(80, 3))


def with_cell(value):
    table = NORMAL.copy()
    table[5, 1] = value
    return table


REFUSED = {
    "no rows": pl.DataFrame(schema={"a": pl.Float64}),
    "all gaps": pl.DataFrame({"a": [None] * 9, "b": [None] * 9}),
    "all prose": pl.DataFrame({"a": [f"note number {row} of the long list" for row in range(60)]}),
}
ANSWERED = {
    "three rows": NORMAL[:3],
    "one column": NORMAL[:, 0],
    "all equal": np.ones((40, 3)),
    "two values": np.repeat([[0.0, 1.0], [1.0, 0.0]], 20, axis=0),
    "infinity": with_cell(np.inf),
    "one huge": with_cell(1.7e308),
    "one tiny": with_cell(5e-324),
    "all huge": NORMAL * 4e307,
    "all tiny": NORMAL * 1e-308,
    "mostly gaps": np.where(RNG.random((80, 3)) < 0.7, np.nan, NORMAL),
    "wider than long": RNG.normal(size=(12, 300)),
    "copied columns": NORMAL[:, [0, 0, 0, 1]],
    "dates and flags": pl.DataFrame(
        {
            "day": np.datetime64("2024-01-01") + RNG.integers(0, 99, 80),
            "flag": RNG.random(80) < 0.1,
            "unit": ["kg"] * 80,
            "size": np.where(RNG.random(80) < 0.2, np.nan, NORMAL[:, 0]),
        }
    ),
}
EITHER = {
    "one row": NORMAL[:1],
    "only categories": pl.DataFrame({name: RNG.choice(list("xyz"), 80) for name in "ab"}),
}
NAMES = [name for name, method in METHODS.items() if not method.needs_labels]


def check_answer(result, rows):
    answer = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert answer["rows"] == rows == len(result.scores)
    assert len(answer["findings"]) == result.flagged.sum()
    assert not np.isinf(result.scores).any()
    assert all(each["reason"] and " nan" not in each["reason"] for each in answer["findings"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
class TestEveryMethod:
    @pytest.mark.parametrize("kind", REFUSED)
    def test_refuses(self, name, kind):
        if (name, kind) == ("auto", "all prose"):
            assert not oddrow.scan(REFUSED[kind]).flagged.any()
            return
        with pytest.raises(oddrow.InputError, match=r"\A[^\n]+;[^\n]+\Z"):
            oddrow.scan(REFUSED[kind], name)

    @pytest.mark.parametrize("kind", ANSWERED)
    def test_answers(self, name, kind):
        result = oddrow.scan(ANSWERED[kind], name, top=2)
        check_answer(result, len(ANSWERED[kind]))
        assert kind != "one huge" or result.flagged[5]

    @pytest.mark.parametrize("kind", EITHER)
    def test_answers_or_refuses(self, name, kind):
        try:
            check_answer(oddrow.scan(EITHER[kind], name, top=2), len(EITHER[kind]))
        except oddrow.InputError as refusal:
            assert "\n" not in str(refusal)


def test_a_great_many_categories():
    rng = np.random.default_rng(0)
    amounts = np.append(rng.normal(size=59_999), 40)
    frame = pl.DataFrame({"key": np.arange(60_000) // 2, "amount": amounts})
    result = oddrow.scan(frame, roles={"key": "category"})
    assert result.findings["row"].to_list() == [59_999]


def test_small_categories_that_a_sample_misses_are_not_flagged():
    rng = np.random.default_rng(0)
    rows = 200_000
    frame = pl.DataFrame({"shop": rng.permutation(rows) // 4, "amount": rng.normal(size=rows)})
    assert oddrow.scan(frame, roles={"shop": "category"}).flagged.sum() <= 2


def test_a_great_many_columns():
    table = np.random.default_rng(0).normal(size=(60, 2000))
    table[3, 1500] = 40
    assert oddrow.scan(table).explain()[0].columns == ("x1500",)
