"""What the report is given to show."""

import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import oddrow
from oddrow.cli.listing import print_result
from oddrow.cli.sections import print_section
from oddrow.report.figures.distributions import Scale
from oddrow.report.figures.plots import to_plotly
from oddrow.report.pages import entries
from oddrow.report.pages.page import Grid, Section, to_json
from oddrow.report.pages.summary import summarise
from oddrow.table.model import Column

RNG = np.random.default_rng(0)
AWKWARD = {
    "tiny": {"x": [1.0, 2, 90]},
    "constant": {"x": [5.0] * 20, "y": ["a"] * 20},
    "categories": {"a": list("xy" * 30 + "z"), "b": list("pq" * 30 + "p")},
    "gaps": {"x": [*RNG.normal(size=40), 50, None], "y": [None] * 39 + [1.0, None, None]},
    "huge": {"x": [*RNG.normal(size=40), 1e308, -1e308], "y": 1e15 + np.arange(42.0) % 7},
    "minute": {"x": [*RNG.normal(size=40) * 1e-250, 1e-240]},
    "times": {"t": [f"10:{at:02}" for at in range(40)] + ["23:59"], "x": RNG.normal(size=41)},
}


def figures_in(summary):
    yield from (summary["scores"], summary["map"]["figure"])
    yield from (each["figure"] for each in summary["columns"])
    for picture in filter(None, (each["picture"] for each in summary["findings"][:8])):
        backdrop = summary["backdrops"][picture["backdrop"]]
        yield backdrop | {"data": backdrop["data"] + picture["marks"]}


@pytest.fixture(scope="module")
def demo():
    return oddrow.scan(oddrow.sample_path())


def test_the_list_is_the_flagged_rows_and_then_the_runners_up(demo):
    summary = summarise(demo)
    rows = [each["row"] for each in summary["findings"]]
    assert rows == np.argsort(-demo.scores, kind="stable")[: len(rows)].tolist()
    assert summary["listed"] == demo.flagged.sum() < len(rows)
    for figure in figures_in(summary):
        assert to_plotly(figure).data


def test_nearest_rows_are_ordinary_and_alike_in_the_other_columns():
    x = np.arange(100.0) ** 1.01
    y = np.where(np.arange(100) == 40, 900, 3 * x)
    first = summarise(oddrow.scan({"x": x, "y": y}, "knn", top=1))["findings"][0]
    assert first["row"] == 40
    assert {each["place"] for each in first["beside"][:2]} == {"row 39", "row 41"}


def test_a_row_is_drawn_against_its_own_group():
    heights = np.append(RNG.normal(170, 2, 50), RNG.normal(200, 2, 50)).round()
    heights[3] = 200
    result = oddrow.scan({"team": ["a"] * 50 + ["b"] * 50, "height": heights}, "mad", by="team")
    bars, *_, mark = result.plot(row=3).data
    assert "team = a" in bars.name and max(bars.x) < 180 and mark.x == (200,)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["auto", "knn"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_give_strict_json(name, method):
    result = oddrow.scan(pl.DataFrame(AWKWARD[name], strict=False), method)
    summary = json.loads(to_json(summarise(result)))
    assert summary["listed"] == result.flagged.sum()


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("dbscan", "k-distance"),
        ("hdoutliers", "tail"),
        ("cbod", "cluster"),
        ("controlchart", "control"),
    ],
)
def test_methods_bring_their_own_picture(method, words):
    result = oddrow.scan(np.append(RNG.normal(size=(80, 2)), [[30, 30]], axis=0), method)
    assert words in summarise(result)["method"]["caption"]
    assert len(result.plot("method").data[0].y)


def test_a_long_list_is_capped_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(entries, "FINDING_BYTES", 30_000)
    result = oddrow.scan(RNG.normal(size=(100_000, 3)), "mad", top=500)
    summary = summarise(result)
    assert 0 < summary["listed"] == len(summary["findings"]) < 500
    assert len(to_json(summary)) < 200_000
    page = result.to_html()
    assert (
        f"only the {summary['listed']} strangest of the 500" in page
        and "3,000 of 99,500 ordinary" in page
    )


def test_the_notebook_view_escapes_text():
    view = oddrow.scan({"<b>x</b>": [1.0, 2, 3, 2, 1, 90]}, "mad")._repr_html_()
    assert "1 of 6 rows deserves a look" in view and "&lt;b&gt;x&lt;/b&gt; is 90" in view


def test_a_page_holds_no_cell_of_a_column_that_was_left_out():
    table = {"x": [*np.linspace(0, 1, 40), 50], "illness": ["gout", "mumps"] * 20 + ["gout"]}
    table["pay"] = [876543.0, 876544.0] * 20 + [876543.0]
    page = oddrow.scan(table, "mad").to_html()
    assert "mumps" in page and "876543" in page
    result = oddrow.scan(table, "mad", ignore="illness,pay")
    for page in (result.to_html(), oddrow.score(table, result.detector).to_html()):
        assert "illness" in page and "mumps" not in page and "876543" not in page


def test_the_bar_of_a_single_value_stands_on_it():
    values = np.zeros(9)
    assert Scale.of(Column("tip", "numeric"), values).histogram(values)["x"] == [0]


