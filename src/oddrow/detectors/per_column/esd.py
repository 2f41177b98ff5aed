"""Rosner's generalised extreme Studentized deviate test, whose first step is Grubbs' test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from oddrow.detectors.parameters import number, whole_number
from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.fences import ColumnMoments, Ruler, robust_spread
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted, require, require_shape
from oddrow.thresholds.cut import Cut

FEWEST_VALUES = 3
# Unless told otherwise, the test takes this share of the values as suspects, up to this many.
SUSPECT_SHARE, MOST_SUSPECTS = 0.2, 10_000
# Robust spreads. Farther values are moved in to here, so that sums of their squares fit a float.
FARTHEST = 1e145


@dataclass(frozen=True)
class Steps:
    """One column's test: the value removed at each step, its R, and the lambda to exceed."""

    values: Floats
    statistics: Floats
    critical_values: Floats

    @property
    def outliers(self) -> Floats:
        """The values up to the last significant step, whatever the earlier steps found."""
        significant = np.flatnonzero(self.statistics > self.critical_values)
        return self.values[: significant.max(initial=-1) + 1]

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.values),), self.values, self.statistics, self.critical_values)


class ESD(ColumnRule):
    """The generalised ESD test for outliers in normal data, and Grubbs' test.

    Each step removes the value farthest from the mean of those left, and compares its distance R,
    in their standard deviations, with a critical value. The last step at which R is larger gives
    the number of outliers, so they cannot mask each other. Each column is tested on its own.

    Parameters
    ----------
    alpha : float, default=0.05
        The chance of flagging anything in a column of normal values, two-sided. It is a little
        higher under 25 values, unless `max_outliers` is 1.
    max_outliers : int, optional
        The number of steps: by default a fifth of the values, from 1 to 10,000, and always under
        half of them. 1 gives Grubbs' test.

    Attributes
    ----------
    steps_ : list
        For each column the removed `values`, their `statistics` (R), the `critical_values`
        (lambda) and the `outliers`; None for a column that is not judged.

    Notes
    -----
    A score of 1 lies on the fences, where Grubbs' test would reject one more value beside those
    that were kept; that is how new rows are judged. A fence is moved where it would not part the
    training values as the test did, and equal values are flagged together. Skewed or coarsely
    rounded data gets too many flags.

    References
    ----------
    Rosner (1983), Technometrics 25(2); Grubbs (1969), Technometrics 11(1).

    Examples
    --------
    Two outliers hide each other from Grubbs' test, but not from the second step.

    >>> import oddrow
    >>> values = [10, 11, 12, 13, 14, 15, 16, 17, 95, 96]
    >>> steps = oddrow.ESD().fit(values).steps_[0]
    >>> steps.statistics.round(2).tolist(), steps.critical_values.round(2).tolist()
    ([1.91, 2.66], [2.29, 2.22])
    >>> steps.outliers.tolist()
    [96.0, 95.0]
    >>> int(oddrow.ESD(max_outliers=1).fit(values).flagged_.sum())
    0
    """

    alpha: float = 0.05
    max_outliers: int | None = None

    steps_: list[Steps | None] = fitted()

    fence_name = "values that pass the test"

    def _own_cut(self) -> Cut:
        test = "Grubbs' test" if self.max_outliers == 1 else "the generalised ESD test"
        return Cut(1.0, f"rejected by {test} at alpha = {self.alpha:g}, two-sided")

    def _learn(self, X: Floats) -> None:
        # A sample's fences have to serve every row of the table.
        alpha = number("alpha", self.alpha, 0, 1) * min(1, len(X) / self.population_)
        asked = self.max_outliers
        if asked is not None:
            whole_number("max_outliers", asked)

        def test(_: int, values: Floats) -> tuple[Steps | None, tuple[float, ...]]:
            if not len(values):
                return None, (np.nan,) * 3
            values.sort()
            count = asked or min(max(int(SUSPECT_SHARE * len(values)), 1), MOST_SUSPECTS)
            steps = _take_steps(values, min(count, (len(values) - 1) // 2), alpha)
            return steps, _fences(values, steps.outliers, alpha)

        tested = self._each_column(test, X)
        self.steps_ = [steps for steps, _ in tested]
        lower, self.center_, upper = np.array([fences for _, fences in tested]).T.copy()
        self.is_judged_ &= ~np.isnan(self.center_)
        middle = lower / 2 + upper / 2
        self.ruler_ = Ruler.of(middle, middle, upper / 2 - lower / 2, self._fence_score())
        most = max((len(each.values) for each in self.steps_ if each), default=0)
        self.notes_.append(f"Each column was taken to be normal, and tested in {most:,} step(s).")

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        is_full = [
            bool(each and 0 < len(each.outliers) == len(each.values)) for each in self.steps_
        ]
        if any(is_full) and self.max_outliers != 1:
            self.blind_spots_.append(
                f"The last step rejected a value of {self._names(np.array(is_full))}, so there "
                "may be more outliers than steps; raise max_outliers."
            )
        if len(X) < FEWEST_VALUES:
            self.blind_spots_.append("Among fewer than 3 rows none can stand out; give more rows.")
            return
        # Near a fence, MAD and the test differ by chance and not by masking.
        well_beyond = 2 * float(_critical_t(np.array(len(X)), self.alpha))
        self._find_masking(X, scores, well_beyond, "the standard deviation")

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require(len(self.steps_) == width)


def _critical_t(count: Floats, alpha: float) -> Floats:
    """Student's t that the farthest of `count` values passes with a chance of `alpha`."""
    return np.asarray(-stdtrit(count - 2, alpha / (2 * count)))


def _take_steps(ordered: Floats, steps: int, alpha: float) -> Steps:
    """The test ends early if the values that are left are all equal."""
    median, spread, _ = robust_spread(ordered)
    with np.errstate(over="ignore"):
        scaled = ((ordered / 2 - median / 2) / (spread or 1)).clip(-FARTHEST, FARTHEST)
    # Sums run outwards from the middle, so removing a huge value takes no subtraction.
    middle, powers = len(scaled) // 2, np.array([scaled, scaled * scaled])
    below = np.pad(powers[:, :middle][:, ::-1], ((0, 0), (1, 0))).cumsum(axis=1)[:, ::-1]
    above = powers[:, middle:].cumsum(axis=1)
    removed: list[int] = []
    low, high, statistics = 0, len(scaled) - 1, []
    while len(removed) < steps and scaled[low] < scaled[high]:
        (total, squares), count = below[:, low] + above[:, high - middle], high - low + 1
        mean = total / count
        farthest = low if mean - scaled[low] > scaled[high] - mean else high
        deviation = ((squares - total * mean) / (count - 1)) ** 0.5
        removed.append(farthest)
        statistics.append(abs(scaled[farthest] - mean) / deviation)
        low, high = low + (farthest == low), high - (farthest == high)
    counts = len(scaled) - np.arange(len(removed), dtype=float)
    t = _critical_t(counts, alpha)
    critical = (counts - 1) / np.sqrt(counts * (1 + (counts - 2) / t / t))
    return Steps(ordered[removed], np.array(statistics, float), critical)


def _fences(ordered: Floats, outliers: Floats, alpha: float) -> tuple[float, float, float]:
    """The lower fence, the mean of the values that were kept, and the upper fence."""
    median = ordered[len(ordered) // 2]
    below = outliers[outliers < median].max(initial=-np.inf)
    above = outliers[outliers > median].min(initial=np.inf)
    kept = ordered[(ordered > below) & (ordered < above)]
    count, mean, deviation = ColumnMoments.measure(kept)
    ratio = ((count + 1) / max(count - 1, 1)) ** 0.5
    reach = deviation and deviation * ratio * float(_critical_t(np.array(count + 1), alpha))
    largest = np.finfo(float).max
    lower = max(min(mean - reach, kept[0]), -largest)
    upper = min(max(mean + reach, kept[-1]), largest)
    return (
        lower if lower > below else below / 2 + kept[0] / 2,
        mean,
        upper if upper < above else above / 2 + kept[-1] / 2,
    )
