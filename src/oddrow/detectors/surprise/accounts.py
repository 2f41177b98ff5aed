"""Say which of its tests a row failed: the cells to blame and what was expected of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.comparison import Condition, Remark
from oddrow.detectors.surprise.categories import Pairing, Rarity
from oddrow.detectors.surprise.groupings import Grouping
from oddrow.detectors.surprise.rules import Rule
from oddrow.detectors.surprise.wording import describe_link, describe_range, few_have
from oddrow.kernels.tails import HIGH, LOW, MEDIAN
from oddrow.support.arrays import Bools, Floats
from oddrow.table.schema import Schema

# How much each kind of test counts towards blame, the plainest kind first.
WEIGHTS = {"column": 2.0, "relation": 1.0, "group": 1.0, "bound": 1.0, "trend": 0.5}
# A relation counts as broken, and not merely strained, this far above the cut.
CLEAR_BREACH = 1.5


@dataclass
class Account:
    """One row's entries in a `Comparison`, filled in place.

    `strain` adds up the surprises of some rows over all rules.
    """

    schema: Schema
    groupings: tuple[Grouping, ...]
    is_sampled: bool
    is_whole: Bools
    strain: Callable[[Floats], Floats]
    cells: Floats
    codes: NDArray[np.uint8]
    blame: Floats
    typical: Floats
    low: Floats
    high: Floats

    def of_rules(self, rules: tuple[Rule, ...], surprises: Floats, cut: float) -> Remark:
        failed = [(rules[at], float(surprises[at])) for at in np.flatnonzero(surprises > 0)]
        bar = min(cut, surprises.max())
        suspicion, alone = self._suspicion(failed)
        enough = [each for each in failed if each[1] >= bar]
        relations = [each for each in enough if each[0].kind == "relation"]
        if relations:
            suspicion += self._relief([each for each, _ in relations])
        first = max((at for rule, _ in enough for at in rule.columns), key=lambda at: suspicion[at])
        own = [each for each in enough if first in each[0].columns]
        rule = min(own, key=lambda each: self._preference(each[0], first))[0]
        self._expect([each for each, surprise in failed if surprise > bar / 2])
        named = np.union1d(rule.columns, np.flatnonzero(alone > cut))
        self.blame[:] = 0
        self.blame[named] = 1 + np.minimum(suspicion[named] / suspicion[first], 1)
        self.blame[first] = 2.5
        if rule.kind == "group":
            self.blame[self.groupings[rule.grouping].column] = 0.8
        remark = self._remark(rule, first)
        if any(each.kind == "relation" and surprise > cut + CLEAR_BREACH for each, surprise in own):
            return replace(remark, kind="relation")
        if rule.kind == "relation":
            return replace(remark, kind="trend")
        support = [
            int(other)
            for each, surprise in zip(rules, surprises, strict=True)
            if each.kind == "relation" and first in each.columns and surprise < bar / 2
            if np.ptp(self._range(each, first))
            < abs(self.cells[first] - self._range(rule, first)[1]) / 2
            for other in each.columns
            if other != first and alone[other] > bar / 2
        ]
        return replace(remark, support=tuple(dict.fromkeys(support)))

    def _relief(self, broken: list[Rule]) -> Floats:
        """For each column: how much better the row is once that cell is made to fit a relation."""
        trials = [
            (column, self._range(rule, column)[1]) for rule in broken[:4] for column in rule.columns
        ]
        mended = np.tile(self.cells, (len(trials), 1))
        for row, (column, value) in zip(mended, trials, strict=True):
            row[column] = np.round(value) if self.is_whole[column] else value
        left, relief = np.log1p(self.strain(mended)), np.zeros(len(self.cells))
        np.maximum.at(relief, [column for column, _ in trials], 2 * (left.max() - left))
        return relief

    def _suspicion(self, failed: list[tuple[Rule, float]]) -> tuple[Floats, Floats]:
        """How suspect each cell is, and how surprising in its column alone.

        A wrong cell upsets every test that it takes part in, and its partners only some.
        """
        suspicion = 0.5 * self.blame / max(self.blame.max(), 1e-300)
        worst = {kind: np.zeros(len(self.cells)) for kind in WEIGHTS}
        for rule, surprise in failed:
            worst[rule.kind][rule.columns] = np.maximum(worst[rule.kind][rule.columns], surprise)
            suspicion[rule.columns] += 0.3 * np.log1p(surprise) / len(rule.columns)
        for kind, weight in WEIGHTS.items():
            suspicion += weight * np.log1p(worst[kind])
        return suspicion, worst["column"]

    def of_pairing(self, pairing: Pairing) -> Remark:
        mine, theirs, counts = pairing.first, pairing.second, pairing.counts
        own, other = int(self.codes[mine]), int(self.codes[theirs])
        # Blame first the column that the other predicts better.
        if counts[:, other].max() * counts[own].sum() < counts[own].max() * counts[:, other].sum():
            mine, theirs, counts, own, other = theirs, mine, counts.T, other, own
        blamed, given = self.groupings[mine], self.groupings[theirs]
        usual = int(counts[:, other].argmax())
        self.blame[:] = 0
        self.blame[[blamed.column, given.column]] = 1, 0.9
        for entry in (self.low, self.typical, self.high):
            entry[blamed.column] = blamed.lows[usual]
        rows = f"{counts[:, other].sum():,} {self._rows} with {given.describe(other, self.schema)}"
        most = (
            f"{counts[usual, other]:,} have {self.schema.show(blamed.column, blamed.lows[usual])}"
        )
        text = f"of the {rows}, {most} and {few_have(counts[own, other])} this"
        return Remark(text, "pair", (given.condition(other),))

    def of_rarity(self, rarity: Rarity) -> Remark:
        self.blame[:] = 0
        self.blame[rarity.column] = 1
        count = rarity.counts[min(int(self.cells[rarity.column]), len(rarity.counts) - 1)]
        return Remark(f"of {rarity.counts.sum():,} rows, {few_have(count)} this", "rare")

    @property
    def _rows(self) -> str:
        return "sampled rows" if self.is_sampled else "rows"

    def _summary(self, rule: Rule) -> Floats:
        return np.asarray(rule.summaries[self.codes[rule.grouping]])

    def _range(self, rule: Rule, column: int) -> Floats:
        """The lowest, usual and highest value that a rule expects of one of its cells."""
        term = int(np.flatnonzero(rule.columns == column)[0])
        return np.sort(rule.solve(self.cells, term, self._summary(rule)[[LOW, MEDIAN, HIGH]]))

    def _expect(self, rules: list[Rule]) -> None:
        """Each cell is expected in the narrowest range that a failed rule gives it."""
        widths = np.full(len(self.cells), np.inf)
        for rule in rules:
            for column in rule.columns:
                low, typical, high = self._range(rule, column).tolist()
                if np.isfinite([low, high]).all() and high - low < widths[column]:
                    widths[column] = high - low
                    self.low[column], self.typical[column], self.high[column] = low, typical, high

    def _remark(self, rule: Rule, column: int) -> Remark:
        ends, rows, summary = self._range(rule, column), self._rows, self._summary(rule)
        if rule.kind == "trend" and self.cells[column] >= 0 and ends[1] > 0:
            ends = ends.clip(0)
        if rule.kind != "column":
            self.low[column], self.typical[column], self.high[column] = ends
        if rule.kind not in ("column", "group"):
            return Remark(
                describe_link(rule, column, self.cells, ends, rows, self.schema), rule.kind
            )
        peers: tuple[Condition, ...] = ()
        if rule.kind == "group":
            grouping, group = self.groupings[rule.grouping], int(self.codes[rule.grouping])
            rows += f" with {grouping.describe(group, self.schema)}"
            peers = (grouping.condition(group),)
        return Remark(
            describe_range(column, self.cells, ends, summary, rows, self.schema), rule.kind, peers
        )

    def _preference(self, rule: Rule, column: int) -> tuple[int, bool, float]:
        """Of the tests that are each enough for a flag, the plainest and tightest is the reason."""
        is_sign = rule.kind == "bound" and len(rule.columns) == 1
        is_by_range = rule.kind == "group" and not self.groupings[rule.grouping].is_discrete
        low, _, high = self._range(rule, column).tolist()
        return -1 if is_sign else list(WEIGHTS).index(rule.kind), is_by_range, high - low
