"""A result answers alike whether its rows are in memory or in pieces."""

import numpy as np
import pytest

import oddrow
from oddrow import InputError

ROWS = np.random.default_rng(0).normal(size=(6000, 3))
ROWS[[10, 4000], 1] = 30, 50
ROWS[77] = np.nan


@pytest.fixture(params=[None, "1MB"], ids=["in memory", "in pieces"])
def result(request):
    scanned = oddrow.scan(ROWS, "mad", threshold=10, memory=request.param)
    assert (len(scanned.table) < len(ROWS)) == bool(request.param)
    return scanned


@pytest.mark.parametrize("rows", [9999, -6001, [1, 6000], 1.5, "7", [True, False], [[1, 2]]])
def test_rows_that_are_not_there_are_refused(result, rows):
    with pytest.raises(InputError, match=r"counted from 0|by their numbers"):
        result.explain(rows)


def test_rows_are_chosen_by_number_or_by_mask(result):
    assert [each.row for each in result.explain([-1, 77, 3])] == [5999, 3]
    assert [each.row for each in result.explain(result.flagged)] == [10, 4000]
    assert result.explain([]) == []


def test_a_row_without_a_score_is_an_issue(result):
    (issue,) = result.issues
    assert (issue.kind, issue.count, issue.rows) == ("unscored", 1, (77,))
    assert issue.message.endswith("compare with (first: row 77).")


def test_everything_follows_a_recut(result):
    assert result.findings["row"].to_list() == [4000, 10]
    for count in (1, 5):
        result.detector.recut(top=count)
        assert len(result.findings) == result.flagged.sum() == result.to_dict()["flagged"] == count
        assert result.to_frame()["reason"].count() == count
        assert (result.scores > result.threshold).sum() == count
    assert result.detector.recut().cut_ == result.cut


def test_scores_that_a_recut_completes_are_followed_too():
    result = oddrow.scan(ROWS[:500], "dboutlier", pct=90, dmin=3)
    assert len(result.findings) < 5
    result.detector.recut(top=20)
    assert len(result.findings) == 20


@pytest.mark.parametrize("series", [oddrow.ControlChart(run_rules=True), oddrow.Wavelet(True)])
def test_a_series_has_no_conformal_p_values(series):
    for detector in (series, oddrow.Grouped(series, ["x0"])):
        with pytest.raises(InputError, match="depend on each other"):
            oddrow.Conformal(detector).fit(ROWS[:70])
