"""Text that was typed to fill a cell, such as "test" or "000-0000", among real values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import polars as pl

from oddrow.checks.evidence import Witness
from oddrow.checks.labels.cell_check import CellCheck, Doubt, DoubtfulCells
from oddrow.checks.labels.levels import Levels, categories, free_text
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.space.sampling import skim

# No column means these, unless it is made of such signs, as with stars of significance.
_SCRAWL = r"[*?#!]{3,}|x{4,}|asdf[a-z]*|qwerty[a-z]*|lorem ipsum.*"
# These can be answers in a column of few values. Two letters before an @ can be initials.
_FILLER = (
    r"test(?:ing)? ?(?:test|user|name|customer|account|123)|placeholder|foo ?bar"
    r"|(?:test|dummy|none|noemail|nomail|unknown|xxx+)@.+|(?:n[ao]|x+)@(?:n[ao]|x+|none|e?mail)\..+"
)
# These can be levels even among many: a "testing" phase, a "dummy" treatment.
_TRIAL = r"test(?:ing| ?1)?|dummy|xxx"
# Among codes, these can stand for "none" or "other". They are no one's telephone or account.
_DIGITS = r"[0 ().-]*00000[0 ().-]*|\(?000[0 ().-]{4,}|9[9 ().-]{8,}|123456789?0?"
_PHONES = r"\(?111\W+111\W1111|\(?123\W+456\W7890"
# These are honest in a category, but not where each row should have a value of its own.
_IGNORANCE = r"unknown|not (?:known|available|given|provided)|missing|undefined|none|tb[acd]|todo"
# A count that has this number may well have started at zero.
_FIRST_NUMBER = r"^0{4,}1$"
# With this many other values, a column holds names or codes, and no set of answers.
MANY_VALUES = 20
REAL_SHARE, LEARNED_ROWS = 0.5, 5000

Holding: TypeAlias = Literal["answers", "many values", "many names", "own values", "numbering"]
_PLACEHOLDERS: dict[Holding, tuple[str, ...]] = {
    "answers": (_SCRAWL,),
    "many values": (_SCRAWL, _FILLER, _TRIAL),
    "many names": (_SCRAWL, _FILLER, _TRIAL),
    "own values": (_SCRAWL, _FILLER, _TRIAL, _IGNORANCE, _DIGITS, _PHONES),
    "numbering": (_SCRAWL, _FILLER, _TRIAL, _IGNORANCE),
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
        picked = skim(study.sampled, LEARNED_ROWS)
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
                columns[name] = _holding(len(counts), int(counts.sum()), text)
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
                doubts = (_doubt(value, holding) for value in levels.values)
                yield DoubtfulCells.of(name, levels, dict(enumerate(doubts)))


def _holding(values: int, rows: int, text: pl.Series) -> Holding:
    if values < MANY_VALUES:
        return "answers"
    if 2 * values <= rows:
        is_capitalised = text.str.contains(r"\p{Lu}\p{Ll}").sum() > REAL_SHARE * text.count()
        return "many names" if is_capitalised else "many values"
    return "numbering" if text.str.contains(_FIRST_NUMBER).any() else "own values"


def _matches(values: pl.Series, *patterns: str) -> pl.Series:
    return values.str.to_lowercase().str.contains(f"^(?:{'|'.join(patterns)})$")


def _doubt(value: str, holding: Holding) -> Doubt:
    text = "that looks like a placeholder among real values"
    # A name or a title has both cases: a Mr Test, the film xXx.
    is_like_the_levels = holding == "many values" or value not in (value.lower(), value.upper())
    if value.lower() == "none" or (is_like_the_levels and re.fullmatch(_TRIAL, value.lower())):
        return Doubt(value, text, may_be_meant=True)
    return Doubt(value, text, None if re.fullmatch(_IGNORANCE, value.lower()) else Witness.CODE, "")
