"""In a survey, one answer given to every question."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence, Suspect
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.checks.surprise import most_breaches
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import require_indices, require_shape

FEWEST_ROWS, FEWEST_QUESTIONS, SEARCHED_ROWS = 30, 8, 20_000
# Two answers are mostly a checklist, where "no" to everything is natural.
FEWEST_ANSWERS, MOST_ANSWERS = 3, 11
# One answer in so many may differ: a column such as schooling can share the scale by accident.
QUESTIONS_PER_EXCEPTION = 10
# Rows that nearly give one answer throughout miss by up to this many more.
SHOULDER = 2


@dataclass(frozen=True)
class Battery:
    """Questions that share a scale, with the surprise of giving each of its `answers` to all."""

    columns: Ints
    answers: Floats
    surprises: Floats

    @classmethod
    def fit(cls, rows: Rows, columns: list[int], population: int) -> "Battery":
        answers = np.unique(np.concatenate([np.unique(rows.ordered(at)) for at in columns]))
        cells, enough = rows.cells[:, columns], _enough(len(columns))
        surprises = np.zeros(len(answers))
        for at, answer in enumerate(answers):
            matches = (cells == answer).sum(axis=1)
            others, straight = matches[matches < enough], np.count_nonzero(matches >= enough)
            # A crowd at an end of the scale means "none" or "does not apply".
            is_crowd = straight * population / len(rows) > most_breaches(population)
            is_natural = is_crowd and at in (0, len(answers) - 1)
            has_shoulder = np.count_nonzero(others >= enough - SHOULDER) > straight + 1
            if len(others) > len(rows) / 2 and not is_natural and not has_shoulder:
                chance = _beta_binomial(others, len(columns))[enough:].sum() * len(answers)
                surprises[at] = -np.log10(np.clip(chance, population**-2.0, 1))
        return cls(np.array(columns), answers, surprises)

    def matches(self, rows: Rows) -> Ints:
        """(answers, rows): how often each row gives each answer."""
        cells = rows.by_column[self.columns]
        return np.array([(cells == answer).sum(axis=0) for answer in self.answers])

    def surprise(self, rows: Rows) -> Floats:
        return np.asarray(self.surprises @ (self.matches(rows) >= _enough(len(self.columns))))

    def _validate_stored(self, width: int) -> None:
        require_indices(self.columns, width)
        require_shape((len(self.answers),), self.answers, self.surprises)


@dataclass(frozen=True)
class StraightLining(Check):
    batteries: tuple[Battery, ...]

    name = "straight_lining"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows = study.sample.skim(SEARCHED_ROWS)
        columns = rows.filled_columns_for("category", "code", "count", "measurement")
        if len(rows) < FEWEST_ROWS or len(columns) < FEWEST_QUESTIONS:
            return None
        by_scale = defaultdict(list)
        for column in columns:
            if scale := _scale_of(rows, column):
                by_scale[scale].append(column)
        batteries = tuple(
            Battery.fit(rows, own, study.population)
            for own in by_scale.values()
            if len(own) >= FEWEST_QUESTIONS
        )
        return cls(batteries) if batteries else None

    def surprise(self, rows: Rows) -> Floats:
        return np.asarray(np.max([each.surprise(rows) for each in self.batteries], axis=0))

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        for battery in self.batteries:
            surprises, matches = battery.surprise(few), battery.matches(few)
            total, (first, *_, last) = len(battery.columns), battery.columns
            questions = (
                f"{total} questions on that scale, {rows.names[first]} to {rows.names[last]}"
            )
            for at in np.flatnonzero(surprises).tolist():
                answer, count = battery.answers[matches[:, at].argmax()], matches[:, at].max()
                column = battery.columns[np.argmax(few.cells[at, battery.columns] == answer)]
                most = "all" if count == total else f"{count} of the"
                suspect = Suspect(
                    rows.names[column], f"the row gives that answer to {most} {questions}"
                )
                oddity = "one answer throughout"
                yield Evidence(int(wanted[at]), self.name, surprises[at], oddity, (suspect,))


def _scale_of(rows: Rows, column: int) -> tuple[str | float, ...]:
    """A column's words, or the ends of its few whole numbers; empty if it is no question."""
    values = rows.ordered(column)
    if levels := rows.schema.levels[column]:
        return levels if FEWEST_ANSWERS <= len(levels) <= MOST_ANSWERS else ()
    if not len(values) or not FEWEST_ANSWERS - 1 <= values[-1] - values[0] < MOST_ANSWERS:
        return ()
    return (values[0], values[-1]) if (values == np.rint(values)).all() else ()


def _enough(questions: int) -> int:
    return questions - questions // QUESTIONS_PER_EXCEPTION


def _beta_binomial(matches: Ints, questions: int) -> Floats:
    """The chance of each count, where respondents differ in their liking for an answer."""
    share = (matches.sum() + 1) / (len(matches) * questions + 2)
    excess = matches.var() / (questions * share * (1 - share)) - 1
    # Never less than the rows could hide.
    correlation = np.clip(excess / (questions - 1), 0, 0.9) + 1 / len(matches)
    weight, below = 1 / correlation - 1, np.arange(questions)
    ratios = (questions - below) * (share * weight + below)
    ratios /= (below + 1) * ((1 - share) * weight + questions - 1 - below)
    logs = np.append(0, np.cumsum(np.log(ratios)))
    return np.asarray(np.exp(logs - np.logaddexp.reduce(logs)))
