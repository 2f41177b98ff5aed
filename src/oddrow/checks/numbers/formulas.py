"""A row that breaks a formula which the other rows follow to their last digit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Defence, Evidence, Expected, Suspect, Witness
from oddrow.checks.numbers.blame import spans_of, strangeness, weights_from
from oddrow.checks.numbers.crowds import FEWEST_MEMBERS, is_explained
from oddrow.checks.purposes.formula import BREACH, Formula
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import certain_surprise
from oddrow.support.arrays import Bools, Floats, Ints

# The powers of ten by which a cell is less suspect if mending it breaks another formula, or would
# give it a value that its column cannot be written with; and more suspect if it is off by a slip.
BREAKS_ANOTHER, OFF_THE_GRID, OFF_BY_A_SLIP = 2.0, 2.0, 2.0
# The formula dictates a cell if all others together are less than this share as suspect.
SINGLED_OUT = 0.03
# A product's factors may have been rounded more coarsely than they look, by up to this many times.
CLEAR_BREACH = 10
# Fitted weights are a law from so many rows each, and a sum with a constant from so many results.
ROWS_A_WEIGHT, FEWEST_RESULTS = 50, 6
# Discounts and rates of tax come in these steps, and no surcharge is as large as this factor.
ROUND_DISCOUNT, ROUND_RATE, MOST_SURCHARGE = 0.05, 0.01, 1.5


@dataclass(frozen=True)
class Formulas(Check):
    """`lawful` are the results of the formulas whose breaches follow a rule of their own."""

    level: float
    spans: dict[int, tuple[float, float]]
    is_sampled: bool
    lawful: tuple[int, ...]

    name = "formula"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        formulas = study.rows.purposes.formulas
        columns = {at for each in formulas for at in each.columns}
        level = certain_surprise(study.population)
        lawful = tuple(each.columns[0] for each in formulas if _has_exceptions(each, study))
        spans = spans_of(study.sample, columns)
        return cls(level, spans, study.is_sampled, lawful) if formulas else None

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for formula in rows.purposes.formulas:
            misfit = _misfit(formula, rows.cells)
            broken = np.flatnonzero(misfit > BREACH)
            surprise[broken] = np.maximum(surprise[broken], self._surprise(misfit[broken]))
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        for formula in rows.purposes.formulas:
            misfit = _misfit(formula, rows.cells[wanted])
            broken, surprises = wanted[misfit > BREACH], self._surprise(misfit[misfit > BREACH])
            suspects = self._suspects(formula, rows.cells_of(broken))
            slips = _has_slip(formula, rows.cells[broken])
            is_law = _is_law(formula) and formula.columns[0] not in self.lawful
            is_clear = (formula.form == "sum") | (misfit[misfit > BREACH] > CLEAR_BREACH)
            is_clear &= ~self._may_be_meant(formula, rows.cells[broken])
            for row, surprise, own, is_wrong in zip(
                broken.tolist(), surprises, suspects, slips | (is_law & is_clear), strict=True
            ):
                witness = Witness.RULE if is_wrong else None
                yield Evidence(row, self.name, float(surprise), "breaks a formula", own, witness)

    def defence(self, rows: Rows, wanted: Ints) -> Iterator[Defence]:
        """A mere copy of a cell, on another scale, bears nothing out."""
        for formula in rows.purposes.formulas:
            result, *inputs = (rows.names[at] for at in formula.columns)
            is_intact = _misfit(formula, rows.cells[wanted]) <= BREACH
            is_intact &= rows.cells[wanted, formula.columns[0]] != 0
            for row in wanted[is_intact].tolist() if len(inputs) > 1 else ():
                yield from (Defence(row, name, (result,)) for name in inputs)

    def vouches_for(self, rows: Rows) -> Iterator[tuple[Ints, int]]:
        """A result is judged as a number only where its formula does not hold."""
        for formula in rows.purposes.formulas:
            if rows.purposes.of.get(rows.names[formula.columns[0]]) == "formula":
                yield np.flatnonzero(_misfit(formula, rows.cells) <= BREACH), formula.columns[0]

    @np.errstate(all="ignore")
    def _may_be_meant(self, formula: Formula, cells: Floats) -> Bools:
        """A product has true exceptions: a waiver, a round discount, another rate of tax, or
        overtime, where a factor is larger than any for which the formula was seen to hold.
        """
        is_meant = np.zeros(len(cells), bool)
        if formula.form != "product" or formula.precisions[0].is_computed:
            return is_meant
        values = cells[:, list(formula.columns)].T
        due = formula.solve(values)
        share = values[0] / due
        doubt = (formula.precisions[0].error(values[0]) + formula.doubt(values)) / np.abs(due)
        rates = [(share, ROUND_DISCOUNT, doubt)]
        if formula.weights == (1,):
            rate = share * formula.constant
            rates += [(each, ROUND_RATE, doubt * each / share) for each in (rate, 1 / rate)]
        for rate, step, room in rates:
            is_round = np.abs(rate - step * np.rint(rate / step)) <= room
            is_meant |= is_round & (room < step / 20) & (share > 0) & (share < MOST_SURCHARGE)
        for term, column in enumerate(formula.columns[1:], 1):
            is_large = values[term] > self.spans[column][1]
            is_meant |= is_large & (share > 1) & (share < MOST_SURCHARGE)
        is_waived = (values[0] == 0) | ((due == 0) & (min(formula.weights) < 0))
        return np.asarray(is_meant | is_waived)

    def _surprise(self, misfit: Floats) -> Floats:
        return np.asarray(self.level + np.log10(misfit.clip(max=1e9)) / 3)

    def _suspects(self, formula: Formula, broken: Rows) -> Iterator[tuple[Suspect, ...]]:
        values, terms = broken.by_column[list(formula.columns)], range(len(formula.columns))
        solved, doubts, relief = np.moveaxis(
            np.array([self._mend(formula, term, broken) for term in terms]), 1, 0
        )
        # Of two copies, the larger need not be the wrong one: it may be the end of a tail.
        relief *= _is_law(formula) or len(terms) > 2
        weights, results = weights_from(relief), formula.solve(values)
        result, names = formula.columns[0], broken.names
        counted = "sampled rows" if self.is_sampled else "rows"
        held = f"{formula.rows - formula.breaches:,} of {formula.rows:,} {counted}"
        rule = f"in {held} {names[result]} = {formula.in_words(names)}"
        for at in range(len(broken)):
            due = round(float(results[at]), min(formula.precisions[0].decimals, 12))
            text = f"{rule}, which here gives {broken.show(result, due, 9)}"
            suspects = []
            for term, column in enumerate(formula.columns):
                value, doubt, weight = (float(each[term, at]) for each in (solved, doubts, weights))
                is_sure = weights[:, at].sum() - weight < SINGLED_OUT * weight and doubt == 0
                suspects.append(
                    Suspect(
                        names[column],
                        f"{text}, not {broken.show(result, values[0, at])}" if term else text,
                        Expected(value - doubt, value, value + doubt),
                        broken.show(column, value, 12) if is_sure else None,
                        weight,
                    )
                )
            yield tuple(suspects)

    @np.errstate(all="ignore")
    def _mend(self, formula: Formula, term: int, broken: Rows) -> tuple[Floats, Floats, Floats]:
        """One term's value if it alone is wrong, the doubt in that, and how much it would help."""
        column, values = formula.columns[term], broken.by_column[list(formula.columns)]
        precision = formula.precisions[term]
        exact, doubt = formula.solve(values, term), formula.doubt(values, term)
        solved, step = exact.round(precision.decimals), 2 * precision.error(exact)
        mended = broken.cells.copy()
        mended[:, column] = solved
        span = self.spans[column]
        relief = strangeness(values[term], span) - strangeness(solved, span)
        relief -= OFF_THE_GRID * ~(_misfit(formula, mended) <= 1)
        is_mistyped = np.array(list(map(_is_mistyped, values[term], solved)), bool)
        relief += OFF_BY_A_SLIP * (is_mistyped | _is_slip(values[term], solved, doubt + step / 2))
        for other in broken.purposes.formulas:
            if other is not formula and column in other.columns:
                before, after = (_misfit(other, each) > BREACH for each in (broken.cells, mended))
                relief += BREAKS_ANOTHER * (before.astype(float) - after)
        is_pinned = (doubt < step / 2) | (precision.is_computed & (doubt < 1e-4 * np.abs(solved)))
        return solved, np.where(is_pinned & np.isfinite(solved), 0, doubt + step), relief


