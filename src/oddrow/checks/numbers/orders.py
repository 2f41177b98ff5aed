"""Two cells in the wrong order: an end before its start, a part above its whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.numbers.crowds import is_explained
from oddrow.checks.purposes.vocabulary import names_an_order
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import most_breaches, surprise_cut
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices

SCREENED_ROWS, MOST_COLUMNS, MOST_ORDERS = 400, 100, 60
# An order is a rule if chance would break it this many times as often as the rows do. Two numbers
# may be in order by accident, so unless their names speak for it, only rows near the bound count.
TIMES_IF_NATURAL, TIMES_IF_NOT = 4, 60
# Near the bound is within this share of the usual difference between the two columns.
NEAR = 0.25
# A second is more than this share of any date.
NOISE = 1e-10


@dataclass(frozen=True)
class Order:
    """Column `lower` is at most `upper` in all of the `rows` but the `breaches`.

    It `is_rule` if the kinds or names of the columns speak for it, and none explains the breaches.
    """

    lower: int
    upper: int
    rows: int
    breaches: int
    surprise: float
    is_rule: bool

    def broken(self, rows: Rows) -> Ints:
        return np.flatnonzero(_margins(rows, self.lower, self.upper) < 0)

    def _validate_stored(self, width: int) -> None:
        require_indices([self.lower, self.upper], width)


@dataclass(frozen=True)
class Orders(Check):
    orders: tuple[Order, ...]
    is_sampled: bool

    name = "order"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        found = (_order(study, *pair) for pair in _candidates(study.sample.skim(SCREENED_ROWS)))
        orders = tuple(each for each in found if each)
        return cls(orders, study.is_sampled) if orders else None

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for order in sorted(self.orders, key=lambda each: each.surprise):
            surprise[order.broken(rows)] = order.surprise
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few, counted = rows.cells_of(wanted), "sampled rows" if self.is_sampled else "rows"
        for order in self.orders:
            is_number = rows.schema.columns[order.lower].kind == "number"
            below, above = ("at most", "at least") if is_number else ("no later than", "not before")
            sides = (order.upper, above, order.lower), (order.lower, below, order.upper)
            held = f"in {order.rows - order.breaches:,} of {order.rows:,} {counted} it is"
            witness = Witness.RULE if order.is_rule else None
            for row in wanted[order.broken(few)].tolist():
                suspects = tuple(
                    Suspect(
                        rows.names[own],
                        f"{held} {side} {rows.names[other]}, which here is "
                        + rows.show(other, rows.cells[row, other]),
                    )
                    for own, side, other in sides
                )
                yield Evidence(row, self.name, order.surprise, "out of order", suspects, witness)


def _candidates(rows: Rows) -> list[tuple[int, int, float]]:
    """(lower, upper, the chance that values from unrelated rows would cross), likeliest first."""
    measured = rows.columns_for("measurement", "count", "time")[:MOST_COLUMNS]
    kinds = np.array([rows.schema.columns[at].kind for at in measured])
    values, found = rows.cells[:, measured], []
    # Sampled rows stand in an order that follows from their content, so a mere shift would not do.
    shuffled = values[np.random.default_rng(0).permutation(len(values))]
    is_filled = ~np.isnan(values)
    for at, lower in enumerate(measured):
        tried = (is_filled & is_filled[:, [at]]).sum(axis=0).clip(1)
        crossing = (values[:, [at]] > values).sum(axis=0) / tried
        mixed = (values[:, [at]] > shuffled).sum(axis=0)
        chance = mixed / (mixed + (values[:, [at]] <= shuffled).sum(axis=0)).clip(1)
        is_order = (kinds == kinds[at]) & (kinds != "text") & (chance > TIMES_IF_NATURAL * crossing)
        for other in np.flatnonzero(is_order & (crossing < 0.1)).tolist():
            if other != at:
                found.append((lower, measured[other], float(chance[other])))
    return sorted(found, key=lambda each: -each[2])[:MOST_ORDERS]


@np.errstate(over="ignore")
def _margins(rows: Rows, lower: int, upper: int) -> Floats:
    """How far each row is in order; zero where its two cells differ only by noise."""
    margins = rows.by_column[upper] - rows.by_column[lower]
    crossed = np.flatnonzero(margins < 0)
    margins[crossed] *= -margins[crossed] > NOISE * np.abs(rows.by_column[upper, crossed])
    return np.asarray(margins)


def _order(study: Study, lower: int, upper: int, chance: float) -> Order | None:
    sample = study.sample
    margins = _margins(sample, lower, upper)
    is_broken, margins = margins < 0, margins[~np.isnan(margins)]
    breaches, ahead = int((margins < 0).sum()), margins[margins > 0]
    # Columns that differ one way about as often as the other are in no order.
    if breaches > most_breaches(len(margins)) or len(ahead) < 2 * breaches + TIMES_IF_NATURAL:
        return None
    is_natural = sample.schema.columns[lower].kind == "date" or names_an_order(
        sample.names[lower], sample.names[upper]
    )
    expected = chance * len(margins)
    if not is_natural:
        near = ((margins >= 0) & (margins < NEAR * np.median(ahead))).sum()
        expected = min(expected, len(ahead), near)
    # Several breaches of an order that nothing speaks for show that it is none.
    needed = TIMES_IF_NATURAL if is_natural else TIMES_IF_NOT * max(breaches, 1)
    strength = expected / max(breaches, 1) / needed
    if strength < 1:
        return None
    surprise = surprise_cut(study.population) + 0.1 + float(np.log10(strength))
    is_rule = is_natural and not (breaches and is_explained(sample, upper, is_broken, study.rng()))
    return Order(lower, upper, len(margins), breaches, surprise, is_rule)
