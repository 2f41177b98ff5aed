"""Fingerprints of the rows that a model has seen, by which a batch is known when it comes again."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddrow.checks.purposes.key import row_hashes
from oddrow.checks.rows import Rows
from oddrow.checks.time.eras import eras_of
from oddrow.checks.time.timeline import moments_of
from oddrow.support.arrays import Bools
from oddrow.support.pool import run_blocks
from oddrow.table.model import Issue

Prints: TypeAlias = NDArray[np.uint64]

REMEMBERED_ROWS, REMEMBERED_BATCHES = 5000, 100
FEWEST_ROWS, ROWS_AT_ONCE = 10, 32_768
# A batch is old if the first share of its rows are known, and doubled if the second are copies.
KNOWN, DOUBLED = 0.9, 0.3
# Where rows are copies more often than this, equal rows prove nothing.
MOST_COPIES = 0.03
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Deliveries:
    """`batches` has one print for the fitted rows, and then one for each update. `latest` has one
    for each of the latest rows with a time. `copies` is the share of rows that repeated another.
    """

    batches: Prints
    latest: Prints
    copies: float

    @classmethod
    def of(cls, rows: Rows) -> "Deliveries":
        nothing = np.empty(0, np.uint64)
        return cls(nothing, nothing, _copies(rows) / len(rows)).updated(rows)

    def updated(self, rows: Rows) -> "Deliveries":
        prints = _prints(rows)
        batches = np.append(self.batches, prints.sum(keepdims=True))
        batches = np.append(batches[:1], batches[1:][-REMEMBERED_BATCHES:])
        dated = np.concatenate(eras_of(rows)) if rows.purposes.clock else np.empty(0, np.int64)
        latest = np.append(self.latest, prints[dated[-REMEMBERED_ROWS:]])[-REMEMBERED_ROWS:]
        return replace(self, batches=batches, latest=latest)

    def are_fitted(self, rows: Rows) -> bool:
        return bool(_prints(rows).sum() in self.batches[:1])

    def knows(self, rows: Rows) -> Bools:
        return np.isin(_prints(rows), self.latest)

    def repeat(self, rows: Rows) -> Issue | None:
        prints, count = _prints(rows), len(rows)
        is_varied = self.copies < MOST_COPIES
        known = int(self.knows(rows).sum()) if is_varied else 0
        if known >= max(KNOWN * count, 1) or (
            count >= FEWEST_ROWS and prints.sum() in self.batches[1:]
        ):
            message = "The model has already seen these rows; the batch may have been loaded twice."
            return Issue("repeated_batch", message, count=count, severity="fault")
        copies = _copies(rows)
        # Copies by chance grow with the square of the rows, so only the share tells them apart.
        if is_varied and copies >= max(DOUBLED * count, FEWEST_ROWS / 2):
            message = (
                f"{copies:,} of the {count:,} rows are copies; they may have been loaded twice."
            )
            return Issue("doubled_batch", message, count=copies, severity="fault")
        if known >= max(DOUBLED * count, FEWEST_ROWS):
            # An export of the last seven days overlaps the one before it by design.
            message = f"The model has already seen {known:,} of the {count:,} rows."
            return Issue("repeated_batch", message, count=known)
        return None


def _prints(rows: Rows) -> Prints:
    """Polars' own hashes may change with its version, and these are stored."""

    def mix(start: int, stop: int) -> Prints:
        prints = np.zeros(stop - start, np.uint64)
        for column in (*rows.by_column, moments):
            values = column[start:stop] + 0.0
            if not np.isfinite(values).all():
                np.nan_to_num(values, copy=False, nan=-1e-300)
            prints = (prints ^ values.view(np.uint64)) * _MIXER
            prints ^= prints >> np.uint64(31)
        return prints

    def mix_all() -> Prints:
        parts = run_blocks(mix, len(rows), ROWS_AT_ONCE, rows.n_jobs)
        return np.concatenate([np.empty(0, np.uint64), *parts])

    moments = moments_of(rows)
    return rows.remember("prints", mix_all)


def _copies(rows: Rows) -> int:
    assert rows.table is not None
    copies = len(rows) - row_hashes(rows).n_unique()
    return copies - max(len(rows.table.void_rows) - 1, 0)
