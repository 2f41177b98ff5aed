"""The records of a decisions file, and the checks that each must pass."""

from dataclasses import dataclass, field, fields
from types import UnionType
from typing import Any, Literal, TypeAlias, TypeVar, get_args, get_origin

from oddrow.errors import InputError
from oddrow.review.identity import Origin

Action: TypeAlias = Literal["keep", "dismiss", "drop", "blank", "set", "undecided"]
Record = TypeVar("Record", "Decision", "Fix", Origin)


@dataclass(frozen=True)
class Decision:
    """What was decided about one row.

    Attributes
    ----------
    action : {"keep", "dismiss", "drop", "blank", "set", "undecided"}
        An undecided row carries a note, or takes back a decision that was handed over.
    row : int or None
        Counted from 0. None for a row accepted in an earlier file, known by its `fingerprint`.
    line : int or None
    fingerprint : str or None
    cells : dict
        The new text by column, "" for an empty cell.
    reason, note : str
        Why the row was raised, and what the reviewer wrote.
    kept : list of str
        The columns whose cells were found to be right.
    """

    action: str
    row: int | None = None
    line: int | None = None
    fingerprint: str | None = None
    cells: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    note: str = ""
    kept: list[str] = field(default_factory=list)

    @property
    def accepts(self) -> bool:
        return self.action in ("keep", "dismiss")

    @property
    def key(self) -> int | str | None:
        return self.fingerprint if self.row is None else self.row


@dataclass(frozen=True)
class Fix:
    """One decision about all the rows that share a fault.

    Attributes
    ----------
    action : {"set", "blank", "drop", "dismiss", "undecided"}
    kind, column
        Those of the issue. With its first row, they tell one fault from another.
    rows : list of int
    values : list of str
        For "set", the new cell of each row.
    reason, note : str
    """

    action: str
    kind: str = ""
    column: str | None = None
    rows: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    reason: str = ""
    note: str = ""

    @property
    def key(self) -> tuple[str, str | None, int]:
        return self.kind, self.column, self.rows[0]

    @property
    def mends(self) -> bool:
        return self.action in ("set", "blank", "drop")


def record_of(kind: type[Record], entry: Any, what: str) -> Record:
    """A dataclass from a JSON object, whose keys and types are held to its fields."""
    types: dict[str, Any] = {each.name: each.type for each in fields(kind)}
    required = next(iter(types))
    if not isinstance(entry, dict) or required not in entry:
        raise InputError(f"{what} has no {required!r}; correct it, or download the file again.")
    for name, value in entry.items():
        if name not in types:
            raise InputError(f"{what} has the unknown key {name[:40]!r}; remove it.")
        allowed = get_args(types[name]) if isinstance(types[name], UnionType) else [types[name]]
        if type(value) not in [get_origin(each) or each for each in allowed]:
            raise InputError(f"{what} has the wrong type of value for {name!r}; correct it.")
    return kind(**entry)


def checked_decision(entry: Any, what: str) -> Decision:
    made = record_of(Decision, entry, what)
    if made.action not in get_args(Action):
        problem = f"an unknown action; use {', '.join(get_args(Action))}"
    elif made.row is None and not (
        made.fingerprint and made.action not in ("drop", "blank", "set")
    ):
        problem = "no row; give its number"
    elif not _is_row(made.row or 0):
        problem = "an impossible row; rows are counted from 0"
    elif bool(made.cells) != (made.action in ("blank", "set")):
        problem = "the wrong cells; blank and set need some, and other actions take none"
    elif not _are_text(*made.cells, *made.cells.values(), *made.kept, made.reason, made.note):
        problem = "a value that is not text; write it as a JSON string"
    elif made.action == "blank" and any(made.cells.values()):
        problem = "a value for a blanked cell; use the action set"
    else:
        return made
    raise InputError(f"{what} has {problem}.")


def checked_fix(entry: Any, what: str) -> Fix:
    fix = record_of(Fix, entry, what)
    if fix.action not in get_args(Action) or fix.action == "keep":
        problem = "an unknown action; use set, blank, drop, dismiss or undecided"
    elif not fix.rows or not all(map(_is_row, fix.rows)):
        problem = "no rows, or an impossible one; rows are counted from 0"
    elif fix.action in ("blank", "set") and fix.column is None:
        problem = "no column; name it"
    elif len(fix.values) != (len(fix.rows) if fix.action == "set" else 0):
        problem = "the wrong values; set needs one for each row, and other actions take none"
    elif not _are_text(*fix.values, fix.reason, fix.note):
        problem = "a value that is not text; write it as a JSON string"
    else:
        return fix
    raise InputError(f"{what} has {problem}.")


def _is_row(row: object) -> bool:
    return type(row) is int and 0 <= row < 2**62


def _are_text(*texts: object) -> bool:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return all(
        isinstance(text, str) and text.encode(errors="replace").decode() == text for text in texts
    )
