"""From the surprises and signals of all checks to one score a row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oddrow.checks.numbers.tails import Tail, fit_upper_tail
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_blocks

# Fitted across many tables by scripts/fit_ranking.py.
WEIGHTS = {
    "wide distance": 0.21,
    "near distance": 0.24,
    "rarest cell": 0.14,
    "rarest number": 0.16,
    "rank distance": 0.25,
}
# A signal that most rows share still has a spread: this share of its standard deviation.
LEAST_SPREAD = 0.05
# Rows that fail the same test equally are told apart by so small a share of their standing.
TIE_BREAK = 1e-3
ROWS_AT_ONCE = 16_384


class Term(NamedTuple):
    """One signal's weight, and the centre and spread that this table gives it."""

    weight: float
    center: float
    spread: float

    @classmethod
    def fit(cls, weight: float, values: Floats) -> "Term":
        low, median, high = np.quantile(values, [0.1, 0.5, 0.75]).tolist()
        return cls(weight, median, high - low + LEAST_SPREAD * float(values.std()) or 1.0)

    def standardise(self, values: Floats) -> Floats:
        """Near 0 for low values, which say little. High ones grow as a square root, so that no
        signal drowns out the others.
        """
        return np.asarray(np.exp(np.arcsinh((values - self.center) / self.spread) / 2))


@dataclass(frozen=True)
class Combiner:
    """A row scores its largest surprise in any check, if that is more than a table of `rows` rows
    gives by chance. Other rows are ordered by a weighted sum of signals, which `tail` puts on the
    common scale, and which stays below log10(`rows`), so that it cannot flag a row.
    """

    rows: int
    terms: dict[str, Term]
    tail: Tail | None

    @classmethod
    def fit(cls, signals: Mapping[str, Floats], sampled: Ints, rows: int) -> "Combiner":
        sample = {name: values[sampled] for name, values in signals.items()}
        terms = {name: Term.fit(WEIGHTS[name], values) for name, values in sample.items()}
        draft = cls(rows, terms, None)
        if not terms:
            return draft
        return replace(draft, tail=fit_upper_tail(np.sort(draft._sum(sample)), LEAST_SPREAD))

    def combine(
        self, strongest: Floats, signals: Mapping[str, Floats], n_jobs: int | None = 1
    ) -> Floats:
        def part(start: int, stop: int) -> Floats:
            own = {name: values[start:stop] for name, values in signals.items()}
            return self._combine(strongest[start:stop], own)

        return np.concatenate(
            [np.empty(0), *run_blocks(part, len(strongest), ROWS_AT_ONCE, n_jobs)]
        )

    def _combine(self, strongest: Floats, signals: Mapping[str, Floats]) -> Floats:
        if self.tail is None:
            return strongest
        rarity = 10.0 ** -self.tail.surprise(self._sum(signals))
        standing = -np.log10((rarity + 1 / self.rows) / (1 + 1 / self.rows))
        is_telling = strongest > np.log10(self.rows)
        return np.where(
            is_telling, np.maximum(strongest + TIE_BREAK * standing, standing), standing
        )

    def _sum(self, signals: Mapping[str, Floats]) -> Floats:
        terms = (term.weight * term.standardise(signals[name]) for name, term in self.terms.items())
        return np.asarray(sum(terms))
