"""`oddrow scan` and `oddrow demo`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from oddrow.cli.listing import print_result
from oddrow.cli.options import AsJson, Columns, File, MethodName, Reading, Tuning, make_plan
from oddrow.cli.paths import check_paths, command_line
from oddrow.cli.resources import Resources
from oddrow.cli.terminal import print_json, tell
from oddrow.sample import sample_path
from oddrow.support.files import PathLike

if TYPE_CHECKING:
    from oddrow.scans.result import Result


_output = partial(Option, rich_help_panel="Outputs and review", show_default=False, metavar="PATH")


@dataclass(frozen=True)
class Outputs:
    """Call `check` before the work, so that a bad path wastes none, and `deliver` after it."""

    output: Annotated[
        Path | None,
        _output("--output", "-o", help="Write every row with its score: .csv, .xlsx, .parquet."),
    ] = None
    report: Annotated[Path | None, _output(help="Write an HTML report to review.")] = None
    decisions: Annotated[
        Path | None, _output(help="Decisions from a report; accepted rows are not raised again.")
    ] = None
    as_json: AsJson = False
    fail_on_outliers: Annotated[
        bool, Option("--fail-on-outliers", help="Exit with 1 on a flagged row or a fault.")
    ] = False

    def check(self, file: str, *other_inputs: PathLike | None) -> None:
        from oddrow.export.rows import output_format
        from oddrow.review.decisions import Decisions

        check_paths([self.output, self.report], file, self.decisions, *other_inputs)
        if self.output:
            output_format(self.output)
        if self.decisions:
            Decisions.load(self.decisions)

    def deliver(self, result: "Result") -> None:
        if self.decisions:
            result = result.with_decisions(self.decisions)
        if self.output:
            result.write(self.output)
        if self.report:
            result.to_html(self.report, command=command_line())
        if self.as_json:
            print_json(result.to_dict())
        else:
            print_result(result)
        for path in filter(None, (self.output, self.report)):
            tell(f"Wrote {path}")
        if self.fail_on_outliers and (len(result.flagged_rows) or result.faults):
            raise Exit(1)


def scan(
    file: File,
    *,
    method: MethodName = "auto",
    tuning: Tuning,
    columns: Columns,
    reading: Reading,
    resources: Resources,
    outputs: Outputs,
) -> None:
    """Find the rows that do not belong in a table, and say why."""
    from oddrow.api.scan import run_scan

    outputs.check(file)
    plan = make_plan(method, tuning, columns, reading)
    outputs.deliver(run_scan(file, plan, resources.memory, resources.scheduler))


def demo(outputs: Outputs) -> None:
    """Scan a bundled sample of orders, which holds a few errors and one true finding."""
    scan(
        str(sample_path()),
        tuning=Tuning(),
        columns=Columns(),
        reading=Reading(),
        resources=Resources(),
        outputs=outputs,
    )
