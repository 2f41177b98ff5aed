"""Rows far from the bulk, and rows far only by the standard of a dense neighbourhood."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from oddrow.checks.base import Check
from oddrow.checks.evidence import Evidence
from oddrow.checks.numbers.tails import Tail, fit_upper_tail
from oddrow.checks.purposes.model import DESCRIPTIVE
from oddrow.checks.remoteness.coordinates import Coordinates
from oddrow.checks.remoteness.reasons import Reasons
from oddrow.checks.remoteness.reference import Distances, Reference
from oddrow.checks.rows import Rows
from oddrow.checks.study import Study
from oddrow.space.sampling import spread_evenly
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_blocks
from oddrow.support.stored import require, require_shape

FEWEST_ROWS = 6
# Tables of more rows, or of more cells, are measured against half as many reference rows.
REFERENCE_ROWS, LARGE_ROWS, LARGE_CELLS = 2048, 75_000, 3_000_000
CELLS_AT_ONCE = 400_000
# Distances in rounded data come in steps, so the two tails have at least these scales.
LEAST_SCALES = 0.15, 0.2
# A crowd apart in all columns together needs less of a gap than one apart in a single column.
GAP_GROWTH = 0.25
# The `spacing` is this share of the usual distance to the wide neighbourhood.
SPACING = 0.1
# A tail is misjudged most with few rows or few axes. Surprises are lowered by these, divided by
# the number of each, which keeps clean normal and lognormal tables under 0.1 false flags.
ROWS_DOUBT, AXES_DOUBT = 15.0, 1.5


class Isolation(NamedTuple):
    """The statistics that are tested: the mean distance to the wide neighbourhood, and that to the
    near one over the neighbours' own, as in the simplified local outlier factor.
    """

    overall: Floats
    local: Floats

    @classmethod
    def of(cls, distances: Distances, spacing: float) -> "Isolation":
        ratio = (distances.near + spacing) / (distances.neighbors_near + spacing)
        return cls(distances.wide, ratio)


@dataclass(frozen=True)
class Remoteness(Check):
    """`reference_cells` are a sample of the rows. `spacing` is added to near distances, as piles of
    equal rows are at distance zero. `tails` go with the fields of `Isolation`.
    """

    coordinates: Coordinates
    reference_cells: Floats
    is_sampled: bool
    spacing: float
    tails: tuple[Tail, ...]

    name = "remoteness"
    gives_way_to = ("batch", "drift", "history")
    floods_as = "note"

    @classmethod
    def learn(cls, study: Study) -> Self | None:
        sample = study.sample
        columns = np.array(sample.filled_columns_for(*DESCRIPTIVE), np.int64)
        if len(sample) < FEWEST_ROWS or not len(columns):
            return None
        is_large = len(sample) > LARGE_ROWS or len(sample) * len(columns) > LARGE_CELLS
        chosen = spread_evenly(len(sample), REFERENCE_ROWS // (1 + is_large), study.rng())
        cells = sample.cells[np.ix_(chosen, columns)]
        coordinates = Coordinates.fit(sample, columns, cells, study.is_sampled)
        draft = cls(coordinates, cells, len(cells) < study.population, 0.0, ())
        distances = Distances(*(each[study.sampled] for each in draft._distances(study.rows)))
        spacing = SPACING * max(float(np.median(distances.wide)), 0.1)
        pairs = zip(Isolation.of(distances, spacing), LEAST_SCALES, strict=True)
        tails = (fit_upper_tail(np.sort(own), least, gap_growth=GAP_GROWTH) for own, least in pairs)
        learned = replace(draft, spacing=spacing, tails=tuple(tails))
        # Measuring the reference against itself is much of the work on a small or wide table.
        vars(learned)["_reference"] = draft._reference
        return learned

    def surprise(self, rows: Rows) -> Floats:
        return np.asarray(np.maximum(*self._surprises(rows)))

    def signals(self, rows: Rows) -> dict[str, Floats]:
        distances = self._distances(rows)
        return {"wide distance": distances.wide, "near distance": distances.near}

    def evidence(self, rows: Rows, wanted: Ints) -> Iterator[Evidence]:
        few = rows.cells_of(wanted)
        overall, local = self._surprises(few)
        reasons = Reasons(self.coordinates, self._reference, self.reference_cells, self.is_sampled)
        for row, surprise, suspects in zip(
            wanted.tolist(),
            np.maximum(overall, local).tolist(),
            reasons.suspects(few, is_local=local > overall),
            strict=True,
        ):
            if suspects:
                oddity = "a rare combination" if len(suspects) > 1 else "unlike the other rows"
                yield Evidence(row, self.name, surprise, oddity, suspects, is_vague=True)

    @cached_property
    def _reference(self) -> Reference:
        coordinates = self.coordinates
        return Reference(coordinates.whiten(coordinates.standardise(self.reference_cells)))

    def _surprises(self, rows: Rows) -> Isolation:
        pairs = zip(self.tails, Isolation.of(self._distances(rows), self.spacing), strict=True)
        surprises = (tail.surprise(statistic) for tail, statistic in pairs)
        size, axes = self._reference.points.shape
        allowance = np.log10(len(self.tails)) + ROWS_DOUBT / size + AXES_DOUBT / axes
        # No row is lowered to zero, so that each has its evidence.
        return Isolation(*(np.maximum(each - allowance, each / 10) for each in surprises))

    def _distances(self, rows: Rows) -> Distances:
        coordinates, reference = self.coordinates, self._reference

        def measure(start: int, stop: int) -> Floats:
            standard = coordinates.standardise(rows.cells[start:stop, coordinates.columns])
            return np.stack(reference.distances(coordinates.whiten(standard)))

        def measure_all() -> Distances:
            block = min(len(rows) // 4, CELLS_AT_ONCE // reference.points.shape[1], 8192)
            parts = run_blocks(measure, len(rows), max(block, 256), rows.n_jobs, "Scoring rows")
            return Distances(*np.hstack([np.empty((3, 0)), *parts]))

        return rows.remember((self.name, id(coordinates)), measure_all)

    def _validate_stored(self, width: int) -> None:
        require_shape((None, len(self.coordinates.columns)), self.reference_cells)
        require(len(self.reference_cells) >= 2 and len(self.tails) == len(Isolation._fields))
