"""The default method."""

import numpy as np

from oddrow.detectors.base import Detector
from oddrow.detectors.comparison import Comparison
from oddrow.detectors.parameters import number
from oddrow.detectors.surprise.cell_tests import CellTests
from oddrow.detectors.surprise.remoteness import Remoteness
from oddrow.space.embedding import Embedding
from oddrow.space.sampling import sample_rows
from oddrow.support.arrays import Floats
from oddrow.support.pool import run_blocks
from oddrow.support.stored import fitted
from oddrow.thresholds.cut import Cut

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 4_000_000
COMPARED_ROWS = 20
# A missing-value code that few rows hold scores at least this far above a one-of-a-kind row.
CODE_SURPRISE = 3.0
WEAK_EVIDENCE = 2.0


class Auto(Detector):
    """Finds rows far from the bulk, rows odd beside their neighbours, and cells that do not fit.

    Every test gives a surprise, judged against the tail that the table's own rows give that test,
    and a row scores its largest: at a score of s, about 1 clean row in 10^s is as odd. `alpha` is
    the number of false flags to allow in a clean table of this size. It scales in its own way.
    """

    alpha: float = 0.1

    space_: Embedding = fitted()
    tests_: CellTests = fitted()
    remoteness_: Remoteness = fitted()

    takes_cells = True

    def _fit(self, X: Floats) -> Floats:
        number("alpha", self.alpha)
        size = int(np.clip(SAMPLE_CELLS // X.shape[1], 2000, SAMPLE_ROWS))
        sampled = sample_rows(X, size, self._rng())
        sample = X[sampled]
        self.space_ = Embedding.fit(sample, self.schema_, is_scaled=True)
        self.tests_ = CellTests.fit(X, sample, self.schema_, self.n_jobs)
        self.remoteness_ = Remoteness.around(self.space_.apply(sample), self._rng())
        measures = self._measure(X)
        self.remoteness_ = self.remoteness_.calibrated(measures[sampled, 2:])
        if len(sample) < len(X):
            self.notes_.append(f"Patterns were learned from {len(sample):,} sampled rows.")
        return self._combine(X, measures)

    def _score(self, X: Floats) -> Floats:
        return self._combine(X, self._measure(X))

    def _default_cut(self, scores: Floats) -> Cut:
        value = float(np.log10(self.population_ / self.alpha))
        description = (
            f"scores above {value:.3g}, at which a clean table of this size should give "
            f"about {self.alpha:g} false flags or fewer"
        )
        return Cut(value, description, self.alpha)

    def _measure(self, cells: Floats) -> Floats:
        """For each row, the two surprises of its cells, then its distances from the reference."""

        def measure(start: int, stop: int) -> Floats:
            block = cells[start:stop]
            distances = self.remoteness_.measure(self.space_.apply(block))
            return np.column_stack([self.tests_.surprises(block), distances])

        block = int(np.clip(min(len(cells) // 4, 400_000 // cells.shape[1]), 256, 8192))
        return np.vstack(run_blocks(measure, len(cells), block, self.n_jobs, "Scoring rows"))

    def _combine(self, cells: Floats, measures: Floats) -> Floats:
        far, narrower = self.remoteness_.surprises(measures[:, 2:])
        # A range of one column can hold strays from another cluster, which are at home in that one.
        by_range = measures[:, 1] * self.remoteness_.exposure(measures[:, 2:])
        scores: Floats = np.max([measures[:, 0], by_range, narrower], axis=0)
        # Real columns have quirks, so any one narrow test says little until it nears the cut.
        scores -= WEAK_EVIDENCE * np.maximum(np.log10(self.population_) + 1 - scores, 0)
        for position, column in enumerate(self.schema_.columns):
            if column.rare_codes:
                is_code = np.isin(cells[:, position], column.rare_codes)
                scores[is_code] = scores[is_code].clip(np.log10(self.population_) + CODE_SURPRISE)
        # Rows that fail the same test equally are told apart by how remote they are.
        return np.asarray(np.maximum(scores + 0.01 * np.log1p(far), far))

    def _compare(self, X: Floats) -> Comparison:
        space, reference = self.space_.apply(X), self.remoteness_.scaled.reference
        count = min(COMPARED_ROWS, max(1, len(reference) // 6))
        around = self.remoteness_.nearest(space, count)
        anchors = np.quantile(around, 0.5, axis=1, method="lower")
        blame = self.space_.by_column(self.remoteness_.blame(space, anchors))
        peers = self.space_.undo(around.reshape(-1, space.shape[1])).reshape(len(X), count, -1)
        peers.sort(axis=1)
        ranges = peers[:, count // 2], peers[:, count // 10], peers[:, -1 - count // 10]
        # A category counts only as far as those rows lack it, and for less than a number.
        categories = self.schema_.is_category
        lacking = (peers[:, :, categories] != X[:, None, categories]).mean(axis=1)
        blame[:, categories] *= 0.5 * lacking**2
        remote = np.maximum(*self.remoteness_.surprises(self.remoteness_.measure(space)))
        remarks = self.tests_.account_for(
            X, self.schema_, remote, self.default_cut_.value, (blame, *ranges)
        )
        return Comparison(blame, *ranges, "the rows most like it", remarks)
