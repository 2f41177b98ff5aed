"""The decisions file, and what a later scan does with it."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.review import decisions as module


@pytest.fixture
def result(tmp_path):
    return oddrow.scan(shutil.copy(oddrow.sample_path(), tmp_path), "mad", top=5)


def test_decisions_survive_their_file_with_line_and_reason(result, tmp_path):
    first, second, third = result.flagged_rows[:3]
    made = result.review().keep(first).drop([first, second], "typo").set(third, {"total": 9.5})
    made.save(tmp_path / "d.json")
    loaded = list(oddrow.Decisions.load(tmp_path / "d.json"))
    assert loaded == list(made)
    assert [(each.action, each.line) for each in loaded] == [
        ("drop", first + 2),
        ("drop", second + 2),
        ("set", third + 2),
    ]
    assert loaded[0].reason == result.findings["reason"][0]
    assert str(tmp_path) not in (tmp_path / "d.json").read_text()


def test_rows_marked_one_by_one_are_explained_together(result, monkeypatch):
    asked, explain = [], result.explain
    monkeypatch.setattr(result, "explain", lambda rows: asked.append(len(rows)) or explain(rows))
    review = result.review()
    for row in result.flagged_rows:
        review.drop(row)
    assert [each.reason for each in review] == [each.reason for each in explain()]
    assert asked == [len(review)]


def test_accepted_rows_are_not_raised_again_even_after_they_move(result, tmp_path):
    kept, dismissed, dropped = result.flagged_rows[:3].tolist()
    made = result.review().keep(kept).dismiss(dismissed).drop(dropped)
    same = result.with_decisions(made)
    assert same.flagged_rows.tolist() == result.flagged_rows[2:].tolist()
    assert np.array_equal(same.scores, result.scores)
    raw = result.table.raw.reverse()
    raw.select(raw.columns[::-1]).write_csv(tmp_path / "later.csv")
    later = oddrow.scan(tmp_path / "later.csv", "mad", top=5).with_decisions(made)
    assert sorted(599 - later.flagged_rows) == sorted(result.flagged_rows[2:])
    assert later.to_dict()["accepted"] == 2
    # The next review passes the acceptances on.
    again = result.with_decisions(later.review())
    assert sorted(again.accepted_rows) == sorted([kept, dismissed])


def test_an_accepted_row_is_raised_again_once_it_changes(result, tmp_path):
    row = int(result.flagged_rows[0])
    changed = result.table.raw.with_columns(result.table.raw["region"].clone().scatter(row, "x"))
    changed.write_csv(tmp_path / "later.csv")
    later = oddrow.scan(tmp_path / "later.csv", "mad", top=5)
    assert later.with_decisions(result.review().keep(row)).flagged[row]


def test_labels_mark_errors_and_findings_against_false_alarms(result):
    made = result.review().keep(1).drop(2).blank(3, "total").dismiss(4)
    labels = made.labels(result.table)
    assert labels[1:5].tolist() == [1, 1, 1, 0] and np.isnan(labels).sum() == 596
    with pytest.raises(oddrow.InputError, match="other data"):
        made.labels(pl.DataFrame({"x": range(600)}))


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        (lambda review: review.drop(600), "no row 600"),
        (lambda review: review.drop(-1), "impossible row"),
        (lambda review: review.drop(np.zeros(600, bool)), "not by a mask"),
        (lambda review: review.blank(1, "nope"), "no column 'nope'"),
    ],
)
def test_bad_marks_are_refused(result, mark, words):
    with pytest.raises(oddrow.InputError, match=words):
        mark(result.review())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "other"}, "not a decisions file"),
        ({"version": 3}, "upgrade"),
        ({"fixes": [{"action": "drop", "rows": []}]}, "no rows"),
        ({"fixes": [{"action": "blank", "rows": [1]}]}, "no column"),
        ({"fixes": [{"action": "set", "column": "a", "rows": [1]}]}, "wrong values"),
        ({"source": {}}, "no 'sha256'"),
        ({"decisions": {}}, "no list"),
        ({"decisions": [7]}, "no 'action'"),
        ({"decisions": [{"action": "burn", "row": 1}]}, "unknown action"),
        ({"decisions": [{"action": "drop"}]}, "no row"),
        ({"decisions": [{"action": "drop", "row": True}]}, "wrong type"),
        ({"decisions": [{"action": "drop", "row": 1, "rows": 2}]}, "unknown key"),
        ({"decisions": [{"action": "set", "row": 1}]}, "wrong cells"),
        ({"decisions": [{"action": "set", "row": 1, "cells": {"a": 1}}]}, "not text"),
        ({"decisions": [{"action": "drop", "row": 1, "note": "\ud800"}]}, "not text"),
        ({"decisions": [{"action": "drop", "row": 1}, {"action": "keep", "row": 1}]}, "twice"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, change, words):
    good = {"format": "oddrow-decisions", "version": 1, "source": {"sha256": ""}, "decisions": []}
    (tmp_path / "d.json").write_text(json.dumps(good | change))
    with pytest.raises(oddrow.InputError, match=words) as refusal:
        oddrow.Decisions.load(tmp_path / "d.json")
    assert "\n" not in str(refusal.value)


def test_size_and_depth_are_limited(tmp_path, monkeypatch):
    (tmp_path / "d.json").write_text("[" * 5000)
    with pytest.raises(oddrow.InputError, match="nests"):
        oddrow.Decisions.load(tmp_path / "d.json")
    monkeypatch.setattr(module, "MAX_BYTES", 1000)
    with pytest.raises(oddrow.InputError, match="too large"):
        oddrow.Decisions.load(tmp_path / "d.json")
