"""`oddrow.scan`, the front door."""

from collections.abc import Mapping
from typing import Any

from oddrow.detectors.base import Detector
from oddrow.large.budget import memory_budget
from oddrow.large.pieces.parts import Parts, whole_or_parts
from oddrow.review.decisions import Decisions
from oddrow.scans.plan import Names, Plan
from oddrow.scans.result import Result
from oddrow.support.files import PathLike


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
    decisions: Decisions | PathLike | None = None,
    memory: int | str | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Result:
    """Find the rows that do not belong in a file, a frame or an array.

    - `method`: a name from `oddrow methods`, or a configured detector, which is left untouched.
    - `columns`, `ignore`: the columns to judge, or to leave out.
    - `by`: judge each row among the rows that agree with it in these columns.
    - `top`, `contamination`: flag this many rows, or this share, instead of the method's own cut.
    - `roles`: override what a column is taken for, as in `{"zip": "category"}`.
    - `valid`: ranges outside which a cell is an error, as in `{"age": (0, 120)}`.
    - `decisions`: an earlier review; the rows that it accepted are not flagged again.
    - `memory`: work in batches above this size, such as "2GB"; by default, half of what is free.
    - `scheduler`: a Dask client, its address, or "local". A Dask frame uses the active client.

    Other keywords say how to read a file (`sheet`, `separator`, `decimal`, `encoding`, `header`,
    `skip_rows`, `day_first`, `year_first`, `missing`, `keep_codes`), or are parameters of the
    detector (`threshold`, `scale`, `alpha`, `n_neighbors`, `random_state`, `n_jobs`, ...). `label`
    names the column that the method "supervised" learns from.
    """
    chosen = {"columns": columns, "ignore": ignore, "by": by, "roles": roles, "valid": valid}
    plan = Plan.of(method, top=top, contamination=contamination, **chosen, **options)
    reviewed = None if decisions is None else Decisions.of(decisions)
    result = run_scan(data, plan, memory, scheduler, reviewed)
    return result if reviewed is None else result.with_decisions(reviewed)


def run_scan(
    data: Any,
    plan: Plan,
    memory: int | str | None = None,
    scheduler: Any = None,
    labels: Decisions | None = None,
) -> Result:
    """`labels` serve only a method that learns from them."""
    # A misspelt method or parameter should be refused before a long read.
    plan.detector()
    data = whole_or_parts(data, plan.reading, memory_budget(memory), scheduler)
    if isinstance(data, Parts):
        from oddrow.large.scan import scan_parts

        return scan_parts(data, plan)
    table = plan.load(data)
    return Result.of_fit(table, plan.fit(table, labels), plan)
