"""What a reviewer decided about rows, and the file that records it."""

import json
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, TypeAlias, TypeVar, get_args, get_origin

import numpy as np

from oddrow.errors import InputError
from oddrow.review.identity import Origin, fingerprints
from oddrow.support.arrays import Floats, Ints
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.limits import parse_json
from oddrow.table.load import load_table
from oddrow.table.model import Table

FORMAT = "oddrow-decisions"
VERSION = 1
MAX_BYTES = 64 * 2**20

Action: TypeAlias = Literal["keep", "dismiss", "drop", "blank", "set"]
Rows: TypeAlias = int | Iterable[int]
Record = TypeVar("Record", "Decision", Origin)


@dataclass(frozen=True)
class Decision:
    """`cells` maps columns to their new text, "" for an empty cell.

    `row` counts from 0. It is None for a row accepted in an earlier file, which only its
    `fingerprint` identifies. `reason` is why the row was raised and `note` what the reviewer wrote.
    """

    action: str
    row: int | None = None
    line: int | None = None
    fingerprint: str | None = None
    cells: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    note: str = ""

    @property
    def accepts(self) -> bool:
        return self.action in ("keep", "dismiss")


class Decisions:
    """Decisions about the rows of one table; a later decision about a row replaces an earlier one.

    Get them from `result.review()` or `Decisions.load(path)`. Each marking method takes one row
    number or several, and returns the same object, so that calls can be chained.
    """

    def __init__(self, origin: Origin, entries: Iterable[Decision] = ()) -> None:
        self.origin = origin
        self.path: Path | None = None
        self._entries = {_key(entry): entry for entry in entries}

    def __iter__(self) -> Iterator[Decision]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<oddrow.Decisions: {len(self):,} on {self.origin.name or 'a table in memory'}>"

    @classmethod
    def of(cls, given: "Decisions | PathLike") -> "Decisions":
        return given if isinstance(given, Decisions) else cls.load(given)

    @classmethod
    def load(cls, path: PathLike) -> "Decisions":
        try:
            with Path(path).open("rb") as stream:
                content = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path} cannot be read ({error.strerror}); check it.") from None
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 2**20} MB, too large for decisions.")
        document = parse_json(content, str(path))
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError(f"{path} is not a decisions file; download one from a report.")
        if document.get("version") != VERSION:
            raise InputError(f"{path} is not in version {VERSION} of the format; upgrade oddrow.")
        if not isinstance(entries := document.get("decisions"), list):
            raise InputError(f"{path} has no list of decisions; download it again.")
        loaded = Decisions(_record(Origin, document.get("source"), f"The source in {path}"))
        for number, entry in enumerate(entries, 1):
            decision = _checked(entry, f"Decision {number} in {path}")
            if loaded._entries.setdefault(_key(decision), decision) != decision:
                raise InputError(f"{path} decides row {decision.row} twice; keep one decision.")
        loaded.path = Path(path)
        return loaded

    def to_dict(self) -> dict[str, Any]:
        header = {"format": FORMAT, "version": VERSION, "source": asdict(self.origin)}
        return header | {"decisions": [asdict(each) for each in self]}

    def save(self, path: PathLike) -> None:
        content = json.dumps(self.to_dict(), indent=1).encode()
        if len(content) > MAX_BYTES:
            raise InputError(f"The decisions take over {MAX_BYTES // 2**20} MB; save fewer.")
        with atomic_write(path, self._inputs()) as stream:
            stream.write(content)

    def keep(self, rows: Rows, note: str = "") -> Self:
        """A true finding: the row stays, and is not raised again."""
        return self._mark("keep", rows, {}, note)

    def dismiss(self, rows: Rows, note: str = "") -> Self:
        """A false alarm: the row is ordinary, and is not raised again."""
        return self._mark("dismiss", rows, {}, note)

    def drop(self, rows: Rows, note: str = "") -> Self:
        """An error: remove the row."""
        return self._mark("drop", rows, {}, note)

    def blank(self, rows: Rows, columns: str | Iterable[str], note: str = "") -> Self:
        """An error: empty these cells."""
        names = [columns] if isinstance(columns, str) else columns
        return self._mark("blank", rows, dict.fromkeys(names, ""), note)

    def set(self, rows: Rows, values: Mapping[str, Any], note: str = "") -> Self:
        """An error: put these values in their columns."""
        cells = {name: "" if value is None else str(value) for name, value in values.items()}
        return self._mark("set", rows, cells, note)

    def check(self, table: Table) -> None:
        """Refuse a table other than the one that was reviewed."""
        found = Origin.of(table)
        name = found.name or "this table"
        self.check_origin(found)
        placed = [each for each in self if each.row is not None]
        rows = np.array([each.row for each in placed], np.int64)
        if len(rows) and rows.max() >= len(table):
            raise InputError(f"{name} has no row {rows.max()}; rows are counted from 0.")
        names = self.origin.own_names(table)
        reviewed = table.raw.rename({own: seen for seen, own in names.items()})
        for each, fingerprint in zip(placed, fingerprints(reviewed, rows), strict=True):
            line = None if table.lines is None else int(table.lines[each.row])
            if each.fingerprint not in (None, fingerprint) or each.line not in (None, line):
                raise InputError(
                    f"Row {each.row} of {name} is not the row that was reviewed; scan it again."
                )
            for column in each.cells.keys() - names.keys():
                raise InputError(f"{name} has no column {column!r}; correct the decisions.")

    def check_origin(self, found: Origin) -> None:
        if not self.origin.is_same(found):
            raise InputError(
                f"These decisions were made on other data ({self.origin.name or 'a frame'}, as it "
                f"was then) than {found.name or 'this frame'}; give that, or scan and review again."
            )

    def labels(self, data: Any) -> Floats:
        """For `Supervised`: 1 for an error or a finding, 0 for a false alarm, NaN if undecided."""
        table = load_table(data, self.origin.reading())
        self.check(table)
        labels = np.full(len(table), np.nan)
        for each in self:
            if each.row is not None:
                labels[each.row] = each.action != "dismiss"
        return labels

    def about(self, table: Table, positions: Ints, rows: Ints) -> dict[int, Decision]:
        """The decisions on some `positions` of a table, which are `rows` of the input.

        In other data than was reviewed, an acceptance passes to any row with the same cells.
        """
        is_same = self.origin.is_same(Origin.of(table))
        accepted = {each.fingerprint: each for each in self if each.accepts}
        found = {}
        prints = fingerprints(table.raw, positions)
        for at, row, fingerprint in zip(positions.tolist(), rows.tolist(), prints, strict=True):
            decision = self._entries.get(row) if is_same else None
            if decision is None or decision.fingerprint not in (None, fingerprint):
                decision = accepted.get(fingerprint)
            if decision is not None:
                line = None if table.lines is None else int(table.lines[at])
                found[row] = replace(decision, row=row, line=line, fingerprint=fingerprint)
        return found

    def carried_to(self, origin: Origin) -> "Decisions":
        """What still holds for other data: the acceptances, known by their fingerprints."""
        if self.origin.is_same(origin):
            return Decisions(origin, self)
        accepted = [each for each in self if each.accepts and each.fingerprint]
        return Decisions(origin, (replace(each, row=None, line=None) for each in accepted))

    def _mark(self, action: Action, rows: Rows, cells: dict[str, str], note: str) -> Self:
        given = list(rows) if isinstance(rows, Iterable) else [rows]
        if any(isinstance(row, bool) or not isinstance(row, int | np.integer) for row in given):
            raise InputError("Rows are given by their numbers, counted from 0, not by a mask.")
        marks = [
            _checked({"action": action, "row": row, "cells": cells, "note": note}, "This decision")
            for row in map(operator.index, given)
        ]
        self._entries.update((_key(each), each) for each in self._described(marks))
        return self

    def _described(self, marks: list[Decision]) -> list[Decision]:
        """The marks with what is known of their rows. Without the table, nothing is."""
        return marks

    def _inputs(self) -> list[Path | None]:
        return []


def _key(decision: Decision) -> int | str | None:
    return decision.fingerprint if decision.row is None else decision.row


def _record(kind: type[Record], entry: Any, what: str) -> Record:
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


def _checked(entry: Any, what: str) -> Decision:
    decision = _record(Decision, entry, what)
    texts = [*decision.cells, *decision.cells.values(), decision.reason, decision.note]
    if decision.action not in get_args(Action):
        problem = f"an unknown action; use {', '.join(get_args(Action))}"
    elif decision.row is None and not (decision.accepts and decision.fingerprint):
        problem = "no row; give its number"
    elif not 0 <= (decision.row or 0) < 2**62:
        problem = "an impossible row; rows are counted from 0"
    elif bool(decision.cells) != (decision.action in ("blank", "set")):
        problem = "the wrong cells; blank and set need some, and other actions take none"
    elif not all(isinstance(text, str) and _is_unicode(text) for text in texts):
        problem = "a value that is not text; write it as a JSON string"
    elif decision.action == "blank" and any(decision.cells.values()):
        problem = "a value for a blanked cell; use the action set"
    else:
        return decision
    raise InputError(f"{what} has {problem}.")


def _is_unicode(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode() == text
