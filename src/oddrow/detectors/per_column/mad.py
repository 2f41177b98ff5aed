"""Distance from the median, in median absolute deviations."""

from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.fences import (
    MAD_THRESHOLD,
    MAD_TO_SIGMA,
    MEAN_DEVIATION_TO_SIGMA,
    Ruler,
    robust_spread,
)
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted
from oddrow.thresholds.cut import Cut


class MAD(ColumnRule):
    """Flags values more than `threshold` (3.5) robust standard deviations from the median.

    Attributes
    ----------
    scale_ : ndarray of shape (n_columns,)
        1.4826 times the median absolute deviation. Where more than half the values coincide, 1.2533
        times the mean absolute deviation.

    References
    ----------
    Hampel (1974); Iglewicz and Hoaglin (1993), How to Detect and Handle Outliers.

    Examples
    --------
    >>> import oddrow
    >>> rule = oddrow.MAD().fit([10, 11, 12, 13, 95])
    >>> rule.scale_.tolist(), rule.flagged_.tolist()
    ([1.4826], [False, False, False, False, True])
    """

    scale_: Floats = fitted()

    def _own_cut(self) -> Cut:
        return Cut(
            MAD_THRESHOLD, f"more than {MAD_THRESHOLD} robust standard deviations from the median"
        )

    def _learn(self, X: Floats) -> None:
        self.center_, self.scale_, stood_in = self._measure(robust_spread, 3, X)
        self.ruler_ = Ruler.of(self.center_, self.center_, self.scale_, self._fence_score())
        self.notes_.append(f"The scale is {MAD_TO_SIGMA} times the median absolute deviation.")
        if (is_flat := (stood_in == 1) & (self.scale_ > 0)).any():
            self.notes_.append(
                f"Most values of {self._names(is_flat)} coincide, so the MAD is zero; the scale "
                f"there is {MEAN_DEVIATION_TO_SIGMA} times the mean absolute deviation."
            )

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        if len(X) < 3:
            self.blind_spots_.append("Among fewer than 3 rows none can stand out; give more rows.")
