"""The time, entity and key, where the user names them."""

from collections.abc import Sequence
from dataclasses import dataclass

from oddrow.checks.rows import Rows
from oddrow.errors import InputError
from oddrow.table.names import Names, find_columns

STRUCTURE = ("time", "entity", "key")


@dataclass(frozen=True)
class Named:
    """None leaves it to inference, and () turns it off."""

    time: tuple[str, ...] | None = None
    entity: tuple[str, ...] | None = None
    key: tuple[str, ...] | None = None

    @classmethod
    def among(cls, rows: Rows, time: Names, entity: Names, key: Names) -> "Named":
        columns = rows.schema.inputs if rows.table is None else rows.table.columns
        names = [each.name for each in columns]
        named = cls(*(named_columns(each, names) for each in (time, entity, key)))
        for name in set(named.time or ()) & set(named.entity or ()):
            raise InputError(f"{name!r} is given as both time and entity; choose one.")
        return named


def named_columns(given: Names, names: Sequence[str]) -> tuple[str, ...] | None:
    """A column that is itself called "auto" or "none" is given in a list."""
    if isinstance(given, str) and given.lower() in ("auto", "none"):
        return None if given.lower() == "auto" else ()
    return tuple(find_columns(given, names))
