"""The purposes of a table's columns, once they are settled."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from oddrow.checks.purposes.clock import Clock
from oddrow.checks.purposes.formula import Formula

Purpose: TypeAlias = Literal[
    "measurement", "count", "angle", "formula", "code", "category", "key", "entity", "time", "text"
]
# What rows can have in common, as opposed to what names them or follows from other cells.
DESCRIPTIVE: tuple[Purpose, ...] = ("measurement", "count", "angle", "code", "category")


class Circle(NamedTuple):
    """Values are written from `start` to `start + period`, and judged as ending at `seam`."""

    start: float
    period: float
    seam: float


@dataclass(frozen=True)
class Purposes:
    """`of` gives the purpose of every column that is not ignored, by name.

    A "code" is a label written in digits, and a "formula" is computed from other columns.
    `optional` columns are seldom filled. `time`, `entity` and `key` name the columns that give the
    running time, what it runs within, and what tells rows apart. `clock` reads the time.

    `circles` are for the columns that wrap, and `decimals` says where to round a column whose
    last bits are noise.
    """

    of: dict[str, Purpose] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    entity: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    clock: Clock | None = None
    formulas: tuple[Formula, ...] = ()
    circles: dict[str, Circle] = field(default_factory=dict)
    decimals: dict[str, int] = field(default_factory=dict)

    @property
    def has_calendar(self) -> bool:
        return bool(self.clock and self.clock.has_calendar)
