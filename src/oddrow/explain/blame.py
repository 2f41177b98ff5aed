"""Which cells make a row odd, for any detector."""

import numpy as np

from oddrow.detectors.base import Detector
from oddrow.detectors.comparison import Comparison
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats, Ints

MOST_TRIED = 8
MOST_BLAMED = 4
# A cell is named if it carries this share of the blame of the first.
NAMED_SHARE = 0.25


def compare(detector: Detector, profile: Profile, cells: Floats, rows: Ints) -> Comparison:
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
    return Comparison(blame, typical, low, high, "most rows like it")


def blamed_columns(blame: Floats, cells: Floats) -> list[int]:
    """One row's columns to name, most to blame first. A gap is never to blame."""
    blame = np.where(np.isnan(cells), -1, np.nan_to_num(blame, posinf=1e300))
    order: list[int] = np.argsort(-blame, kind="stable")[:MOST_BLAMED].tolist()
    floor = NAMED_SHARE * blame[order[0]]
    return order[:1] + [column for column in order[1:] if blame[column] >= floor > 0]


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
