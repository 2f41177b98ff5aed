"""Shewhart's chart for individual values, with the Western Electric run rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddrow.checks.rows import Rows
from oddrow.checks.time.cycles import name_of_cycle
from oddrow.checks.time.guide import Guide
from oddrow.checks.time.timeline import ticks_of, usual_step
from oddrow.checks.time.track import Track
from oddrow.detectors.attribution import Attribution, Remark
from oddrow.detectors.parameters import number, one_of, whole_number
from oddrow.detectors.per_column.column_rule import MomentRule
from oddrow.detectors.per_column.fences import ColumnMoments, Ruler
from oddrow.errors import InputError
from oddrow.support.arrays import Bools, Floats, Ints
from oddrow.support.stored import fitted, require_indices, require_shape
from oddrow.thresholds.cut import Cut

PerColumn: TypeAlias = str | float | Sequence[float] | Mapping[str, float] | None

WARNING, CONTROL = 2.0, 3.0
MOVING_RANGE, EXPECTED = "moving_range", "expected"
# The mean difference between two standard normal values.
D2 = 1.128
ZONES = np.array(["", "in", "warning", "out"])
# By rule number: so many, of so many values in a row, beyond so many sigmas on one side.
RUNS = {2: (2, 3, 2.0), 3: (4, 5, 1.0), 4: (8, 8, 0.0)}
RULE_WORDS = {
    1: "beyond a control limit",
    2: "2 of 3 values in a row beyond 2 sigma on one side",
    3: "4 of 5 values in a row beyond 1 sigma on one side",
    4: "8 values in a row on one side of the centre line",
}


class ControlChart(MomentRule):
    """Shewhart's chart: flags values beyond the control limits, 3 sigma from the centre line.

    `partial_fit` absorbs the rows that belong to the baseline, and `merge` adds two fits.

    Parameters
    ----------
    center, sigma : float, list or dict, optional
        One number, one for each column of numbers, or a dict by name. By default the mean and the
        standard deviation of the baseline. A sigma of "moving_range" is the mean difference
        between successive values, over 1.128. A center of "expected" follows a column's trend
        and cycles, if it has any, and then has its own sigma. The rows of one call are one series.
    baseline : int, date or pair of dates, optional
        A count of leading rows, a last date, or "2024-01-01..2024-03-31"; by default all rows. A
        fault or a drift inside it widens the limits, so choose a period known to be sound.
    order : str or None, default="auto"
        The column that orders the rows. "auto" takes the first date and the first time column, and
        None keeps the rows as they come. Dates and times are not judged.
    run_rules : bool, default=False
        Also flag the value that completes a Western Electric run on one side: 2 of 3 beyond 2
        sigma, 4 of 5 beyond 1 sigma, or 8 in a row. The rows of one call are then one series, and
        such a value scores just above the control limit.

    Attributes
    ----------
    sigma_, warning_lower_, warning_upper_ : ndarray of shape (n_columns,)
        Sigma, and the warning limits at twice that from the centre.
    zones_ : ndarray of str of shape (n_rows,)
        "in", "warning" or "out". A value on a limit belongs to the inner zone.
    order_columns_ : ndarray of int
        The positions of the columns that order the rows.

    References
    ----------
    Shewhart (1931), Economic Control of Quality of Manufactured Product.

    Examples
    --------
    >>> import oddrow
    >>> oddrow.ControlChart(center=10, sigma=2).fit([10, 14, 14.1, 16, 16.1]).zones_.tolist()
    ['in', 'in', 'warning', 'warning', 'out']
    >>> drift = oddrow.ControlChart(center=10, sigma=2, run_rules=True).fit([9, *[11] * 8])
    >>> drift.flagged_.nonzero()[0].tolist()
    [8]
    """

    center: PerColumn = None
    sigma: PerColumn = None
    baseline: Any = None
    order: str | None = "auto"
    run_rules: bool = False

    sigma_: Floats = fitted()
    order_columns_: Ints = fitted()
    baseline_rows_: int = fitted()
    zone_codes_: NDArray[np.int8] = fitted()
    guides_: tuple[tuple[int, Guide], ...] = fitted(default=())

    fence_name = "the control limits"

    @property
    def is_series(self) -> bool:
        return bool(self.run_rules or getattr(self, "guides_", ()))

    @property
    def warning_lower_(self) -> Floats:
        return self.fences(WARNING)[0]

    @property
    def warning_upper_(self) -> Floats:
        return self.fences(WARNING)[1]

    @property
    def zones_(self) -> NDArray[np.str_]:
        return ZONES[self.zone_codes_]

    def sequence(self, cells: Floats) -> Ints:
        """The rows in the chart's order. Those without a date come last."""
        if not len(self.order_columns_):
            return np.arange(len(cells))
        return np.lexsort(cells[:, self.order_columns_[::-1]].T)

    def steadied(self, cells: Floats) -> Floats:
        """The cells, each moved to lie as far from `center_` as from its expected value."""
        steady = cells.copy() if self.guides_ else cells
        for position, guide in self.guides_:
            rows, track, _ = self._track(cells, position)
            if len(rows):
                steady[rows, position] = self.center_[position] + self.sigma_[
                    position
                ] * guide.sigmas(track)
        return steady

    def lines(self, cells: Floats, position: int, sigmas: Floats) -> Floats:
        """For each row, the values so many sigmas from a column's centre, as (lines, rows)."""
        with np.errstate(over="ignore", invalid="ignore"):
            level = self.center_[position] + self.sigma_[position] * sigmas
        lines = np.repeat(level[:, None], len(cells), axis=1)
        if guide := dict(self.guides_).get(position):
            rows, track, _ = self._track(cells, position)
            if len(rows):
                lines[:, rows] = guide.lines(track, sigmas)
        return lines

    def broken_rules(self, cells: Floats) -> Ints:
        """For every cell, the lowest rule of `RULE_WORDS` in force that it breaks, or 0."""
        return self._broken_rules(self.steadied(cells))

    def _broken_rules(self, cells: Floats) -> Ints:
        sigmas = self.cell_scores(cells)
        broken = (sigmas > self.ruler_.bar).astype(np.int64)
        if not self.run_rules:
            return broken
        sequence = self.sequence(cells)
        for position in np.flatnonzero(self.is_judged_):
            rows = sequence[~np.isnan(sigmas[sequence, position])]
            signed = np.copysign(
                sigmas[rows, position], cells[rows, position] - self.center_[position]
            )
            for rule, (needed, span, limit) in RUNS.items():
                ends = _runs(signed > limit, needed, span) | _runs(signed < -limit, needed, span)
                broken[rows[ends & (broken[rows, position] == 0)], position] = rule
        return broken

    def compare_cells(self, cells: Floats, rows: Ints) -> Attribution:
        steady = self.steadied(cells)
        comparison = self._compare(steady[rows])
        for position, _ in self.guides_:
            lines = self.lines(cells, position, self.threshold_ * np.array([0, -1, 1]))[:, rows]
            for ends, line in zip(
                (comparison.typical, comparison.low, comparison.high), lines, strict=True
            ):
                assert ends is not None
                ends[:, position] = line
        if not self.run_rules:
            return comparison
        broken = self._broken_rules(steady)[rows]
        remarks: list[Remark | None] = [None] * len(rows)
        for at in np.flatnonzero(broken.any(axis=1) & ~(broken == 1).any(axis=1)):
            position = int(np.where(broken[at] > 0, broken[at], len(RULE_WORDS) + 1).argmin())
            rule = int(broken[at, position])
            comparison.blame[at] = np.arange(cells.shape[1]) == position
            remarks[at] = Remark(f"that makes {RULE_WORDS[rule]} (rule {rule})", "part of a run")
        return replace(comparison, remarks=remarks)

    def _track(self, cells: Floats, position: int) -> tuple[Ints, Track, float | None]:
        """A column's rows in order, their values, and the step in days if there is a calendar."""
        rows = self.sequence(cells)
        rows = rows[~np.isnan(cells[rows, position])]
        moments = cells[np.ix_(rows, self.order_columns_)].sum(axis=1)
        ticks, step = np.arange(len(rows), dtype=float), None
        if len(rows) > 1 and not np.isnan(moments).any() and np.mean(np.diff(moments) > 0) > 0.9:
            is_dated = self.schema_.columns[self.order_columns_[0]].kind == "date"
            usual = usual_step(np.diff(moments), is_dated)
            ticks, step = ticks_of(moments, usual), usual if is_dated else None
        return rows, Track(np.zeros(len(rows), np.int64), ticks, cells[rows, position]), step

    def _encode(self, cells: Floats) -> Floats:
        return self.steadied(cells) if hasattr(self, "guides_") else cells

    def _fit_rows(self, rows: Rows) -> Floats:
        self.guides_ = ()
        return super()._fit_rows(rows)

    def _update(self, X: Floats) -> Floats:
        self._require_moments()
        return super()._update(X)

    def _require_moments(self) -> None:
        if isinstance(self.center, str) or isinstance(self.sigma, str):
            raise InputError(
                "A moving range or an expected centre needs all the rows at once; fit on them all, "
                "or use the mean and the standard deviation."
            )

    def _with_moments(self, moments: ColumnMoments) -> Self:
        self._require_moments()
        if isinstance(self.baseline, Integral):
            raise InputError(
                "A baseline of leading rows cannot be merged from parts; give it as dates."
            )
        other = super()._with_moments(moments)
        other.zone_codes_ = np.empty(0, np.int8)
        return other

    def _own_cut(self) -> Cut:
        runs = ", or completing a Western Electric run" if self.run_rules else ""
        return Cut(CONTROL, f"beyond the control limits, {CONTROL:g} sigma from the centre{runs}")

    def _learn(self, X: Floats) -> None:
        one_of("run_rules", self.run_rules, (False, True))
        self.order_columns_ = self._find_order()
        self.is_judged_ &= np.array([each.kind == "number" for each in self.schema_.columns])
        self.is_judged_[self.order_columns_] = False
        if len(self.order_columns_):
            names = " and ".join(self.schema_.names[at] for at in self.order_columns_)
            self.notes_.append(f"Rows are in the order of {names}; dates and times are not judged.")
        self.baseline_rows_ = 0
        super()._learn(X)
        if isinstance(self.sigma, str):
            one_of("sigma", self.sigma, (MOVING_RANGE,))
            self.sigma_ = self._moving_ranges(X) / D2
        if isinstance(self.center, str):
            one_of("center", self.center, (EXPECTED,))
            self._find_guides(X)
        self._set_ruler()
        source = "all rows" if self.baseline is None else "the baseline"
        center = "as given" if _is_given(self.center) else f"the mean of {source}"
        sigma = f"the standard deviation (ddof = 1) of {source}"
        if isinstance(self.sigma, str):
            sigma = f"the mean moving range of {source}, over {D2}"
        sigma = "as given" if _is_given(self.sigma) else sigma
        if len(self.guides_) < self.is_judged_.sum():
            self.notes_.append(f"The centre is {center}, and sigma is {sigma}.")
        if self.baseline is not None and not _is_given(self.sigma) and self.baseline_rows_ < 2:
            raise InputError(
                f"The baseline {self.baseline!r} holds fewer than 2 rows; give a longer one."
            )

    def _moving_ranges(self, X: Floats) -> Floats:
        baseline = self._baseline_of(X, 0)
        ordered = baseline[self.sequence(baseline)]
        halves = self._each_column(lambda _, values: np.abs(np.diff(values / 2)), ordered)
        return np.where(
            np.isnan(self.sigma_), np.nan, [2 * (each / len(each)).sum() for each in halves]
        )

    def _find_guides(self, X: Floats) -> None:
        """Such a column's `center_` and `sigma_` are those at its median."""
        if self.baseline is not None or _is_given(self.sigma):
            raise InputError("An expected centre has its own sigma, from all the rows; drop one.")
        for position in np.flatnonzero(self.is_judged_).tolist():
            _, track, step = self._track(X, position)
            if guide := Guide.fit(track, step):
                self.guides_ += ((position, guide),)
                center = self.center_[position] = np.median(track.values)
                knee = guide.form.knee
                self.sigma_[position] = guide.sigma * (np.hypot(center, knee) if knee else 1)
                cycles = [f"its {name_of_cycle(each, step)} cycle" for each in guide.form.periods]
                self.notes_.append(
                    f"The limits of {self.schema_.names[position]} are drawn around the value "
                    f"expected from {' and '.join(['its trend', *cycles])}, and sigma is the "
                    f"{'relative ' * bool(knee)}spread around that."
                )

    def _find_order(self) -> Ints:
        kinds, names = [each.kind for each in self.schema_.columns], self.schema_.names
        if self.order is None:
            found = []
        elif self.order in names and kinds[names.index(self.order)] != "text":
            found = [names.index(self.order)]
        elif self.order == "auto":
            found = [kinds.index(kind) for kind in ("date", "time") if kind in kinds]
        else:
            raise InputError(
                f"order is {self.order!r}; name a column of dates, times or numbers that is in "
                "use (--role NAME=numeric brings in a counter)."
            )
        return np.array(found, np.int64)

    def _moments_of(self, X: Floats) -> ColumnMoments:
        X = self._baseline_of(X, self.baseline_rows_)
        self.baseline_rows_ += len(X)
        return super()._moments_of(X)

    def _baseline_of(self, X: Floats, absorbed: int) -> Floats:
        if isinstance(self.baseline, Integral):
            X = X[self.sequence(X)[: whole_number("baseline", self.baseline, 2) - absorbed]]
        elif self.baseline is not None:
            first, after = self._period()
            days = X[:, self.order_columns_[0]]
            X = X[(days >= first) & (days < after)]
        return X

    def _period(self) -> tuple[float, float]:
        """The baseline's start and the moment after it, in days. "2024-03" is a whole month."""
        problem = InputError(
            f"baseline is {self.baseline!r}; give a count of rows or, if a date column orders the "
            "rows, a last date or two dates such as 2024-01-01..2024-03-31."
        )
        ends = self.baseline.split("..") if isinstance(self.baseline, str) else self.baseline
        ends = list(ends) if isinstance(ends, list | tuple) else [ends]
        kinds = [self.schema_.columns[at].kind for at in self.order_columns_]
        if kinds[:1] != ["date"] or len(ends) not in (1, 2):
            raise problem
        try:
            last = np.datetime64(ends[-1])
            unit: Any = np.datetime_data(last.dtype)
            moments = np.datetime64(ends[0]), last + np.timedelta64(1, unit)
        except (TypeError, ValueError):
            raise problem from None
        first, after = (
            float((each - np.datetime64(0, "D")) / np.timedelta64(1, "D")) for each in moments
        )
        return first if len(ends) == 2 else -np.inf, after

    def _settle(self) -> None:
        self.center_ = self._given("center", self.moments_.center(), -np.inf)
        self.sigma_ = self._given("sigma", self.moments_.sigma(1), 0.0)
        self._set_ruler()

    def _set_ruler(self) -> None:
        self.ruler_ = Ruler.of(self.center_, self.center_, self.sigma_, self._fence_score())

    def _given(self, name: str, estimates: Floats, least: float) -> Floats:
        given = getattr(self, name)
        if not _is_given(given):
            return estimates
        judged = {self.schema_.names[at]: at for at in np.flatnonzero(self.is_judged_)}
        if not isinstance(given, Mapping):
            values = list(given) if np.ndim(given) else [given] * len(judged)
            if len(values) != len(judged):
                raise InputError(
                    f"{name} has {len(values)} values; give one, or one for each of "
                    f"{self._names(self.is_judged_)}."
                )
            given = dict(zip(judged, values, strict=True))
        for column, value in given.items():
            one_of(f"A column of {name}", column, judged)
            estimates[judged[column]] = number(name, value, least)
        return estimates

    def _judge(self, X: Floats) -> Floats:
        X = self.steadied(X)
        scores = super()._judge(X)
        self.zone_codes_ = np.zeros(len(self.scored_), np.int8)
        self.zone_codes_[self.scored_] = _zone_codes(
            super()._score(X) if self.run_rules else scores
        )
        return scores

    def _score(self, X: Floats) -> Floats:
        scores = super()._score(X)
        if self.run_rules:
            is_run = (self._broken_rules(X) > 1).any(axis=1) & (scores <= self.ruler_.bar)
            scores[is_run] = self.ruler_.bar + (1 + scores[is_run]) / 1000
        return scores

    def _find_blind_spots(self, X: Floats, scores: Floats) -> None:
        if self.sigma is None and self.center is None and self.baseline is None:
            self._find_moment_blind_spots(X, scores, 1)
        elif not (_is_given(self.sigma) or self.guides_) and len(X) >= self.baseline_rows_:
            self._find_masking(X, scores, self._fence_score(), "sigma")
        if (is_empty := self.is_judged_ & np.isnan(self.center_ + self.sigma_)).any():
            self.blind_spots_.append(
                f"The baseline holds no value of {self._names(is_empty)}, so it was not judged."
            )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((None,), self.order_columns_)
        require_indices([*self.order_columns_, *dict(self.guides_)], width)


def _is_given(value: PerColumn) -> bool:
    return not isinstance(value, str | None)


def _zone_codes(sigmas: Floats) -> NDArray[np.int8]:
    return (sigmas >= 0).astype(np.int8) + (sigmas > WARNING) + (sigmas > CONTROL)


def _runs(is_beyond: Bools, needed: int, span: int) -> Bools:
    """The values that are beyond, and make it `needed` among the last `span`."""
    totals = np.cumsum(is_beyond.astype(np.int64))
    totals[span:] -= totals[:-span].copy()
    return is_beyond & (totals >= needed)
