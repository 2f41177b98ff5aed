"""`oddrow scan` and `oddrow demo`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from oddrow.cli.listing import print_result
from oddrow.cli.options import AsJson, Columns, File, MethodName, Reading, Tuning, make_plan
from oddrow.cli.terminal import print_json
from oddrow.sample import sample_path

if TYPE_CHECKING:
    from oddrow.result import Result


@dataclass(frozen=True)
class Outputs:
    as_json: AsJson = False
    fail_on_outliers: Annotated[
        bool, Option("--fail-on-outliers", help="Exit with 1 if a row is flagged.")
    ] = False

    def deliver(self, result: "Result") -> None:
        if self.as_json:
            print_json(result.to_dict())
        else:
            print_result(result)
        if self.fail_on_outliers and len(result.flagged_rows):
            raise Exit(1)


def scan(
    file: File,
    *,
    method: MethodName = "auto",
    tuning: Tuning,
    columns: Columns,
    reading: Reading,
    outputs: Outputs,
) -> None:
    """Find the rows that do not belong in a table, and say why."""
    from oddrow.scanning import run_scan

    outputs.deliver(run_scan(file, make_plan(method, tuning, columns, reading)))


def demo(outputs: Outputs) -> None:
    """Scan a bundled sample of orders, which holds a few errors and one true finding."""
    scan(str(sample_path()), tuning=Tuning(), columns=Columns(), reading=Reading(), outputs=outputs)