def _misfit(formula: Formula, cells: Floats) -> Floats:
    return formula.misfit(cells[:, list(formula.columns)].T)


def _has_exceptions(formula: Formula, study: Study) -> bool:
    """Whether its breaches are off by one factor or one amount, as with a discount or a fee, or
    some column explains them, as hours do overtime.
    """
    sample = study.sample
    # A few codes add up by accident, for as long as only some of them occur.
    results = len(np.unique(sample.ordered(formula.columns[0])))
    if formula.form == "sum" and formula.constant and results < FEWEST_RESULTS:
        return True
    is_broken = _misfit(formula, sample.cells) > BREACH
    is_broken[is_broken] = ~_has_slip(formula, sample.cells[is_broken])
    values = sample.by_column[list(formula.columns)][:, is_broken]
    with np.errstate(all="ignore"):
        _, counts = np.unique((values[0] / formula.solve(values)).round(2), return_counts=True)
    is_one_factor = counts.max(initial=0) >= max(FEWEST_MEMBERS, is_broken.sum() / 2)
    offsets = (values[0] - formula.solve(values)).round(formula.precisions[0].decimals)
    is_one_amount = len(offsets) > 1 and bool((offsets == offsets[0]).all())
    return (
        is_one_factor
        or is_one_amount
        or is_explained(sample, formula.columns[0], is_broken, study.rng())
    )


