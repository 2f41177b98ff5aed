"""Numbers as people write them: decimal commas, grouped thousands, brackets, signs and units."""

import polars as pl

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD)"
_UNIT = r"[\p{L}\p{Sc}%‰°][\p{L}\p{Sc}%°/]{0,9}(?:[/m]\p{L}*[23])?\.?"
NUMBER_SHAPE = rf"^[^\p{{L}}0-9]*{_CURRENCY}?[^\p{{L}}0-9]*[0-9]"
_SIMPLE = r"^-?[0-9]+(?:[.,][0-9]+)?$"
# The one form that reads differently with either decimal mark.
TWO_WAYS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<after>[-)])? ?(?P<suffix>{_UNIT})?(?P<close>\))?$"
)


def _pattern(decimal: str, group: str) -> str:
    # Groups of two are the Indian lakh and crore.
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{group}' ][0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return rf"^(?:[0-9]*|{grouped})(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"


def _reading(decimal: str) -> pl.Expr:
    group = "," if decimal == "." else "."
    digits = pl.col("digits")
    plain = digits.str.replace_all(f"[{group}' ]", "").str.replace(",", ".", literal=True)
    size = pl.when(digits.str.contains(_pattern(decimal, group))).then(
        plain.cast(pl.Float64, strict=False)
    )
    opened = pl.col("open").is_not_null() | pl.col("inner").eq_missing("(")
    closed = pl.col("close").is_not_null() | pl.col("after").eq_missing(")")
    minus = pl.any_horizontal(pl.col("sign", "inner", "after").eq_missing("-"))
    signed = pl.when(opened | minus).then(-size).otherwise(size)
    return pl.when(opened == closed).then(signed)


def read_numbers(tidied: pl.Series) -> pl.DataFrame:
    """Each cell's value if the decimal mark is "." and if it is ",", and its "unit"."""
    text = tidied.str.replace_many(
        ["\N{MINUS SIGN}", "\N{EN DASH}", "\N{INFINITY}"],
        ["-", "-", "inf"],
    ).str.strip_prefix("'")
    written = pl.col("text")
    is_simple = written.str.contains(_SIMPLE) & ~written.str.contains(TWO_WAYS)
    simple = pl.when(is_simple).then(written)
    with_point = simple.cast(pl.Float64, strict=False)
    with_comma = simple.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    plain = written.cast(pl.Float64, strict=False)
    infinite = pl.when(plain.is_infinite()).then(plain)
    return (
        pl.LazyFrame({"text": text})
        .with_columns(
            point=with_point,
            comma=pl.when(~written.str.contains(".", literal=True)).then(with_comma),
            parts=pl.when(~is_simple).then(written).str.extract_groups(_PARTS),
        )
        .unnest("parts")
        .select(
            pl.coalesce("point", _reading("."), infinite).alias("."),
            pl.coalesce("comma", _reading(","), infinite).alias(","),
            unit=pl.coalesce("prefix", "suffix"),
        )
        .collect()
    )


def choose_numbers(readings: pl.DataFrame, decimal: str, unit: str | None) -> pl.Series:
    """Prefer one decimal mark, and refuse a cell that is in another unit than its column."""
    value = pl.coalesce(decimal, "," if decimal == "." else ".")
    written = pl.col("unit")
    fits = written.str.to_lowercase() == unit.lower() if unit else written.str.contains(_CURRENCY)
    return readings.select(pl.when(fits.fill_null(True)).then(value)).to_series()


def decimal_votes(readings: pl.DataFrame) -> int:
    """Cells that need a decimal point, less those that need a decimal comma."""
    return readings[","].null_count() - readings["."].null_count()


def common_unit(readings: pl.DataFrame) -> str | None:
    """The unit that most of the numbers carry."""
    units = readings.filter(pl.col(".").is_not_null() | pl.col(",").is_not_null())["unit"]
    if 2 * units.null_count() >= len(units):
        return None
    return str(units.drop_nulls().mode().min())