def test_a_column_of_few_values_is_drawn_at_those_values():
    assert Scale.of(Column("won", "numeric"), won := np.arange(50.0) % 2).histogram(won)["x"] == [
        0,
        1,
    ]
    result = oddrow.scan({"calls": [0, 1, 1, 2] * 500 + [4, 5, 6, 7, 900, 950]}, "zscore", top=6)
    figure = result.plot(column="calls")
    assert sorted(figure.data[1].x)[:4] == [4, 5, 6, 7]
    assert len(set(zip(figure.data[1].x, figure.data[1].y, strict=True))) == 6
    assert [each.text for each in figure.layout.annotations] == ["2 far above:<br>900 to 950"]


def test_a_method_s_picture_says_when_another_cut_was_used():
    rows = np.append(RNG.normal(size=(80, 2)), [[30, 30]], axis=0)
    for top in (None, 5):
        caption = summarise(oddrow.scan(rows, "hdoutliers", top=top))["method"]["caption"]
        assert ("another rule" in caption) == bool(top)


def test_a_change_is_marked_by_its_share_of_the_figure():
    # The mean falls from 0.5 to 0.1: little beside the spread of 10, but four fifths of itself.
    page = oddrow.scan({"x": [-9.9, 10.1] * 100 + [80.5]}, "zscore").to_html()
    assert "<mark>0.1</mark>" in page


def coded_table():
    columns = RNG.normal(20, 2, size=(13, 200)).round(1)
    columns[:, :20] = -200
    return {f"gas{at}": values for at, values in enumerate(columns)} | {"n": RNG.normal(size=200)}


def test_a_code_in_many_columns_is_one_sentence_and_one_decision(capsys):
    result = oddrow.scan(coded_table(), "mad")
    (fault,) = summarise(result)["faults"]
    assert fault["message"].startswith("-200, in 260 cells of 13 columns")
    assert [fix["column"] for fix in fault["fixes"]] == [f"gas{at}" for at in range(13)]
    print_result(result)
    for text in (capsys.readouterr().out, result._repr_html_()):
        assert text.count("looks like a code") == 1


def test_the_page_gives_no_all_clear_on_codes_that_it_did_not_look_for():
    page = oddrow.scan(coded_table(), "mad", keep_codes=True).to_html()
    assert "missing-value codes" not in page and "were taken as real values" in page


def test_a_fault_too_large_for_the_page_is_shown_without_its_rows(monkeypatch):
    monkeypatch.setattr(entries, "FAULT_BYTES", 1000)
    (fault,) = summarise(oddrow.scan(coded_table(), "mad"))["faults"]
    assert fault["preview"] and not fault["fixes"]


@pytest.mark.parametrize("given", ["my data/a.csv", "my data", "my data/*.csv"])
def test_the_clean_command_names_the_data_as_the_scan_did(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    Path("my data").mkdir()
    for name in "ab":
        Path(f"my data/{name}.csv").write_text("x,y\n1,3\n2,4\n3,3\n90,4\n")
    result = oddrow.scan(given, "mad")
    command = html.unescape(re.search(">(oddrow clean .*?)</code>", result.to_html())[1])
    data, decisions, output = shlex.split(command)[2::2]
    result.review().drop(3).save(decisions)
    assert oddrow.clean(data, decisions, output).frame.height == result.row_count - 1


def test_a_short_listing_keeps_the_likely_errors_and_admits_what_it_did_not_count(
    monkeypatch, capsys
):
    for name, most in (("SHORT_LIST", 1), ("MOST_CAUSES", 3), ("MOST_EXPLAINED", 6)):
        monkeypatch.setattr(f"oddrow.cli.listing.{name}", most)
    print_result(oddrow.scan(oddrow.sample_path()))
    assert capsys.readouterr().out.count("(likely error)") == 3
    monkeypatch.setattr("oddrow.cli.listing.MOST_EXPLAINED", 2)
    print_result(oddrow.scan([*np.linspace(0, 1, 60), 77.3, 78.1, 79.9], "mad"))
    assert "at least 2 rows" in capsys.readouterr().out


def test_a_narrow_terminal_gets_whole_words(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    row = ("line 7 (2024-03-29T17:15:00)", "1*", "temp is 62.62, where 49.22 was expected.")
    print_section(Section("Flagged", [Grid(("where", "isolationforest", "reason"), [row])]))
    shown = capsys.readouterr().out
    assert all(text in shown for text in (row[0], "isolationforest 1*", row[2]))


def test_times_with_an_offset_are_said_to_be_drawn_in_utc(capsys):
    times = [f"2024-03-{day:02}T17:25:00-08:00" for day in range(1, 31)]
    result = oddrow.scan({"at": times, "x": [*range(29), 900]}, "mad")
    print_result(result)
    assert "times of 'at' in UTC" in capsys.readouterr().out
    assert result.plot("map").layout.xaxis.title.text == "at (UTC)"


def test_a_large_value_lies_high_or_to_the_right_on_the_map():
    for seed in range(4):
        cells = np.random.default_rng(seed).normal(size=(200, 3))
        cells[:, 1:] = cells[:, :1] + 0.1 * cells[:, 1:]
        cells[0] = 30
        assert oddrow.scan(cells, "knn", top=1).plot("map").data[2].x[0] > 0


def test_the_notice_does_not_repeat_a_listed_row():
    page = oddrow.scan({"x": [*map(str, range(100, 300)), "17O"]}).to_html()
    assert "is not a number" in page
    assert "<b>The table as a whole.</b>" not in page
