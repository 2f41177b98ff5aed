import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow import LOF, InputError


@pytest.fixture
def players():
    rng = np.random.default_rng(0)
    team = np.repeat(["basketball", "chess"], 150)
    height = np.where(team == "chess", rng.normal(170, 4, 300), rng.normal(202, 4, 300)).round(1)
    height[200] = 203
    return pl.DataFrame(
        {"id": np.arange(1000, 1300), "team": team, "height": height, "pay": rng.normal(50, 5, 300)}
    )


@pytest.mark.parametrize("method", ["auto", "lof", "mad", "iqr"])
def test_by_judges_a_row_within_its_group(players, method):
    result = oddrow.scan(players, method, by="team")
    first = result.explain()[0]
    assert (first.row, first.columns[0], first.label) == (200, "height", "1200")
    assert first.reason.startswith("Among rows where team is chess")
    assert np.array_equal(-result.detector.score_samples(players), result.scores)
    assert oddrow.scan(players, method, by="team", top=4).flagged.sum() == 4


def test_a_group_too_small_to_judge_is_reported(players):
    players[0, "team"] = "darts"
    result = oddrow.scan(players, "lof", by="team")
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == [0]
    assert [(issue.kind, issue.rows) for issue in result.issues] == [("unscored", (0,))]


def test_identifiers_and_ignored_columns_drive_no_score(players):
    plain = oddrow.scan(players.select("height"), "knn").scores
    assert np.array_equal(oddrow.scan(players, "knn", ignore=["team", "pay"]).scores, plain)
    assert np.array_equal(oddrow.scan(players, "knn", columns="HEIGHT").scores, plain)
    assert not np.array_equal(oddrow.scan(players, "knn", columns="id,height").scores, plain)


def test_an_ignored_column_labels_nothing_and_need_not_be_readable():
    frame = pl.DataFrame(
        {
            "email": [f"user{row}@example.org" for row in range(30)],
            "day": ["01/02/2024", "03/04/2024"] * 15,
            "team": ["red", "blue"] * 15,
            "size": [*range(100, 158, 2), 9000],
        }
    )
    result = oddrow.scan(frame, ignore="email,day,team")
    assert result.flagged_rows.tolist() == [29]
    assert "example.org" not in str(result)
    assert [each.role for each in result.table.columns] == [*["ignored"] * 3, "numeric"]
    assert not any(
        each.labels for each in oddrow.scan(frame[:, 2:], columns="size").detector.schema_.inputs
    )


def test_a_scan_scales_and_a_class_does_not(players):
    numbers = players.select("height", "pay")
    textbook = LOF().fit(numbers).scores_
    assert np.array_equal(oddrow.scan(numbers, "lof", scale=None).scores, textbook)
    scaled = oddrow.scan(numbers, "lof")
    assert np.array_equal(scaled.scores, LOF(scale="robust").fit(numbers).scores_)
    assert not np.array_equal(scaled.scores, textbook)
    assert any("robust spread" in note for note in scaled.notes)


def test_a_configured_detector_is_left_untouched(players):
    given = LOF(7, contamination=0.2)
    result = oddrow.scan(players, given, top=3)
    assert (result.flagged.sum(), result.detector.n_neighbors_) == (3, 7)
    assert given.top is None
    assert not hasattr(given, "scores_")


def test_findings_are_the_flagged_rows_strangest_first(players):
    result = oddrow.scan(players, top=6)
    assert result.findings["row"].to_list() == np.argsort(-result.scores)[:6].tolist()
    assert oddrow.scan(players, top=0).findings.schema == result.findings.schema


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lfo"}, "no method 'lfo'"),
        ({"columns": "hieght"}, "did you mean 'height'"),
        ({"method": "lof", "neighbours": 3}, "no parameter 'neighbours'"),
        ({"method": "lof", "n_neighbors": 0}, "n_neighbors is 0"),
        ({"method": "knn", "metric": "nearby"}, "metric 'nearby'"),
        ({"top": 3, "contamination": 0.1}, "choose one"),
        ({"contamination": 0.7}, "from 0 to 0.5"),
        ({"valid": {"height": "9:1"}}, "LOW:HIGH"),
        ({"ignore": "team,height,pay"}, "No column holds"),
        ({"by": "id"}, "fewer values"),
    ],
)
def test_bad_options_get_one_clear_line(players, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        oddrow.scan(players, **options)
    assert "\n" not in str(refusal.value)
