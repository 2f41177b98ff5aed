"""Files that a release wrote keep opening, and keep their meaning."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import oddrow
from oddrow.detectors.registry import DETECTOR_MODULES
from oddrow.persistence.migrations import VERSION

FOLDER = Path(__file__).parent / "fixtures"
MODELS = sorted(FOLDER.rglob("*.oddrow"))
# The default scan improves, so its scores may move; what it learned may not be lost.
DEFAULT_SCANS = [path for path in MODELS if path.stem.startswith(("auto_", "supervised_"))]
PLAIN_SCANS = [path for path in MODELS if path.stem in ("auto", "supervised")]
CLASSICAL = [path for path in MODELS if path not in DEFAULT_SCANS + PLAIN_SCANS]


def name_of(path):
    return path.relative_to(FOLDER).with_suffix("").as_posix()


def opened(path):
    return oddrow.load(path), json.loads(path.with_suffix(".json").read_text())


def assert_scores(model, rows, scores):
    expected = np.array(scores, float)
    np.testing.assert_allclose(model.score_samples(rows), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.skipif(not (FOLDER / f"v{VERSION}").exists(), reason="no release has this format yet")
def test_every_detector_has_a_fixture():
    missing = {name.lower() for name in DETECTOR_MODULES} - {path.stem for path in MODELS}
    assert not missing, f"run scripts/make_model_fixtures.py v{VERSION}"


@pytest.mark.parametrize("path", CLASSICAL, ids=name_of)
def test_a_classical_model_scores_as_when_it_was_saved(path):
    model, expected = opened(path)
    assert_scores(model, expected["rows"], expected["score_samples"])
    assert model.predict(expected["rows"]).tolist() == expected["predict"]
    if "update" in expected:
        model.partial_fit(expected["update"])
        assert_scores(model, expected["rows"], expected["updated_score_samples"])


@pytest.mark.parametrize("path", PLAIN_SCANS, ids=name_of)
def test_a_default_scan_flags_its_gross_rows(path):
    model, expected = opened(path)
    is_flagged = model.predict(expected["rows"]) == -1
    assert is_flagged[-3:].tolist() == [each == -1 for each in expected["predict"][-3:]]
    assert not is_flagged[np.array(expected["predict"]) == 1].any()


@pytest.mark.parametrize("path", DEFAULT_SCANS, ids=name_of)
def test_a_default_scan_keeps_all_that_it_learned(path):
    model, expected = opened(path)
    result = oddrow.score(expected["rows"], model)
    for pattern, breach in expected["breaches"].items():
        assert result.flagged[breach["row"]], pattern
        assert result.explain(breach["row"])[0].columns[0] in breach["columns"], pattern
    assert result.flagged.sum() == len(expected["breaches"])


@pytest.mark.parametrize("folder", sorted(FOLDER.glob("*/review")), ids=name_of)
def test_decisions_clean_their_file_as_when_they_were_saved(folder, tmp_path):
    source, decisions = shutil.copy(folder / "planks.csv", tmp_path), folder / "decisions.json"
    oddrow.clean(source, decisions, tmp_path / "cleaned.csv")
    assert (tmp_path / "cleaned.csv").read_bytes() == (folder / "cleaned.csv").read_bytes()
    actions = {each.row: (each.action, each.note) for each in oddrow.Decisions.load(decisions)}
    assert actions[3] == ("keep", "checked") and actions[4] == ("dismiss", "")
