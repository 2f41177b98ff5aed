"""Categories that vanish, flood or are new."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddrow.checks.purposes.running_time import names_a_time
from oddrow.checks.rows import Rows
from oddrow.checks.time.norms import (
    BY_CHANCE,
    FEWEST_VALUES,
    REMEMBERED_ROWS,
    Change,
    Norm,
    chance_of_so_few,
)
from oddrow.support.arrays import Floats
from oddrow.support.stored import require_shape
from oddrow.table.names import list_names

# With more labels than this, a column names things rather than sorts them.
MANY_LABELS = 20
# A category has flooded if it gains this share of all rows, and doubles.
FLOOD = 0.3
COMMON_SHARE = 0.02


@dataclass(frozen=True)
class LabelNorm(Norm):
    """The `least` and the `most` that each level has held of an era. The last is for new ones."""

    least: Floats
    most: Floats

    @classmethod
    def of(cls, plain: Norm, eras: list[Floats], levels: int) -> "LabelNorm":
        shares = np.array([_shares(each, levels) for each in eras])
        return cls(**vars(plain), least=shares.min(axis=0), most=shares.max(axis=0))

    def updated(self, rows: Rows) -> Norm:
        values = rows.ordered(self.column)
        if len(values) < REMEMBERED_ROWS / 10:
            return self
        shares = _shares(values, len(self.least) - 1)
        least, most = np.minimum(self.least, shares), np.maximum(self.most, shares)
        return replace(self, least=least, most=most, filled=super().updated(rows).filled)

    def _of_values(self, rows: Rows, is_later: bool) -> Iterator[Change]:
        values, levels = rows.ordered(self.column), rows.schema.levels[self.column]
        shares, count = _shares(values, len(self.least) - 1), len(values)
        # A weekday, say, is the same throughout a day's batch.
        follows_time = self.is_per_moment or names_a_time(rows.names[self.column])
        is_steady = not follows_time and self.least.sum() > 0.5
        if shares[-1]:
            yield from self._newcomers(rows, float(shares[-1]), is_steady)
        if follows_time or shares[-1] > 0.5:
            return
        top = int((shares - self.most)[:-1].argmax())
        share, most = float(shares[top]), float(self.most[top])
        absent = np.flatnonzero((shares == 0) & (self.least > COMMON_SHARE))
        absent = absent[(1 - self.least[absent]) ** count < BY_CHANCE]
        is_flood = share > max(2 * most, most + FLOOD)
        if is_flood and chance_of_so_few(round((1 - share) * count), count, 1 - most) < BY_CHANCE:
            text = f"is {levels[top]!r} in {share:.0%} of the rows; that was {most:.0%} at most"
            cells = np.flatnonzero(rows.by_column[self.column] == top)
            yield self._change(rows, "flooded", text, "fault" if is_steady else "note", cells)
        elif len(absent) and is_steady:
            labels = list_names([levels[at] for at in absent.tolist()])
            text = f"is never {labels}; {self.least[absent].sum():.0%} of the rows or more were"
            yield self._change(rows, "vanished", text, "fault", np.empty(0, np.int64))

    def _newcomers(self, rows: Rows, share: float, is_steady: bool) -> Iterator[Change]:
        """Where most labels are new they are serial numbers, or the feed has changed."""
        text = rows.text(rows.names[self.column])
        assert text is not None
        cells = np.flatnonzero(rows.by_column[self.column] >= len(self.least) - 1)
        labels = text.gather(cells).rename("label")
        counts = labels.value_counts().sort("count", "label", descending=[True, False])
        is_serial = (
            len(self.least) > MANY_LABELS and len(cells) >= FEWEST_VALUES and share > COMMON_SHARE
        )
        if not is_serial and share <= 0.5:
            counts = counts.filter(counts["count"] >= FEWEST_VALUES)
            cells = cells[labels.is_in(counts["label"].implode()).to_numpy()]
        if len(cells):
            is_broken = share > max(0.5, 2 * self.most[-1]) and is_steady and not is_serial
            said = (
                f"has new values in {len(cells):,} rows: {list_names(counts['label'].to_list(), 3)}"
            )
            change = self._change(rows, "new_labels", said, "fault" if is_broken else "note", cells)
            # New customers come every night.
            yield (
                change._replace(issue=None) if is_serial and share <= 2 * self.most[-1] else change
            )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((len(self.least),), self.least, self.most)


def _shares(codes: Floats, levels: int) -> Floats:
    return np.asarray(
        np.bincount(codes.clip(max=levels).astype(np.int64), minlength=levels + 1) / len(codes)
    )
