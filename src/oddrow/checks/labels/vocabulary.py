"""The words that a column's values are made of, and how many rows use each."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from oddrow.checks.labels.lexicon import Lexicon
from oddrow.support.arrays import Ints

_WORD, _PAIR = r"\p{L}{3,}", r"\p{L}+ \p{L}+"


@dataclass(frozen=True)
class Vocabulary:
    """With `has_pairs`, two neighbouring words count as one too, which shows a lost space."""

    values: pl.Series
    counts: Ints
    has_pairs: bool

    @cached_property
    def found(self) -> pl.DataFrame:
        return words_in(self.values, self.has_pairs)

    @cached_property
    def totals(self) -> pl.DataFrame:
        counted = self.found.with_columns(count=pl.lit(self.counts).gather("value"))
        return counted.group_by("word").agg(pl.col("count").sum()).sort("word")

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.totals["word"].to_list(), self.totals["count"].to_numpy())

    def usage(self, words: pl.Series) -> Ints:
        asked = words.alias("word").to_frame()
        found = asked.join(self.totals, "word", "left", maintain_order="left")
        return found["count"].fill_null(0).to_numpy()


def words_in(values: pl.Series, has_pairs: bool) -> pl.DataFrame:
    """Each value's position beside each of its words, in lower case."""
    text = pl.col("text").str.to_lowercase()
    words = text.str.extract_all(_WORD)
    if has_pairs:
        # Matches do not overlap, so every other pair is found from the second word on.
        later = text.str.replace(r"^\P{L}*\p{L}+", "")
        words = pl.concat_list(words, text.str.extract_all(_PAIR), later.str.extract_all(_PAIR))
    frame = pl.DataFrame({"text": values}).with_row_index("value")
    found = frame.lazy().select("value", word=words).explode("word").drop_nulls()
    return found.unique(maintain_order=True).collect()
