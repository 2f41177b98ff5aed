"""Frozen numbers from R, scikit-learn and the definitions; each case names its source."""

import json
from pathlib import Path

import numpy as np
import pytest

FAMILIES = [
    json.loads(path.read_text(encoding="utf-8"))
    for path in sorted((Path(__file__).parent / "reference" / "cases").glob("*.json"))
]


class Case:
    def __init__(self, entry, datasets):
        self.id, self.params, self.expected = entry["id"], entry["params"], entry["expected"]
        self.rows, self.tolerance = datasets[entry["dataset"]], entry["tolerance"]

    @property
    def X(self):
        return np.array(self.rows, float).reshape(len(self.rows), -1)

    def check(self, **got):
        """Every expected value must be given, and match."""
        for name, expected in self.expected.items():
            actual = got[name]
            if isinstance(expected, dict):
                assert {key: actual[int(key)] for key in expected} == expected, name
            elif np.asarray(expected).dtype.kind == "U":
                assert list(actual) == expected, name
            else:
                assert np.shape(actual) == np.shape(expected), name
                np.testing.assert_allclose(actual, expected, **self.tolerance, err_msg=name)


def reference(*methods):
    """Run a test on every case of these methods."""
    cases = [
        Case(entry, family["datasets"])
        for family in FAMILIES
        for entry in family["cases"]
        if entry["method"] in methods
    ]
    assert cases
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.id)


def ranks(scores):
    """1 for the highest score."""
    return 1 + np.argsort(np.argsort(-scores, kind="stable"))
