"""Find the columns that are formulas of others: propose loosely, then verify to the last digit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrow.checks.numbers.regression import fit_relations
from oddrow.checks.purposes.formula import BREACH, Form, Formula
from oddrow.checks.purposes.vocabulary import names_a_rate
from oddrow.checks.rows import Rows
from oddrow.checks.surprise import most_breaches
from oddrow.space.precision import Precision
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats

SEARCH_ROWS, PROBE_ROWS = 1000, 16
# All pairs of factors are tried in tables of up to this many columns of numbers.
WIDEST_PROBED = 40
# A proposal may leave this share of its result's spread; so may rounding, in a formula that counts.
LOOSEST = 0.06
FEWEST_ROWS = 8
# Misfits that rounding spreads evenly from 0 to 1 are typically 0.25 from their median.
ROUNDING_SCATTER = 0.12
FITTED_SLACK = 0.002
POWERS = np.array([1, 2, 3, 0.5, -1])
# A discount or a tax, in percent or as a share.
RATES = (-0.01, 0.01, -1.0, 1.0)
# Rounding to the cent moves few amounts by more than this share.
RATE_FIT = 0.005
LOG_WEIGHTS = (1.0, 1 / math.log(10), 1 / math.log(2))


class Proposal(NamedTuple):
    """`weights @ columns`, or the product of those powers, is about constant.

    With a `rate`, the first column is the result and the last a discount or surcharge.
    """

    form: Form
    columns: tuple[int, ...]
    weights: tuple[float, ...]
    rate: float = 0.0


def find_formulas(sample: Rows, columns: list[int], flags: list[int]) -> tuple[Formula, ...]:
    """Among `columns` of numbers and dates. `flags` hold 0 and 1, and may be factors or parts."""
    if len(columns) < 2 or len(sample) < FEWEST_ROWS:
        return ()
    search = _FormulaSearch(sample.skim(SEARCH_ROWS), columns, flags)
    found: list[Formula] = []
    times = sample.columns_for("time")
    sources: dict[int, set[int]] = {}
    # A product with its discount comes before the same without, which many rows also follow.
    proposals = sorted(search.proposals(), key=lambda each: (not each.rate, len(each.columns)))
    for proposal in proposals:
        if any({*each.columns} <= {*proposal.columns} for each in found):
            continue
        used = {source for at in proposal.columns for source in sources.get(at, ())}
        free = [at for at in proposal.columns if at not in (*sources, *used, *flags, *times)]
        formula = search.best_reading(proposal, free)
        # A time may be added or taken away. Anything else that follows it closely is a trend.
        if formula and {*times} & {*formula.columns} and not _is_plain_sum(formula):
            continue
        if formula and (formula := _verified(formula, sample)):
            found.append(formula)
            result, *inputs = formula.columns
            sources[result] = {*inputs, *used}
            for each in sources.values():
                each |= sources[result] if result in each else set()
    return tuple(found)


@dataclass(frozen=True)
class _FormulaSearch:
    rows: Rows
    columns: list[int]
    flags: list[int]

    @cached_property
    def numbers(self) -> list[int]:
        return [at for at in self.columns if self.rows.schema.columns[at].kind == "number"]

    def precision(self, column: int) -> Precision:
        if self.rows.schema.columns[column].kind != "number":
            return Precision(0 if (self.rows.ordered(column) % 1 == 0).all() else 5, 15)
        values = self.rows.by_column[column]
        return self.rows.remember(("precision", column), lambda: Precision.of(values[:200]))

    def proposals(self) -> Iterator[Proposal]:
        if len(self.numbers) + len(self.flags) <= WIDEST_PROBED:
            with np.errstate(all="ignore"):
                probed = [each for column in self.numbers for each in self._probe(column)]
            yield from probed
        for relation in fit_relations(self.rows, self.columns + self.flags, LOOSEST):
            form: Form = "product" if relation.in_logs else "sum"
            yield Proposal(form, relation.columns, relation.weights)

    def _probe(self, column: int) -> Iterator[Proposal]:
        """Powers, logarithms and products that move in step with a column over a few rows.

        Unlike a regression, this copes with zeros, gaps and very few rows.
        """
        own = self.rows.by_column[column]
        _, distinct = np.unique(np.where(np.abs(own) > 0, own, 0), return_index=True)
        distinct = np.sort(distinct[np.abs(own[distinct]) > 0])
        others = [at for at in self.numbers + self.flags if at != column]
        if len(distinct) < FEWEST_ROWS // 2 or not others:
            return
        cells = skim(self.rows.cells[distinct], PROBE_ROWS)
        logs = np.diff(np.log(np.abs(cells)), axis=0)
        steps, factors = logs[:, column], logs[:, others]
        powers = _in_step(steps, factors[:, :, None] * POWERS)
        for other, power in np.argwhere(powers).tolist():
            yield Proposal("product", (column, others[other]), (-1, POWERS[power].item()))
        products = np.triu(_in_step(steps, factors[:, :, None] + factors[:, None, :]), 1)
        for first, second in np.argwhere(products)[:PROBE_ROWS].tolist():
            yield Proposal("product", (column, others[first], others[second]), (-1, 1, 1))
        yield from self._probe_rates(column, others, cells)
        shifted = np.diff(np.log(cells[:, others, None] + [0, 1]), axis=0)
        logged = _in_step(np.diff(cells[:, column]), shifted[..., None] * LOG_WEIGHTS).any(axis=1)
        for other, base in np.argwhere(logged).tolist():
            yield Proposal("log", (column, others[other]), (-1, LOG_WEIGHTS[base]))

    def _probe_rates(self, column: int, others: list[int], cells: Floats) -> Iterator[Proposal]:
        """One or two factors that give a column exactly, once a rate is added or taken off."""
        logs = np.log(np.abs(cells))
        for share in (at for at in others if names_a_rate(self.rows.names[at])):
            rest = [at for at in others if at != share]
            factors = np.column_stack([logs[:, rest], np.zeros(len(cells))])
            products = factors[:, :, None] + factors[:, None, :]
            for rate in RATES:
                before = logs[:, column] - np.log(1 + rate * cells[:, share])
                is_near = np.abs(products - before[:, None, None]) < RATE_FIT
                for pair in np.argwhere(np.triu(is_near.mean(axis=0) > 0.6, 1)).tolist():
                    inputs = (*(rest[at] for at in pair if at < len(rest)), share)
                    yield Proposal("product", (column, *inputs), (-1, *[1] * len(inputs)), rate)

    def best_reading(self, proposal: Proposal, results: list[int]) -> Formula | None:
        """The proposal as a formula for whichever of the `results` looks most like its result."""
        if proposal.rate:
            return self._with_rate(proposal) if proposal.columns[0] in results else None
        if len(results) > 3:
            # Of many parts, the total is the one whose sign differs.
            signs = np.sign(proposal.weights)
            alone = [at for at in results if (signs == signs[proposal.columns.index(at)]).sum() < 2]
            results = alone or results[-1:]
        found = [
            formula
            for result in results
            if proposal.form != "log" or result == proposal.columns[0]
            if (formula := self._fit(proposal, proposal.columns.index(result)))
        ]
        return max(found, key=self._plausibility, default=None)

    def _with_rate(self, proposal: Proposal) -> Formula | None:
        """Only if the rate mends more rows than it leaves broken."""
        _, columns, weights, rate = proposal
        precisions = tuple(map(self.precision, columns))
        rated = Formula("product", columns, weights[1:], 1.0, precisions, rate=rate)
        plain = Formula("product", columns[:-1], weights[1:-1], 1.0, precisions[:-1])
        unmended = (plain.misfit(self.rows.by_column[list(plain.columns)]) > BREACH).sum()
        formula = _verified(rated, self.rows)
        return formula if formula and unmended > 2 * formula.breaches else None

    def _plausibility(self, formula: Formula) -> tuple[int, ...]:
        kind = self.rows.schema.columns[formula.columns[0]].kind
        is_plain = min(formula.weights) > 0
        # A result was rounded, and shows it; an input that is solved for comes out too well.
        misfits = formula.misfit(self.rows.by_column[list(formula.columns)])
        is_rounded = _median(np.abs(misfits - _median(misfits))) > ROUNDING_SCATTER
        looks = kind == "number", formula.has_exact_inputs, not formula.slack
        return *looks, formula.precisions[0].is_computed, is_rounded, is_plain, formula.columns[0]

    @np.errstate(all="ignore")
    def _fit(self, proposal: Proposal, result: int) -> Formula | None:
        order = [result, *(at for at in np.argsort(proposal.columns).tolist() if at != result)]
        columns = tuple(proposal.columns[at] for at in order)
        weights = np.array(proposal.weights)[order[1:]] / -proposal.weights[result]
        precisions = tuple(map(self.precision, columns))
        draft = Formula(proposal.form, columns, (*weights.tolist(),), 0.0, precisions)
        for each in self._variants(draft):
            if formula := _verified(self._completed(each), self.rows):
                return formula
        return None

    def _variants(self, draft: Formula) -> Iterator[Formula]:
        """With round weights and constants first, and then with those that were fitted."""
        if draft.form == "log":
            yield from (draft, replace(draft, constant=1.0))
            return
        values = self.rows.by_column[list(draft.columns)]
        if draft.form == "product":
            powers = tuple(round(2 * each) / 2 for each in draft.weights)
            draft = replace(draft, weights=powers, constant=1.0)
            ratios = values[0] / draft.solve(values)
            factor = _median(ratios[ratios != 0])
            if factor and all(powers):
                yield replace(draft, constant=_round(factor))
                yield replace(draft, constant=factor, slack=FITTED_SLACK)
            return
        rounded = replace(draft, weights=tuple(map(_round, draft.weights)))
        for each in (rounded, replace(draft, slack=FITTED_SLACK)):
            offset = _median(values[0] - each.solve(values))
            decimals = each.precisions[0].decimals + 2 * bool(each.slack)
            yield replace(each, constant=round(offset, decimals))

    def _completed(self, formula: Formula) -> Formula:
        """A part that is nearly always zero escapes the regression; the breaches show it."""
        values = self.rows.by_column[list(formula.columns)]
        broken = np.flatnonzero(formula.misfit(values) > BREACH)
        if formula.form != "sum" or not 0 < len(broken) < len(self.rows) / 4:
            return formula
        missing = (values[0] - formula.solve(values))[broken]
        for column in sorted({*self.numbers, *self.flags} - {*formula.columns}):
            for sign in (1.0, -1.0):
                part = self.rows.by_column[column]
                if _median(part) == 0 and np.isclose(missing, sign * part[broken]).any():
                    longer = replace(
                        formula,
                        columns=(*formula.columns, column),
                        weights=(*formula.weights, sign),
                        precisions=(*formula.precisions, self.precision(column)),
                    )
                    return self._completed(longer)
        return formula


def _is_plain_sum(formula: Formula) -> bool:
    return formula.form == "sum" and {*formula.weights} <= {1, -1}


def _verified(formula: Formula, rows: Rows) -> Formula | None:
    """With its counts, if it holds in nearly all rows, and more finely than its result varies."""
    values = rows.by_column[list(formula.columns)]
    loose = replace(formula, has_exact_inputs=False)
    misfits = loose.misfit(values)
    is_tried = ~np.isnan(misfits)
    results = values[0, is_tried]
    # Rows of zeros satisfy any formula.
    telling = int(np.count_nonzero(results != _median(results)))
    allowed = min(most_breaches(telling), telling / FEWEST_ROWS)
    if telling < FEWEST_ROWS - 1 or (misfits > 1).sum() > allowed:
        return None
    strict = replace(formula, has_exact_inputs=True)
    strict_misfits = strict.misfit(values)
    # A rate is set and not rounded, so that its last digit excuses no breach.
    excused = allowed if formula.rate else (misfits > 1).sum() + (telling > 200)
    if (strict_misfits > 1).sum() <= excused:
        formula, misfits = strict, strict_misfits
    else:
        formula = loose
    # Rows that are a little off show noise, and the breaches are then only its tail.
    if ((misfits > 1) & (misfits <= BREACH)).sum() > telling / 200:
        return None
    rounding = _median((formula.precisions[0].error(values[0]) + formula.doubt(values))[is_tried])
    deviations = np.abs(results - _median(results))
    is_exact = (misfits < 1e-3).sum() >= is_tried.sum() - allowed
    if not is_exact and rounding > LOOSEST * _median(deviations[deviations > 0]):
        return None
    return replace(formula, rows=int(is_tried.sum()), breaches=int((misfits > BREACH).sum()))


def _in_step(steps: Floats, candidates: Floats) -> np.ndarray:
    """Which candidates, with rows along their first axis, take most of the same steps."""
    misses = np.abs(candidates - steps.reshape(-1, *[1] * (candidates.ndim - 1)))
    return np.asarray((misses < LOOSEST * _median(np.abs(steps))).mean(axis=0) > 0.6)


def _median(values: Floats) -> float:
    finite = np.sort(values[np.isfinite(values)])
    return float(finite[len(finite) // 2]) if len(finite) else 0.0


def _round(weight: float) -> float:
    """The nearer of the numbers with two digits and their inverses, such as 1/60."""
    if not 1e-30 < abs(weight) < 1e30:
        return weight
    plain, inverse = float(f"{weight:.2g}"), 1 / float(f"{1 / weight:.2g}")
    for coarse in (float(f"{weight:.1g}"), 1 / float(f"{1 / weight:.1g}")):
        if abs(coarse / weight - 1) < 0.02:
            return coarse
    return min(plain, inverse, key=lambda each: abs(each - weight))
