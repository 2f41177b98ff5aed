"""`oddrow compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oddrow.cli.options import AsJson, Columns, File, Reading, Tuning, complete_method, make_plan
from oddrow.cli.paths import check_paths
from oddrow.cli.sections import print_section, write_report
from oddrow.cli.terminal import print_json, say

SHOWN_ROWS = 12


def compare(
    file: File,
    *,
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--method",
            "-m",
            metavar="A,B",
            help="The methods to run; by default a varied few.",
            autocompletion=complete_method,
        ),
    ] = None,
    report: Annotated[Path | None, Option(help="Write an HTML page with the pictures.")] = None,
    as_json: AsJson = False,
    tuning: Tuning,
    columns: Columns,
    reading: Reading,
) -> None:
    """Run several methods, and show where they agree and which rows only one flags."""
    from oddrow.api.compare import run_comparison
    from oddrow.report.pages.comparison import heading

    check_paths([report], file)
    comparison = run_comparison(file, methods, make_plan("auto", tuning, columns, reading))
    write_report(comparison.to_html, report)
    if as_json:
        print_json(comparison.to_dict())
        return
    title, lead = heading(comparison)
    say((title, "bold"))
    say(lead)
    for section in comparison.sections(SHOWN_ROWS):
        print_section(section)
