"""Learn the rules that a table's numbers follow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from oddrow.detectors.surprise.groupings import Grouping
from oddrow.detectors.surprise.relations import NEAR_EXACT, Relation, find_relations
from oddrow.detectors.surprise.rules import Rule, features_of, logged_columns, pack
from oddrow.detectors.surprise.tails import (
    USUAL_SHAPE,
    breach_surprise,
    fit_tails,
    fit_whole,
    most_breaches,
    widest_of_neighbours,
)
from oddrow.kernels.tails import BASE, FIELDS, SEEN, SHAPE, START, measure_checks
from oddrow.space.sampling import skim
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_each
from oddrow.table.schema import Schema

# Rules between columns are sought among this many columns, and from this many rows.
WIDEST = 200
SEARCH_ROWS = 4000
MOST_RELATIONS = 20
MOST_BOUNDS = 60
GROUP_TESTS = 600
MANY_COLUMNS = 200


class RuleSearch:
    """`cells` are in content order, so that any skim of them is a fair sample."""

    def __init__(self, cells: Floats, schema: Schema, scaling: Scaling, n_jobs: int | None) -> None:
        self.cells, self.schema, self.scaling, self.n_jobs = cells, schema, scaling, n_jobs
        self.numbers = np.flatnonzero(~schema.is_category & ~np.isnan(cells).all(axis=0))
        self.sample = skim(cells, SEARCH_ROWS)
        self.standard = scaling.apply(self.sample)
        self.usual_shape = self._usual_shape()
        self.floors = np.zeros(cells.shape[1])
        self.is_varied = np.zeros(cells.shape[1], bool)

    def find(self, groupings: tuple[Grouping, ...], codes: NDArray[np.uint8]) -> list[Rule]:
        by_grouping = np.ascontiguousarray(codes.T)
        closeness = self._closeness(groupings)

        def judge(column: int) -> list[Rule]:
            tried = np.argsort(-closeness[column], kind="stable")[
                : GROUP_TESTS // len(self.numbers)
            ]
            usable = [at for at in tried.tolist() if groupings[at].column != column]
            return self._column_rules(
                column, {at: (groupings[at], by_grouping[at]) for at in usable}
            )

        found = run_each(
            judge, self.numbers.tolist(), self.n_jobs if self.cells.size > 50_000 else 1
        )
        rules = self._share_budget([each[0] for each in found])
        rules += self._share_budget([rule for each in found for rule in each[1:]])
        varied = self.numbers[self.is_varied[self.numbers]]
        if len(varied) <= WIDEST:
            rules += self._share_budget(self._relation_rules(varied))
            rules += self._bound_rules(varied)
        return rules

    def _usual_shape(self) -> float:
        """Many columns together show how heavy tails are, better than any one of them can."""
        if len(self.numbers) < MANY_COLUMNS:
            return USUAL_SHAPE
        pooled = np.sort(skim(np.abs(self.standard[:, self.numbers]).ravel(), 100_000))
        tails = fit_whole(pooled[~np.isnan(pooled)], 1e-6)[0]
        return float(tails[0, 1, SEEN])

    def _closeness(self, groupings: tuple[Grouping, ...]) -> Floats:
        """How promising each grouping is for each column: categories first, then by correlation."""
        sources = [grouping.column for grouping in groupings]
        if len(self.numbers) * len(sources) <= GROUP_TESTS or len(self.numbers) > GROUP_TESTS:
            return np.zeros((self.cells.shape[1], len(sources)))
        clipped = np.nan_to_num(np.clip(self.standard, -3, 3))
        clipped = (clipped - clipped.mean(axis=0)) / (clipped.std(axis=0) + 1e-9)
        closeness = np.abs(clipped.T @ clipped[:, sources]) / len(clipped)
        return np.asarray(closeness + 0.5 * self.schema.is_category[sources])

    def _column_rules(
        self, column: int, groups: dict[int, tuple[Grouping, NDArray[np.uint8]]]
    ) -> list[Rule]:
        """The column's own rule, then one for each grouping in which some group is narrower."""
        terms = np.array([column]), 1 / self.scaling.unit[[column]], self.scaling.center[[column]]
        with np.errstate(over="ignore"):
            values = np.clip((self.cells[:, column] - terms[2]) * terms[1], -1e100, 1e100)
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        ordered = values[order]
        steps = np.diff(ordered)
        steps = steps[steps > 1e-9]
        # Rounded values move in steps, which no tail can be finer than.
        floor = max(0.4 * min(float(np.median(steps)), 2), 1e-6) if len(steps) else 1e-6
        self.floors[column], self.is_varied[column] = floor, len(steps) > 1
        rules = [Rule("column", *terms, *fit_whole(ordered, floor, self.usual_shape))]
        if len(self.numbers) >= MANY_COLUMNS:
            # Among so many columns, some tails look light by luck alone.
            shapes = rules[0].tails[..., SHAPE]
            np.maximum(shapes, 1.5 * self.usual_shape, out=shapes)
        for position, (grouping, codes) in groups.items() if self.is_varied[column] else ():
            tails, summaries = fit_tails(
                ordered, codes[order], len(grouping), rules[0].tails[0], floor
            )
            if not grouping.is_discrete:
                tails = widest_of_neighbours(tails)
            if np.isfinite(tails[:, :, START]).any():
                rules.append(Rule("group", *terms, tails, summaries, position))
        return rules

    def _share_budget(self, rules: list[Rule]) -> list[Rule]:
        """Turn counts of rows into surprises, sharing one allowance of false flags."""
        for rule in rules:
            sides = max(np.isfinite(rule.tails[:, :, START]).sum(), 1)
            rule.tails[:, :, BASE] += np.log10(len(self.cells) / (len(rules) * sides))
        return rules

    def _relation_rules(self, columns: Ints) -> list[Rule]:
        drafts = [
            *self._drafts(columns, self.standard[:, columns], _select(self.scaling, columns), False)
        ]
        values = self.sample[:, columns]
        is_number = np.array([self.schema.columns[at].kind == "number" for at in columns], bool)
        is_positive = (
            is_number & ((values <= 0).mean(axis=0) < 0.1) & ((values < 0).mean(axis=0) < 0.01)
        )
        if is_positive.sum() > 1:
            logs = np.log(np.where(values > 0, values, np.nan)[:, is_positive])
            scaling = Scaling.fit(logs)
            # Far from zero a logarithm is as good as linear, and would only repeat the above.
            if (scaling.unit > 0.05).sum() > 1:
                drafts += self._drafts(columns[is_positive], scaling.apply(logs), scaling, True)
        rules = [rule for rule, spread in drafts if not _is_outdone(rule, spread, drafts)]
        fitted = []
        for rule, ordered in zip(rules, self._sorted_sums(rules), strict=True):
            floor = self._floor(rule)
            tails, summaries = fit_whole(ordered, floor, usual_scale=floor)
            fitted.append(replace(rule, tails=tails, summaries=summaries))
        return fitted

    def _drafts(
        self, columns: Ints, standard: Floats, scaling: Scaling, in_logs: bool
    ) -> Iterator[tuple[Rule, float]]:
        relations: list[Relation] = (
            find_relations(standard, MOST_RELATIONS) if len(columns) > 1 else []
        )
        for relation in relations:
            part = _select(scaling, relation.terms)
            terms = (
                columns[relation.terms],
                relation.weights / part.unit,
                part.undo(relation.centers),
            )
            rule = Rule(
                "relation" if relation.spread < NEAR_EXACT else "trend",
                *terms,
                *_UNFITTED,
                in_logs=in_logs,
            )
            yield rule, relation.spread

    def _floor(self, rule: Rule) -> float:
        """A relation cannot hold more finely than its target is rounded."""
        target = rule.columns[0]
        rounding = self.floors[target] * self.scaling.unit[target] * rule.weights[0]
        return 1e-4 if rule.in_logs else float(np.clip(0.25 * rounding, 1e-4, 0.02))

    def _sorted_sums(self, rules: list[Rule]) -> list[Floats]:
        if not rules:
            return []
        sums = np.empty((len(rules), len(self.cells)))
        features = features_of(self.cells, logged_columns(rules))
        measure_checks(pack(rules, self.cells.shape[1]), features, sums)
        np.clip(sums, -1e100, 1e100, out=sums).sort()
        return [each[: np.count_nonzero(~np.isnan(each))] for each in sums]

    def _bound_rules(self, columns: Ints) -> list[Rule]:
        """Bounds that many rows come close to and next to none cross."""
        drafts, chances = [], []
        for terms, chance in [*self._signs(columns), *self._orders(columns)][:MOST_BOUNDS]:
            weights = np.array([1.0, -1.0])[: len(terms)] / self.scaling.unit[terms].max()
            centers = np.full(len(terms), self.scaling.center[terms[0]] if len(terms) > 1 else 0.0)
            drafts.append(Rule("bound", terms, weights, centers, *_UNFITTED))
            chances.append(chance)
        rules = []
        for rule, chance, sums in zip(drafts, chances, self._sorted_sums(drafts), strict=True):
            spread = np.subtract(*sums[[len(sums) * 9 // 10, len(sums) // 10]]) / 2.5
            crossing, near = np.searchsorted(sums, [-1e-9, 0.5 * spread + 1e-9])
            expected = min(near - crossing, chance * len(sums)) / len(rule.columns)
            surprise = float(breach_surprise(len(self.cells), crossing, expected))
            if crossing <= most_breaches(len(sums)) and surprise > 0:
                tails = np.array(
                    [[[1e-9, max(spread, 1e-6) / 2, 0.5, surprise, 0], [np.inf] * FIELDS]]
                )
                summaries = np.array(
                    [[len(sums), len(sums) - crossing, 0, sums[-1], sums[len(sums) // 2]]]
                )
                rules.append(replace(rule, tails=tails, summaries=summaries))
        return rules

    def _signs(self, columns: Ints) -> Iterator[tuple[Ints, float]]:
        is_near_zero = np.abs(self.scaling.center) / 6 < self.scaling.unit
        for column in columns[is_near_zero[columns]]:
            if (
                self.schema.columns[column].kind == "number"
                and (self.sample[:, column] < 0).mean() < 0.03
            ):
                yield np.array([column]), 1.0

    def _orders(self, columns: Ints) -> Iterator[tuple[Ints, float]]:
        """Pairs (whole, part), with the chance that values from unrelated rows would cross."""
        values = skim(self.sample, 500)[:, columns]
        shuffled = values[np.random.default_rng(0).permutation(len(values))]
        found = []
        for position, column in enumerate(columns):
            crossing = (values[:, [position]] < values).mean(axis=0)
            chance = (values[:, [position]] < shuffled).mean(axis=0)
            for other in np.flatnonzero((crossing < 0.03) & (chance > 0.02 + 5 * crossing)):
                if other != position:
                    found.append((np.array([column, columns[other]]), float(chance[other])))
        yield from sorted(found, key=lambda entry: -entry[1])


_UNFITTED = np.full((1, 2, FIELDS), np.inf), np.full((1, 5), np.nan)


def _select(scaling: Scaling, positions: Ints) -> Scaling:
    return Scaling(scaling.center[positions], scaling.unit[positions])


def _is_outdone(rule: Rule, spread: float, drafts: list[tuple[Rule, float]]) -> bool:
    """A straight line through a product, say, when the product itself was found."""
    return any(
        other_spread < spread / 3 and set(other.columns) <= set(rule.columns)
        for other, other_spread in drafts
    )
