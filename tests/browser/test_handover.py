"""A review passes from one person, or one day, to the next."""

import json
import shlex
from pathlib import Path

from command import oddrow_command
from reviewing import GIANT, LATE, TWO_CELLS, TYPO, box, choose, download, listed, load, press

import oddrow

VERSION_1 = Path(__file__).parents[1] / "persistence" / "fixtures" / "v1" / "review"


def decide(page, row, button):
    choose(page, row)
    press(page, button)


def test_a_colleague_s_file_is_merged_and_conflicts_are_shown(planted, page, downloaded, tmp_path):
    theirs = planted[1].review().keep(TYPO, "real").drop(GIANT, "theirs").dismiss(LATE)
    theirs.set(TWO_CELLS, {"town": "Bala"}).save(tmp_path / "theirs.json")
    decide(page, TYPO, "Error: drop")
    decide(page, GIANT, "Error: drop")
    choose(page, TWO_CELLS)
    box(page, "age").fill("41")
    load(page, tmp_path / "theirs.json")
    press(page, "Undo", "header")
    assert page.locator("#conflicts").is_hidden() and page.locator("#ledger tr").count() == 4
    load(page, tmp_path / "theirs.json")
    page.reload()
    assert page.locator("#conflicts tbody th").all_inner_texts() == ["Line 12", "Line 42"]
    press(page, "Take both", "#conflicts")
    press(page, "Take this", "#conflicts")
    assert downloaded(page) == {
        TYPO: ("keep", {}, "real"),
        GIANT: ("drop", {}, "theirs"),
        LATE: ("dismiss", {}, ""),
        TWO_CELLS: ("set", {"age": "41", "town": "Bala"}, ""),
    }


def test_a_decision_that_was_taken_back_does_not_return_unseen(planted, page, visit, tmp_path):
    decide(page, TYPO, "Error: drop")
    colleague = visit(planted[0] / "report.html")
    load(colleague, download(page, tmp_path / "first.json"))
    assert colleague.locator("#unsaved").inner_text() == ""
    press(colleague, "Take back", "#ledger")
    load(page, download(colleague, tmp_path / "second.json"))
    press(page, "Take all the others", "#conflicts")
    assert page.locator("#ledger").inner_text() == "Nothing is decided yet."


def test_on_a_phone_no_conflict_or_decision_hides_in_a_box_that_scrolls(planted, visit, tmp_path):
    page = visit(planted[0] / "report.html", 390, 844)
    planted[1].review().drop(range(12)).save(tmp_path / "ours.json")
    planted[1].review().keep(range(12)).save(tmp_path / "theirs.json")
    for name in ("ours.json", "theirs.json"):
        load(page, tmp_path / name)
    hidden = "box => box.scrollHeight - box.clientHeight + box.scrollWidth - box.clientWidth"
    for part in ("#conflicts", "#ledger"):
        assert page.locator(f"{part} .scroll").evaluate(hidden) == 0


def test_two_colleagues_who_differ_are_both_heard(planted, page, downloaded, tmp_path):
    decide(page, TYPO, "Error: drop")
    for weight in ("70", "71"):
        planted[1].review().set(TYPO, {"weight": weight}).save(tmp_path / f"{weight}.json")
        load(page, tmp_path / f"{weight}.json")
    press(page, "Take this", "#conflicts")
    assert "705,0 → 71" in page.locator("#conflicts").inner_text()
    press(page, "Keep this", "#conflicts")
    assert downloaded(page) == {TYPO: ("set", {"weight": "70"}, "")}


def test_stale_storage_does_not_override_newer_decisions(
    planted, page, visit, downloaded, tmp_path
):
    decide(page, TYPO, "Error: drop")
    newer = planted[1].review().set(TYPO, {"weight": 71}).keep(GIANT, "known")
    planted[1].with_decisions(newer).to_html(tmp_path / "again.html")
    again = visit(tmp_path / "again.html", beside=page)
    assert GIANT not in listed(again) and "705,0 → 71" in again.locator("#ledger").inner_text()
    assert "From this browser" in again.locator("#conflicts").inner_text()
    press(again, "Keep this", "#conflicts")
    again.reload()
    assert downloaded(again) == {TYPO: ("set", {"weight": "71"}, ""), GIANT: ("keep", {}, "known")}


