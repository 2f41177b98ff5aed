"""From the tests that a row failed to the cells that are suspect."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from oddrow.checks.evidence import Evidence, Expected, Suspect, Witness

# In a row that is flagged anyway, a second cell needs this much less: it is one row, not all.
SECOND_LOOK = 1.0
# A cell is singled out if it is this many times as suspect as any other that the test involves.
CLEAR_LEAD = 3.0
MOST_CELLS = 20
# The range of fewer rows than this is too often missed by a true value.
TELLING_PEERS = 15


class Charge(NamedTuple):
    evidence: Evidence
    suspect: Suspect


@dataclass(frozen=True)
class Case:
    """All that speaks against one cell, the plainest of the `strong` charges first.

    `rivals` are cells that would explain the same charges about as well.
    """

    column: str
    strong: list[Charge]
    weak: list[Charge]
    rivals: tuple[str, ...]

    @property
    def lead(self) -> Charge:
        return self.strong[0]

    @property
    def witness(self) -> Witness | None:
        present = [each.witness for each, _ in self.strong if each.witness]
        return min(present, key=list(Witness).index) if present else None

    def expected(self, trusts_row: bool) -> Expected | None:
        """The tightest expectation of any charge that rests on enough rows, and on the row's other
        cells only if it `trusts_row`.
        """
        ranges = [
            expected
            for evidence, (_, _, expected, *_) in self.strong + self.weak
            if expected and math.isfinite(expected.high - expected.low) and not evidence.is_vague
            if not 0 < evidence.peer_count < TELLING_PEERS
            if trusts_row or (len(evidence.suspects) == 1 and not evidence.compared)
        ]
        return min(ranges, key=lambda each: each.high - each.low, default=None)


def cases_in(evidence: list[Evidence], cut: float) -> list[Case]:
    """The fewest cells that account for every test which would flag the row.

    A wrong cell upsets every test that it takes part in, and its partners only some.
    """
    if _are_unrelated(evidence):
        return [
            Case(one.column, [Charge(each, one)], [], ())
            for each in evidence
            for one in each.suspects
        ]
    precise = [each for each in evidence if not each.is_vague]
    best = max((each.surprise for each in precise), default=0)
    if best < min(cut, max(each.surprise for each in evidence)) - SECOND_LOOK or not precise:
        precise, best = evidence, max(each.surprise for each in evidence)
    bar = min(best, cut - SECOND_LOOK)
    strongest = [each for each in precise if each.surprise >= bar]
    precise = [_with_doubted_groups(each, strongest) for each in precise]
    cases: list[Case] = []
    while len(cases) < MOST_CELLS and any(each.surprise >= bar for each in precise):
        suspicion = _suspicion(precise)
        accused = (one.column for each in precise if each.surprise >= bar for one in each.suspects)
        column = max(accused, key=suspicion.__getitem__)
        charges = [
            Charge(each, one) for each in precise for one in each.suspects if one.column == column
        ]
        strong = [each for each in charges if each.evidence.surprise >= bar]
        strong.sort(key=lambda each: _plainness(each, cut))
        rivals = [
            other.column
            for other in strong[0].evidence.suspects
            if other.column != column and CLEAR_LEAD * suspicion[other.column] > suspicion[column]
        ]
        weak = [each for each in charges if each.evidence.surprise < bar]
        cases.append(Case(column, strong, weak, tuple(rivals)))
        precise = [each for each in precise if not _rests_on(each, column)]
    return cases


def _are_unrelated(evidence: list[Evidence]) -> bool:
    """Whether equal tests each accuse a cell of their own, which leaves nothing to weigh."""
    first = evidence[0]
    columns = {one.column for each in evidence for one in each.suspects}
    return len(columns) == len(evidence) <= MOST_CELLS and all(
        len(each.suspects) == 1
        and not each.peers
        and (each.surprise, each.is_vague) == (first.surprise, first.is_vague)
        for each in evidence
    )


def _with_doubted_groups(evidence: Evidence, others: list[Evidence]) -> Evidence:
    """A value may be odd for its group because the row is in the wrong group, if another check
    finds that cell at odds with this one.
    """
    if evidence.witness or not evidence.peers:
        return evidence
    own = {one.column for one in evidence.suspects}
    given = {peers.column for peers in evidence.peers} - own
    doubted = {
        one.column: one
        for other in others
        if other.check != evidence.check and own <= {*other.compared}
        for one in other.suspects
        if one.column in given
    }
    return evidence._replace(suspects=(*evidence.suspects, *doubted.values()))


def _suspicion(evidence: list[Evidence]) -> dict[str, float]:
    """Each test's weight is shared among its suspects. A check counts once, by its worst test."""
    worst: dict[tuple[str, str], float] = defaultdict(float)
    for each in evidence:
        weight = math.log1p(max(each.surprise, 0)) / sum(one.weight for one in each.suspects)
        for one in each.suspects:
            worst[one.column, each.check] = max(worst[one.column, each.check], weight * one.weight)
    suspicion: dict[str, float] = defaultdict(float)
    for (column, _), weight in worst.items():
        suspicion[column] += weight
    return suspicion


def _rests_on(evidence: Evidence, column: str) -> bool:
    return column in [each.column for each in evidence.suspects + evidence.peers]


def _plainness(charge: Charge, cut: float) -> tuple[bool, ...]:
    evidence = charge.evidence
    is_stated = evidence.witness in (Witness.DECLARED, Witness.CODE)
    is_weak, is_shared = evidence.surprise < cut, len(evidence.suspects) > 1
    return not is_stated, evidence.is_vague, is_weak, is_shared, evidence.witness is None
