import re
from pathlib import Path

import numpy as np
from findings import only_finding

from oddrow.checks import CHECKS


def test_the_check_in_the_manual_needs_only_its_entry_in_the_list(monkeypatch, rng):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    example = {"__name__": __name__}
    exec(re.search(r"## Adding a check.*?```python\n(.*?)```", page, re.DOTALL)[1], example)
    monkeypatch.setattr("oddrow.checks.scan.CHECKS", (*CHECKS, example["Fractions"]))
    seats = rng.integers(10, 60, 300).astype(np.float64)
    seats[41] = 33.5
    finding = only_finding({"seats": seats})
    assert (finding.row, finding.cells[0].check) == (41, "fraction")
    assert finding.reason == "seats is 33.5; nearly all others are whole numbers."
