"""What to scan and how: a user's choices, checked and applied to a table and a detector."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from oddrow.checks.purposes.named import STRUCTURE, named_columns
from oddrow.detectors.base import Detector
from oddrow.detectors.estimator import clone
from oddrow.detectors.grouped import Grouped
from oddrow.detectors.labelled.conformal import Conformal
from oddrow.detectors.registry import find_method, method_of
from oddrow.errors import InputError
from oddrow.table.interpret import infer_table
from oddrow.table.load import read_raw
from oddrow.table.model import Column, NumberPurpose, RawTable, Table
from oddrow.table.names import Names, find_columns
from oddrow.table.options import DEFAULT_OPTIONS, ReadOptions
from oddrow.table.rules import columns_in

if TYPE_CHECKING:
    from oddrow.review.decisions import Decisions


@dataclass(frozen=True)
class Plan:
    """The arguments of `oddrow.scan`. `params` go to the detector.

    `label` names the column that `Supervised` learns from. `normal` says that all rows are known to
    be normal, and holds the parameters of the `Conformal` that then wraps the detector.
    """

    method: str | Detector = "auto"
    params: Mapping[str, Any] = field(default_factory=dict)
    columns: Names = None
    ignore: Names = None
    by: Names = None
    roles: Mapping[str, str] = field(default_factory=dict)
    valid: Mapping[str, Any] = field(default_factory=dict)
    reading: ReadOptions = DEFAULT_OPTIONS
    label: str | int | None = None
    normal: Mapping[str, Any] | None = None
    rules: str | Sequence[str] = ()

    @classmethod
    def of(cls, method: str | Detector = "auto", **options: Any) -> "Plan":
        """From the keywords of `oddrow.scan`. Those that are not known here go to the detector."""

        def given(names: Collection[str]) -> dict[str, Any]:
            taken = {name: options.pop(name, None) for name in names}
            return {name: value for name, value in taken.items() if value is not None}

        reading = ReadOptions(**given([each.name for each in fields(ReadOptions)]))
        chosen = given(("columns", "ignore", "by", "roles", "valid", "rules", "label"))
        options = {k: v for k, v in options.items() if k not in STRUCTURE or v != "auto"}
        quotas = given(("top", "contamination"))
        return cls(method, options | quotas, reading=reading, **chosen)

    def load(self, data: Any) -> Table:
        """Read the data, with the chosen columns in play and the others set aside."""
        if isinstance(data, Table):
            return self._narrow(data)
        return self.interpret(read_raw(data, self.reading))

    def interpret(self, raw: RawTable, counters: Collection[str] = ()) -> Table:
        """`counters` are columns known to number the rows, which a sample would not show."""
        names = raw.cells.columns
        roles = {
            find_columns(name, names)[0]: "numeric" if role in get_args(NumberPurpose) else role
            for name, role in self.roles.items()
        }
        roles |= dict.fromkeys(find_columns(self.label, names), "ignored")
        # Naming a column says that it is to be used, even if it looks like an identifier.
        asked = (
            find_columns(self.columns, names)
            + find_columns(self.by, names)
            + find_columns(list(self.valid), names)
            + self._order(names)
        )
        # A column that is left out must not stop the reading by being ambiguous.
        left_out = set(find_columns(self.ignore, names)) - {*asked, *self._structure(names)}
        roles |= dict.fromkeys(left_out, "ignored")
        table = infer_table(raw, self.reading, roles, True)
        idle = [each for each in table.columns if each.name in asked and not each.is_scored]
        promoted = {
            each.name: {"number": "numeric", "text": "category"}.get(each.kind, each.kind)
            for each in idle
            if each.name not in roles
        }
        if promoted:
            table = infer_table(raw, self.reading, roles | promoted, True)
        return self._narrow(_with_counters(table, set(counters) - {*asked, *roles}))

    def fit(self, table: Table, decisions: "Decisions | None" = None) -> Detector:
        """A method that learns from labels takes them from `label`, or else from `decisions`."""
        detector = self.detector(table)
        labels: Any = None
        if self.label is not None:
            labels = table.raw[find_columns(self.label, table.raw.columns)[0]]
        elif method_of(detector).needs_labels:
            if decisions is None:
                raise InputError("Supervised learns from labels; give --label or --decisions.")
            labels = decisions.labels(table)
        return self.remember_in(detector.fit(table, labels))

    def remember_in(self, detector: Detector) -> Detector:
        """Spellings of a gap mean the same in whatever the model scores later."""
        if self.reading.missing:
            detector.gap_spellings_ = self.reading.missing
        return detector

    def detector(self, table: Table | None = None) -> Detector:
        """A new, unfitted detector. Grouping needs the table, to resolve column names."""
        if not isinstance(self.method, str | Detector):
            raise InputError(
                f"method is {self.method!r}; give a method's name or an oddrow detector."
            )
        method = self.method
        detector = find_method(method).load()() if isinstance(method, str) else clone(method)
        known = detector.get_params(deep=False)
        for name in set(self.params) - set(known):
            if name in STRUCTURE:
                kind = type(detector).__name__
                raise InputError(f"{kind} has no use for --{name}; drop it, or use auto.")
            remedy = nearest_keyword(name, known) or f"it takes {', '.join(known)}."
            raise InputError(f"{type(detector).__name__} has no parameter {name!r}; {remedy}")
        if {"top", "contamination", "threshold"} & set(self.params):
            detector.set_params(top=None, contamination=None)
        detector.set_params(**self.params)
        self._check_wrapping(detector)
        if table is not None and self.is_grouped:
            by = find_columns(self.by, table.raw.columns)
            detector = Grouped(detector, by, top=detector.top, contamination=detector.contamination)
        if self.normal is None:
            return detector
        return Conformal(detector, **self.normal)

    @property
    def is_grouped(self) -> bool:
        return self.by is not None and self.by != []

    def _order(self, names: Sequence[str]) -> list[str]:
        """The column that orders a series, which is often a counter."""
        order = self.params.get("order", getattr(self.method, "order", None))
        return [] if isinstance(order, bool) or order == "auto" else find_columns(order, names)

    def _structure(self, names: Sequence[str]) -> list[str]:
        """The columns that were named as time, entity or key."""
        given = (self.params.get(each, getattr(self.method, each, None)) for each in STRUCTURE)
        return [name for each in given for name in named_columns(each, names) or ()]

    def _check_wrapping(self, detector: Detector) -> None:
        needs_labels = method_of(detector).needs_labels
        if self.label is not None and not needs_labels:
            raise InputError("Only the method supervised takes --label; to drop it, use --ignore.")
        if needs_labels and (self.is_grouped or self.normal is not None):
            raise InputError("Supervised cannot be combined with --by or --normal; drop that.")
        cuts = detector.top, detector.contamination, detector.threshold
        if self.normal is not None and any(each is not None for each in cuts):
            raise InputError("--normal sets the cut by --false-alarm-rate; drop the other cut.")

    def _narrow(self, table: Table) -> Table:
        names = table.raw.columns
        ignored = set(find_columns(self.ignore, names)) - set(self._structure(names))
        kept = set(find_columns(self.columns, names) or names) - ignored
        kept |= {*find_columns(self.by, names), *self._order(names), *self._structure(names)}
        valid = {find_columns(name, names)[0]: ends for name, ends in self.valid.items()}
        purposes: dict[str, Any] = {
            find_columns(name, names)[0]: "measurement" if role == "numeric" else role
            for name, role in self.roles.items()
            if role in ("numeric", *get_args(NumberPurpose))
        }
        rules = [self.rules] if isinstance(self.rules, str) else self.rules
        ruled = {rule: columns_in(rule, table.columns) for rule in rules}
        columns = []
        for column in table.columns:
            if own := tuple(rule for rule, named in ruled.items() if column.name in named):
                column = replace(column, rules=own)
            if column.name in purposes:
                column = replace(column, purpose=purposes[column.name])
            if column.name in valid:
                column = replace(column, valid=_valid_range(column, valid[column.name]))
            is_dropped = column.name not in kept and (column.is_scored or column.name in ignored)
            columns.append(replace(column, role="ignored") if is_dropped else column)
        issues = tuple(each for each in table.issues if each.column is None or each.column in kept)
        return replace(table, columns=tuple(columns), issues=issues)


def nearest_keyword(name: str, parameters: Collection[str] = ()) -> str | None:
    """A hint at the method's parameter, or the keyword of `oddrow.scan`, that was meant."""
    own = {each.name for kind in (Plan, ReadOptions) for each in fields(kind)}
    known = own - {"params", "reading", "normal"} | {"decisions", "memory", "scheduler"}
    close = get_close_matches(name, [*parameters, *known - {name}], n=1, cutoff=0.7)
    return f"did you mean {close[0]!r}?" if close else None


def _with_counters(table: Table, counters: Collection[str]) -> Table:
    """A counter stays a number if its values repeat, or if nothing else is left to judge."""
    if not counters:
        return table
    columns = tuple(
        replace(each, role="identifier")
        if each.name in counters and table.values[each.name].n_unique() > 0.9 * len(table)
        else each
        for each in table.columns
    )
    return replace(table, columns=columns) if any(each.is_scored for each in columns) else table


def _valid_range(column: Column, ends: Any) -> tuple[float, float]:
    """From (low, high) or "low:high", where either end may be left open."""
    problem = InputError(
        f"The valid range of {column.name!r} is {ends!r}; give LOW:HIGH for a column of numbers or "
        "dates, such as 0:120, 0: or 2020-01-01:2024-12-31."
    )
    try:
        low, high = ends.split(":") if isinstance(ends, str) else ends
        low, high = _end(column, low, -np.inf), _end(column, high, np.inf)
    except (TypeError, ValueError):
        raise problem from None
    if column.kind not in ("number", "date") or not low <= high:
        raise problem
    return low, high


def _end(column: Column, end: Any, open_end: float) -> float:
    if end is None or end == "":
        return open_end
    if column.kind == "date":
        return float((np.datetime64(end) - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    return float(end)
