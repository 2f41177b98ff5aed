"""What HDOutliers and Stray have in common: their own scaling, and a test of the sorted scores."""

from dataclasses import replace
from typing import Self

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.distance.neighbor_base import compare_with_nearest
from oddrow.detectors.distance.unit_space import Measure, UnitEmbedding
from oddrow.detectors.parameters import number
from oddrow.neighbors.index import NeighborIndex
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.gap import GapTest

BULK_NOTE = "Each column was mapped onto a range of 1, measured without its gross outliers."
WHOLE_NOTE = "Each column was mapped onto [0, 1]."


class GapDetector(Detector):
    """Keeps `index_` and `location_scores_`, so that the test can be run again without the data.

    Attributes
    ----------
    tail_ : object
        The sorted scores (`ordered`), the `limits` that they were tested against, and the `cut`.
    """

    index_: NeighborIndex = fitted()
    location_scores_: Floats = fitted()

    def _measure(self) -> tuple[Measure, str]:
        """How to scale the columns, and a note that says so."""
        raise NotImplementedError

    def _test(self, alpha: float) -> GapTest:
        raise NotImplementedError

    @property
    def tail_(self) -> GapTest:
        """The sorted scores, the limit that each was tested against, and the method's own cut."""
        self._check_fitted()
        return self._test(self.alpha)

    def recut(
        self,
        *,
        top: int | None = None,
        contamination: float | None = None,
        threshold: float | str | None = None,
        alpha: float | None = None,
    ) -> Self:
        """Move the cut without fitting again; a new `alpha` reruns the method's own test."""
        if alpha is not None:
            self._check_fitted()
            self.alpha: float = number("alpha", alpha, 0, 1)
            self._retest()
        return super().recut(top=top, contamination=contamination, threshold=threshold)

    def _retest(self) -> None:
        self.default_cut_ = self._test(self.alpha).cut
        bar = self.default_cut_.value
        ceiling = max(bar, float(self.location_scores_.max()))
        self.overrides_ = replace(self.overrides_, bar=bar, ceiling=ceiling)

    def _default_cut(self, scores: Floats) -> Cut:
        return self._test(self.alpha).cut

    def _embed(self, cells: Floats) -> UnitEmbedding:
        self.variant: str
        number("alpha", self.alpha, 0, 1)
        measure, note = self._measure()
        self.notes_.append(note)
        return UnitEmbedding.measured(cells, self.schema_, measure, self.variant == "default")

    @property
    def _space(self) -> UnitEmbedding:
        assert isinstance(self.embedding_, UnitEmbedding)
        return self.embedding_

    def _compare(self, X: Floats) -> Attribution | None:
        flagged: Ints = (self.location_scores_ > self.threshold_).nonzero()[0]
        return compare_with_nearest(self.index_, self._space, X, flagged)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require(isinstance(self.embedding_, UnitEmbedding))
