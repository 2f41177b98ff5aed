"""The column, or the few columns, that tell a table's rows apart by design."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl

from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.support.arrays import Ints
from oddrow.table.text import as_text

FEWEST_ROWS = 10
# A key is filled in, and different, in at least this share of the rows.
DISTINCT_SHARE = 0.95
# Values differ by design if chance would have them clash this many times as often as they do.
BY_DESIGN = 10
MOST_COLUMNS, MOST_OF_THREE, MOST_TRIED = 30, 10, 40
SCREENED_ROWS = 5000
_MEASURED = ("measurement", "formula", "angle")


def find_key(study: Study, purposes: Purposes) -> tuple[str, ...]:
    """An identifier; else an even count such as years, or a compound; else a name."""
    if study.rows.table is None or len(study.rows) < FEWEST_ROWS:
        return ()
    frame = study.rows.table.values
    roles = {
        each.name: each.role
        for each in study.schema.inputs
        if each.name in purposes.of and frame[each.name].count() >= DISTINCT_SHARE * frame.height
    }

    def naming(role: str) -> Iterator[tuple[str, ...]]:
        return ((name,) for name in roles if roles[name] == role and names_rows(study.rows, name))

    def candidates() -> Iterator[tuple[str, ...]]:
        yield from (_with_its_lines(frame, name) for (name,) in naming("identifier"))
        varied = [name for name in roles if roles[name] != "constant"][:MOST_COLUMNS]
        yield from ((name,) for name in varied if _is_counted_through(frame[name]))
        sampled = study.rng().permutation(study.sampled)[: 2 * SCREENED_ROWS]
        designed = (*purposes.entity, *purposes.time)
        parts = [
            name
            for name in dict.fromkeys([*designed, *varied])
            if name in designed
            or (name in roles and (purposes.of[name] not in _MEASURED or roles[name] == "date"))
        ]
        yield from _compounds(frame, sampled, parts, designed)
        yield from naming("text")

    return next(candidates(), ())


def names_rows(rows: Rows, name: str) -> bool:
    """Whether an identifier or a name is meant to differ in every row.

    Copies of whole rows repeat it without making it less so.
    """
    assert rows.table is not None
    cells = rows.table.values[name]
    if clashes := _clashes(rows.table.values, [name]):
        clashes -= len(rows) - row_hashes(rows).n_unique()
    if clashes <= 0 or clashes > (1 - DISTINCT_SHARE) * len(rows):
        return clashes <= 0 and cells.count() >= FEWEST_ROWS
    # Numbers that were drawn at random clash as birthdays do.
    numbers = as_text(cells.drop_nulls()).str.extract(r"([0-9]+)$").cast(pl.Float64).to_numpy()
    low, high = np.quantile(numbers, [0.25, 0.75])
    by_chance = len(numbers) ** 2 / 4 / (high - low + 1)
    return not by_chance / 3 < clashes < BY_DESIGN * by_chance


def _with_its_lines(frame: pl.DataFrame, name: str) -> tuple[str, ...]:
    """An identifier that repeats only where another column counts on, as an order's lines do."""
    if not _clashes(frame, [name]):
        return (name,)
    is_shared = frame[name].is_duplicated() & frame[name].is_not_null()
    shared, single = frame.filter(is_shared), frame.filter(~is_shared)
    for other in frame.columns[:MOST_COLUMNS]:
        if frame[other].dtype.is_float() and len(first := single[other].unique()) == 1:
            steps = pl.col(other) - pl.col(other).rank("ordinal").over(name) + 1
            if shared.select((steps.eq_missing(first[0])).mean()).item() >= DISTINCT_SHARE:
                return name, other
    return (name,)


def row_hashes(rows: Rows) -> pl.Series:
    assert rows.table is not None
    return rows.remember("row hashes", rows.table.values.hash_rows)


def _clashes(frame: pl.DataFrame, key: Sequence[str]) -> int:
    hashes = frame[list(key)].drop_nulls().hash_rows()
    return len(hashes) - hashes.n_unique()


def _is_counted_through(cells: pl.Series) -> bool:
    """Whether values step evenly and differ, as years or days do."""
    if not cells.dtype.is_float():
        return False
    values = cells.to_numpy()
    if len(np.unique(head := values[:SCREENED_ROWS])) < len(head) / 2:
        return False
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    is_even = len(steps) >= FEWEST_ROWS and np.median(steps) < 1.15 * steps.min()
    return bool(is_even) and len(steps) + 1 >= DISTINCT_SHARE * len(values)


def _compounds(
    frame: pl.DataFrame, sampled: Ints, names: list[str], designed: tuple[str, ...]
) -> Iterator[tuple[str, ...]]:
    """The entity and time first, and then the fewest columns that chance would have clash most."""
    rows, pairs = frame.height, frame.height * (frame.height - 1) / 2
    seeds = {name: seed for seed, name in enumerate(names)}
    hashes = cache(lambda name: frame[name].hash(seeds[name]).to_numpy())
    agreement = {name: _agreement(frame[name].gather(sampled)) for name in names}
    # A part of a compound key repeats.
    parts = [name for name in names if agreement[name] * rows >= 0.5]
    found = [
        (key != designed, len(key), -chance, key)
        for key in (*combinations(parts, 2), *combinations(parts[:MOST_OF_THREE], 3))
        if BY_DESIGN <= (chance := pairs * np.prod([agreement[name] for name in key])) <= rows
    ]
    for *_, chance, key in sorted(found)[:MOST_TRIED]:
        # Rows that clash share each part, so those with a few of one part's values are a fair test.
        finest = hashes(min(key, key=agreement.__getitem__))
        few = np.flatnonzero(finest <= np.iinfo(np.uint64).max // -(-rows // SCREENED_ROWS))
        joint = np.sum([hashes(name)[few] for name in key], axis=0)
        clashes = (len(joint) - len(np.unique(joint))) * rows / max(len(few), 1)
        if BY_DESIGN * clashes < -chance and BY_DESIGN * (_clashes(frame, key) + 1) <= -chance:
            yield key


def _agreement(cells: pl.Series) -> float:
    """The chance that two rows have the same value."""
    counts = np.unique(cells.hash().to_numpy(), return_counts=True)[1]
    return float(counts @ (counts - 1) / max(len(cells) * (len(cells) - 1), 1))
