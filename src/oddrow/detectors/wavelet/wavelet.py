"""Wavelet methods: FindOut for a table, spikes and level shifts for a series."""

from collections.abc import Iterator

import numpy as np
import pywt
from scipy.special import ndtri

from oddrow.detectors.attribution import Attribution, Remark
from oddrow.detectors.base import Detector
from oddrow.detectors.parameters import number, one_of, whole_number
from oddrow.detectors.wavelet.dense_regions import DenseRegions
from oddrow.detectors.wavelet.series_events import Events, SeriesNoise, longest_probe, probes
from oddrow.errors import InputError
from oddrow.kernels.product import in_blocks
from oddrow.space.embedding import Embedding
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require, require_indices, require_shape
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_through

FEWEST_CELLS_APART = 3
SHORTEST_SERIES, FEW_EVENTS = 8, 10
# The chance that any detail of a series of normal noise passes the universal threshold.
SERIES_ALPHA = 0.01


class Wavelet(Detector):
    """Scores a row by its distance from the dense regions, or as an event in a series.

    A table is scaled and counted in a grid. A wavelet transform drops the finest details, and the
    cells that stay high are dense. The score is the distance from the nearest of them, in robust
    spreads; rows inside are ranked by how thin their cell is.

    In a series, symmetric wavelets respond to a spike and an antisymmetric one to a level shift;
    none responds to a straight trend. The score is the largest detail at the row, in robust
    standard deviations of its scale. A shift is flagged at the first row of the new level, and the
    rows beside an event are not flagged for its echo.

    Parameters
    ----------
    order : str, int or True, optional
        The column of times or positions, or True if the rows are in order as they stand. Each other
        column of numbers is then a series; group a table that holds several.
    wavelet : str, default="bior2.2"
        For a table: any discrete wavelet of PyWavelets.
    n_components : int, default=3
        A wider table is projected onto this many principal axes, 1 to 4. Distance off them counts.
    n_bins : int, optional
        Cells along each axis; by default from the number of rows.
    sparse_share : float, default=0.1
        The share of the rows outside the dense regions.
    levels : int, default=3
        For a series: the scales at which shifts are sought.

    Notes
    -----
    The cut of a series is the universal threshold, which normal noise passes in 1 series of 100. If
    over ten rows pass it, the calibrated cut applies where that is higher.

    Rows are taken as evenly spaced, so the first after a long pause may look like a shift. Empty
    cells are bridged, and a row with no time is not scored. A shift within a few rows of either end
    is reported as a spike, or missed. New rows that carry on from the training rows are judged with
    the last of those; any other batch is a series of its own, and needs four rows.

    References
    ----------
    Yu, Sheikholeslami and Zhang (2002), Knowledge and Information Systems 4(4).

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> time = np.arange(600)
    >>> flow = 10 * np.sin(time / 8) + np.random.default_rng(0).normal(0, 0.1, 600)
    >>> flow[100] += 3
    >>> flow[400:] -= 3
    >>> oddrow.Wavelet(order=True).fit(flow).flagged_.nonzero()[0].tolist()
    [100, 400]
    """

    order: str | int | bool | None = None
    wavelet: str = "bior2.2"
    n_components: int = 3
    n_bins: int | None = None
    sparse_share: float = 0.1
    levels: int = 3

    space_: Embedding = fitted(optional=True)
    regions_: DenseRegions = fitted(optional=True)
    clock_: int | None = fitted(optional=True)
    series_: list[tuple[int, SeriesNoise]] = fitted(optional=True)
    recent_: Floats = fitted(optional=True)
    universal_: float = fitted(optional=True)

    takes_cells = True
    # New rows of a series lie beyond the training times without being strange for it.
    far_rows = "seen"

    @property
    def is_series(self) -> bool:
        return self.order is not None and self.order is not False

    def _fit(self, X: Floats) -> Floats:
        if self.is_series:
            return self._fit_series(X)
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise InputError(f"wavelet is {self.wavelet!r}; give a name such as haar or bior2.2.")
        one_of("n_components", self.n_components, (1, 2, 3, 4))
        self.space_ = self._embed(X)
        self.regions_ = DenseRegions.fit(
            self.space_.apply(X),
            self.wavelet,
            int(self.n_components),
            None if self.n_bins is None else whole_number("n_bins", self.n_bins, 2),
            number("sparse_share", self.sparse_share, 0, 0.5, inclusive=True),
        )
        grid = " x ".join(map(str, self.regions_.remoteness.shape))
        self.notes_ = [f"Columns were robustly scaled, and counted in a {grid} grid."]
        return self._score(X)

    def _score(self, X: Floats) -> Floats:
        if not self.is_series:
            space = self.space_.apply(X)
            return in_blocks(self.regions_.distances, space, space.shape[1] + 16, self.n_jobs)
        scores = np.full(len(X), np.nan)
        for _, rows, events in self._events(X):
            scores[rows] = np.fmax(scores[rows], events.scores)
        return scores

    def _default_cut(self, scores: Floats) -> Cut:
        if not self.is_series:
            # The edge of an even cloud is thinner than its middle without being apart from it.
            apart = FEWEST_CELLS_APART * float(self.regions_.step.mean())
            return calibrated_through(scores, self.population_, lambda value: max(value, apart))
        cut = super()._default_cut(scores[~np.isnan(scores)])
        # Many details past the threshold mean heavy-tailed noise, not many events.
        if cut.value > self.universal_ and np.sum(scores > self.universal_) > FEW_EVENTS:
            return cut
        description = f"details above the universal threshold, {self.universal_:.3g} robust sd"
        return Cut(self.universal_, description, SERIES_ALPHA)

    def _fit_series(self, X: Floats) -> Floats:
        one_of("levels", self.levels, range(1, 9))
        self.clock_ = self._find_clock()
        is_number = ~self.schema_.is_category
        self.series_ = []
        self.recent_ = X[:0]
        ordered = X[self._in_order(X)]
        for column in np.flatnonzero(is_number).tolist():
            values = ordered[~np.isnan(ordered[:, column]), column]
            if column != self.clock_ and len(values) >= SHORTEST_SERIES:
                self.series_.append((column, SeriesNoise.fit(values, int(self.levels))))
        if not self.series_:
            raise InputError(
                f"A series needs a column of at least {SHORTEST_SERIES} numbers beside the one "
                "that orders it; give more rows, or leave out `order`."
            )
        details = len(X) * len(self.series_) * len(probes(self.levels))
        # A spread read from few rows may be too low.
        self.universal_ = float(-ndtri(SERIES_ALPHA / 2 / details)) * (1 + 8 / len(X))
        names = ", ".join(self.schema_.names[column] for column, _ in self.series_)
        by = "row" if self.clock_ is None else self.schema_.names[self.clock_]
        self.notes_.append(f"Judged as evenly spaced series, in order of {by}: {names}.")
        scores = self._score(X)
        if self.clock_ is not None:
            self.recent_ = ordered[-longest_probe(self.levels) :].copy()
        return scores

    def _find_clock(self) -> int | None:
        if self.order is True:
            return None
        names, given = self.schema_.names, [column.name for column in self.schema_.inputs]
        name = self.order
        if not isinstance(name, str) and whole_number("order", name, 0) < len(given):
            name = given[int(name or 0)]
        if name in given and name not in names:
            raise InputError(f"The column {name!r} is not scored; add --role {name}=numeric.")
        if name not in names or self.schema_.is_category[names.index(name)]:
            raise InputError(
                f"order is {self.order!r}; name a column of numbers or dates, or give true "
                "if the rows are in order."
            )
        return names.index(name)

    def _in_order(self, X: Floats) -> Ints:
        if self.clock_ is None:
            return np.arange(len(X))
        times = X[:, self.clock_]
        return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]

    def _lead_in(self, ordered: Floats) -> Floats:
        """The last training rows, if these rows carry on from them."""
        if not len(self.recent_) or not len(ordered):
            return self.recent_
        times = self.recent_[:, self.clock_]
        pause = ordered[0, self.clock_] - times[-1]
        return self.recent_ if 0 < pause <= 1.5 * np.diff(times).max() else self.recent_[:0]

    def _events(self, X: Floats) -> Iterator[tuple[int, Ints, Events]]:
        """For each series, its column, the rows that have a value in it, and their events."""
        order = self._in_order(X)
        before = self._lead_in(X[order[:1]])
        for column, noise in self.series_:
            rows = order[~np.isnan(X[order, column])]
            spaced = np.append(before[:, column], X[order, column])
            held = np.flatnonzero(~np.isnan(spaced))
            if len(rows) and len(held) >= 4:
                # Bridging gaps keeps the spacing, so that a trend does not jump across them.
                bridged = np.interp(np.arange(held[0], held[-1] + 1), held, spaced[held])
                own = held[-len(rows) :] - held[0]
                events = noise.events(bridged, self.universal_)
                yield column, rows, Events(*(part[own] for part in events))

    def compare_cells(self, cells: Floats, rows: Ints) -> Attribution | None:
        if not self.is_series:
            return None
        blame, sizes = np.zeros((2, *cells.shape))
        is_shift = np.zeros(cells.shape, bool)
        for column, own, events in self._events(cells):
            blame[own, column], sizes[own, column], is_shift[own, column] = events
        blame, sizes, is_shift = blame[rows], sizes[rows], is_shift[rows]
        typical = cells[rows] - sizes
        margin = np.abs(sizes) / np.where(blame > 0, blame / 2, np.nan)
        remarks: list[Remark | None] = []
        for at, column in enumerate(blame.argmax(axis=1).tolist()):
            expected = self.schema_.show(column, typical[at, column], 4)
            kind = "level shift" if is_shift[at, column] else "spike"
            remarks.append(
                Remark(f"a {kind}, where the series pointed to about {expected}", f"a {kind}")
            )
        low, high = typical - margin, typical + margin
        return Attribution(blame, typical, low, high, "the rows around it", remarks)

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        if self.is_series:
            require_shape((None, width), self.recent_)
            require_indices([self.clock_ or 0, *(column for column, _ in self.series_)], width)
            require(self.universal_ > 0)
        else:
            self.space_.require_columns_of(self.schema_)
            require_shape(self.space_.column_of_axis.shape, self.regions_.scaling.unit)
