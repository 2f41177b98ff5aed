"""`oddrow.scan`, the front door."""

from collections.abc import Mapping, Sequence
from typing import Any

from oddrow.api.keywords import handed_on
from oddrow.detectors.base import Detector
from oddrow.large.budget import memory_budget
from oddrow.large.pieces.parts import Parts, whole_or_parts
from oddrow.review.decisions import Decisions
from oddrow.scans.plan import Plan
from oddrow.scans.result import Result
from oddrow.support.docstrings import sharing_entries
from oddrow.support.files import PathLike
from oddrow.table.formats.frames import pandas_index
from oddrow.table.names import Names
from oddrow.table.options import ReadOptions, Spellings


@sharing_entries(ReadOptions, Detector)
def scan(
    data: Any,
    method: str | Detector = "auto",
    *,
    columns: Names = None,
    ignore: Names = None,
    by: Names = None,
    time: Names = "auto",
    entity: Names = "auto",
    key: Names = "auto",
    top: int | None = None,
    contamination: float | None = None,
    roles: Mapping[str, str] | None = None,
    valid: Mapping[str, Any] | None = None,
    rules: str | Sequence[str] | None = None,
    decisions: Decisions | PathLike | None = None,
    memory: int | str | None = None,
    scheduler: Any = None,
    label: str | int | None = None,
    table: str | None = None,
    query: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    day_first: bool | None = None,
    year_first: bool = False,
    missing: Spellings = (),
    keep_codes: bool = False,
    **params: Any,
) -> Result:
    """Find the rows that do not belong in a table, and say why.

    Parameters
    ----------
    data : path, file, frame, dict, list or array
        A file, folder, pattern or database URL; a pandas, Polars, Arrow or Dask table; a dict of
        columns; a list of rows; or an array. It is never changed.
    method : str or Detector, default="auto"
        A name from `oddrow methods`, or a configured detector, which is left untouched.
    columns : str, int or a list of them, optional
        Judge only these columns, given by name or by position counted from 0.
    ignore : str, int or a list of them, optional
        Leave these columns out.
    by : str, int or a list of them, optional
        Judge each row among the rows that agree with it in these columns.
    time, entity, key : str, int or a list of them, default="auto"
        The columns that give the running time, what it runs within, and what tells rows apart.
        The default method infers them; "none" turns one off.
    roles : dict, optional
        Override what a column is taken for, as in `{"zip": "category"}`. A column of numbers can
        also be a "measurement", "count", "code" or "angle".
    valid : dict, optional
        Ranges outside which a cell is an error, as in `{"age": (0, 120)}`.
    rules : str or list of str, optional
        SQL conditions that every row must meet, as in `["end >= start"]`. A model remembers them.
    decisions : Decisions or path, optional
        An earlier review; the rows that it accepted are not flagged again.
    memory : int or str, optional
        Work in batches above this size, such as "2GB"; by default, half of what is free.
    scheduler : Dask client or str, optional
        A client, its address, or "local". A Dask frame uses the active client.
    label : str or int, optional
        The column that the method "supervised" learns from.
    **params
        Parameters of the method, such as `threshold`, `n_neighbors`, `scale` or `n_jobs`.

    Returns
    -------
    Result
        Each row's score and flag, the findings, and the fitted detector.

    Examples
    --------
    >>> import oddrow
    >>> result = oddrow.scan(oddrow.sample_path(), "lof", n_neighbors=15, by="channel", top=5)
    >>> result
    <oddrow.Result: 5 of 600 rows flagged by lof>
    >>> result.findings.select("line", "verdict", "reason").shape
    (5, 3)
    """
    plan = Plan.of(**handed_on(locals(), "data", "decisions", "memory", "scheduler"))
    reviewed = None if decisions is None else Decisions.of(decisions)
    result = run_scan(data, plan, memory, scheduler, reviewed)
    result.input_index = pandas_index(data)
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
