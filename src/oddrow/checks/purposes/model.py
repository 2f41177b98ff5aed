"""The purposes of a table's columns, once they are settled."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Purpose: TypeAlias = Literal[
    "measurement", "count", "angle", "formula", "code", "category", "key", "entity", "time", "text"
]


@dataclass(frozen=True)
class Purposes:
    """`of` gives the purpose of every column that is not ignored, by name.

    A "code" is a label written in digits, and a "formula" is computed from other columns.
    `optional` columns are seldom filled. `time`, `entity` and `key` name the columns that give the
    running time, what it runs within, and what tells rows apart.
    """

    of: dict[str, Purpose] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    entity: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
