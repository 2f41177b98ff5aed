"""A category or code that its row's numbers rule out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from oddrow.checks.bands.tree import BandTree, Grower
from oddrow.checks.base import Check, Counts
from oddrow.checks.evidence import Evidence, Peers, Suspect, Witness
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import CERTAIN, most_breaches, surprise_cut
from oddrow.checks.wording import listed, within
from oddrow.support.arrays import Bools, Floats, Ints

FEWEST_ROWS, SEARCHED_ROWS = 40, 10_000
MOST_LABELS, MOST_PREDICTORS, TREES_PER_LABEL = 40, 60, 3
# A label of more levels is a key, which is `Dependency`'s; a level of fewer rows, `RareCategory`'s.
MOST_LEVELS, ROWS_PER_LEVEL = 30, 5
# The numbers decide a label if they leave at most this share of the rows open.
MOST_MIXED = 0.1
# Chance would break a rule so many times as often as it is broken, if it is believed or proven.
BELIEVED, PROVEN = 25, 100
# An outcome of two kinds, such as died or not, has true exceptions however well it is foretold.
PROVEN_FOR_TWO = 1000
# The bands of a sharp rule hold this share of all rows.
SHARP_SHARE = 0.95
# A leaf sets a standard if so many rows agree for one that does not, or for each of several.
MAJORITY, CROWD_MAJORITY = 3, 30
# Where a number may as well be the wrong cell, the label is named first.
LABEL_WEIGHT = 1.2


@dataclass(frozen=True)
class Bands(Check):
    trees: tuple[BandTree, ...]
    rows: int

    name = "band"
    gives_way_to = ("batch", "drift")

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        labels = study.rows.columns_for("category", "code")[:MOST_LABELS]
        numbers = study.rows.columns_for("measurement", "count", "code", "angle", "formula", "time")
        numbers = [at for at in numbers if study.schema.columns[at].kind != "text"]
        if len(study.sampled) < FEWEST_ROWS or not labels or not numbers:
            return None
        searched = study.rows.cells_of(study.rng().permutation(study.sampled)[:SEARCHED_ROWS])
        grower, trees = Grower(searched, numbers[:MOST_PREDICTORS]), []
        for column in labels:
            levels, counts = np.unique(searched.ordered(column), return_counts=True)
            if 1 < len(levels := levels[counts >= ROWS_PER_LEVEL]) <= MOST_LEVELS:
                grown = grower.trees(column, levels, TREES_PER_LABEL)
                kept = (tree for tree, mixed in grown if mixed <= MOST_MIXED)
                trees += [replace(tree, counts=tree.count(study.rows)) for tree in kept]
        believed = tuple(tree for tree in trees if _strength(tree) >= BELIEVED)
        return cls(believed, study.population) if believed else None

    def count(self, rows: Rows) -> Counts:
        return {at: tree.count(rows) for at, tree in enumerate(self.trees)}

    def recounted(self, counts: Counts) -> Self:
        trees = (replace(tree, counts=counts[at]) for at, tree in enumerate(self.trees))
        return replace(self, trees=tuple(tree for tree in trees if _strength(tree) >= BELIEVED))

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for tree, is_breach in self._breaches(rows):
            surprise[is_breach] = np.maximum(surprise[is_breach], self._level(tree))
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        broken: dict[tuple[int, int], list[tuple[BandTree, int]]] = defaultdict(list)
        for tree, is_breach in self._breaches(few):
            for at in np.flatnonzero(is_breach).tolist():
                broken[int(wanted[at]), tree.column].append((tree, int(tree.compare(few)[0][at])))
        for (row, _), leaves in broken.items():
            yield self._evidence(rows, row, leaves)

    def _breaches(self, rows: Rows) -> Iterator[tuple[BandTree, Bools]]:
        """A label that one tree rules out is let be where another predicts it."""
        predicted: dict[int, Bools] = defaultdict(lambda: np.zeros(len(rows), bool))
        for tree in self.trees:
            leaves, agrees, _ = tree.compare(rows)
            predicted[tree.column] |= agrees & _sets_standard(tree)[leaves]
        for tree in self.trees:
            leaves, _, strays = tree.compare(rows)
            yield tree, strays & _sets_standard(tree)[leaves] & ~predicted[tree.column]

    def _level(self, tree: BandTree) -> float:
        excess = min(np.log10(1 + _strength(tree) / BELIEVED), CERTAIN - 1)
        return surprise_cut(self.rows) + float(excess)

    def _evidence(self, rows: Rows, row: int, leaves: list[tuple[BandTree, int]]) -> Evidence:
        tree, leaf = max(leaves, key=lambda each: (_strength(each[0]), each[0].counts[1, each[1]]))
        conditions, name = tree.conditions(leaf), rows.names[tree.column]
        size, agreeing, _ = tree.counts[:, leaf].tolist()
        label, own = (
            rows.show(tree.column, each)
            for each in (tree.labels[leaf], rows.cells[row, tree.column])
        )
        most = f"all {size:,}" if size == agreeing else f"{agreeing:,} of the {size:,}"
        peers = f"{most} rows with {listed([within(rows, *each) for each in conditions])}"
        numbers = tuple(rows.names[each.column] for each in conditions)
        suspects = [Suspect(name, f"{peers} have {label}", None, label, LABEL_WEIGHT)]
        if not _is_corroborated(leaves):
            text = f"{peers} have {name} = {label}, not {own}"
            suspects += [Suspect(number, text) for number in numbers]
        # Rows of any kind can pile up at one value, as at zero or at the end of a study.
        is_range = conditions[-1].low < conditions[-1].high
        is_sharp = len(tree.nodes) == 1 and tree.counts[0].sum() >= SHARP_SHARE * self.rows
        is_proven = _is_corroborated(leaves) or (
            is_range and is_sharp and _strength(tree) >= PROVEN
        )
        is_proven &= len(np.unique(tree.labels)) > 2 or _strength(tree) >= PROVEN_FOR_TWO
        return Evidence(
            row,
            self.name,
            self._level(tree),
            f"at odds with {listed(list(numbers))}",
            tuple(suspects),
            Witness.RULE if is_proven and tree.counts[2].sum() <= 1 else None,
            numbers,
            tuple(Peers.of(rows.schema, *each) for each in conditions),
        )


def _strength(tree: BandTree) -> float:
    """How many times as often chance would put a row in the wrong leaf."""
    _, agreeing, strays = tree.counts
    if strays.sum() > most_breaches(agreeing.sum()):
        return 0.0
    alike = np.unique(tree.labels, return_inverse=True)[1]
    shares = np.bincount(alike, agreeing)[alike] / max(agreeing.sum(), 1)
    return float(np.maximum(agreeing - 1, 0) @ (1 - shares) / max(strays.sum(), 1))


def _sets_standard(tree: BandTree) -> Bools:
    _, agreeing, strays = tree.counts
    return np.asarray(agreeing >= np.where(strays > 1, CROWD_MAJORITY * strays, MAJORITY))


def _is_corroborated(leaves: list[tuple[BandTree, int]]) -> bool:
    """Whether two trees that share no number give one label, which clears each number."""
    return any(
        first.labels[at] == second.labels[other] and not first.predictors & second.predictors
        for (first, at), (second, other) in combinations(leaves, 2)
    )
