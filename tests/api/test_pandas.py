"""The index of a pandas frame labels rows, and is no measurement."""

import numpy as np
import pandas as pd
import pytest

import oddrow

ROWS = 900
FRAME = pd.DataFrame(np.random.default_rng(0).normal(50, 5, (ROWS, 2)), columns=["size", "pay"])
FRAME.loc[7, "pay"] = 5000
INDEXES = {
    None: pd.Index([*range(ROWS - 1), 10**6]),
    "7": pd.Index([*range(ROWS - 1), 10**6], name="visit"),
    "2024-01-08": pd.period_range("2024-01-01", periods=ROWS),
    "b, 7": pd.MultiIndex.from_arrays([["a", "b"] * 450, range(ROWS)], names=["ward", "bed"]),
}


@pytest.mark.parametrize("memory", [None, "200kB"])
@pytest.mark.parametrize("label", INDEXES)
def test_results_come_back_under_the_index(label, memory):
    frame = FRAME.set_axis(INDEXES[label])
    result = oddrow.scan(frame, "mad", top=1, memory=memory)
    assert result.detector.schema_.names == ["size", "pay"]
    assert [(each.row, each.label and each.label[:10]) for each in result.explain()] == [(7, label)]
    scored = result.with_decisions(result.review()).to_pandas()
    pd.testing.assert_frame_equal(scored.iloc[:, :-4], frame)
    np.testing.assert_array_equal(scored["score"], result.scores)


def test_a_level_can_group_and_positions_do_not_move():
    frame = FRAME.assign(size=FRAME["size"] + [0, 100] * 450).set_axis(INDEXES["b, 7"])
    frame.iloc[4, 0] = 150
    result = oddrow.scan(frame, "mad", by="ward", columns=0, top=1)
    assert result.flagged_rows.tolist() == [4]
    assert oddrow.score(frame, result.detector).flagged_rows.tolist() == [4]


def test_an_estimator_does_not_see_the_index():
    frame = FRAME.set_axis(INDEXES["7"])
    for training in (frame, FRAME.to_numpy()):
        model = oddrow.MAD().fit(training)
        assert model.n_features_in_ == 2
        np.testing.assert_array_equal(-model.score_samples(frame), model.scores_)


def test_a_file_comes_back_with_numbers_and_its_saved_index(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    (frame := FRAME.set_axis(INDEXES[None])).to_parquet(tmp_path / "t.parquet")
    for name, wanted in (("t.csv", FRAME), ("t.parquet", frame)):
        scored = oddrow.scan(tmp_path / name, "mad").to_pandas()
        pd.testing.assert_frame_equal(scored.iloc[:, :-4], wanted)


def test_a_misspelt_keyword_gets_the_nearest():
    model = oddrow.MAD().fit(FRAME)
    for call, meant in [
        (lambda: oddrow.scan(FRAME, role={}), "roles"),
        (lambda: oddrow.scan(FRAME, "lof", n_neighbours=5), "n_neighbors"),
        (lambda: oddrow.compare(FRAME, skiprows=1), "skip_rows"),
        (lambda: oddrow.score(FRAME, model, seperator=";"), "separator"),
    ]:
        with pytest.raises(oddrow.InputError, match=f"did you mean '{meant}'"):
            call()
