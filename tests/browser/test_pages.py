"""The pages as a reader uses them."""

import csv
import subprocess
import sys

import numpy as np
import pytest

import oddrow

MARKUP = "</script><img src onerror=alert()><a href=x>$y$</a>%{x}"
TYPO, FINDING, CODES = 10, 20, [30, 31, 32]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """People with a slipped decimal point, a heavy one, and three codes for a missing age."""
    folder, rng = tmp_path_factory.mktemp("browser"), np.random.default_rng(0)
    rows = [[f"p{at}", rng.integers(20, 60), round(rng.uniform(60, 80), 1)] for at in range(400)]
    rows[TYPO][2], rows[FINDING][2] = 705.0, 140.0
    for at in CODES:
        rows[at][1] = -999
    with (folder / "people.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["id", "age", "weight"], *rows])
    oddrow.scan(folder / "people.csv", "mad").to_html(folder / "report.html")
    return folder


def listed(page):
    return page.locator(".finding").evaluate_all("all => all.map(each => +each.dataset.row)")


def draw_all(page):
    for plot in page.locator(".plot:visible").all():
        plot.scroll_into_view_if_needed()
        plot.locator(".main-svg").first.wait_for()


def download(page, path):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download decisions").click()
    started.value.save_as(path)
    return path


def test_from_the_report_to_a_cleaned_file(folder, visit, tmp_path):
    page = visit(folder / "report.html")
    assert page.locator("h1").inner_text() == "5 of 400 rows deserve a look"
    page.locator(f'[data-row="{TYPO}"]').click()
    assert page.get_by_label("New value of weight").input_value() == "70.5"
    page.locator("#row-plot").get_by_text("705", exact=True).wait_for()
    page.get_by_label("Note", exact=True).fill("asked the clinic")
    page.get_by_role("button", name="Set value").click()
    page.get_by_role("button", name="Decide all 3").click()
    page.get_by_role("button", name="Blank the blamed cell").click()
    page.locator(f'[data-row="{FINDING}"]').click()
    page.get_by_role("button", name="Finding: keep").click()
    page.locator("#cut").fill("6")
    (extra,) = set(listed(page)) - {TYPO, FINDING, *CODES}
    page.locator(f'[data-row="{extra}"]').click()
    page.get_by_role("button", name="Error: drop").click()

    page.reload()
    assert page.locator("#progress").inner_text() == "5 of 5 decided, and 1 more"
    decisions, output = download(page, tmp_path / "d.json"), tmp_path / "out.csv"
    words = ["clean", folder / "people.csv", "--decisions", decisions, "--output", output]
    subprocess.run([sys.executable, "-m", "oddrow", *words], check=True)

    lines = (folder / "people.csv").read_bytes().splitlines(keepends=True)
    del lines[extra + 1]
    assert output.read_bytes() == b"".join(lines).replace(b"705.0", b"70.5").replace(b"-999", b"")
    assert "asked the clinic" in (tmp_path / "out.audit.csv").read_text()
    assert not oddrow.scan(output, "mad").with_decisions(decisions).flagged.any()


def test_the_slider_search_and_sort_change_the_list(folder, visit):
    page = visit(folder / "report.html")
    scores = oddrow.scan(folder / "people.csv", "mad").scores
    page.get_by_label("By cause").uncheck()
    for count in (12, 0, 5):
        page.locator("#cut").fill(str(count))
        bar = np.sort(scores)[-count] if count else np.inf
        assert sorted(listed(page)) == np.flatnonzero(scores >= bar).tolist()
    page.get_by_label("Sort", exact=True).select_option("row")
    assert listed(page) == [TYPO, FINDING, *CODES]
    page.get_by_label("Search findings").fill("P20 weight")
    assert listed(page) == [FINDING]
    draw_all(page)
    assert page.evaluate("document.getElementById('map').data.at(-1).x.length") == 5


def test_any_cell_can_be_changed_and_a_change_taken_back(folder, visit, tmp_path):
    page = visit(folder / "report.html")
    page.locator(f'[data-row="{TYPO}"]').click()
    page.get_by_label("Change another cell").select_option("age")
    page.get_by_label("New value of age").fill("33")
    page.keyboard.press("Enter")
    for _ in range(2):
        page.get_by_role("button", name="Blank cell").first.click()
    (made,) = oddrow.Decisions.load(download(page, tmp_path / "d.json"))
    assert (made.row, made.action, made.cells) == (TYPO, "set", {"age": "33"})


def test_the_keyboard_is_enough(folder, visit, tmp_path):
    page = visit(folder / "report.html")
    rows = listed(page)
    page.locator(".finding").first.focus()
    for key in ("d", "k", "ArrowDown", "f", "Home", "u"):
        page.keyboard.press(key)
    made = oddrow.Decisions.load(download(page, tmp_path / "d.json"))
    assert {each.row: each.action for each in made} == {rows[1]: "keep", rows[3]: "dismiss"}


def test_earlier_decisions_are_downloaded_again(folder, visit, tmp_path):
    result = oddrow.scan(folder / "people.csv", "mad")
    earlier = result.review().keep(FINDING, "known").drop(TYPO)
    result.with_decisions(earlier).to_html(tmp_path / "again.html")
    page = visit(tmp_path / "again.html")
    assert sorted(listed(page)) == [TYPO, *CODES]
    assert set(map(repr, oddrow.Decisions.load(download(page, tmp_path / "d.json")))) == set(
        map(repr, earlier)
    )


def test_users_text_stays_text_and_pages_fit_a_phone(visit, tmp_path):
    sizes = [*np.random.default_rng(0).normal(size=60), 50]
    data = {MARKUP: sizes, "kind": ["a", MARKUP] * 30 + [f"{MARKUP}!"]}
    oddrow.scan(data, "knn", top=3).to_html(tmp_path / "report.html")
    oddrow.compare(data, "lof,mad").to_html(tmp_path / "compare.html")
    oddrow.chart(data).to_html(tmp_path / "chart.html")
    for name in ("report", "compare", "chart"):
        page = visit(tmp_path / f"{name}.html", width=380)
        draw_all(page)
        assert page.locator("img, svg a").count() == 0
        assert MARKUP in page.locator("main").inner_text()
        assert MARKUP in page.locator("svg text").all_text_contents()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
