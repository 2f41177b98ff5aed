"""`oddrow evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oddrow.cli.options import AsJson, Columns, File, Reading, Tuning, complete_method, make_plan
from oddrow.cli.paths import check_paths
from oddrow.cli.sections import print_section, write_report
from oddrow.cli.terminal import print_json, say


def evaluate(
    file: File,
    *,
    label: Annotated[
        str, Option(metavar="COLUMN", help="The column of labels. No method gets to see it.")
    ],
    normal: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="The labels of normal rows. By default normal, false, no, 0 or the like; "
            "failing that, the commonest.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            "--method",
            "-m",
            metavar="A,B",
            help="One method or several; auto by default.",
            autocompletion=complete_method,
        ),
    ] = None,
    tuning: Tuning,
    columns: Columns,
    reading: Reading,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a page with the curves.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure methods against known labels: what they find, and what they flag in error."""
    from oddrow.api.evaluate import run_evaluation

    check_paths([report], file)
    plan = make_plan("auto", tuning, columns, reading)
    evaluation = run_evaluation(file, label, method or ["auto"], normal or [], plan)
    write_report(evaluation.to_html, report)
    if as_json:
        print_json(evaluation.to_dict())
        return
    say(evaluation.summary)
    for section in evaluation.sections():
        print_section(section)
