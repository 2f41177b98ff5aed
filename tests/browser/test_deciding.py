"""What is on screen is what gets written."""

import json
import random
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from reviewing import (
    CODES,
    GIANT,
    GRAMS,
    LATE,
    LONG,
    PLANTED,
    REPEAT,
    TWO_CELLS,
    TYPO,
    box,
    choose,
    download,
    listed,
    press,
)

import oddrow


def cell(column):
    return f'[data-column="{column}"]'


def outcome(page, column):
    return page.locator(f"{cell(column)} .outcome").inner_text()


def cleaned(planted, page, tmp_path):
    made = download(page, tmp_path / "made.json")
    return oddrow.clean(planted[0] / "people.csv", made, tmp_path / "out.csv")


def test_from_a_default_scan_to_the_table_as_it_should_have_been(visit, tmp_path):
    rng, count = np.random.default_rng(0), 600
    right = pl.DataFrame(
        {
            "id": [f"P-{at:04}" for at in range(count)],
            "town": rng.choice(["Eastbrook", "Westfield", "Northam"], count),
            "pay": rng.normal(41_000, 4000, count).round(),
            "weight": rng.normal(72, 8, count).round(1),
            "age": rng.integers(20, 65, count),
        }
    )
    right[7, "pay"], right[7, "town"] = 41_000, "Eastbrook"
    grams = right[500:].with_columns((pl.col("weight") * 1000).round())
    wrong = pl.concat([right[:300], right[120], right[300:500], grams])
    wrong[7, "pay"], wrong[7, "town"] = 410_000, "Eastbrok"
    wrong.write_csv(tmp_path / "in.csv")
    oddrow.scan(tmp_path / "in.csv").to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    press(page, "Error: apply")
    choose(page, 7)
    press(page, "Use all suggestions")
    choose(page, 300)
    assert page.locator("#detail thead th").last.inner_text() == "Line 122"
    press(page, "Error: drop")
    oddrow.clean(tmp_path / "in.csv", download(page, tmp_path / "d.json"), tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").equals(right)


def test_each_cell_has_its_own_reason_and_decision(page, downloaded):
    choose(page, TWO_CELLS)
    assert "age is 410" in page.locator(cell("age")).inner_text()
    assert "town is Llanfair" in page.locator(cell("town")).inner_text()
    press(page, "Set value", cell("age"))
    assert "1 of 2 cells open" in page.locator(f'[data-row="{TWO_CELLS}"]').inner_text()
    assert page.locator("#progress").inner_text() == "0 of 10 decided"
    press(page, "Cell is right", cell("town"))
    assert page.locator("#progress").inner_text() == "1 of 10 decided"
    page.get_by_label("Change another cell").select_option("height")
    box(page, "height").press_sequentially("181")
    assert downloaded(page) == {TWO_CELLS: ("set", {"age": "41", "height": "181"}, "")}


def test_a_repeat_stands_beside_its_twin(page):
    choose(page, REPEAT)
    assert page.locator("#detail thead th").all_inner_texts() == ["Column", "This row", "Line 51"]
    assert page.locator("#detail td mark").all_inner_texts() == ["61"]


def test_one_decision_settles_a_shared_fault(planted, page, tmp_path):
    page.get_by_role("button", name="Divide these 21 heights by 10").click()
    preview = page.locator("#detail tbody tr").nth(1).locator("th, td").all_inner_texts()
    assert preview == ["Line 102", "height: 1705", "170,5"]
    press(page, "Error: apply")
    page.get_by_label("Note", exact=True).fill("asked the clinic")
    page.get_by_role("button", name="Drop these 3 repeats").click()
    press(page, "Error: apply")
    assert "✓ dropped" in page.locator(f'[data-row="{REPEAT}"]').inner_text()
    log = cleaned(planted, page, tmp_path).changes
    assert log.filter(action="drop")["row"].to_list() == [REPEAT, 150, 151]
    assert log.filter(action="set").select("row", "new", "note").rows() == [
        (row, f"17{row % 10},5", "asked the clinic") for row in GRAMS
    ]


def test_a_value_that_its_column_cannot_hold_is_refused(page):
    for row, column, text in (
        (TYPO, "weight", "abc"),
        (TYPO, "weight", "1,2,3"),
        (LATE, "seen", "2024-02-30"),
        (LATE, "seen", "2024-02-03 10:00"),
        (TWO_CELLS, "town", "   "),
    ):
        choose(page, row)
        box(page, column).press_sequentially("1")
        box(page, column).fill(text)
        press(page, "Set value", cell(column))
        assert outcome(page, column).startswith(f"Line {row + 2}: “{text}” ")
        assert page.locator("#ledger").inner_text() == "Nothing is decided yet."


def test_the_page_says_how_a_value_is_read(planted, page, tmp_path):
    for row, column, typed, said, written in (
        (TYPO, "weight", "1.250", "Read as 1 250;", "1250"),
        (TYPO, "weight", "1,250", "Becomes 1,250. Read as 1,25;", "1,250"),
        (TYPO, "weight", "70.5", "Read as 70,5;", "70,5"),
        (TYPO, "weight", "2.233,50", "Becomes 2233,50", "2233,50"),
        (LATE, "seen", "1946-12-31", "31 December 1946", "Dec 31 1946"),
        (LATE, "seen", "11 may 1950", "11 May 1950", "May 11 1950"),
    ):
        choose(page, row)
        box(page, column).fill(typed)
        assert said in outcome(page, column)
        assert cleaned(planted, page, tmp_path).frame[column][row] == written


@pytest.mark.parametrize("is_text", [True, False])
def test_a_time_with_an_offset_is_written_as_it_was_meant(visit, tmp_path, is_text):
    start = datetime(2024, 3, 1)
    times = pl.datetime_range(
        start, start.replace(day=3), "1h", time_zone="Europe/Berlin", eager=True
    )
    right = pl.DataFrame({"at": times, "wait": [f"{20 + n % 9}:15:00" for n in range(len(times))]})
    wrong = right.clone()
    wrong[5, "at"] = times[5].replace(year=2042)
    if is_text:
        right, wrong = (
            each.with_columns(pl.col("at").dt.to_string("%FT%T%:z")) for each in (right, wrong)
        )
    oddrow.scan(wrong, "mad").to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.locator("#row-plot").get_by_text("at (UTC)").wait_for()
    box(page, "at").fill("2024-03-01 05:00")
    assert "needs a time and its offset" in outcome(page, "at")
    box(page, "at").fill("2024-03-01T05:00:00+01:00")
    page.get_by_label("Change another cell").select_option("wait")
    box(page, "wait").fill("25:15:00")
    assert outcome(page, "wait").startswith("Becomes 25:15:00")
    assert page.locator("#invalid").is_hidden()
    assert oddrow.clean(wrong, download(page, tmp_path / "d.json")).frame.equals(right)


def test_a_key_that_accepts_the_rest_of_a_row_spares_its_corrections(page, downloaded):
    choose(page, TWO_CELLS)
    box(page, "age").fill("44")
    page.keyboard.press("Enter")
    page.keyboard.press("f")
    assert page.locator("#progress").inner_text() == "1 of 10 decided"
    choose(page, GIANT)
    page.keyboard.press("s")
    assert "no suggestion" in page.locator("#message").inner_text()
    assert downloaded(page) == {TWO_CELLS: ("set", {"age": "44"}, "")}


def test_a_typed_table_takes_only_what_its_types_hold(visit, tmp_path):
    sizes = pl.Series([*range(10, 40), 120], dtype=pl.Int8)
    frame = pl.DataFrame({"size": sizes, "is_new": [True, False] * 15 + [True]})
    oddrow.scan(frame, "mad").to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.get_by_label("Change another cell").select_option("is_new")
    for column, wrong, right in (("size", "300", "30"), ("is_new", "maybe", "False")):
        box(page, column).fill(wrong)
        assert "stays as it is" in outcome(page, column)
        box(page, column).fill(right)
    assert oddrow.clean(frame, download(page, tmp_path / "d.json")).frame.row(-1) == (30, False)


def test_an_edit_after_set_and_a_double_click_do_what_they_show(page, downloaded):
    choose(page, TYPO)
    assert box(page, "weight").input_value() == "70,5"
    page.get_by_role("button", name="Set value").dblclick()
    assert downloaded(page) == {TYPO: ("set", {"weight": "70.5"}, "")}
    box(page, "weight").click()
    page.keyboard.press("Home")
    page.keyboard.press("Delete")
    page.keyboard.type("16")
    assert box(page, "weight").input_value() == "160,5"
    assert downloaded(page) == {TYPO: ("set", {"weight": "160.5"}, "")}


def test_with_undecided_ticked_the_panel_stays_on_its_row(page, downloaded):
    page.get_by_label("Undecided").check()
    choose(page, TYPO)
    page.get_by_role("button", name="Error: drop").dblclick()
    press(page, "Error: drop")
    page.get_by_label("Note", exact=True).fill("a test row")
    choose(page, GIANT)
    assert TYPO not in listed(page)
    page.get_by_label("Note", exact=True).fill("ask")
    assert downloaded(page) == {TYPO: ("drop", {}, "a test row"), GIANT: ("undecided", {}, "ask")}


def test_the_keys_work_from_the_start_and_undo_takes_back_the_last_action(page, downloaded):
    for key in ("ArrowDown", "ArrowDown", "d", "u", "s", "k"):
        page.keyboard.press(key)
    page.get_by_label("Undecided").check()
    for key in ("d", "f", "u", "u", "f"):
        page.keyboard.press(key)
    page.get_by_label("Search findings").press_sequentially("dusk")
    assert downloaded(page) == {
        TYPO: ("set", {"weight": "70.5"}, ""),
        GIANT: ("keep", {}, ""),
        LATE: ("dismiss", {}, ""),
    }


def test_a_group_s_choice_covers_every_suspect_cell_and_spares_own_work(page, downloaded):
    choose(page, CODES[0])
    box(page, "age").fill("33")
    choose(page, CODES[1])
    page.get_by_label("Note", exact=True).fill("mine")
    before = downloaded(page)
    press(page, "Decide all 3", "#list")
    page.get_by_label("Note for the group").fill("codes")
    page.get_by_role("button", name="Blank the suspect cells").dblclick()
    assert downloaded(page) == {
        CODES[0]: ("set", {"age": "33", "height": ""}, "codes"),
        CODES[1]: ("blank", {"age": "", "height": ""}, "mine; codes"),
        CODES[2]: ("blank", {"age": "", "height": ""}, "codes"),
    }
    press(page, "Undo", "header")
    assert downloaded(page) == before | {CODES[2]: ("undecided", {}, "")}


def test_the_slider_search_and_sort_change_the_list(planted, page):
    ranked = (-planted[1].scores).argsort().tolist()
    page.get_by_label("By cause").uncheck()
    for count in (12, 0, 8):
        page.locator("#cut").fill(str(count))
        assert listed(page) == ranked[:count]
    page.get_by_label("Sort", exact=True).select_option("row")
    assert listed(page) == sorted(PLANTED)
    page.get_by_label("Search findings").fill("P20 weight")
    assert listed(page) == [GIANT]


TYPED = {
    "age": ["33", "7", "x"],
    "weight": ["1.250", "71,25", "80.5", " ", "7O"],
    "height": ["180", "1,5e2", ""],
    "seen": ["1950-03-14", "1950-02-30"],
    "town": ["Bala", LONG, "  "],
    "id": ["q1", 'a;"b"'],
}
IN_WORDS = {"1950-03-14": "Mar 14 1950", "1946-12-31": "Dec 31 1946"}
# Every cell's sentence in the panel of every planted row, read without changing any decision.
SCREEN = """rows => rows.map(row => {
    document.querySelector(`[data-row="${row}"]`).click();
    return [...document.querySelectorAll("[data-column]")].map(cell => [
        cell.dataset.column, cell.querySelector(".new")?.innerText ?? null,
        cell.querySelector("input").value, cell.innerText.includes("The row is dropped")]);
})"""


def act_at_random(page, rng):
    def any_of(selector):
        found = page.locator(selector)
        return found.nth(rng.randrange(count)) if (count := found.count()) else None

    kind = rng.choice(["select", "select", "press", "press", "press", "type", "key", "other"])
    if kind == "select" and (item := any_of("#list button")):
        item.click()
    elif kind == "press" and (button := any_of(".decide button:enabled")):
        button.click(click_count=rng.choice([1, 1, 2]))
    elif kind == "type" and (field := any_of(".decide input")):
        name = field.get_attribute("aria-label").removeprefix("New value of ")
        field.fill(rng.choice(TYPED.get(name, ["why", "because"])))
    elif kind == "key":
        page.keyboard.press("Escape")
        page.keyboard.press(rng.choice("sdkfuu"))
    elif kind == "other":
        page.reload() if rng.random() < 0.15 else page.get_by_label("Undecided").click()


@pytest.mark.parametrize("seed", range(2))
def test_after_any_actions_the_screen_the_download_and_the_file_agree(
    planted, page, tmp_path, seed
):
    rng, raw = random.Random(seed), planted[1].table.raw
    for _ in range(3):
        for _ in range(30):
            act_at_random(page, rng)
        result = cleaned(planted, page, tmp_path)
        page.get_by_label("Undecided").uncheck()
        dropped = result.changes.filter(action="drop")["row"].to_list()
        written = pl.read_csv(tmp_path / "out.csv", separator=";", infer_schema=False)
        kept = [row for row in range(raw.height) if row not in dropped]
        rows = dict(zip(kept, written.iter_rows(named=True), strict=True))
        for row, cells in zip(PLANTED, page.evaluate(SCREEN, list(PLANTED)), strict=True):
            expected = raw.row(row, named=True)
            for column, new, typed, is_dropped in cells:
                assert is_dropped == (row in dropped)
                if new is not None:
                    assert typed == ("" if new == "empty" else new)
                    expected[column] = IN_WORDS.get(typed, typed) or None
            assert rows.get(row, expected) == expected
        file = json.loads((tmp_path / "made.json").read_text())
        records = [*file["fixes"], *file["decisions"]]
        notes = [
            r["note"] for r in records if r["action"] != "undecided" or r["note"] or r.get("kept")
        ]
        assert sorted(page.locator("#ledger td:nth-child(3)").all_inner_texts()) == sorted(notes)
        assert page.locator("#unsaved").inner_text() == ""
