"""Pictures agree with the data, and pages fit a screen, a phone and paper."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from reviewing import LONG, TWO_CELLS, choose, draw_all, press

import oddrow

MARKUP = "</script><img src onerror=alert()><a href=x>$y$</a>%{x}"
PHONE = {"width": 380, "height": 740, "has_touch": True, "is_mobile": True}
# The text of elements that hide part of what they hold, or reach past the edge of the screen.
CUT_OFF = """() => [...document.querySelectorAll("#detail :is(td, th, p, b, span), #list mark")]
    .filter(each => each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 0
        || each.getBoundingClientRect().right > innerWidth && !each.closest(".scroll"))
    .map(each => each.innerText)"""


def point_at(page, mark):
    mark.scroll_into_view_if_needed()
    frame = mark.bounding_box()
    place = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
    page.mouse.move(*place)
    return place


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    """Too many values to draw them all, with one failure at 17:25."""
    moments = [datetime(2024, 3, 1) + timedelta(minutes=5 * at) for at in range(20_000)]
    values = np.random.default_rng(0).uniform(size=len(moments))
    values[moments.index(datetime(2024, 4, 2, 17, 25))] = 9
    path = tmp_path_factory.mktemp("chart") / "chart.html"
    oddrow.chart({"when": moments, "heat": values}).to_html(path)
    return path


def test_a_time_is_drawn_as_written_in_another_time_zone(chart, visit):
    page = visit(chart)
    assert page.evaluate("new Date(2024, 0, 1).getTimezoneOffset()") == 480
    draw_all(page)
    point_at(page, page.locator(".point").last)
    assert "Apr 2, 2024, 17:25" in page.locator(".hovertext").text_content()


def test_an_event_is_drawn_in_its_entity_s_history(visit, tmp_path):
    rng, hours = np.random.default_rng(0), np.arange(500)
    moments = [datetime(2024, 3, 1, 0, 25) + timedelta(hours=int(hour)) for hour in hours]
    heat = [level + 3 * np.sin(hours * np.pi / 12) + rng.normal(0, 0.2, 500) for level in (20, 26)]
    heat[0][257] += 6
    heat[1][400:408] -= 6
    table = {"oven": ["A"] * 500 + ["B"] * 500, "when": moments * 2, "heat": np.ravel(heat)}
    result = oddrow.scan(table)
    result.to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    choose(page, 257)
    page.locator("#row-plot").get_by_text("expected from nearby values").wait_for()
    low, high, line, mark = page.evaluate("document.getElementById('row-plot').data")
    assert line["y"] == pytest.approx(heat[0][157:358], abs=0.001)
    assert low["y"][100] < heat[0][257] - 6 < high["y"][100] < mark["y"][0]
    assert mark["x"] == [line["x"][100]] == ["2024-03-11T17:25"]
    assert result.plot(row=257).data[2].x == tuple(line["x"])
    page.get_by_role("button", name="Decide all 8").click()
    page.locator("#row-plot").get_by_text("the event").wait_for()


def test_a_chart_zooms_by_touch_and_still_says_that_it_is_thinned(chart, visit):
    page = visit(chart, **PHONE)
    draw_all(page)
    span = "document.querySelector('.plot').layout.xaxis.range.map(Date.parse)"
    before = np.ptp(page.evaluate(span))
    page.locator('[data-title="Zoom in"]').tap()
    assert np.ptp(page.evaluate(span)) == pytest.approx(before / 2, rel=0.01)
    assert page.locator(".xtitle", has_text="20,000").is_visible()


def test_a_flagged_point_in_a_crowd_takes_its_own_click(visit, tmp_path):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(2000, 2)) @ rng.normal(size=(2, 6)) + rng.normal(size=(2000, 6)) / 50
    cells[:4, 5] += 1
    result = oddrow.scan(cells, "mcd", top=4)
    result.to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    draw_all(page)
    for plot in ("#map", "#scores"):
        for at, row in reversed(list(enumerate(result.flagged_rows))):
            place = point_at(page, page.locator(f"{plot} .trace").last.locator(".point").nth(at))
            page.locator(f"{plot} .hovertext", has_text=f"row {row}:").wait_for()
            page.mouse.click(*place)
            page.locator("#detail h3", has_text=f"Row {row}").wait_for()


def test_printing_crops_no_picture(planted, chart, visit):
    """Paper is narrower than the screen, and the page gets no time to draw again."""
    overhang = """() => {
        dispatchEvent(new Event("beforeprint"));
        document.body.style.width = "700px";
        const drawn = [...document.querySelectorAll(".plot .nsewdrag, table, .card")];
        return [drawn.length, Math.max(...drawn.map(each => each.getBoundingClientRect().right))];
    }"""
    for each in (visit(planted[0] / "pictured.html"), visit(chart)):
        draw_all(each)
        each.emulate_media(media="print")
        count, right = each.evaluate(overhang)
        assert count > 2 and right <= 700
        assert each.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["laptop", "phone"])
def test_no_value_to_approve_is_cut_off(planted, visit, screen):
    page = visit(planted[0] / "report.html", **screen)
    for step in (
        lambda: choose(page, TWO_CELLS),
        lambda: press(page, "Use all suggestions"),
        lambda: (page.get_by_label("By cause").uncheck(), press(page, "Decide all 8", "#list")),
    ):
        step()
        assert page.locator("#detail").get_by_text(LONG).first.is_visible()
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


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
