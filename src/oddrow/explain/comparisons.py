"""Evidence from a detector that has no checks: which cells make a row odd, and beside what."""

import math
from collections.abc import Iterator

import numpy as np

from oddrow.checks.evidence import Evidence, Expected, Suspect
from oddrow.checks.labels.levels import unscored_columns
from oddrow.checks.rows import Rows
from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.registry import method_of
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats, Ints, row_lists
from oddrow.table.schema import Schema

MOST_TRIED = 8
MOST_BLAMED = 4
# A cell is named if it carries this share of the blame of the first.
NAMED_SHARE = 0.25
# That this share of the rows have a level does not explain a flag.
COMMON_SHARE = 0.05


def compared_evidence(
    detector: Detector, profile: Profile, rows: Rows, wanted: Ints
) -> Iterator[Evidence]:
    """For each row its most blamed cell, and the next if that too is not as expected."""
    if not rows.names:
        plain = Suspect(unscored_columns(rows)[0], "nothing in the row's text stands out")
        for row in wanted.tolist():
            yield Evidence(row, method_of(detector).name, 0.0, "nothing odd", (plain,))
        return
    comparison, name = _compare(detector, profile, rows.cells, wanted), method_of(detector).name
    own = rows.cells[wanted]
    parts = map(row_lists, (wanted, own, comparison.low, comparison.typical, comparison.high))
    blamed = _blamed_columns(comparison.blame, own)
    for at, (row, cells, low, typical, high) in enumerate(zip(*parts, strict=True)):
        first, *others = blamed[at]
        remark = comparison.remarks[at] if comparison.remarks else None
        suspects = [first] + [
            each for each in others[:1] if not (remark or low[each] <= cells[each] <= high[each])
        ]
        compared = tuple(rows.names[each] for each in others if each not in suspects)
        for column in suspects:
            if rows.schema.columns[column].kind == "text":
                oddity, usual = "an unusual category", typical[column]
                suspect = _category(rows.schema, profile, column, cells[column], usual)
            else:
                is_extreme = profile.beyond(column, cells[column]) > 0
                oddity = "an extreme value" if is_extreme else "odd beside the rest of its row"
                like = Expected(low[column], typical[column], high[column])
                suspect = _number(rows.schema, profile, column, cells[column], like, comparison)
            if remark:
                oddity, suspect = remark.oddity, Suspect(suspect.column, remark.text)
            yield Evidence(row, name, 1.0, oddity, (suspect,), compared=compared)


def _number(
    schema: Schema,
    profile: Profile,
    column: int,
    value: float,
    like: Expected,
    comparison: Attribution,
) -> Suspect:
    (low, typical, high), basis = like, comparison.basis
    codes = schema.columns[column].rare_codes
    # The rows nearest to a wild value are merely the column's extremes, and say nothing.
    is_wild = profile.beyond(column, value) > 0.5 or bool(
        codes and np.isclose([[low], [high]], codes).any()
    )
    if not (math.isfinite(low) and math.isfinite(high)) or (is_wild and not comparison.are_limits):
        (low, high), typical = profile.span(column), profile.quantile(column, 0.5)
        basis = "ordinary rows"
    is_limit = comparison.are_limits and basis == comparison.basis
    # Limits that a method computed keep their digits; ranges of rows are shown as the rows are.
    first, last = (
        schema.show(column, end, 5) if is_limit else profile.show(schema, column, end)
        for end in (low, high)
    )
    if first == last:
        text = f"{basis} {'are both at' if is_limit else 'have'} {first}"
    else:
        text = f"{basis} run from {first} to {last}"
    if not is_limit and low <= value <= high:
        text = "no cell is odd by itself, but this one adds most to the row's score"
    typical = typical if math.isfinite(typical) else low / 2 + high / 2
    return Suspect(schema.columns[column].name, text, Expected(low, typical, high))


def _category(schema: Schema, profile: Profile, column: int, level: float, usual: float) -> Suspect:
    counts = profile.level_counts[column]
    count = int(counts[int(level)]) if level < len(counts) else 0
    rows = f"{profile.rows:,} ordinary rows"
    text = f"{count:,} of the {rows} have it" if count else f"none of the {rows} has it"
    if not math.isnan(usual) and usual != level:
        text = f"{schema.show(column, usual)} is usual for rows like it, and {text}"
    elif count > COMMON_SHARE * profile.rows:
        text = "that is common, but not together with the row's other cells"
    return Suspect(schema.columns[column].name, text)


def _compare(detector: Detector, profile: Profile, cells: Floats, rows: Ints) -> Attribution:
    """The detector's own comparison, or else the fall in score when a cell is made ordinary."""
    own = detector.compare_cells(cells, rows)
    if own is not None:
        return own
    cells = cells[rows]
    typical, error, oddness = _expectations(detector, profile, cells)
    scores = detector.score_cells(cells)
    everyone = np.arange(len(cells))
    falls = np.zeros_like(cells)
    for tried in np.argsort(-oddness, axis=1, kind="stable")[:, :MOST_TRIED].T:
        mended = cells.copy()
        mended[everyone, tried] = typical[everyone, tried]
        falls[everyone, tried] = np.fmax(scores - detector.score_cells(mended), 0)
    # Oddness alone decides where no single change helps, as with a bounded score.
    blame = (_shares(falls) + 0.2) * _shares(oddness) ** 0.5
    low = np.fmax(typical - 2 * error, profile.quantiles[:, 0])
    high = np.fmax(np.fmin(typical + 2 * error, profile.quantiles[:, -1]), low)
    return Attribution(blame, typical, low, high, "most rows like it")


def _blamed_columns(blame: Floats, cells: Floats) -> list[list[int]]:
    """Each row's columns to name, most to blame first. A gap is never to blame."""
    blame = np.where(np.isnan(cells), -1, np.nan_to_num(blame, posinf=1e300))
    order = np.argsort(-blame, axis=1, kind="stable")[:, :MOST_BLAMED]
    blame = np.take_along_axis(blame, order, axis=1)
    floors = NAMED_SHARE * blame[:, :1]
    sizes = 1 + ((blame[:, 1:] >= floors) & (floors > 0)).sum(axis=1)
    return [own[:size] for own, size in zip(order.tolist(), sizes.tolist(), strict=True)]


def _expectations(
    detector: Detector, profile: Profile, cells: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each cell's expected value, each column's usual error, and each cell's distance in errors."""
    is_number = ~detector.schema_.is_category
    typical, oddness = np.empty_like(cells), np.empty_like(cells)
    error = np.full(cells.shape[1], np.nan)
    typical[:, is_number], error[is_number] = profile.associations.expect(cells[:, is_number])
    with np.errstate(over="ignore"):
        oddness[:, is_number] = np.abs(cells - typical)[:, is_number] / error[is_number]
    for position in np.flatnonzero(~is_number):
        counts = np.append(profile.level_counts[position], 0)
        codes = np.minimum(np.nan_to_num(cells[:, position]), len(counts) - 1).astype(int)
        typical[:, position] = counts.argmax()
        oddness[:, position] = np.sqrt(2 * np.log((counts.max() + 0.5) / (counts[codes] + 0.5)))
    return typical, error, np.nan_to_num(np.where(np.isnan(cells), 0, oddness), posinf=1e300)


def _shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / np.maximum(amounts.max(axis=1, keepdims=True), 1e-300)
    return shares