@np.errstate(all="ignore")
def _has_slip(formula: Formula, cells: Floats) -> Bools:
    values = cells[:, list(formula.columns)].T
    slips = (
        _is_slip(
            own, formula.solve(values, term), formula.doubt(values, term) + precision.error(own)
        )
        for term, (own, precision) in enumerate(zip(values, formula.precisions, strict=True))
    )
    factors = np.abs(np.log10(np.abs(values[0] / formula.solve(values))))
    # No discount or surcharge is tenfold, though an exemption may leave nothing.
    is_tenfold = np.isfinite(factors) & (factors > 1) & (formula.form != "sum")
    return np.asarray(np.any([*slips, is_tenfold], axis=0))


def _is_law(formula: Formula) -> bool:
    """Two columns that are nearly always equal, such as due and paid, may truly differ. And weights
    that had to be fitted may only approximate the true formula.
    """
    is_same = (formula.form, formula.constant) in (("sum", 0), ("product", 1))
    if formula.weights == (1,):
        return not (is_same or formula.slack)
    return not formula.slack or formula.rows >= ROWS_A_WEIGHT * len(formula.columns)


def _is_mistyped(written: float, solved: float) -> bool:
    """Of at least four digits, one is wrong or two neighbours have changed places."""
    typed, meant = f"{written:.12g}", f"{solved:.12g}"
    wrong = [at for at, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]]
    is_swap = len(wrong) == 2 and wrong[1] - wrong[0] <= 2 and sorted(typed) == sorted(meant)
    is_long = len(typed) == len(meant) and len(typed.strip("0.-").replace(".", "")) >= 4
    return is_long and (is_swap or len(wrong) == 1)


def _is_slip(written: Floats, solved: Floats, doubt: Floats) -> Bools:
    """Off by a power of ten, a sign or both, and too exactly for chance."""
    shifted = np.abs(written) / 10.0 ** np.rint(np.log10(np.abs(written / solved)))
    is_near = np.abs(shifted - np.abs(solved)) <= doubt
    is_moved = np.abs(written - solved) > np.abs(solved) / 2
    return np.asarray(is_near & is_moved & (doubt < 0.05 * np.abs(solved)))