def test_every_decision_is_seen_and_the_page_says_what_is_not_downloaded(page, downloaded):
    page.locator("#cut").fill("9")
    decide(page, listed(page)[-1], "False alarm")
    decide(page, TYPO, "Set value")
    page.reload()
    page.get_by_label("Search findings").fill("nothing matches this")
    assert page.locator("#progress").inner_text() == "1 of 10 decided, and 1 more"
    assert page.locator("#unsaved").inner_text() == "2 changes not downloaded"
    assert len(downloaded(page)) == 2 and page.locator("#unsaved").inner_text() == ""
    page.locator("#ledger tr", has_text="false alarm").get_by_text("Take back").click()
    assert page.locator("#unsaved").inner_text() == "1 change not downloaded"
    press(page, "Line 12", "#ledger")
    assert box(page, "weight").input_value() == "70,5"


def test_a_file_that_does_not_fit_is_refused_or_its_values_named(planted, page, tmp_path):
    document = planted[1].review().set(TYPO, {"weight": "abc"}).to_dict()
    (entry,) = document["decisions"]
    for at, (changes, words) in enumerate(
        [
            ({"source": {"sha256": "0", "name": "other.csv"}}, "other data (other.csv"),
            ({"version": 99}, "newer version"),
            ({"decisions": 7}, "is not a decisions file"),
            ({"decisions": [entry | {"row": 5000}]}, "does not fit"),
            ({"decisions": [entry | {"cells": {"size": "1"}}]}, "does not fit"),
            ({"decisions": [entry | {"fingerprint": "0"}]}, "does not fit"),
            ({}, "Loaded 1 decision"),
        ]
    ):
        assert page.locator("#ledger").inner_text() == "Nothing is decided yet."
        (tmp_path / f"{at}.json").write_text(json.dumps(document | changes))
        load(page, tmp_path / f"{at}.json")
        assert words in page.locator("#message").inner_text()
    assert "Line 12, weight: “abc” is not a number" in page.locator("#invalid").inner_text()
    assert "corrected" not in page.locator("#list").inner_text()


def test_a_version_1_file_passes_through_the_page_whole(visit, tmp_path):
    oddrow.scan(VERSION_1 / "planks.csv", "mad").to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    load(page, VERSION_1 / "decisions.json")
    oddrow.clean(VERSION_1 / "planks.csv", download(page, tmp_path / "d.json"), tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_bytes() == (VERSION_1 / "cleaned.csv").read_bytes()


def test_the_command_names_only_a_file_that_holds_what_is_on_screen(planted, page, tmp_path):
    def saved_name():
        with page.expect_download() as started:
            press(page, "Download decisions", "header")
        name = started.value.suggested_filename
        assert f"--decisions {name} " in page.locator("#next-step code").inner_text()
        return name

    decide(page, TYPO, "Error: drop")
    assert saved_name() == "people.decisions.json"
    planted[1].review().drop(GIANT).save(tmp_path / "theirs.json")
    load(page, tmp_path / "theirs.json")
    assert page.locator("#next-step").is_hidden()
    # Or the browser would keep the first file under the name in the command.
    assert saved_name() != "people.decisions.json"
    press(page, "Undo", "header")
    assert page.locator("#unsaved").inner_text() == "1 change not downloaded"
    assert page.locator("#next-step code").is_hidden()


def test_the_command_that_the_demo_prints_runs_as_given(visit, tmp_path):
    oddrow_command("demo", "--report", "report.html", cwd=tmp_path)
    page = visit(tmp_path / "report.html")
    decide(page, 57, "Set value")
    download(page, tmp_path / "made.json").rename(tmp_path / page.inner_text("#next-step b"))
    oddrow_command(*shlex.split(page.locator("#next-step code").inner_text())[1:], cwd=tmp_path)
    expected = oddrow.sample_path().read_bytes().replace(b"3481.00", b"34.81")
    assert (tmp_path / "orders.clean.csv").read_bytes() == expected
