"""Which cells make a row remote, said as a count that anyone can check against the table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddrow.checks.evidence import Suspect
from oddrow.checks.remoteness.coordinates import Coordinates
from oddrow.checks.remoteness.reference import Reference
from oddrow.checks.rows import Rows
from oddrow.checks.wording import RARE_SHARE, few_have, listed, within
from oddrow.support.arrays import Bools, Floats, Ints, Singles

ROWS_AT_ONCE = 512
# Up to so many cells are named, each with at least this share of the blame of the first.
MOST_NAMED, NAMED_SHARE = 4, 0.2
# Rows are counted within this share of the way from a cell to where its neighbours would put it.
REACH = 0.45


@dataclass(frozen=True)
class Reasons:
    coordinates: Coordinates
    reference: Reference
    reference_cells: Floats
    is_sampled: bool

    def suspects(self, rows: Rows, is_local: Bools) -> Iterator[tuple[Suspect, ...]]:
        """For each row. One that `is_local` is compared with its near neighbours alone."""
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            cells = rows.cells[part, self.coordinates.columns]
            standard = self.coordinates.standardise(cells)
            gains, shifts = self._gains(self.coordinates.whiten(standard), is_local[part])
            blame = np.where(np.isnan(cells), 0, self.coordinates.embedding.by_column(gains))
            named = np.argsort(-blame, axis=1, kind="stable")[:, :MOST_NAMED]
            blame, lows, highs = (
                np.take_along_axis(each, named, axis=1)
                for each in (blame, *self._box(cells, standard - shifts, standard + shifts))
            )
            counts = self._counts(named, lows, highs)
            # A further cell is named only if it helps to set the row apart.
            sizes = (blame > NAMED_SHARE * blame[:, :1]).sum(axis=1)
            fewest = np.take_along_axis(counts, sizes[:, None] - 1, axis=1)
            sizes = np.minimum(sizes, (counts > 2 * np.maximum(fewest, 0.5)).sum(axis=1) + 1)
            for at, size in enumerate(sizes.tolist()):
                box = zip(named[at, :size], lows[at], highs[at], blame[at], strict=False)
                yield self._worded(rows, list(box), int(counts[at, size - 1]))

    def _gains(self, points: Singles, is_local: Bools) -> tuple[Floats, Floats]:
        """For each axis, how much of the mean squared distance to the neighbours a change of that
        coordinate alone would remove, and `REACH` of that change.
        """
        others, whitening = self.reference.points.astype(float), self.coordinates.whitening
        distances = np.square(others).sum(axis=1) - 2 * points @ others.T
        ranks = self.reference.near_count, self.reference.wide_count
        near, wide = np.partition(distances, ranks, axis=1)[:, ranks].T
        radii = np.asarray(np.where(is_local, near, wide))
        weights = (distances <= radii[:, None]).astype(float)
        weights /= weights.sum(axis=1, keepdims=True)
        precision = np.ones(points.shape[1])
        if whitening is not None:
            points, others = points @ whitening, others @ whitening
            precision = np.square(whitening).sum(axis=0)
        squares = points * (points - 2 * weights @ others) + weights @ np.square(others)
        gains = np.maximum(squares, 0) / precision
        return gains, REACH * np.sqrt(gains / precision)

    def _box(self, cells: Floats, below: Floats, above: Floats) -> tuple[Floats, Floats]:
        """Round bounds around each cell. An end that no reference row passes is open."""
        lows, highs = self.coordinates.numbers_at(below), self.coordinates.numbers_at(above)
        known = self.reference_cells
        is_whole = np.all((known == np.rint(known)) | np.isnan(known), axis=0)
        with np.errstate(all="ignore"):
            digits = -np.floor(np.log10(np.fmin(cells - lows, highs - cells) / 2))
            scale = 10.0 ** np.where(is_whole, np.minimum(digits, 0), digits)
            lows = np.fmin(np.ceil(lows * scale) / scale, cells)
            highs = np.fmax(np.floor(highs * scale) / scale, cells)
        lows[lows <= np.fmin.reduce(known)] = -np.inf
        highs[highs >= np.fmax.reduce(known)] = np.inf
        labels = list(self.coordinates.levels)
        lows[:, labels] = highs[:, labels] = cells[:, labels]
        return lows, highs

    def _counts(self, named: Ints, lows: Floats, highs: Floats) -> Ints:
        """The reference rows within the bounds of the first named cell, the first two and so on."""
        values = self.reference_cells.T[named]
        is_inside = (values >= lows[:, :, None]) & (values <= highs[:, :, None])
        return np.asarray(np.logical_and.accumulate(is_inside, axis=1).sum(axis=2))

    def _worded(
        self, rows: Rows, box: list[tuple[int, float, float, float]], count: int
    ) -> tuple[Suspect, ...]:
        columns = [int(self.coordinates.columns[at]) for at, *_ in box]
        total = len(self.reference_cells)
        if count > max(RARE_SHARE * total, 1):
            names = listed([rows.names[column] for column in columns])
            verb = "add" if len(box) > 1 else "adds"
            text = f"of the row's cells, {names} {verb} most to its distance from the others"
        else:
            bounds = [
                within(rows, column, low, high)
                for column, (_, low, high, _) in zip(columns, box, strict=True)
                if np.isfinite([low, high]).any()
            ]
            text = few_have(count, total, self.is_sampled, " together with ".join(bounds[:2]))
            text += "".join(f" and {each}" for each in bounds[2:])
        return tuple(
            Suspect(rows.names[column], text, weight=float(blame))
            for column, (*_, blame) in zip(columns, box, strict=True)
        )
