"""`oddrow.scan`, the front door."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from oddrow.detectors.base import Detector
from oddrow.plan import Names, Plan
from oddrow.result import Result
from oddrow.table.options import ReadOptions


def scan(
    data: Any,
    method: str | Detector = "auto",
    *,
    columns: Names = None,
    ignore: Names = None,
    by: Names = None,
    top: int | None = None,
    contamination: float | None = None,
    roles: Mapping[str, str] | None = None,
    valid: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Find the rows that do not belong in a file, a frame or an array.

    - `method`: a name from `oddrow methods`, or a configured detector, which is left untouched.
    - `columns`, `ignore`: the columns to judge, or to leave out.
    - `by`: judge each row among the rows that agree with it in these columns.
    - `top`, `contamination`: flag this many rows, or this share, instead of the method's own cut.
    - `roles`: override what a column is taken for, as in `{"zip": "category"}`.
    - `valid`: ranges outside which a cell is an error, as in `{"age": (0, 120)}`.

    Other keywords say how to read a file (`sheet`, `separator`, `decimal`, `encoding`, `header`,
    `skip_rows`, `day_first`, `missing`, `keep_codes`), or are parameters of the detector
    (`threshold`, `scale`, `alpha`, `n_neighbors`, `random_state`, `n_jobs`, ...).
    """
    reading = {
        each.name: options.pop(each.name) for each in fields(ReadOptions) if each.name in options
    }
    quotas = {"top": top, "contamination": contamination}
    params = options | {name: value for name, value in quotas.items() if value is not None}
    plan = Plan(
        method, params, columns, ignore, by, roles or {}, valid or {}, ReadOptions(**reading)
    )
    return run_scan(data, plan)


def run_scan(data: Any, plan: Plan) -> Result:
    # A misspelt method or parameter should be refused before a long read.
    plan.detector()
    table = plan.load(data)
    return Result.of_fit(table, plan.detector(table).fit(table))
