import re

import numpy as np
import pytest

import oddrow
from oddrow.checks import scan
from oddrow.checks.density import ColumnDensity


@pytest.fixture(autouse=True)
def no_other_check(monkeypatch):
    monkeypatch.setattr(scan, "CHECKS", (ColumnDensity,))


def test_a_value_between_two_modes_ranks_first():
    rng = np.random.default_rng(0)
    speed = np.append([45], rng.choice([30, 60], 999))
    (finding,) = oddrow.scan({"load": rng.random(1000), "speed": speed}, top=1).explain()
    assert (finding.row, finding.reason) == (0, "speed is 45; only 1 of the 1,000 rows has it.")


def test_rarity_alone_flags_no_row():
    levels = np.append(["z"], np.tile(["a", "b"], 2000))
    assert not oddrow.scan({"level": levels, "size": np.append(1e9, np.ones(4000))}).flagged.any()


def test_the_count_in_a_range_is_true():
    values = np.random.default_rng(0).normal(size=2000).round(3)
    reasons = " ".join(oddrow.scan({"x": values}, top=80).findings["reason"])
    claims = re.findall(r"only (\d+) of the 2,000 rows have x from (\S+) to (\S+\d)", reasons)
    assert len(claims) > 40
    for count, low, high in claims:
        assert np.sum((values >= float(low)) & (values <= float(high))) == int(count)
