"""Values that a distribution, fitted robustly to their column, makes improbable."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from oddrow.detectors.parameters import number, one_of
from oddrow.detectors.per_column.column_rule import ColumnRule
from oddrow.detectors.per_column.fences import ColumnMoments, robust_spread
from oddrow.errors import InputError
from oddrow.space.scaling import CONSTANT_UNIT
from oddrow.support.arrays import Bools, Floats
from oddrow.support.stored import fitted, require
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.gap import few_rows

SUPPORTS = {
    "normal": "numbers",
    "lognormal": "positive numbers",
    "poisson": "whole numbers from 0",
    "exponential": "positive numbers",
    "gamma": "positive numbers",
}
# By default, the chance of a false flag anywhere in a table that follows the model.
TABLE_ALPHA = 0.01
# Values less probable than this under the first, rough fit are left out of the second.
TRIMMED = 5e-4
# Scores pass this only for impossible values and tails too thin to compute; distance orders those.
IMPOSSIBLE = 300.0
# Zeros this frequent are a part of the column, though a model of positive numbers has none.
COMMON_ZEROS = 0.02
MISFIT_SHARE = 0.05


@dataclass(frozen=True)
class ColumnModel:
    """One column's distribution, with its parameters as SciPy names them.

    `center` and `spread` are the column's median and robust spread; a constant has no spread.
    """

    family: str
    parameters: dict[str, float]
    center: float
    spread: float
    zero_share: float = 0.0

    @classmethod
    def fit(cls, family: str, values: Floats) -> "ColumnModel | None":
        """None if most of the values are impossible in this family."""
        possible = values[_is_possible(family, values)]
        zeros = 0 if family in ("normal", "poisson") else int((values == 0).sum())
        if not len(possible) or len(possible) + zeros <= len(values) / 2:
            return None
        center, spread, is_mostly_one_value = robust_spread(possible)
        if is_mostly_one_value and (possible != center).sum() > few_rows(len(values)):
            # The other values are too many to be errors, so they show the spread.
            spread = float(np.median(np.abs(possible[possible != center] - center)))
        share = zeros / len(values) if zeros >= max(3, COMMON_ZEROS * len(values)) else 0.0
        if not spread:
            return cls(family, {}, center, 0.0, share)
        rough = cls(
            family, _from_quantiles(family, possible, center, spread), center, spread, share
        )
        low, high = rough.fences(TRIMMED)
        kept = possible[(possible >= low) & (possible <= high)]
        if not len(kept) or kept.min() == kept.max():
            return rough
        return cls(family, _from_moments(family, kept), center, spread, share)

    @property
    def is_two_sided(self) -> bool:
        """Where the density peaks at zero, a small value is no surprise."""
        return self.family != "exponential" and self.parameters.get("a", 2) > 1

    def scores(self, values: Floats) -> Floats:
        tails = self._tails(values) if self.spread else (values == self.center).astype(float)
        if self.zero_share:
            tails[values == 0] = max(self.zero_share, float(not self.is_two_sided))
        unit = self.spread or CONSTANT_UNIT * (abs(self.center) or 1)
        with np.errstate(over="ignore", divide="ignore"):
            scores = 0.0 - np.log10(np.minimum(tails, 1))
            is_far = scores >= IMPOSSIBLE
            scores[is_far] = IMPOSSIBLE + np.log1p(np.abs(values[is_far] - self.center) / unit)
        return np.where(np.isnan(values), np.nan, scores)

    def fences(self, alpha: float) -> tuple[float, float]:
        if not self.spread:
            return self.center, self.center
        law, tail = self._law(), alpha / (1 + self.is_two_sided)
        with np.errstate(over="ignore"):
            low = law.ppf(tail, **self.parameters) if self.is_two_sided else 0.0
            return float(low), float(law.isf(tail, **self.parameters))

    def _tails(self, values: Floats) -> Floats:
        """The chance of a value at least as far out on its side, doubled if both sides count."""
        law, tails = self._law(), np.zeros(len(values))
        is_possible = _is_possible(self.family, values) | (values == 0)
        is_high = (values > self.center) | (not self.is_two_sided)
        high, low = is_possible & is_high, is_possible & ~is_high
        with np.errstate(over="ignore"):
            tails[high] = law.sf(values[high] - (self.family == "poisson"), **self.parameters)
            tails[low] = law.cdf(values[low], **self.parameters)
        return tails * (1 + self.is_two_sided)

    def _law(self) -> Any:
        from scipy import stats

        names = {"normal": "norm", "lognormal": "lognorm", "exponential": "expon"}
        return getattr(stats, names.get(self.family, self.family))

    def _validate_stored(self, width: int) -> None:
        require(self.family in SUPPORTS)


class DistributionTail(ColumnRule):
    """Scores minus log10 of a value's tail probability under a distribution fitted to its column.

    A rough fit to the median and spread picks the plausible values for a second, efficient one.

    Parameters
    ----------
    distribution : {"normal", "lognormal", "poisson", "exponential", "gamma"}, default="normal"
        A column that mostly contradicts it is not judged.
    alpha : float, optional
        The chance of flagging a value that follows the model, which is not the chance that a
        flagged value is wrong. By default 0.01 over the number of values.

    Attributes
    ----------
    models_ : list
        Each column's model, with its `parameters` as SciPy names them; None if it is not judged.
    alpha_ : float
        The `alpha` that was used.

    Notes
    -----
    Both tails count, except where the density peaks at zero. An impossible value, such as a
    negative amount under a lognormal model, scores above 300. Zeros are accepted once they are at
    least three and 2% of a column.

    Examples
    --------
    >>> import oddrow
    >>> calls = [2, 4, 3, 5, 1, 3, 4, 2, 6, 3, 2, 4, 19]
    >>> rule = oddrow.DistributionTail("poisson", alpha=0.001).fit(calls)
    >>> rule.models_[0].parameters, rule.upper_.tolist()
    ({'mu': 3.25}, [11.0])
    """

    distribution: Literal["normal", "lognormal", "poisson", "exponential", "gamma"] = "normal"
    alpha: float | None = None

    models_: list[ColumnModel | None] = fitted()
    alpha_: float = fitted()
    fence_score_: float = fitted()

    fence_name = "plausible values"

    def fences(self, score: float) -> tuple[Floats, Floats]:
        alpha = 10.0 ** -min(max(score, 0), IMPOSSIBLE)
        ends = [each.fences(alpha) if each else (np.nan, np.nan) for each in self.models_]
        low, high = np.array(ends).T
        return low, high

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require(len(self.models_) == width)

    def _own_cut(self) -> Cut:
        return Cut(
            float(-np.log10(self.alpha_)),
            f"a tail probability below {self.alpha_:.3g} in a fitted {self.distribution} model",
        )

    def _learn(self, X: Floats) -> None:
        one_of("distribution", self.distribution, SUPPORTS)
        if self.distribution != "normal":
            self.is_judged_ &= np.array([each.kind == "number" for each in self.schema_.columns])
        self.models_ = self._each_column(
            lambda _, values: ColumnModel.fit(self.distribution, values), X
        )
        self.center_ = np.array([each.center if each else np.nan for each in self.models_])
        self.is_judged_ = ~np.isnan(self.center_)
        needs = f"A {self.distribution} model needs {SUPPORTS[self.distribution]}"
        if not self.is_judged_.any():
            raise InputError(f"{needs}, and no column holds them; choose another distribution.")
        if (is_unfit := ~self.is_judged_ & ~self.schema_.is_category).any():
            self.notes_.append(f"{needs}; not judged: {self._names(is_unfit)}.")
        if self.alpha is None:
            values_a_row = float((~np.isnan(X)).mean(axis=0)[self.is_judged_].sum())
            self.alpha_ = TABLE_ALPHA / (values_a_row * self.population_)
        else:
            self.alpha_ = number("alpha", self.alpha, 10**-IMPOSSIBLE, 1)
        self.fence_score_ = self._fence_score()
        self.notes_.append(
            f"A {self.distribution} model was fitted to each column, without its extreme values."
        )

    def _cell_scores(self, columns: Floats) -> Floats:
        scores = np.full(columns.shape, np.nan)
        for position, model in enumerate(self.models_):
            if model:
                scores[position] = model.scores(columns[position])
        # A value on a fence may come out a hair beyond it.
        scores[np.abs(scores - self.fence_score_) < 1e-9] = self.fence_score_
        return scores

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        counts = (self.cell_scores(X[scores > self.fence_score_]) > self.fence_score_).sum(axis=0)
        share = MISFIT_SHARE + 2 * 10.0 ** -max(self.fence_score_, 0)
        if (is_misfit := counts > max(5, share * len(X))).any():
            self.blind_spots_.append(
                f"Over {share:.0%} of the values in {self._names(is_misfit)} are improbable, so "
                f"the {self.distribution} model may be what is wrong; try another distribution."
            )


def _is_possible(family: str, values: Floats) -> Bools:
    if family == "poisson":
        return np.asarray((values >= 0) & (values == np.floor(values)))
    return values > (-np.inf if family == "normal" else 0)


def _from_quantiles(family: str, values: Floats, median: float, spread: float) -> dict[str, float]:
    if family == "normal":
        return {"loc": median, "scale": spread}
    if family == "lognormal":
        return {"s": robust_spread(np.log(values))[1] or spread / median, "scale": median}
    if family == "exponential":
        return {"scale": median / float(np.log(2))}
    if family == "poisson":
        return {"mu": median or float(-np.log(np.mean(values == 0)))}
    from scipy.special import gammaincinv

    # The ratio of the quartiles depends on the shape alone, and falls as that rises.
    q1, q3 = np.log(np.quantile(values, [0.25, 0.75]))
    shapes = np.geomspace(1e8, 0.02, 200)
    ratios = np.log(gammaincinv(shapes, 0.75) / gammaincinv(shapes, 0.25))
    shape = float(np.exp(np.interp(np.log(q3 - q1 or spread / median), *np.log([ratios, shapes]))))
    return {"a": shape, "scale": median / float(gammaincinv(shape, 0.5))}


def _from_moments(family: str, values: Floats) -> dict[str, float]:
    count, mean, deviation = ColumnMoments.measure(
        np.log(values) if family == "lognormal" else values
    )
    sigma = deviation * (count / (count - 1)) ** 0.5
    if family == "normal":
        return {"loc": mean, "scale": sigma}
    if family == "lognormal":
        return {"s": sigma, "scale": float(np.exp(mean))}
    if family == "gamma":
        return {"a": (mean / sigma) ** 2, "scale": sigma * (sigma / mean)}
    return {"mu" if family == "poisson" else "scale": mean}
