"""Tukey's fences."""

import numpy as np

from oddrow.detectors.parameters import number, one_of
from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.fences import Ruler, robust_spread
from oddrow.support.arrays import Floats
from oddrow.support.stored import fitted
from oddrow.thresholds.cut import Cut

# NumPy's names for the types 1 to 9 of Hyndman and Fan.
QUANTILE_TYPES = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)
NORMAL_QUARTILE = 0.6745


class IQR(ColumnRule):
    """Tukey's fences: flags values more than `coef` interquartile ranges beyond the quartiles.

    Parameters
    ----------
    quartile : int or str, default=7
        One of Hyndman and Fan's types 1 to 9, its NumPy name, or "hinges" as in R's box plot. Type
        7 is the default of NumPy and R.
    coef : float, default=1.5
        The distance of the fences from the quartiles, in interquartile ranges.

    Attributes
    ----------
    q1_, q3_ : ndarray of shape (n_columns,)
        The quartiles. Where they coincide, every other value is flagged and a note says so.
    whiskers_ : ndarray of shape (2, n_columns)
        The least and the greatest value inside the fences of the fit.

    References
    ----------
    Tukey (1977), Exploratory Data Analysis; Hyndman and Fan (1996).

    Examples
    --------
    >>> import oddrow
    >>> rule = oddrow.IQR().fit([1, 2, 3, 4, 5, 9])
    >>> rule.upper_.tolist(), rule.flagged_.tolist()
    ([8.5], [False, False, False, False, False, True])
    """

    quartile: int | str = 7
    coef: float = 1.5

    q1_: Floats = fitted()
    q3_: Floats = fitted()
    whiskers_: Floats = fitted()

    def _own_cut(self) -> Cut:
        coef = number("coef", self.coef, inclusive=True)
        return Cut(coef, f"more than {coef:g} IQR beyond the quartiles ({self._convention()})")

    def _type(self) -> int:
        """From 1 to 9, or 0 for hinges."""
        one_of("quartile", self.quartile, (*range(1, 10), "hinges", *QUANTILE_TYPES))
        if isinstance(self.quartile, str):
            return ("hinges", *QUANTILE_TYPES).index(self.quartile)
        return int(self.quartile)

    def _convention(self) -> str:
        kind = self._type()
        return f"type {kind}, NumPy's {QUANTILE_TYPES[kind - 1]}" if kind else "Tukey's hinges"

    def _learn(self, X: Floats) -> None:
        kind, bar = self._type(), self._fence_score()
        self.notes_.append(f"Quartiles: {self._convention()}.")
        summary = self._measure(lambda values: _box(values, kind, bar), 6, X)
        self.q1_, self.center_, self.q3_, fallback = summary[:4]
        self.whiskers_ = summary[4:]
        self.ruler_ = _ruler(self.q1_, self.q3_, fallback, bar)
        if (is_flat := fallback > 0).any():
            self.notes_.append(
                f"The quartiles of {self._names(is_flat)} coincide, so every other value there is "
                "flagged; the method mad is less hasty."
            )

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        sigmas = NORMAL_QUARTILE * (1 + 2 * self._fence_score())
        self._find_masking(X, scores, sigmas, "the fences")


def _ruler(q1: Floats, q3: Floats, fallback: Floats, bar: float) -> Ruler:
    with np.errstate(over="ignore"):
        return Ruler.of(q1, q3, q3 - q1, bar, fallback)


def _box(values: Floats, kind: int, bar: float) -> list[float]:
    """Quartiles around the median, a unit to use if they coincide, and the whiskers."""
    values.sort()
    count = len(values)
    q1, q3 = (_at(values, _position(kind, count, share)) for share in (0.25, 0.75))
    fallback = robust_spread(values)[1] if q1 == q3 else 0.0
    ruler = _ruler(np.array([q1]), np.array([q3]), np.array([fallback]), bar)
    # Rounding decides nothing but the values next to a fence, so score those.
    lower, upper = (np.searchsorted(values, fence[0]) for fence in ruler.fences(bar))
    near = values[np.clip([lower - 1, lower, lower + 1, upper - 1, upper], 0, count - 1)]
    inside = near[ruler.scores(near[None])[0] <= bar]
    whiskers = (inside.min(), inside.max()) if len(inside) else (q1, q3)
    return [q1, _at(values, (count + 1) / 2), q3, fallback, *whiskers]


def _position(kind: int, count: int, share: float) -> float:
    """Where a quartile lies among the sorted values, counted from 1."""
    plain = count * share
    if kind == 0:
        depth = ((count + 1) // 2 + 1) / 2
        return depth if share < 0.5 else count + 1 - depth
    if kind <= 3:
        whole = float(np.ceil(plain))
        return (whole, whole + 0.5 * (whole == plain), round(plain))[kind - 1]
    return plain + (0, 0.5, share, 1 - share, (share + 1) / 3, share / 4 + 3 / 8)[kind - 4]


def _at(ordered: Floats, position: float) -> float:
    whole, part = divmod(min(max(position, 1), len(ordered)) - 1, 1)
    below = float(ordered[int(whole)])
    if not part:
        return below
    half_step = float(ordered[int(whole) + 1]) / 2 - below / 2
    return below + part * half_step + part * half_step
