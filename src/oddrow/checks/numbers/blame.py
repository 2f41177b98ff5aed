"""Which of several cells that disagree is the wrong one."""

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.support.arrays import Floats

# A span leaves out this share of a column at each end, and with it the errors.
TRIMMED = 0.02
# No single sign makes one cell more than 10 to this power as suspect as another.
MOST_ODDS = 3.0


def spans_of(rows: Rows, columns: set[int]) -> dict[int, tuple[float, float]]:
    """Where nearly all of each column lies."""
    spans = {}
    for column in sorted(columns):
        ordered = rows.ordered(column)
        trim = max(int(TRIMMED * len(ordered)), 1)
        spans[column] = float(ordered[trim]), float(ordered[-1 - trim])
    return spans


@np.errstate(all="ignore")
def strangeness(values: Floats, span: tuple[float, float]) -> Floats:
    """Roughly the surprise of values in a column with this span: 0 inside it."""
    low, high = span
    widths = np.maximum(low - values, values - high) / (high - low or abs(high) or 1)
    if low > 0:
        by_factor = np.log(np.maximum(low / values, values / high)) / max(np.log(high / low), 0.01)
        widths = np.where(values < low, by_factor, (by_factor + widths) / 2)
    elif low == 0:
        widths = np.where(values < 0, np.maximum(1 + widths, 2), widths)
    return np.asarray(np.nan_to_num(3 * np.log10(1 + 4 * widths.clip(0)), nan=9).clip(0, 9))


def weights_from(relief: Floats) -> Floats:
    """From the fall in surprise when each term is mended, (terms, rows). The likeliest gets 1."""
    return np.asarray(10.0 ** (relief - relief.max(axis=0)).clip(-MOST_ODDS))
