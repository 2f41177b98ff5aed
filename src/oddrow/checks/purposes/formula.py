"""A column that is computed from others."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from oddrow.space.precision import Precision
from oddrow.support.arrays import Floats
from oddrow.support.stored import require, require_indices
from oddrow.table.model import show_number

Form: TypeAlias = Literal["sum", "product", "log"]

# A row breaks a formula if it is off by more than this many times what rounding explains. Just
# under 2, so that a whole number which is off by one does.
BREACH = 1.9
SINGLE_PRECISION = 2.0**-23


@dataclass(frozen=True)
class Formula:
    """The first of the `columns` follows from the others, x, and their `weights`, w:

    sum: `constant + w @ x`; product: `constant * prod(x ** w)`; log: `w * log(x + constant)`.
    With a `rate`, the last factor of a product is `1 + rate * x`, as for a discount.

    With `has_exact_inputs`, only the result was rounded. `slack` is the relative doubt in fitted
    weights. Of the `rows` that it was tried on, it holds in all but the `breaches`.
    """

    form: Form
    columns: tuple[int, ...]
    weights: tuple[float, ...]
    constant: float
    precisions: tuple[Precision, ...]
    has_exact_inputs: bool = True
    slack: float = 0.0
    rows: int = 0
    breaches: int = 0
    rate: float = 0.0

    @np.errstate(all="ignore")
    def solve(self, values: Floats, term: int = 0) -> Floats:
        """What one term must be, given the others; `values` is (terms, rows)."""
        weights = np.array([-1.0, *self.weights])
        if self.form == "log":
            if term:
                return np.asarray(np.exp(values[0] / weights[1]) - self.constant)
            return np.asarray(weights[1] * np.log(values[1] + self.constant))
        others = [at for at in range(len(weights)) if at != term]
        if self.form == "sum":
            return np.asarray((self.constant + weights[others] @ values[others]) / -weights[term])
        if self.rate:
            values = np.vstack([values[:-1], 1 + self.rate * values[-1]])
        product = self.constant * np.prod(values[others] ** weights[others, None], axis=0)
        solved = product ** (-1 / weights[term])
        return np.asarray((solved - 1) / self.rate if self.rate and term == len(others) else solved)

    @np.errstate(all="ignore")
    def doubt(self, values: Floats, term: int = 0) -> Floats:
        """How far the rounding of the other terms can have moved `solve`."""
        solved = self.solve(values, term)
        doubt = (self.slack + 1e-12) * np.abs(solved)
        if self.form == "sum" and self.precisions[0].is_computed:
            # Large terms leave their noise in a small sum.
            doubt += SINGLE_PRECISION * np.abs(values).max(axis=0) / abs((-1, *self.weights)[term])
        for other in range(1 if self.has_exact_inputs else len(self.columns)):
            if other != term:
                step = np.zeros_like(values)
                step[other] = self.precisions[other].error(values[other])
                moved = [self.solve(values + step, term), self.solve(values - step, term)]
                doubt += np.abs(np.array(moved) - solved).max(axis=0)
        return np.asarray(doubt)

    @np.errstate(all="ignore")
    def misfit(self, values: Floats) -> Floats:
        """How far each row is off, where rounding explains up to 1. NaN if it cannot be told."""
        allowed = self.precisions[0].error(values[0]) + self.doubt(values)
        return np.asarray(np.abs(values[0] - self.solve(values)) / allowed)

    def in_words(self, names: list[str]) -> str:
        """Such as "quantity * price"."""
        terms = list(zip((names[at] for at in self.columns[1:]), self.weights, strict=True))
        constant = _signed(show_number(abs(self.constant), 6), self.constant)
        if self.form == "log":
            ((name, weight),) = terms
            base = np.exp(1 / weight).item()
            function = "log" if weight == 1 else f"log{show_number(base)}"
            return f"{function}({name}{constant if self.constant else ''})"
        if self.rate:
            share = terms[-1][0] + (" / 100" if abs(self.rate) < 1 else "")
            terms[-1] = f"(1{_signed(share, self.rate)})", 1
        terms.sort(key=lambda term: term[1] < 0)
        if self.form == "sum":
            text = "".join(_signed(_scaled(abs(weight), name), weight) for name, weight in terms)
            return (text + (constant if self.constant else "")).removeprefix(" + ").strip()
        text = "".join(
            f" {'*' if power > 0 else '/'} {name}{'' if abs(power) == 1 else f'^{abs(power):g}'}"
            for name, power in terms
        )
        return f"{show_number(self.constant, 6)}{text}".removeprefix("1 * ")

    def _validate_stored(self, width: int) -> None:
        require_indices(self.columns, width)
        require(len(self.columns) == len(self.precisions) == len(self.weights) + 1 > 1)


def _signed(text: str, amount: float) -> str:
    return f" {'+' if amount > 0 else '-'} {text}"


def _scaled(factor: float, name: str) -> str:
    return name if factor == 1 else f"{show_number(factor, 6)} * {name}"
