"""All that is said about one row."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from oddrow.checks.evidence import Peers

Verdict: TypeAlias = Literal["likely_error", "possible_finding", "unclear"]


@dataclass(frozen=True)
class CellFinding:
    """One suspect cell of a row.

    Attributes
    ----------
    column, value : str
    check : str
        The check, or the method, that raised it.
    verdict : {"likely_error", "possible_finding", "unclear"}
    reason : str
        What the cell holds, and what was expected of it.
    suggestion : str or None
        The true value, where the evidence leaves only one. "" stands for an empty cell.

    Examples
    --------
    >>> import oddrow
    >>> result = oddrow.scan({"size": [10, 11, 12, 11, 10, 95]}, "mad")
    >>> cell = result.explain()[0].cells[0]
    >>> cell.column, cell.value
    ('size', '95')
    """

    column: str
    value: str
    check: str
    verdict: Verdict
    reason: str
    suggestion: str | None = None


@dataclass(frozen=True)
class Finding:
    """Why one row stands out, and whether it looks like an error.

    Attributes
    ----------
    row : int
        The data row, counted from 0.
    line : int or None
        Its line in the file, or its row in the sheet.
    label : str or None
        Its identifier, or its entity and time.
    score : float
    columns, values : tuple of str
        The suspect cells, then those that they were compared with.
    reason, verdict
        These sum up `cells`.
    evidence : str
        What the verdict rests on.
    cause : str
        Rows with the same cause belong together.
    suggestions : dict
        The suggestions of all `cells`, by column.
    cells : tuple of CellFinding
        The cells that are themselves suspect, the worst first.
    twin : int or None
        The row that this one repeats.
    event : str or None
        The stretch of time that the row is part of. All its rows have the same text.
    expected : (float, float) or None
        The range expected of the first cell.
    file : str or None
        The file that holds the row, if a folder or a glob was read.
    peers : tuple of Peers
        The rows that the first cell was compared with.

    Examples
    --------
    >>> import oddrow
    >>> result = oddrow.scan({"size": [10, 11, 12, 11, 10, 95]}, "mad")
    >>> finding = result.explain()[0]
    >>> finding.row, finding.columns, finding.values
    (5, ('size',), ('95',))
    """

    row: int
    line: int | None
    label: str | None
    score: float
    columns: tuple[str, ...]
    values: tuple[str, ...]
    reason: str
    verdict: Verdict
    evidence: str
    cause: str
    suggestions: dict[str, str]
    cells: tuple[CellFinding, ...] = ()
    twin: int | None = None
    event: str | None = None
    expected: tuple[float, float] | None = None
    peers: tuple[Peers, ...] = ()
    file: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        plain = {
            name: value for name, value in vars(self).items() if name not in ("expected", "peers")
        }
        cells = [dict(vars(cell)) for cell in self.cells]
        return plain | {"columns": list(self.columns), "values": list(self.values), "cells": cells}
