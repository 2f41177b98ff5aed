"""Models saved earlier keep loading and scoring the same."""

import json
from pathlib import Path

import numpy as np
import pytest

import oddrow
from oddrow.detectors.registry import METHODS

FOLDER = Path(__file__).parent / "fixtures"
MODELS = sorted(FOLDER.glob("*.oddrow"))


def test_every_detector_has_a_fixture():
    wanted = {*METHODS, "grouped", "conformal", "localoutlierfactor"}
    assert not wanted - {path.stem for path in MODELS}, "run scripts/make_model_fixtures.py"


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_fixture_scores_as_when_it_was_saved(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = oddrow.load(path)
    scores = np.array(expected["score_samples"], float)
    # Auto, also inside Supervised, measures in float32, which each processor rounds its own way.
    rtol = 1e-5 if path.stem in ("auto", "supervised") else 1e-9
    np.testing.assert_allclose(model.score_samples(expected["rows"]), scores, rtol=rtol, atol=1e-12)
    assert model.predict(expected["rows"]).tolist() == expected["predict"]
