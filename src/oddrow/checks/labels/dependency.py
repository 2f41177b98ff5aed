"""A value that another cell rules out: a postcode decides its town, and a product its price."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddrow.checks.base import Check, Counts
from oddrow.checks.evidence import Evidence, Peers, Suspect, Witness
from oddrow.checks.labels.decisions import BELIEVED, Determination, cells_of, find_decisions
from oddrow.checks.labels.edits import near_pairs
from oddrow.checks.labels.levels import Levels, unscored_columns
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import CERTAIN, surprise_cut
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.table.schema import Schema

# A group sets a standard if so many rows agree for each that does not. Several that disagree may be
# a second town in one postcode, or a change of price, so it takes more.
MAJORITY, CROWD_MAJORITY = 3, 8
# A small group accuses a row only under a rule of this strength.
PROVEN = 100
# A value that no key decides is a rare answer, unless keys decide this many different ones.
MANY_VALUES = 8
# Where either cell may be wrong, the decided one is named first.
DECIDED_WEIGHT = 1.2
# A label that no key decides is a misspelling of the decided one up to so many edits.
MISTYPED = 2
# So few letters are a code, as for an airport or a currency.
SHORT_CODE = 3
_LABELS = ("category", "code", "entity", "key", "text")


@dataclass(frozen=True)
class Dependency(Check):
    decisions: tuple[Determination, ...]
    cut: float

    name = "dependency"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        found = find_decisions(study, _scored_keys(study.rows), _decidable(study.rows))
        return cls(tuple(found), surprise_cut(study.population)) if found else None

    def count(self, rows: Rows) -> Counts:
        return {at: each.count(rows) for at, each in enumerate(self.decisions)}

    def recounted(self, counts: Counts) -> Self:
        decisions = (replace(each, counts=counts[at]) for at, each in enumerate(self.decisions))
        return replace(self, decisions=tuple(decisions))

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for each in self.decisions:
            breaches = _breaches(each, rows)
            surprise[breaches] = np.maximum(surprise[breaches], self._level(each))
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        broken: dict[int, list[Determination]] = defaultdict(list)
        kept: dict[str, Ints] = defaultdict(lambda: np.zeros(len(rows), np.int64))
        for each in self.decisions:
            for row in np.intersect1d(_breaches(each, rows), wanted).tolist():
                broken[row].append(each)
        for each in self.decisions if broken else ():
            # Most keys would agree with a value that most rows have.
            is_telling = np.append(each.shares < 0.5, False)[each.groups(rows)]
            kept[each.key] += each.compare(rows)[1] & is_telling
        for row, decisions in broken.items():
            clashes = {frozenset((each.key, each.column)) for each in decisions}
            conflicts = Counter(name for pair in clashes for name in pair)
            for each in decisions:
                yield self._evidence(each, rows, row, conflicts, int(kept[each.key][row]))

    def _level(self, decision: Determination) -> float:
        return self.cut + min(float(np.log10(max(decision.strength, 1) / BELIEVED)), CERTAIN - 1)

    def _evidence(
        self, decision: Determination, rows: Rows, row: int, conflicts: Counter[str], kept: int
    ) -> Evidence:
        """`conflicts` counts the cells that each one clashes with; `kept` bear the key out."""
        key, column, group = decision.key, decision.column, decision.groups(rows)[row]
        size, agreeing = decision.counts[:, group].tolist()
        label, value = (
            _show(rows, key, decision.keys[group]),
            _show(rows, column, decision.values[group]),
        )
        own = cells_of(rows, column)[row]
        # Where every row that was counted agrees, this one is new.
        most = f"all {size:,} earlier" if size == agreeing else f"{agreeing:,} of the {size:,}"
        decided = Suspect(
            column, f"{most} rows with {key} = {label} have {value}", None, value, DECIDED_WEIGHT
        )
        deciding = Suspect(
            key, f"{most} rows with it have {column} = {value}, not {_show(rows, column, own)}"
        )
        # A row with the wrong key would leave one group too large, and another too small.
        sizes = decision.counts[0]
        is_balanced = size > agreeing and (sizes == size).mean() > 0.9
        is_borne_out = kept >= conflicts[key] or is_balanced or conflicts[column] > conflicts[key]
        # Two towns can share a name. Their rows then differ in a label, or in several cells.
        is_namesake = (
            _is_name(label)
            and not is_borne_out
            and (conflicts[key] > 1 or rows.purposes.of.get(column) in _LABELS)
        )
        is_key_sound = is_borne_out or (own not in decision.values and not is_namesake)
        suspects: tuple[Suspect, ...] = (decided, deciding)
        if is_key_sound:
            suspects = (decided,)
        elif conflicts[key] > conflicts[column]:
            suspects = (deciding,)
        is_scored = key in rows.names
        peers = decision.keys[group], decision.keys[group]
        return Evidence(
            row,
            self.name,
            self._level(decision),
            f"a value that {key} rules out" if suspects[0] is decided else f"at odds with {column}",
            suspects,
            Witness.RULE if not is_namesake and _is_slip(decision, rows, row) else None,
            (key, column),
            (Peers.of(rows.schema, rows.names.index(key), *peers),) if is_scored else (),
        )


@dataclass(frozen=True)
class KeyDependency(Check):
    """The same where either column is a key or a name. A model keeps none of their values, so rows
    are judged by each other.
    """

    pairs: tuple[tuple[str, str], ...]
    cut: float

    name = "key_dependency"
    needs_other_rows = learns_from_a_sample = True

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows = study.rows
        others = [name for name in unscored_columns(rows) if _repeats(rows, name)]
        found = find_decisions(study, others, others + _decidable(rows))
        found += find_decisions(study, _scored_keys(rows), others)
        pairs = tuple((each.key, each.column) for each in found)
        return cls(pairs, surprise_cut(study.population)) if found else None

    @classmethod
    def missed(cls, schema: Schema, purposes: Purposes) -> str | None:
        others = (each.name for each in schema.inputs if each.role in ("identifier", "text"))
        repeating = [name for name in others if (name,) != purposes.key]
        return f"values that {' or '.join(repeating[:3])} rules out" if repeating else None

    def surprise(self, rows: Rows) -> Floats:
        return self._among(rows).surprise(rows)

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        return (each._replace(check=self.name) for each in self._among(rows).evidence(rows, wanted))

    def _among(self, rows: Rows) -> Dependency:
        def fit() -> Dependency:
            return Dependency(
                tuple(Determination.fit(rows, *pair) for pair in self.pairs), self.cut
            )

        return rows.remember(self.name, fit)


def _breaches(decision: Determination, rows: Rows) -> Ints:
    is_judged, agrees = decision.compare(rows)
    if not len(found := np.flatnonzero(is_judged & ~agrees)):
        return found
    sizes, agreeing = decision.counts[:, decision.groups(rows)[found]]
    strays = sizes - agreeing
    is_breach: Bools = agreeing >= np.where(strays > 1, CROWD_MAJORITY * strays, MAJORITY)
    if len(np.unique(decision.values)) < MANY_VALUES:
        is_breach &= np.isin(cells_of(rows, decision.column)[found], decision.values)
    return found[is_breach]


def _is_slip(decision: Determination, rows: Rows, row: int) -> bool:
    """Whether a breach can be no real exception or change."""
    groups, cells = decision.groups(rows), cells_of(rows, decision.column)
    size, agreeing = decision.counts[:, groups[row]]
    if size == agreeing:
        # In later rows, a price may have been raised, or a customer have moved.
        is_label = rows.purposes.of.get(decision.column) == "category"
        own = decision.members(rows, groups[row])
        return is_label and np.count_nonzero(cells[own] == cells[row]) == 1
    is_proven = decision.strength >= PROVEN or agreeing >= CROWD_MAJORITY
    is_alone = size - agreeing <= 1 + 2 * decision.scattered[groups[row]]
    return (
        bool(decision.is_exact and is_proven and is_alone)
        and not _is_new_name(decision, rows, row)
        and not _may_have_changed(decision, rows, row)
    )


def _is_name(label: str) -> bool:
    """Whether a label is words that someone chose, and no code that was issued once."""
    return sum(map(str.isalpha, label)) > SHORT_CODE and not any(map(str.isdigit, label))


def _is_new_name(decision: Determination, rows: Rows, row: int) -> bool:
    """A name neither taken from another row nor mistyped is real: a hamlet, a new surname."""
    own = cells_of(rows, decision.column)[row]
    written, decided = (
        _show(rows, decision.column, each)
        for each in (own, decision.values[decision.groups(rows)[row]])
    )
    return (
        own not in decision.values
        and _is_name(written)
        and not any(near_pairs([written], [decided], MISTYPED))
    )


def _may_have_changed(decision: Determination, rows: Rows, row: int) -> bool:
    """Whether the row is the first or last of its key in time. Prices rise, and people move."""
    group = decision.groups(rows)[row]
    own = decision.members(rows, group)
    usual = own[cells_of(rows, decision.column)[own] == decision.values[group]]
    for moments in rows.remember("moments of change", lambda: _timelines(rows)):
        gaps = moments[usual] - moments[row]
        if bool((gaps < 0).any()) != bool((gaps > 0).any()):
            return True
    return False


def _timelines(rows: Rows) -> list[Floats]:
    """The running time, or else each column of dates."""
    if rows.purposes.clock and rows.table is not None:
        return [rows.purposes.clock.moments(rows.table)]
    return [rows.by_column[at] for at in _dates(rows)]


def _dates(rows: Rows) -> list[int]:
    return [at for at, each in enumerate(rows.schema.columns) if each.kind == "date"]


def _scored_keys(rows: Rows) -> list[str]:
    labels = rows.columns_for("category", "code", "entity", "time", "key")
    return [rows.names[at] for at in dict.fromkeys(labels + _dates(rows))]


def _decidable(rows: Rows) -> list[str]:
    return [name for name in rows.names if rows.purposes.of.get(name) != "formula"]


def _repeats(rows: Rows, name: str) -> bool:
    values = rows.text(name)
    if values is None or (name,) == rows.purposes.key:
        return False
    return values.count() - values.drop_nulls().hash().n_unique() >= BELIEVED / 2


def _show(rows: Rows, name: str, cell: float) -> str:
    if name not in rows.names:
        return str(Levels.of(rows, name).written[int(cell)])
    return rows.show(rows.names.index(name), cell, 15)
