"""Conformal p-values for new rows, from training rows that are all normal."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.estimator import clone
from oddrow.detectors.parameters import number
from oddrow.errors import InputError
from oddrow.space.sampling import content_order, spread_evenly
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import fitted, require
from oddrow.thresholds.cut import TIE, Cut

USUAL_ALPHA = 0.01


class Conformal(Detector):
    """Fits a detector to some rows known to be normal, and ranks new rows among the others.

    A row's p-value is (1 + the held-out rows that score at least as high) / (1 + all of them). Its
    score is -log10 of that, carried on past the highest held-out score so that rows there stay
    ranked.

    Parameters
    ----------
    detector : Detector
        Any but one over a series. It is copied, and left unfitted.
    alpha : float, optional
        The chance of flagging a new normal row: by default 0.01, or the least that the rows allow.
        A rate of 0.01 takes about 200 normal rows and 0.001 about 2,000; one that they cannot
        support is refused.
    fdr : float, optional
        The false-discovery rate of `discoveries` and of `score`, by the Benjamini-Hochberg rule. A
        discovery takes at least batch / (`fdr` x held-out rows) flags, so use `alpha` where
        outliers are rarer.
    calibration_share : float, default=0.5
        The share of the rows that is held out.

    Attributes
    ----------
    detector_ : Detector
        The fitted copy.
    calibration_ : ndarray
        Its scores of the held-out rows, sorted.

    Notes
    -----
    The rate holds for any detector and distribution, on average over training sets: one model's
    rate varies about it, the less the more rows it had. Outliers among the training rows keep it
    valid, but hide others like them. Drift breaks it, and so does dependence between rows.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> model = oddrow.Conformal(oddrow.KNN()).fit(np.random.default_rng(0).normal(size=(398, 2)))
    >>> model.p_values([[9, 9]]).tolist(), model.predict([[0, 0], [9, 9]]).tolist()
    ([0.005], [1, -1])
    """

    detector: Detector
    alpha: float | None = None
    fdr: float | None = None
    calibration_share: float = 0.5

    detector_: Detector = fitted()
    calibration_: Floats = fitted()

    takes_cells = True
    far_rows = "seen"
    fewest_rows = 4

    def _fit_rows(self, rows: Rows) -> Floats:
        if not isinstance(self.detector, Detector):
            raise InputError(f"detector is {self.detector!r}; give an oddrow detector.")
        if self.is_series:
            raise InputError(
                "Rows of a series depend on each other, so they have no conformal p-values; "
                "leave out `order` or `run_rules`."
            )
        if self.fdr is not None:
            number("fdr", self.fdr, 0, 1)
        share = number("calibration_share", self.calibration_share, 0, 1)
        usable = _one_by_one(rows).take(np.flatnonzero(self.scored_))
        X = usable.cells
        shuffled = _shuffle(X, self._rng())
        fitted = np.sort(shuffled[math.ceil(share * len(X)) :])
        self.detector_ = clone(self.detector).set_params(top=None, contamination=None)
        self.detector_.fit_rows(usable.take(fitted), is_scan=self.is_scan_)
        raw = self.detector_.score_rows(_one_by_one(rows))
        held_out = np.delete(raw[self.scored_], fitted)
        self.calibration_ = np.sort(held_out[~np.isnan(held_out)])
        if not len(self.calibration_):
            raise InputError("None of the held-out rows could be scored; give more normal rows.")
        self.notes_ += [
            f"Fitted to {len(fitted):,} normal rows; {len(self.calibration_):,} more give the "
            "p-values.",
            *self.detector_.notes_,
        ]
        return self._surprise(raw)

    def _score_rows(self, rows: Rows, scored: Bools) -> Floats:
        return self._surprise(self.detector_.score_rows(_one_by_one(rows)))

    def _surprise(self, raw: Floats) -> Floats:
        held, highest = self.calibration_, self.calibration_[-1]
        as_high = len(held) - np.searchsorted(held, raw - TIE * np.abs(raw))
        spread = highest - held[len(held) // 2] or abs(highest) or 1.0
        beyond = np.log10(spread + np.maximum(raw - highest, 0) * (as_high == 0)) - np.log10(spread)
        surprise: Floats = np.log10((len(held) + 1) / (as_high + 1)) + beyond
        return surprise

    def _default_cut(self, scores: Floats) -> Cut:
        places = len(self.calibration_) + 1
        alpha = max(USUAL_ALPHA, 1 / places) if self.alpha is None else self.alpha
        rank = math.floor(number("alpha", alpha, 0, 1) * places + 1e-9)
        if not rank:
            needed = math.ceil(1 / alpha / self.calibration_share)
            raise InputError(
                f"A false-alarm rate of {alpha:g} takes about {needed:,} normal rows; "
                f"give more, or ask for {1.005 / places:.3g} or above."
            )
        description = f"conformal: p-values of at most {alpha:.3g}, the false-alarm rate"
        return Cut(self._score_below(rank), description, rank / places * len(scores))

    def _score_below(self, rank: int) -> float:
        """A score between those of this rank among the held-out rows and of the next."""
        return math.log10((len(self.calibration_) + 1) / (rank + 0.5))

    def _ranks(self, scores: Floats) -> Floats:
        return np.maximum(np.rint(10.0 ** -np.asarray(scores) * (len(self.calibration_) + 1)), 1)

    def p_values(self, X: Any) -> Floats:
        """For each new row, the chance that a normal row scores at least as high."""
        return self.p_values_of(-self.score_samples(X))

    def p_values_of(self, scores: Floats) -> Floats:
        return self._ranks(scores) / (len(self.calibration_) + 1)

    def discoveries(self, X: Any, fdr: float | None = None) -> Bools:
        """Flags for a batch, of which a share of at most `fdr` is expected to be false."""
        scores = -self.score_samples(X)
        return scores > self.discovery_cut(scores, fdr).value

    def discovery_cut(self, scores: Floats, fdr: float | None = None) -> Cut:
        """The Benjamini-Hochberg cut for the scores of a whole batch."""
        rate = number("fdr", self.fdr if fdr is None else fdr, 0, 1)
        ranks = np.sort(self._ranks(scores[~np.isnan(scores)]))
        allowed = rate * np.arange(1, len(ranks) + 1) * (len(self.calibration_) + 1)
        passing = ranks[ranks * len(ranks) <= allowed * (1 + 1e-12)]
        description = f"conformal: a false-discovery rate of {rate:g} (Benjamini-Hochberg)"
        if len(passing):
            return Cut(self._score_below(int(passing[-1])), description, rate * len(passing))
        fewest = math.ceil(len(ranks) / rate / (len(self.calibration_) + 1))
        if fewest > 1:
            description += f"; with so few normal rows it flags none or at least {fewest:,}"
        return Cut(float(np.nanmax(scores, initial=0)), description, 0.0)

    @property
    def purposes(self) -> Purposes:
        return self.detector_.purposes

    def evidence(self, rows: Rows, wanted: Ints) -> list[Evidence | Defence]:
        return self.detector_.evidence(_one_by_one(rows), wanted)

    def compare_cells(self, cells: Floats, rows: Ints) -> Attribution | None:
        return self.detector_.compare_cells(cells, rows)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require(self.detector_.schema_.has_codes_of(self.schema_))
        require(self.calibration_.ndim == 1 and len(self.calibration_))


def _one_by_one(rows: Rows) -> Rows:
    """A p-value is of one row, so no check may look at the others."""
    return replace(rows, table=None if rows.table is None else replace(rows.table, is_part=True))


def _shuffle(cells: Floats, rng: np.random.Generator) -> Ints:
    """The rows in a random order that does not depend on the order they came in.

    A fixed seed alone would hold out the same ranks of every table, such as always or never its
    most extreme row, and so bias the p-values. The far digits of the data are mixed into it.
    """
    order = content_order(cells)
    sample = cells[order[spread_evenly(len(order), 1000, rng)]]
    size = np.nansum(np.arctan(np.abs(Scaling.fit(sample).apply(sample))))
    return np.random.default_rng([rng.integers(2**63), round(100 * size)]).permutation(order)
