"""`oddrow chart`."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from oddrow.cli.options import AsJson, Columns, File, Reading, Tuning, make_plan, parse_value
from oddrow.cli.paths import check_paths
from oddrow.cli.sections import print_section, write_report
from oddrow.cli.terminal import print_json, say

if TYPE_CHECKING:
    from oddrow.report.figures.control import Series
    from oddrow.support.arrays import Floats, Ints

SHOWN_STRETCHES = 20
HEIGHT = 15
WIDEST = 110


def chart(
    file: File,
    *,
    column: Annotated[
        list[str] | None,
        Option("--column", "--columns", "--value", help="What to chart; by default all numbers."),
    ] = None,
    time: Annotated[
        str | None, Option(help="The column that orders the rows; by default the first of dates.")
    ] = None,
    center: Annotated[
        str | None, Option(help="A number, or mean; by default it follows any trend or cycle.")
    ] = None,
    sigma: Annotated[
        str | None, Option(help="A number, or sd; by default from the moving range.")
    ] = None,
    baseline: Annotated[
        str | None, Option(help="Set the limits from the first N rows, or from dates FROM..TO.")
    ] = None,
    run_rules: Annotated[
        bool, Option("--run-rules", help="Also flag Western Electric runs.")
    ] = False,
    report: Annotated[Path | None, Option(help="Write the chart as an HTML page.")] = None,
    as_json: AsJson = False,
    fail_on_outliers: Annotated[
        bool, Option("--fail-on-outliers", help="Exit with 1 if there is a violation.")
    ] = False,
    reading: Reading,
) -> None:
    """Draw a control chart, and list the values beyond its limits."""
    from oddrow.api.chart import run_chart

    check_paths([report], file)
    rows = int(baseline) if baseline and baseline.isdecimal() else baseline
    lines = {"center": center, "sigma": sigma}
    given = {name: parse_value(text) for name, text in lines.items() if text}
    given |= {"baseline": rows, "run_rules": run_rules}
    plan = make_plan("controlchart", Tuning(), Columns(column), reading)
    drawn = run_chart(file, time, replace(plan, params=given))
    write_report(drawn.to_html, report)
    if as_json:
        print_json(drawn.to_dict())
    else:
        say((drawn.headline, "bold"))
        for section in drawn.sections(SHOWN_STRETCHES):
            series = (
                drawn.series.get(section.heading) if isinstance(section.blocks[0], dict) else None
            )
            print_section(section, _drawing(series) if series else None)
    if fail_on_outliers and len(drawn.result.flagged_rows):
        raise Exit(1)


def _drawing(series: "Series") -> list[str]:
    """The chart in characters. Each column spans the values of a stretch; X marks a violation."""
    import numpy as np

    from oddrow.table.model import show_number

    count, limits = len(series.values), series.limits
    if not count or not np.isfinite(limits).all():
        return []
    low, high = min(series.values.min(), limits.min()), max(series.values.max(), limits.max())

    def levels(values: "Floats") -> "Ints":
        shares = (high / 2 - values / 2) / (high / 2 - low / 2 or 1)
        rounded: Ints = np.rint(shares * (HEIGHT - 1)).astype(np.int64)
        return rounded

    room = max(20, min(shutil.get_terminal_size().columns, WIDEST) - 14)
    width = min(room, 3 * count)
    grid, labels = np.full((HEIGHT, width), " "), {0: high, HEIGHT - 1: low}
    places = levels(series.values), np.arange(count) * width // count
    for pair, mark in zip(limits[[1, 2, 0]], ".-=", strict=True):
        if series.is_guided:
            grid[levels(pair), places[1]] = mark
        else:
            grid[levels(pair[:, 0])] = mark
            labels |= dict(zip(levels(pair[:, 0]).tolist(), pair[:, 0], strict=True))
    grid[places] = "o"
    grid[places[0][series.rules > 0], places[1][series.rules > 0]] = "X"
    margins = [show_number(labels[at]) if at in labels else "" for at in range(HEIGHT)]
    lines = [
        f"{margin:>11} |{''.join(row)}".rstrip() for margin, row in zip(margins, grid, strict=True)
    ]
    first, last = (
        series.moment(at) or f"row {series.rows[at]}" for at in (0, max(series.dated - 1, 0))
    )
    return [*lines, f"{'':13}{first} {last:>{max(width - len(first) - 1, 0)}}"]
