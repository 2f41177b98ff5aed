"""Which cells make a row remote, said as a count that anyone can check against the table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from oddrow.checks.evidence import Suspect
from oddrow.checks.remoteness.coordinates import Coordinates
from oddrow.checks.remoteness.reference import Reference
from oddrow.checks.rows import Rows
from oddrow.checks.wording import RARE_SHARE, few_have, listed, within
from oddrow.support.arrays import Bools, Floats, Ints, Singles
from oddrow.support.pool import run_blocks

ROWS_AT_ONCE = 256
# Up to so many cells are named, each with at least this share of the blame of the first.
MOST_NAMED, NAMED_SHARE = 4, 0.2
# Rows are counted within this share of the way from a cell to where its neighbours would put it.
REACH = 0.45

# A column, the least and the greatest value counted in it, and its blame.
Bound: TypeAlias = tuple[int, float, float, float]


@dataclass(frozen=True)
class Reasons:
    coordinates: Coordinates
    reference: Reference
    reference_cells: Floats
    is_sampled: bool

    def suspects(self, rows: Rows, is_local: Bools) -> Iterator[tuple[Suspect, ...]]:
        """For each row. One that `is_local` is compared with its near neighbours alone."""

        def measure(start: int, stop: int) -> list[tuple[list[Bound], int]]:
            return self._boxes(
                rows.cells[start:stop, self.coordinates.columns], is_local[start:stop]
            )

        for part in run_blocks(measure, len(rows), ROWS_AT_ONCE, rows.n_jobs):
            yield from (self._worded(rows, box, count) for box, count in part)

    def _boxes(self, cells: Floats, is_local: Bools) -> list[tuple[list[Bound], int]]:
        """For each row, bounds around the cells to name, and the reference rows within them."""
        standard = self.coordinates.standardise(cells)
        gains, shifts = self._gains(self.coordinates.whiten(standard), is_local)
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
        fields = (each.tolist() for each in (self.coordinates.columns[named], lows, highs, blame))
        return [
            (list(zip(*own, strict=True))[:size], count[size - 1])
            for size, count, *own in zip(sizes.tolist(), counts.tolist(), *fields, strict=True)
        ]

    def _gains(self, points: Singles, is_local: Bools) -> tuple[Floats, Floats]:
        """For each axis, how much of the mean squared distance to the neighbours a change of that
        coordinate alone would remove, and `REACH` of that change.
        """
        others, whitening = self.reference.points.astype(float), self.coordinates.whitening
        distances = (-2 * points) @ others.T
        distances += np.square(others).sum(axis=1)
        radii = np.empty(len(points))
        for own, rank in (
            (is_local, self.reference.near_count),
            (~is_local, self.reference.wide_count),
        ):
            radii[own] = np.partition(distances[own], rank, axis=1)[:, rank]
        is_near = np.less_equal(distances, radii[:, None], out=distances)
        precision = np.ones(points.shape[1])
        if whitening is not None:
            points, others = points @ whitening, others @ whitening
            precision = np.square(whitening).sum(axis=0)
        moments = is_near @ np.hstack([others, np.square(others)]) / is_near.sum(axis=1)[:, None]
        means, mean_squares = np.hsplit(moments, 2)
        squares = points * (points - 2 * means) + mean_squares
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
        by_column, counts = self.reference_cells.T.copy(), np.empty(named.shape, np.int64)
        is_inside = np.ones((len(named), len(self.reference_cells)), bool)
        for at in range(named.shape[1]):
            for column in np.unique(named[:, at]).tolist():
                own, values = named[:, at] == column, by_column[column]
                is_inside[own] &= (values >= lows[own, at, None]) & (values <= highs[own, at, None])
            counts[:, at] = np.bitwise_count(np.packbits(is_inside, axis=1)).sum(axis=1)
        return counts

    def _worded(self, rows: Rows, box: list[Bound], count: int) -> tuple[Suspect, ...]:
        total = len(self.reference_cells)
        if count > max(RARE_SHARE * total, 1):
            names = listed([rows.names[column] for column, *_ in box])
            verb = "add" if len(box) > 1 else "adds"
            text = f"of the row's cells, {names} {verb} most to its distance from the others"
        else:
            bounds = [
                within(rows, column, low, high)
                for column, low, high, _ in box
                if math.isfinite(low) or math.isfinite(high)
            ]
            text = few_have(count, total, self.is_sampled, " together with ".join(bounds[:2]))
            text += "".join(f" and {each}" for each in bounds[2:])
        return tuple(Suspect(rows.names[column], text, weight=blame) for column, _, _, blame in box)
