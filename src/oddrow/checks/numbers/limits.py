"""A value past the end of its scale: 7 among answers from 1 to 5, month 13, an age of 178."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect, Witness
from oddrow.checks.purposes.vocabulary import named_scale, names_a_size
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import surprise_cut
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices
from oddrow.table.columns.codes import names_things

# More rows than this past the end of a scale show that it does not end there.
MOST_SLIPS = 2
FEWEST_ROWS = 8
# An end is abrupt if a tail that ran on would put this many rows where there is at most one.
ABRUPT, ABRUPT_BEFORE_A_CODE = 30, 10
# Answers start at 0 or 1 and end by this, and so many columns with the same ends share a scale.
LONGEST_SCALE, FEWEST_ITEMS = 10, 3
UNKNOWN_ANSWERS = (9, 99)
# A size stops short of zero if this many of its least values span less than twice the least.
LEAST_SIZES = 10
# How far above the cut a breach lies: it is flagged, but a gross one is told by its size.
LEAD = 0.5


@dataclass(frozen=True)
class Limit:
    """Values outside `low` to `high` are odd, and wrong if further out than the `leeway`."""

    column: int
    low: float
    high: float
    leeway: float
    expectation: str

    def excess(self, rows: Rows) -> Floats:
        values = rows.by_column[self.column]
        return np.asarray(np.maximum(self.low - values, values - self.high))

    def _validate_stored(self, width: int) -> None:
        require_indices(self.column, width)


@dataclass(frozen=True)
class Limits(Check):
    limits: tuple[Limit, ...]
    level: float

    name = "limit"
    floods_as = "note"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        columns = [
            at
            for at in sample.columns_for("measurement", "count", "code", "angle")
            if study.schema.columns[at].kind == "number" and len(sample.ordered(at)) >= FEWEST_ROWS
        ]
        counted = "sampled rows" if study.is_sampled else "rows"
        limits = [each for at in columns for each in _named_limits(sample, at, counted)]
        limits += _answer_limits(sample, columns, counted)
        return cls(tuple(limits), surprise_cut(study.population) + LEAD) if limits else None

    def surprise(self, rows: Rows) -> Floats:
        surprise = np.zeros(len(rows))
        for limit in self.limits:
            surprise[limit.excess(rows) > 0] = self.level
        return surprise

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        for limit in self.limits:
            excess = limit.excess(few)
            suspects = (Suspect(rows.names[limit.column], limit.expectation),)
            for at in np.flatnonzero(excess > 0).tolist():
                witness = Witness.RULE if excess[at] > limit.leeway else None
                row = int(wanted[at])
                yield Evidence(row, self.name, self.level, "off its scale", suspects, witness)


def _named_limits(sample: Rows, column: int, counted: str) -> Iterator[Limit]:
    """What the name speaks for, where the values show that it means what it seems to."""
    ordered, name = sample.ordered(column), sample.names[column]
    slips = min(MOST_SLIPS, len(ordered) // FEWEST_ROWS)
    if scale := named_scale(name, ordered[slips], ordered[-1 - slips]):
        low, high = scale.low, scale.high
        beyond = ordered[ordered > high]
        if scale.may_run_on:
            # Only a ceiling that many rows press against is one.
            reach = 2 * high - beyond[0] if len(beyond) else high
            pressing = ((ordered >= max(reach, 0.9 * high)) & (ordered <= high)).sum()
            high = high if pressing >= ABRUPT * max(len(beyond), 1) else np.inf
        if high < np.inf or low > -np.inf:
            yield Limit(column, low, high, scale.leeway, scale.rule)
    zeros = int(np.count_nonzero(ordered == 0))
    sizes = ordered[ordered > 0]
    is_rare = 0 < zeros <= slips and len(sizes) >= ABRUPT * zeros
    if is_rare and names_a_size(name) and 2 * sizes[0] > sizes[LEAST_SIZES] - sizes[0]:
        text = f"{len(sizes):,} of {len(ordered):,} {counted} are above zero"
        yield Limit(column, np.finfo(float).tiny.item(), np.inf, np.inf, text)


def _answer_limits(sample: Rows, columns: list[int], counted: str) -> Iterator[Limit]:
    sharing: dict[tuple[int, int], list[int]] = defaultdict(list)
    for column in columns:
        if ends := _scale_of(sample.ordered(column)):
            sharing[ends].append(column)
    for (low, high), items in sharing.items():
        # Columns of 0 and 1 have nothing more in common, and lend each other no evidence.
        questions = sum(not names_things(sample.names[each]) for each in items)
        is_shared = questions >= FEWEST_ITEMS and high - low > 1
        for group in [items] if is_shared else [[each] for each in items]:
            answers = np.concatenate([sample.ordered(each) for each in group])
            bottom = low if low and is_shared and _is_abrupt(answers, low, -1) else -np.inf
            is_unknown = answers.max() in UNKNOWN_ANSWERS and answers.max() > high + 1
            if not _is_abrupt(answers, high, 1, ABRUPT_BEFORE_A_CODE if is_unknown else ABRUPT):
                continue
            for column in group:
                ordered = sample.ordered(column)
                held = np.count_nonzero((ordered >= low) & (ordered <= high))
                text = f"{held:,} of {len(ordered):,} {counted} run from {low} to {high}"
                # The next step may be a rare grade, and a column on its own may be a count.
                if is_shared:
                    yield Limit(column, bottom, high, 1, text)
                elif ordered[-1] > high:
                    is_code = is_unknown and not names_things(sample.names[column])
                    leeway = ordered[-1].item() - high - 1 if is_code else np.inf
                    yield Limit(column, bottom, high, leeway, text)


def _scale_of(ordered: Floats) -> tuple[int, int] | None:
    """The ends of an unbroken run of small whole numbers that holds all but a slip or two."""
    low, high = ordered[MOST_SLIPS], ordered[-1 - MOST_SLIPS]
    if low not in (0, 1) or not low < high <= LONGEST_SCALE:
        return None
    levels = np.unique(ordered[MOST_SLIPS:-MOST_SLIPS])
    return (int(low), int(high)) if np.array_equal(levels, np.arange(low, high + 1)) else None


def _is_abrupt(answers: Floats, end: int, outwards: int, times: int = ABRUPT) -> bool:
    inner, last, outer = (int((answers == end + step * outwards).sum()) for step in (-1, 0, 1))
    return last * min(last / inner, 1) >= times * max(outer, 1)
