"""All that is said about one row."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Verdict: TypeAlias = Literal["likely_error", "possible_finding", "unclear"]


@dataclass(frozen=True)
class Peers:
    """The rows whose `column` holds `level`, or lies from `low` to `high` (dates as days)."""

    column: str
    level: str | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Finding:
    """`row` counts data rows from 0; `line` is where a person finds it; `label` is its identifier.

    `columns` are the cells to blame, most to blame first, and `values` their contents. `expected`
    is the range expected of the first, and `peers` the rows that it was compared with.
    `suggestions` maps columns to the values that would fit, where "" means an empty cell. Rows with
    the same `cause` belong together.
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
    expected: tuple[float, float] | None = None
    peers: tuple[Peers, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        plain = {
            name: value for name, value in vars(self).items() if name not in ("expected", "peers")
        }
        return plain | {"columns": list(self.columns), "values": list(self.values)}
