"""Text cells: which of them are gaps, and which spell the same label."""

from collections.abc import Sequence

import polars as pl

# "None" and "-" are gaps among numbers, but may be real labels among words.
TEXT_GAPS = ("", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n")
NUMBER_GAPS = (
    *TEXT_GAPS,
    *("none", "nil", "missing", "unknown", "empty", "n.a.", "n.a", "#na", "-nan"),
    *(".", "..", "...", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"),
)
SPREADSHEET_ERROR = r"^(?:#[A-Z/0_]+[!?]|#{3,}|Err:\d+)$"
_TRUTHS = ("true", "false")
_ODD_MARKS = {"\ufeff": "", "\u200b": "", "\0": "", "\u2018": "'", "\u2019": "'"}


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text. A whole number reads the same from an integer or a float."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return (cells.fill_nan(None) + 0.0).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("polars")
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        written = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(cells.name, written, pl.String)
    return cells.cast(pl.String)


def tidy(text: pl.Series) -> pl.Series:
    """Undo stray spaces and the different ways in which Unicode writes one character."""
    if not text.str.contains("[^ -~]|^ | $|  ").any():
        return text
    if text.str.contains("[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace_many(_ODD_MARKS)
    return text.str.strip_chars().str.replace_all("  +", " ")


def is_gap(tidied: pl.Series, spellings: Sequence[str], extra: Sequence[str]) -> pl.Series:
    gaps = [*spellings, *(spelling.strip().lower() for spelling in extra)]
    return tidied.str.to_lowercase().is_in(gaps).fill_null(True)


def without_gaps(tidied: pl.Series, extra: Sequence[str]) -> pl.Series:
    unusable = is_gap(tidied, TEXT_GAPS, extra) | tidied.str.contains(SPREADSHEET_ERROR)
    return tidied.set(unusable, None) if unusable.any() else tidied


def commonest_spellings(labels: pl.Series, counts: pl.Series) -> pl.Series:
    """One spelling, the commonest, for each set of labels that differ only in letter case."""
    present = labels.drop_nulls()
    lowered = present.str.to_lowercase()
    if lowered.n_unique() == len(present) and not any(truth in lowered for truth in _TRUTHS):
        return present.sort()
    label, folded = pl.col("label"), pl.col("label").str.to_lowercase()
    return (
        pl.LazyFrame({"label": labels, "count": counts})
        .drop_nulls()
        .with_columns(pl.when(folded.is_in(_TRUTHS)).then(folded).otherwise(label))
        .group_by("label")
        .agg(pl.col("count").sum())
        .sort("count", "label", descending=True)
        .select(label.filter(folded.is_first_distinct()).sort())
        .collect()
        .to_series()
    )


def respell(labels: pl.Series, known: Sequence[str]) -> pl.Series:
    """Give each label the known spelling that differs from it only in letter case, if any."""
    spellings = pl.Series(
        [*known, *(truth for truth in _TRUTHS if truth not in known)], dtype=pl.String
    )
    return labels.str.to_lowercase().replace_strict(
        spellings.str.to_lowercase(), spellings, default=labels, return_dtype=pl.String
    )
