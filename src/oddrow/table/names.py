"""Column names: make them unique, make them up where there are none, and match them to a model."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import TypeAlias

import numpy as np

from oddrow.errors import InputError
from oddrow.table.model import RawTable

Names: TypeAlias = str | int | Sequence[str | int] | None


def array_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def file_name(position: int) -> str:
    return f"column_{position + 1}"


def are_made_up(names: Sequence[str]) -> bool:
    return list(names) in (array_names(len(names)), [*map(file_name, range(len(names)))])


def unique_names(names: Iterable[str]) -> list[str]:
    """Name the nameless after their position, and number the repeats: a, a_2, a_3."""
    given = [_literal(name) or file_name(position) for position, name in enumerate(names)]
    taken, repeats = set(given), dict.fromkeys(given, 0)
    unique = []
    for name in given:
        chosen = name
        repeats[name] += 1
        while repeats[name] > 1 and (chosen := f"{name}_{repeats[name]}") in taken:
            repeats[name] += 1
        taken.add(chosen)
        unique.append(chosen)
    return unique


def _literal(name: str) -> str:
    """Polars would take these names for patterns that select other columns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return f"{name}_" if is_pattern else name


def list_names(names: Collection[str], most: int = 12) -> str:
    shown = ", ".join(repr(name[:60]) for name in list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def fold(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_columns(wanted: Names, names: Sequence[str]) -> list[str]:
    """Resolve names, comma-separated lists of names, and positions counted from 0."""
    if wanted is None:
        return []
    if isinstance(wanted, int | np.integer):
        if not 0 <= wanted < len(names):
            raise InputError(
                f"There is no column {wanted}; positions run from 0 to {len(names) - 1}."
            )
        return [names[wanted]]
    if not isinstance(wanted, str):
        return list(dict.fromkeys(name for each in wanted for name in find_columns(each, names)))
    if wanted in names:
        return [wanted]
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike
    if "," in wanted:
        return find_columns([part.strip() for part in wanted.split(",") if part.strip()], names)
    close = get_close_matches(wanted, names, n=1)
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    remedy = f"did you mean {close[0]!r}?" if close else f"choose from {listed}."
    raise InputError(f"There is no column {wanted!r}; {remedy}")


def match_names(raw: RawTable, wanted: Sequence[str]) -> list[str]:
    """The table's names, with those that stand for the wanted columns spelled as wanted."""
    # A pandas index counts as a column only if it is wanted.
    labels = [name for name in raw.index if name not in wanted]
    own = [name for name in raw.cells.columns if name not in labels]
    matched = iter(_matched(own, raw.named, wanted))
    return [name if name in labels else next(matched) for name in raw.cells.columns]


def _matched(present: list[str], is_named: bool, wanted: Sequence[str]) -> list[str]:
    absent = set(wanted).difference(present)
    if not is_named and (absent or (are_made_up(wanted) and len(present) != len(wanted))):
        if len(present) != len(wanted):
            raise InputError(
                f"The data has {len(present):,} unnamed columns but the model was fitted on "
                f"{len(wanted):,}; give the same columns in the same order, or name them."
            )
        return list(wanted)
    if not absent:
        return present
    if len(absent) == len(present) == len(wanted) and are_made_up(wanted):
        return list(wanted)
    exact = set(wanted)
    by_fold = {fold(name): name for name in wanted if name in absent}
    matched = [name if name in exact else by_fold.pop(fold(name), name) for name in present]
    if absent := absent.difference(matched):
        lacking = list_names([name for name in wanted if name in absent])
        raise InputError(
            f"The data lacks {lacking}, which the model was fitted on; "
            f"its columns are {list_names(present)}."
        )
    return matched
