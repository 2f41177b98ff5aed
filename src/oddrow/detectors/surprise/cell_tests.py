"""All the tests of single cells against their column, their group and the rest of their row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.comparison import Remark
from oddrow.detectors.surprise.accounts import Account
from oddrow.detectors.surprise.categories import Pairing, Rarity, find_pairings
from oddrow.detectors.surprise.extremes import Extremes
from oddrow.detectors.surprise.groupings import Grouping, group_codes
from oddrow.detectors.surprise.rule_search import WIDEST, RuleSearch
from oddrow.detectors.surprise.rules import Rule, features_of, logged_columns, pack
from oddrow.kernels.tails import Checks, judge_checks
from oddrow.space.sampling import skim
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.table.schema import Schema


@dataclass(frozen=True)
class CellTests:
    width: int
    is_sampled: bool
    is_whole: Bools
    groupings: tuple[Grouping, ...]
    rules: tuple[Rule, ...]
    pairings: tuple[Pairing, ...]
    rarities: tuple[Rarity, ...]
    extremes: Extremes | None

    @classmethod
    def fit(cls, cells: Floats, sample: Floats, schema: Schema, n_jobs: int | None) -> "CellTests":
        width, is_category = cells.shape[1], schema.is_category
        groupings = []
        for column in (
            range(width) if width <= WIDEST else np.flatnonzero(is_category)[:WIDEST].tolist()
        ):
            ordered = np.sort(sample[:, column])
            groupings.append(Grouping.fit(column, ordered[~np.isnan(ordered)], is_category[column]))
        kept = tuple(grouping for grouping in groupings if grouping is not None)
        codes = group_codes(kept, sample)
        rules = RuleSearch(sample, schema, Scaling.fit(sample), n_jobs).find(kept, codes)
        rarities = tuple(
            Rarity.fit(column, cells[:, column], schema.levels[column])
            for column in np.flatnonzero(is_category).tolist()
        )
        is_whole = np.count_nonzero(skim(sample, 500) % 1 > 0, axis=0) == 0
        alone = tuple(rule for rule in rules if rule.kind == "column")
        extremes = Extremes.fit(alone, sample) if len(alone) > 1 else None
        is_sampled = len(sample) < len(cells)
        return cls(
            width,
            is_sampled,
            is_whole,
            kept,
            tuple(rules),
            find_pairings(kept, codes),
            rarities,
            extremes,
        )

    def surprises(self, cells: Floats) -> Floats:
        """Each row's largest surprise, (rows, 2): the second column is within ranges of numbers."""
        codes = group_codes(self.groupings, cells)
        is_range = np.array([not grouping.is_discrete for grouping in self.groupings] + [False])
        largest = self._judge_rules(
            cells, codes, 2, is_range[[rule.grouping for rule in self.rules]]
        )
        others = [self.extremes.surprise(cells)] if self.extremes else []
        for each in self._judge_categories(cells, codes) + others:
            np.maximum(largest[:, 0], each, out=largest[:, 0])
        return largest

    def account_for(
        self, cells: Floats, schema: Schema, remote: Floats, cut: float, entries: tuple[Floats, ...]
    ) -> list[Remark | None]:
        """Rewrite the blame and ranges in `entries` for the rows that a cell's test explains.

        That is so where the test is enough for a flag, or nearly as strong as the row's remoteness.
        """
        codes = group_codes(self.groupings, cells)
        by_rule = self._by_rule(cells, codes)
        by_category = np.column_stack([*self._judge_categories(cells, codes), np.zeros(len(cells))])
        remote = np.maximum(remote, self.extremes.surprise(cells)) if self.extremes else remote
        tests = self.rarities + self.pairings
        remarks: list[Remark | None] = []
        for row in range(len(cells)):
            own = (entry[row] for entry in entries)
            account = Account(
                schema,
                self.groupings,
                self.is_sampled,
                self.is_whole,
                self._strain,
                cells[row],
                codes[row],
                *own,
            )
            best_rule, best_category = by_rule[row].max(), by_category[row].max()
            if max(best_rule, best_category) <= min(cut, max(remote[row] - 1, remote[row] * 0.7)):
                remarks.append(None)
            elif (
                best_rule > best_category
                and by_category[row, : len(self.rarities)].max(initial=0) < cut
            ):
                remarks.append(account.of_rules(self.rules, by_rule[row], cut))
            else:
                test = tests[by_category[row].argmax()]
                remarks.append(
                    account.of_rarity(test)
                    if isinstance(test, Rarity)
                    else account.of_pairing(test)
                )
        return remarks

    def _strain(self, cells: Floats) -> Floats:
        return np.asarray(self._by_rule(cells, group_codes(self.groupings, cells)).sum(axis=1))

    @cached_property
    def _packed(self) -> tuple[Checks, Ints]:
        return pack(self.rules, self.width), logged_columns(self.rules)

    def _judge_rules(
        self, cells: Floats, codes: NDArray[np.uint8], width: int, slots: Bools | Ints
    ) -> Floats:
        surprises = np.zeros((len(cells), width))
        if self.rules:
            checks, logged = self._packed
            judge_checks(
                checks, features_of(cells, logged), codes, slots.astype(np.int64), surprises
            )
        return surprises

    def _by_rule(self, cells: Floats, codes: NDArray[np.uint8]) -> Floats:
        count = len(self.rules)
        return self._judge_rules(cells, codes, max(count, 1), np.arange(count))

    def _judge_categories(self, cells: Floats, codes: NDArray[np.uint8]) -> list[Floats]:
        alone = [rarity.surprise(cells) for rarity in self.rarities]
        return alone + [pairing.surprise(codes) for pairing in self.pairings]
