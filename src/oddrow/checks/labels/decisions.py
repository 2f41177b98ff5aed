"""The search for columns of which one decides another, and what each key value decides."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oddrow.checks.labels.levels import GAP, Levels, positions_in
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import most_breaches
from oddrow.space.sampling import skim
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import require_shape

SEARCHED_ROWS, SEARCHED_PAIRS, MOST_KEYS, MOST_COLUMNS = 20_000, 2000, 60, 200
MOST_RULES, MOST_RULE_CELLS = 300, 10_000_000
# A rule is believed if chance would break it this many times as often as it is broken.
BELIEVED = 40
# With fewer values, a column is a set of answers, and one of its rare meetings is `RarePair`'s.
FEWEST_GROUPS = 5
LAST_BITS = 1e-9
# Breaches are scattered if they touch this share of the groups that they would touch at random.
SCATTERED = 0.7
# A third column explains several breaches if this share of them has one value there, which few
# other rows have.
EXPLAINED, FEWEST_EXPLAINED = 0.7, 3


@dataclass(frozen=True)
class Determination:
    """Of the `counts[0, g]` rows whose `key` is `keys[g]`, `counts[1, g]` have `values[g]` in
    `column`, and no other value is commoner.
    """

    key: str
    column: str
    keys: Floats
    values: Floats
    counts: Ints

    @classmethod
    def fit(cls, rows: Rows, key: str, column: str) -> "Determination":
        keys = rows.remember(("keys", key), lambda: _repeated(cells_of(rows, key)))
        draft = cls(key, column, keys, np.full(len(keys), np.nan), np.empty((2, 0), np.int64))
        groups, cells = draft.groups(rows), cells_of(rows, column)
        is_used = (groups != GAP) & ~np.isnan(cells)
        groups, cells = groups[is_used], cells[is_used]
        draft.values[groups] = cells
        is_mixed = np.zeros(len(keys), bool)
        is_mixed[groups[draft.values[groups] != cells]] = True
        if (mixed := is_mixed[groups]).any():
            values, codes = np.unique(cells[mixed], return_inverse=True)
            pairs, counts = np.unique(groups[mixed] * len(values) + codes, return_counts=True)
            pairs = pairs[np.argsort(-counts, kind="stable")]
            owners, firsts = np.unique(pairs // len(values), return_index=True)
            draft.values[owners] = values[pairs[firsts] % len(values)]
        return replace(draft, counts=draft.count(rows))

    def groups(self, rows: Rows) -> Ints:
        return rows.remember(
            ("keyed", self.key, id(self.keys)),
            lambda: positions_in(self.keys, cells_of(rows, self.key)),
        )

    def members(self, rows: Rows, group: int) -> Ints:
        """The rows of one group. Many flags must not each cost a pass over the table."""

        def by_group() -> tuple[Ints, Ints]:
            order = np.argsort(self.groups(rows), kind="stable")
            return order, np.searchsorted(self.groups(rows)[order], np.arange(len(self.keys) + 1))

        order, starts = rows.remember(("members", self.key, id(self.keys)), by_group)
        return order[starts[group] : starts[group + 1]]

    def compare(self, rows: Rows) -> tuple[Bools, Bools]:
        """The rows that the rule speaks of, and those of them that keep it."""
        cells, decided = (
            cells_of(rows, self.column),
            np.append(self.values, np.nan)[self.groups(rows)],
        )
        with np.errstate(over="ignore"):
            difference = np.abs(cells - decided)
        return ~np.isnan(difference), difference <= LAST_BITS * np.abs(decided)

    def count(self, rows: Rows) -> Ints:
        groups = self.groups(rows)
        return np.array(
            [np.bincount(groups[each], minlength=len(self.keys)) for each in self.compare(rows)]
        )

    @cached_property
    def breaches(self) -> int:
        return int(self.counts[0].sum() - self.counts[1].sum())

    @cached_property
    def scattered(self) -> Floats:
        """The breaches that each group would have, if they fell on rows at random."""
        return np.asarray(self.counts[0] * self.breaches / max(self.counts[0].sum(), 1))

    @cached_property
    def is_exact(self) -> bool:
        """Slips are scattered over the groups, while real exceptions come in crowds."""
        touched = np.count_nonzero(self.counts[0] > self.counts[1])
        return bool(touched >= SCATTERED * -np.expm1(-self.scattered).sum())

    @cached_property
    def shares(self) -> Floats:
        """For each group, the share of the rows that have its value."""
        _, alike = np.unique(self.values, return_inverse=True)
        return np.bincount(alike, self.counts[0])[alike] / max(self.counts[0].sum(), 1)

    @cached_property
    def strength(self) -> float:
        """How many times as often chance would break the rule."""
        if np.count_nonzero(self.counts[0] > 1) < FEWEST_GROUPS:
            return 0.0
        return float(np.maximum(self.counts[0] - 1, 0) @ (1 - self.shares)) / max(self.breaches, 1)

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.keys),), self.keys, self.values)
        require_shape((2, len(self.keys)), self.counts)


def cells_of(rows: Rows, name: str) -> Floats:
    """A scored column's cells. Any other's are numbered afresh for these rows."""
    if name in rows.names:
        return np.asarray(rows.by_column[rows.names.index(name)])
    codes = Levels.of(rows, name).codes
    return rows.remember(("numbered", name), lambda: np.where(codes == GAP, np.nan, codes))


def _repeated(cells: Floats) -> Floats:
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    return values[counts > 1]


def find_decisions(study: Study, keys: list[str], columns: list[str]) -> list[Determination]:
    """Pairs of rows that share a key seldom differ in a column that it decides."""
    keys, columns = keys[:MOST_KEYS], columns[:MOST_COLUMNS]
    if not keys or not columns or len(study.rows) < BELIEVED:
        return []
    picked = study.rng().permutation(study.sampled)[:SEARCHED_ROWS]
    cells = np.stack([cells_of(study.rows, name)[picked] for name in columns], axis=1)
    by_chance = _differing(cells[:SEARCHED_PAIRS][:-1], cells[:SEARCHED_PAIRS][1:])
    # One date mostly equals another, as when most orders ship on their day. That decides nothing.
    dates = {each.name for each in study.schema.columns if each.kind == "date"}
    candidates = []
    for key in keys:
        labels = cells_of(study.rows, key)[picked]
        order = np.argsort(labels, kind="stable")
        firsts = np.flatnonzero(labels[order[1:]] == labels[order[:-1]])
        if len(np.unique(labels[order[firsts]])) < FEWEST_GROUPS:
            continue
        firsts = skim(firsts, SEARCHED_PAIRS)
        differing = _differing(cells[order[firsts]], cells[order[firsts + 1]])
        # One breach spoils two pairs, and the sample may hold more than its share of them.
        passing = np.flatnonzero(differing * BELIEVED / 4 < by_chance)
        candidates += [
            (-by_chance[at], key, columns[at])
            for at in passing
            if columns[at] != key and not {key, columns[at]} <= dates
        ]
    most = int(np.clip(MOST_RULE_CELLS // len(study.rows), 20, MOST_RULES))
    fitted = (
        Determination.fit(study.rows, key, column) for _, key, column in sorted(candidates)[:most]
    )
    strong = (each for each in fitted if each.strength >= BELIEVED / 2)
    return [each for each in strong if not _has_exceptions(each, study.rows)]


def _has_exceptions(decision: Determination, rows: Rows) -> bool:
    """Whether its breaches are too many or too alike to be slips, as those of one branch are."""
    if decision.breaches < FEWEST_EXPLAINED:
        return False
    if not decision.is_exact and decision.breaches > most_breaches(len(rows)):
        return True
    is_judged, agrees = decision.compare(rows)
    for column in rows.columns_for("category", "code", "entity")[:MOST_KEYS]:
        cells = rows.by_column[column]
        values, counts = np.unique(cells[is_judged & ~agrees], return_counts=True)
        if (
            rows.names[column] not in (decision.key, decision.column)
            and counts.max() >= EXPLAINED * decision.breaches
            and 0 < np.count_nonzero(cells == values[counts.argmax()]) <= 2 * counts.max()
        ):
            return True
    return False


def _differing(some: Floats, others: Floats) -> Floats:
    """By column, the share of the filled pairs that differ; NaN if there is none."""
    with np.errstate(over="ignore", invalid="ignore"):
        differences = np.abs(some - others)
        filled = (~np.isnan(differences)).sum(axis=0)
        return np.asarray((differences > LAST_BITS * np.abs(some)).sum(axis=0) / filled)
