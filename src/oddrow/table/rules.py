"""Conditions that a user declares of every row, written in SQL and parsed by Polars."""

import re
from collections.abc import Sequence

import polars as pl

from oddrow.errors import InputError
from oddrow.support.arrays import Bools
from oddrow.table.model import SECONDS_PER_DAY, Column
from oddrow.table.names import find_columns

_TOKEN = re.compile(r"""(?P<text>'(?:[^']|'')*')|"(?:[^"]|"")*"|`[^`]*`|(?P<word>[^\W\d]\w*)""")
_DATE = re.compile(r"'\d{4}-\d\d-\d\d(?P<time>[ T][\d:.]+)?'")
# A rule looks at one row: a subquery could read a file, and an aggregate depends on the batch.
_BEYOND_THE_ROW = re.compile(
    r"""(?ix) \b(?: select | over )\b | \bread_\w+
    | \b(?: avg | sum | count | min | max | median | first | last | corr | covar\w* | stdd?ev\w*
          | var | var_\w+ | variance | quantile\w* | \w+_agg ) \s*\( """
)


def columns_in(rule: str, columns: Sequence[Column]) -> list[str]:
    """The columns that a rule names, in its order."""
    named = _parse(rule, columns).meta.root_names()
    if not named:
        raise InputError(f"The rule {rule!r} names no column; write it as in 'end >= start'.")
    return find_columns(named, [column.name for column in columns])


def breaches(rule: str, columns: Sequence[Column], values: pl.DataFrame) -> Bools:
    """The rows where a rule is false. As in SQL, a gap that leaves it open is no breach."""
    typed = values.select(_typed(column) for column in columns)
    try:
        holds = typed.select(_parse(rule, columns)).to_series()
    except pl.exceptions.PolarsError as error:
        raise _unusable(rule, error) from None
    if holds.dtype != pl.Boolean or len(holds) != len(values):
        raise InputError(f"The rule {rule!r} is no condition; write it as in 'end >= start'.")
    return (~holds).fill_null(False).to_numpy()


def _parse(rule: str, columns: Sequence[Column]) -> pl.Expr:
    """People write `end` and '2024-01-31' for a column and a date, where SQL wants more."""
    names = {column.name.casefold(): column for column in columns} | {c.name: c for c in columns}
    words = {(token["word"] or "").casefold() for token in _TOKEN.finditer(rule)}

    def spelt_out(token: re.Match[str]) -> str:
        before, after = rule[: token.start()].rstrip().lower(), rule[token.end() :].lstrip()
        if (date := _DATE.fullmatch(token[0])) and not before.endswith(("date", "timestamp")):
            has_dates = any(each.kind == "date" and each.name in rule for each in columns)
            return (
                f"{'TIMESTAMP' if date['time'] else 'DATE'} {token[0]}" if has_dates else token[0]
            )
        word = token["word"] or ""
        column = names.get(word) or names.get(word.casefold())
        is_keyword = after.startswith(("(", "'")) or (word.casefold() == "end" and "case" in words)
        return f'"{column.name}"' if word and column and not is_keyword else token[0]

    text = _TOKEN.sub(spelt_out, rule)
    # Quoted names may hold any word, but not be called as a function.
    bare = _TOKEN.sub(lambda token: token["word"] or "_", text)
    if _BEYOND_THE_ROW.search(bare) or re.search(r"(?<!\w)_\s*\(|--|/\*", bare):
        raise InputError(f"The rule {rule!r} looks beyond one row; use only that row's cells.")
    try:
        return pl.sql_expr(f"({text})")
    except pl.exceptions.PolarsError as error:
        raise _unusable(rule, error) from None


def _typed(column: Column) -> pl.Expr:
    cells = pl.col(column.name)
    if column.kind in ("number", "text"):
        return cells
    moments = (cells * SECONDS_PER_DAY * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments if column.kind == "date" else moments.dt.time()


def _unusable(rule: str, error: Exception) -> InputError:
    cause = str(error).splitlines()[0][:120]
    return InputError(
        f"The rule {rule!r} cannot be used ({cause}); write a SQL condition, with text in single "
        "quotes and a name that holds spaces in double quotes."
    )
