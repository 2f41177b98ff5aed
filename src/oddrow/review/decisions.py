"""What a reviewer decided about rows, and the file that records it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from oddrow.errors import InputError
from oddrow.review.identity import Origin, fingerprints
from oddrow.review.records import Action, Decision, Fix, checked_decision, checked_fix, record_of
from oddrow.support.arrays import Floats, Ints
from oddrow.support.files import PathLike, atomic_write
from oddrow.table.limits import parse_json
from oddrow.table.load import load_table
from oddrow.table.model import Issue, Table

FORMAT = "oddrow-decisions"
# Version 2 only adds to version 1: fixes, kept cells and the action "undecided".
VERSION = 2
MAX_BYTES = 64 * 2**20

Rows: TypeAlias = int | Iterable[int]


class Decisions:
    """Decisions about the rows of one table, for `oddrow.clean` and later scans.

    Get them from `result.review()` or `Decisions.load(path)`. Each marking method takes one row
    number or several, and a note for the audit log. It replaces any earlier decision about those
    rows, and returns the same object. Iterating gives the `Decision` of each row.

    Attributes
    ----------
    origin : Origin
        The data that the decisions were made on, and how it was read.
    fixes : list of Fix
        The decisions about faults that many rows share.
    path : Path or None
        The file that they were loaded from.

    Examples
    --------
    >>> import oddrow
    >>> table = {"weight": [70.5, 68.0, 705.0, 71.5, 69.0, 140.0]}
    >>> decisions = oddrow.scan(table, "mad").review()
    >>> decisions = decisions.set(2, {"weight": 70.5}, "asked the clinic").drop(5)
    >>> oddrow.clean(table, decisions).frame["weight"].to_list()
    [70.5, 68.0, 70.5, 71.5, 69.0]
    """

    def __init__(
        self, origin: Origin, entries: Iterable[Decision] = (), fixes: Iterable[Fix] = ()
    ) -> None:
        self.origin = origin
        self.path: Path | None = None
        self.fixes = list(fixes)
        self._entries = {entry.key: entry for entry in entries}

    def __iter__(self) -> Iterator[Decision]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries) + len(self.fixes)

    def __repr__(self) -> str:
        return f"<oddrow.Decisions: {len(self):,} on {self.origin.name or 'a table in memory'}>"

    @classmethod
    def of(cls, given: "Decisions | PathLike") -> "Decisions":
        return given if isinstance(given, Decisions) else cls.load(given)

    @classmethod
    def load(cls, path: PathLike) -> "Decisions":
        """Read a file that a report, or `save`, wrote."""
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
        if document.get("version") not in range(1, VERSION + 1):
            raise InputError(f"{path} is in an unknown version of the format; upgrade oddrow.")
        entries, fixes = document.get("decisions"), document.get("fixes", [])
        if not isinstance(entries, list) or not isinstance(fixes, list):
            raise InputError(f"{path} has no list of decisions; download it again.")
        loaded = Decisions(record_of(Origin, document.get("source"), f"The source in {path}"))
        for number, entry in enumerate(entries, 1):
            decision = checked_decision(entry, f"Decision {number} in {path}")
            if loaded._entries.setdefault(decision.key, decision) != decision:
                raise InputError(f"{path} decides row {decision.row} twice; keep one decision.")
        loaded.fixes = [checked_fix(fix, f"Fix {at} in {path}") for at, fix in enumerate(fixes, 1)]
        loaded.path = Path(path)
        return loaded

    def to_dict(self) -> dict[str, Any]:
        """The content of the decisions file."""
        header = {"format": FORMAT, "version": VERSION, "source": asdict(self.origin)}
        fixes = [dict(vars(each)) for each in self.fixes]
        return header | {"decisions": [asdict(each) for each in self], "fixes": fixes}

    def save(self, path: PathLike) -> None:
        """Write the decisions file."""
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
        """An error: put these values, given as 1234.5 or 2024-05-18, in their columns."""
        cells = {name: "" if value is None else str(value) for name, value in values.items()}
        return self._mark("set", rows, cells, note)

    def fix(self, issue: Issue, note: str = "") -> Self:
        """Apply the remedy of one of `result.issues` to all its rows.

        A row's own decision about a cell outranks the remedy, and an accepted row stays.
        """
        if (fix := remedy_of(issue)) is None:
            raise InputError(f"This issue ({issue.kind}) has no remedy; decide its rows instead.")
        fix = checked_fix(vars(fix) | {"note": note}, "This fix")
        self.fixes = [*(each for each in self.fixes if each.key != fix.key), fix]
        return self

    def check(self, table: Table) -> None:
        """Refuse a table other than the one that was reviewed."""
        found = Origin.of(table)
        name = found.name or "this table"
        self.check_origin(found)
        placed = [each for each in self if each.row is not None]
        rows = np.array([each.row for each in placed], np.int64)
        if (last := max([rows.max(initial=0), *(max(f.rows) for f in self.fixes)])) >= len(table):
            raise InputError(f"{name} has no row {last}; rows are counted from 0.")
        names = self.origin.own_names(table)
        named = {column for each in placed for column in (*each.cells, *each.kept)}
        named |= {each.column for each in self.fixes if each.column is not None}
        for column in named - names.keys():
            raise InputError(f"{name} has no column {column!r}; correct the decisions.")
        reviewed = table.raw.rename({own: seen for seen, own in names.items()})
        for each, fingerprint in zip(placed, fingerprints(reviewed, rows), strict=True):
            line = None if table.lines is None else int(table.lines[each.row])
            if each.fingerprint not in (None, fingerprint) or each.line not in (None, line):
                raise InputError(
                    f"Row {each.row} of {name} is not the row that was reviewed; scan it again."
                )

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
        labels[[row for each in self.fixes if each.mends for row in each.rows]] = 1
        for each in self:
            if each.row is not None and each.action != "undecided":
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
            return Decisions(origin, self, self.fixes)
        accepted = [each for each in self if each.accepts and each.fingerprint]
        return Decisions(origin, (replace(each, row=None, line=None) for each in accepted))

    def _mark(self, action: Action, rows: Rows, cells: dict[str, str], note: str) -> Self:
        given = list(rows) if isinstance(rows, Iterable) else [rows]
        if any(isinstance(row, bool) or not isinstance(row, int | np.integer) for row in given):
            raise InputError("Rows are given by their numbers, counted from 0, not by a mask.")
        entry = {"action": action, "cells": cells, "note": note}
        decided = [checked_decision(entry | {"row": int(row)}, "This decision") for row in given]
        self._entries.update((each.key, each) for each in self._described(decided))
        return self

    def _described(self, decided: list[Decision]) -> list[Decision]:
        """The decisions with what is known of their rows. Without the table, nothing is."""
        return decided

    def _inputs(self) -> list[Path | None]:
        return []


def remedy_of(issue: Issue) -> Fix | None:
    """The decision that carries out an issue's remedy, if it has one and lists all its rows."""
    if issue.remedy is None or not 0 < len(issue.rows) == issue.count:
        return None
    values = issue.remedy.values
    action = "drop" if values is None else "set" if any(values) else "blank"
    new = list(values or ()) if action == "set" else []
    return Fix(action, issue.kind, issue.column, list(map(int, issue.rows)), new, issue.message)
