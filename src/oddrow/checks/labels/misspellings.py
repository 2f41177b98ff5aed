"""The misspelt values of one column of text: as wholes, and word by word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from oddrow.checks.evidence import Witness
from oddrow.checks.labels.cell_check import Doubt
from oddrow.checks.labels.levels import rows_in_words
from oddrow.checks.labels.lexicon import DWARFED, FEWEST_OF_MEANT, Lexicon, Slip
from oddrow.checks.labels.vocabulary import Vocabulary, words_in
from oddrow.support.arrays import Ints

_WHOLE_WORD, WORDED_SHARE = r"(?:^|[^\p{L}0-9])\p{L}{3,}(?:$|[^\p{L}0-9])", 0.1
_PHRASE = r"\p{L}{3}\P{L}+\w|\w\P{L}+\p{L}{3}"
# A column is carelessly typed if it has this many distinct slips of the telling kinds, and they are
# this share of its rare values. Then so is a table with two such columns.
CARELESS_SLIPS, CARELESS_SHARE = 5, 0.2
# Or if this share of its values has a word with two letters swapped.
SWAPPED_SHARE = 0.005
JUDGED_VALUES = 10_000
_TELLING = ("swap", "doubling", "inner", "replacement")
# A word alone is less telling than a whole value, as real words lie close together.
LONG_WORD, COMMON_WORD = 7, 20
# Longer values are prose, whose typos are its writer's and no fault of the table.
LONGEST_LABEL = 100
# Among this many values that occur once, a real one may well be a letter from a common one.
MANY_SINGLES = 10
# A near value is flagged if luck would give fewer than the first number of such real ones, and
# accused below the second.
DOUBTING_LUCK, PROVING_LUCK = 0.3, 0.03
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_STRAY_MARKS = {
    r"\p{Ll}": "it has one small letter, where most of the column has none",
    r"[*?#]{3,}": "it has a run of stray signs",
}


@dataclass(frozen=True)
class Spellings:
    """The distinct `values` of a column, and how many rows hold each."""

    values: pl.Series
    counts: Ints

    @cached_property
    def wholes(self) -> Lexicon:
        return Lexicon(self.values.str.to_lowercase().to_list(), self.counts)

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary(self.values, self.counts, has_pairs=False)

    @cached_property
    def words_and_pairs(self) -> Vocabulary:
        return Vocabulary(self.values, self.counts, has_pairs=True)

    @cached_property
    def has_words(self) -> bool:
        holders = self.counts @ self.values.str.contains(_WHOLE_WORD).to_numpy()
        return bool(holders > WORDED_SHARE * self.counts.sum())

    @cached_property
    def is_careless(self) -> bool:
        if not self.has_words or len(self.values) <= CARELESS_SLIPS:
            return False
        if len(self.values) > JUDGED_VALUES:
            # Sorted values start alike, so a stretch of them holds slips and what they meant.
            middle = slice(
                (len(self.values) - JUDGED_VALUES) // 2, (len(self.values) + JUDGED_VALUES) // 2
            )
            return Spellings(self.values[middle], self.counts[middle]).is_careless
        is_rare = (self.counts > 0) & (DWARFED * self.counts <= self.counts.max())
        least = max(CARELESS_SLIPS, CARELESS_SHARE * np.count_nonzero(is_rare))
        if self._telling_slips(self.wholes, _TELLING) >= least:
            return True
        least = max(CARELESS_SLIPS, SWAPPED_SHARE * len(self.values))
        return self._has_phrases and self._telling_slips(self.words.lexicon, ("swap",)) >= least

    @cached_property
    def shows_slips(self) -> bool:
        return self.wholes.has_excess or (self._has_phrases and self.words.lexicon.has_excess)

    @cached_property
    def _has_phrases(self) -> bool:
        """Whether values have several words, yet are no prose."""
        is_prose = (self.values.str.len_chars() > LONGEST_LABEL).sum() > len(self.values) / 10
        return not is_prose and bool(self.values.str.contains(_PHRASE).any())

    @staticmethod
    def _telling_slips(lexicon: Lexicon, kinds: Sequence[str]) -> int:
        return sum(
            edit.kind in kinds and edit.letters >= 3 and lexicon.counts[meant] >= FEWEST_OF_MEANT
            for meant, edit, *_ in lexicon.near_misses.values()
        )

    def doubts(self, values: pl.Series, counts: Ints, is_careless: bool) -> dict[int, Doubt]:
        """The misspelt ones among some values of the column, which may be new."""
        if not is_careless and not self.has_words:
            return {}
        texts = (
            self.wholes.spellings if values is self.values else values.str.to_lowercase().to_list()
        )
        slips = self.wholes.slips(texts, counts, is_careless)
        slips = {at: slip for at, slip in slips.items() if not self._is_other(values[at], slip)}
        changed = pl.Series([slip.edit.word for slip in slips.values()], dtype=pl.String)
        usage = self.words.usage(changed) if slips else ()
        doubts = {
            at: self._doubt(values[at], slip, int(counts[at]), is_careless)
            for (at, slip), used in zip(slips.items(), usage, strict=True)
            if self._is_believable(slip, int(counts[at]), used, is_careless)
        }
        return self._word_doubts(values, counts, is_careless) | doubts

    def meant(self, is_careless: bool) -> dict[int, int]:
        """For each value that is near a commoner one, yet could be real, that one."""
        return {
            at: slip.meant
            for at, slip in self.wholes.near_misses.items()
            if (slip.is_plain or is_careless) and (self.counts[at] > 1 or slip.edit.kind != "swap")
        }

    def _is_other(self, value: str, slip: Slip) -> bool:
        """One character for another makes a real value too, as in Y and N."""
        typed = _replacement(value.lower(), self.wholes.spellings[slip.meant])
        return not slip.is_plain and typed is not None and typed != self._bad_key

    @cached_property
    def _bad_key(self) -> str | None:
        """A letter that most of the column's variants have in place of some other."""
        spellings, slips = self.wholes.spellings, self.wholes.near_misses
        typed = Counter(_replacement(spellings[at], spellings[slips[at].meant]) for at in slips)
        return next((key for key in typed if key and typed[key] > max(1, len(slips) / 2)), None)

    def _is_believable(self, slip: Slip, count: int, used: int, is_careless: bool) -> bool:
        """`count` rows hold the value, and `used` rows the word in which it differs."""
        if is_careless:
            # A variant that many rows hold must be far rarer, or plainly a slip.
            return slip.is_plain or count <= 2 or DWARFED * count <= self.counts[slip.meant]
        if used > count or self.wholes.luck(count, slip) > DOUBTING_LUCK:
            return False
        return slip.edit.kind not in ("edge", "replacement") or self._singles < MANY_SINGLES

    @cached_property
    def _singles(self) -> int:
        return int(np.count_nonzero(self.counts == 1))

    def _is_proven(self, value: str, slip: Slip, count: int) -> bool:
        """Whether a near value can be no real one, even if it is the column's only slip."""
        if slip.edit.kind == "edge" or self.wholes.luck(count, slip) > PROVING_LUCK:
            return False
        if slip.edit.kind == "spacing":
            # Either way of writing a name may be the right one.
            return bool(self.counts[slip.meant] >= DWARFED * count)
        if slip.edit.kind == "replacement":
            # Real words differ so, as nitrite and nitrate do. Fingers slip to the next key.
            pairs = zip(value.lower(), self.wholes.spellings[slip.meant], strict=True)
            keys = next(one + other for one, other in pairs if one != other)
            return keys in _KEYBOARD or keys[::-1] in _KEYBOARD
        return True

    def _doubt(self, value: str, slip: Slip, count: int, is_careless: bool) -> Doubt:
        meant, usual = self.values[slip.meant], int(self.counts[slip.meant])
        text = f"that is nearly {meant}, which was counted in {rows_in_words(usual)}"
        typed = _replacement(value.lower(), meant.lower())
        is_habit = is_careless and typed in (None, self._bad_key)
        if not is_habit and not self._is_proven(value, slip, count):
            return Doubt(value, text, may_be_meant=True)
        is_certain = (
            slip.is_sole and (slip.is_plain or usual >= DWARFED) and slip.edit.kind != "digit"
        )
        return Doubt(value, text, Witness.SPELLING, meant if is_certain else None)

    def _word_doubts(self, values: pl.Series, counts: Ints, is_careless: bool) -> dict[int, Doubt]:
        if not is_careless and not self._has_phrases:
            return {}
        known = self.words_and_pairs if is_careless else self.words
        found = known.found if values is self.values else words_in(values, has_pairs=False)
        most, shortest = (2, 3) if is_careless else (1, LONG_WORD - 1)
        words = known.totals["word"] if values is self.values else found["word"].unique().sort()
        usage = known.totals["count"].to_numpy() if values is self.values else known.usage(words)
        is_word = (words.str.len_chars() >= shortest) & ~words.str.contains(" ", literal=True)
        is_rare = is_word.to_numpy() & (usage <= most)
        rare, usage, lexicon = (
            words.filter(is_rare).to_list(),
            usage[is_rare].clip(1),
            known.lexicon,
        )
        meant = {
            rare[at]: slip.meant
            for at, slip in lexicon.slips(rare, usage, is_careless).items()
            if self._is_slip_of_a_word(slip, int(lexicon.counts[slip.meant]), is_careless)
            and (is_careless or lexicon.luck(1, slip) <= DOUBTING_LUCK)
        }
        doubts = self._stray_marks(values) if is_careless else {}
        for at, word in found.filter(pl.col("word").is_in(list(meant))).iter_rows():
            usual = rows_in_words(int(lexicon.counts[meant[word]]))
            text = f"{word!r} is nearly {lexicon.spellings[meant[word]]!r}, a word in {usual}"
            witness = Witness.SPELLING if is_careless else None
            doubts[at] = Doubt(values[at], text, witness, may_be_meant=not is_careless)
        return doubts

    @staticmethod
    def _is_slip_of_a_word(slip: Slip, usual: int, is_careless: bool) -> bool:
        kind, letters, _ = slip.edit
        if is_careless:
            is_telling = kind in ("doubling", "inner", "spacing") or (
                kind == "edge" and usual >= DWARFED
            )
            return kind == "swap" or (is_telling and letters > 3)
        return (
            usual >= COMMON_WORD and letters >= LONG_WORD and kind in ("swap", "doubling", "inner")
        )

    def _stray_marks(self, values: pl.Series) -> dict[int, Doubt]:
        doubts = {}
        for pattern, text in _STRAY_MARKS.items():
            if 3 * (self.counts @ self.values.str.contains(pattern).to_numpy()) < self.counts.sum():
                is_stray = values.str.count_matches(pattern) == 1
                for at in (is_stray & ~values.str.contains(r"\bMc\p{Lu}")).arg_true():
                    doubts[at] = Doubt(values[at], text, Witness.SPELLING)
        return doubts


def _replacement(written: str, meant: str) -> str | None:
    """The character that was typed, if the texts differ in one place only."""
    typed = [one for one, other in zip(written, meant, strict=False) if one != other]
    return typed[0] if len(written) == len(meant) and len(typed) == 1 else None


def careless_columns(columns: Sequence[Spellings]) -> Iterable[bool]:
    """Whoever typed two columns carelessly may have typed others too, if they show any slips."""
    own = [each.is_careless for each in columns]
    return [each.is_careless or each.shows_slips for each in columns] if sum(own) >= 2 else own
