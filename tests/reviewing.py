"""A table to review, and the steps that a reviewer takes in its report."""

import csv
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

import oddrow
from oddrow.explain.finding import CellFinding
from oddrow.table.model import Issue, Remedy

TYPO, GIANT, LATE, TWO_CELLS, REPEAT, TWIN = 10, 20, 25, 40, 50, 49
CODES, GRAMS = [30, 31, 32], [32, *range(100, 120)]
LONG = (
    "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch, by the second bridge on the left"
)
# By row, each suspect cell's text and suggestion.
PLANTED = {
    TYPO: {"weight": ("705,0", "70.5")},
    GIANT: {"weight": ("1.400,5", None)},
    LATE: {"seen": ("Dec 31 2046", "1946-12-31")},
    **{row: {"age": ("-9", ""), "height": ("0", "")} for row in CODES},
    TWO_CELLS: {"age": ("410", "41"), "town": ("Llanfair", LONG)},
    REPEAT: {"id": ("p49", None)},
}


class Planted(oddrow.Result):
    """Its findings are those that were planted, whatever a method would say of them."""

    def explain(self, rows=None):
        return [_as_planted(each) for each in super().explain(rows)]

    @property
    def issues(self):
        divide = Remedy("divide these 21 heights by 10", tuple(f"17{n % 10}.5" for n in GRAMS))
        drop = Remedy("drop these 3 repeats")
        return [
            Issue("mixed_units", "In millimetres.", "height", None, 21, (*GRAMS,), "fault", divide),
            Issue("repeat", "Loaded twice.", None, None, 3, (REPEAT, 150, 151), "fault", drop),
        ]


def _as_planted(finding):
    if finding.row not in PLANTED:
        return finding
    cells = tuple(
        CellFinding(name, text, "range", "likely_error", f"{name} is {text}, oddly.", suggestion)
        for name, (text, suggestion) in PLANTED[finding.row].items()
    )
    columns, values = zip(*((each.column, each.value) for each in cells), strict=True)
    return replace(
        finding,
        cells=cells,
        columns=columns,
        values=values,
        reason=" ".join(each.reason for each in cells),
        verdict="likely_error",
        cause=" and ".join(columns),
        twin=TWIN if finding.row == REPEAT else None,
        expected=None,
        peers=(),
    )


def planted_scan(folder):
    """People, in a file with decimal commas and dates in words."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "id": f"p{at}",
            "age": rng.integers(20, 60),
            "weight": f"{rng.uniform(60, 80):.1f}".replace(".", ","),
            "height": f"{rng.uniform(160, 190):.1f}".replace(".", ","),
            "seen": f"{date(1940, 1, 1) + timedelta(int(rng.integers(20_000))):%b %d %Y}",
            "town": rng.choice(["Aber", "Bala", LONG]),
        }
        for at in range(200)
    ]
    for row in GRAMS:
        rows[row]["height"] = f"17{row % 10}5"
    rows[REPEAT] = rows[TWIN] | {"age": 61}
    for row, cells in PLANTED.items():
        rows[row] |= {name: text for name, (text, _) in cells.items()}
    with (folder / "people.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    real = oddrow.scan(folder / "people.csv", "knn", keep_codes=True)
    scores = real.threshold * rng.uniform(0.1, 0.9, len(rows))
    scores[list(PLANTED)] = real.threshold * np.linspace(3, 2, len(PLANTED))
    return Planted.of_scores(real.table, real.detector, scores)


def press(page, name, within="#detail"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def choose(page, row):
    page.locator(f'[data-row="{row}"]').click()


def box(page, column):
    return page.get_by_label(f"New value of {column}")


def listed(page):
    return page.locator("[data-row]").evaluate_all("all => all.map(each => +each.dataset.row)")


def download(page, path):
    with page.expect_download() as started:
        press(page, "Download decisions", "header")
    started.value.save_as(path)
    return path


def load(page, path):
    with page.expect_file_chooser() as chooser:
        press(page, "Load decisions", "header")
    chooser.value.set_files(path)
    page.locator("#message").get_by_text(path.name).wait_for()


def draw_all(page):
    for plot in page.locator(".plot:visible").all():
        plot.scroll_into_view_if_needed()
        plot.locator(".main-svg").first.wait_for()
