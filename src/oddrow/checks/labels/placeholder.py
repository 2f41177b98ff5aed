"""Text that was typed to fill a cell, such as "test" or "000-0000", among real values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import polars as pl

from oddrow.checks.evidence import Witness
from oddrow.checks.labels.cell_check import CellCheck, Doubt, DoubtfulCells
from oddrow.checks.labels.levels import Levels, categories, free_text
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study

# No column means these, unless it is made of such signs, as with stars of significance.
_SCRAWL = r"[*?#!]{3,}|x{4,}|asdf[a-z]*|qwerty[a-z]*|lorem ipsum.*"
# These can be answers in a column of few values: a "test" set, a "dummy" treatment.
_FILLER = (
    r"test(?:ing)?(?: ?(?:test|user|name|123|1))?|dummy|placeholder|foo(?:bar)?|tb[acd]|todo"
    r"|(?:test|dummy|none|no|noemail|nomail|unknown|na|x+)@.+"
)
# Among codes, these can stand for "none" or "other". They are no one's telephone or account.
_DIGITS = r"[0 ().-]*00000[0 ().-]*|\(?000[0 ().-]{4,}|9[9 ().-]{8,}|123456789?0?"
# These are honest in a category, but not where each row should have a value of its own.
_IGNORANCE = r"unknown|not (?:known|available|given|provided)|missing|undefined|none|blank"
# With this many other values, a column holds names or codes, and no set of answers.
MANY_VALUES = 20
REAL_SHARE, LEARNED_ROWS = 0.5, 5000

Holding: TypeAlias = Literal["answers", "many values", "own values"]
_PLACEHOLDERS: dict[Holding, tuple[str, ...]] = {
    "answers": (_SCRAWL,),
    "many values": (_SCRAWL, _FILLER),
    "own values": (_SCRAWL, _FILLER, _DIGITS, _IGNORANCE),
}


@dataclass(frozen=True)
class Placeholder(CellCheck):
    columns: dict[str, Holding]

    name = "placeholder"
    oddity = "a placeholder"
    predicate = "is a placeholder"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        rows = study.rows
        picked = study.sampled[:: -(-len(study.sampled) // LEARNED_ROWS)]
        columns: dict[str, Holding] = {}
        for name in [rows.names[at] for at in categories(rows)] + free_text(rows):
            if (text := rows.text(name)) is None:
                continue
            levels = Levels.of_series(text.gather(picked))
            counts = levels.counts[
                ~_matches(levels.values, *_PLACEHOLDERS["own values"]).to_numpy()
            ]
            is_rating = {"*", "**"} <= set(levels.values.filter(levels.values.str.len_bytes() < 3))
            if counts.sum() > REAL_SHARE * levels.counts.sum() and not is_rating:
                columns[name] = _holding(len(counts), int(counts.sum()))
        return cls(columns).settled(study) if columns else None

    def _doubtful_cells(self, rows: Rows) -> Iterator[DoubtfulCells]:
        for name, holding in self.columns.items():
            text = rows.text(name)
            if text is None:
                continue
            # A category's distinct values are few, and mostly clear it.
            tested = Levels.of(rows, name).values if name in rows.names else text
            if len(found := tested.filter(_matches(tested, *_PLACEHOLDERS[holding]))):
                levels = Levels.of_series(text.set(~text.is_in(found.implode()), None))
                doubts = map(_doubt, levels.values, _matches(levels.values, _IGNORANCE))
                yield DoubtfulCells.of(name, levels, dict(enumerate(doubts)))


def _holding(values: int, rows: int) -> Holding:
    if values < MANY_VALUES:
        return "answers"
    return "own values" if 2 * values > rows else "many values"


def _matches(values: pl.Series, *patterns: str) -> pl.Series:
    return values.str.to_lowercase().str.contains(f"^(?:{'|'.join(patterns)})$")


def _doubt(value: str, is_honest: bool) -> Doubt:
    text = "that looks like a placeholder among real values"
    return Doubt(value, text, None if is_honest else Witness.CODE, "")
