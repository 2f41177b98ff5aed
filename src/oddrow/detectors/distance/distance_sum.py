"""The sum of the distances to all rows."""

from oddrow.detectors.distance.locations import known_or_scored
from oddrow.detectors.distance.neighbor_base import NeighborDetector
from oddrow.neighbors.sums import distance_sums
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted


class DistanceSum(NeighborDetector):
    """Scores a row by the sum of its distances to all the training rows; `top=M` flags M rows.

    Time grows with the square of the number of distinct rows, and memory with their number.

    References
    ----------
    Jiang, Li and Zheng (2011).

    Examples
    --------
    >>> import oddrow
    >>> oddrow.DistanceSum().fit([0, 1, 3, 7, 30]).scores_.tolist()
    [41.0, 38.0, 36.0, 40.0, 109.0]
    """

    location_scores_: Floats = fitted()

    def _fit(self, X: Floats) -> Floats:
        index = self._build_index(X)
        if index.metric.unit < 1:
            self.notes_.append(
                f"The sums were multiplied by {index.metric.unit:.4g} to fit a float."
            )
        self.location_scores_ = distance_sums(index)
        return self.location_scores_[index.locations]

    def _score(self, X: Floats) -> Floats:
        return known_or_scored(
            self.location_scores_, self.index_, X, lambda rows: distance_sums(self.index_, rows)
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.index_.require_fit(self._axes, self.location_scores_)
