"""The base class: input, scaling, cuts and signs, so that a detector is only its formula."""

from dataclasses import KW_ONLY, replace
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.labels.levels import free_text
from oddrow.checks.purposes.model import Purposes
from oddrow.checks.rows import Rows
from oddrow.checks.time.batch import BatchWatch
from oddrow.detectors.attribution import Attribution
from oddrow.detectors.estimator import Estimator
from oddrow.detectors.inputs import conform_rows, learn_rows
from oddrow.detectors.overrides import Overrides
from oddrow.detectors.parameters import one_of, whole_number
from oddrow.errors import InputError
from oddrow.space.embedding import Embedding
from oddrow.space.envelope import Envelope
from oddrow.space.profile import Profile
from oddrow.space.sparse import SparseRows
from oddrow.support.arrays import Bools, Floats, Ints, spread_over
from oddrow.support.docstrings import sharing_entries
from oddrow.support.stored import fitted, require, require_shape
from oddrow.table.model import Issue, Table
from oddrow.table.schema import Schema
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rules import check_request, choose_cut

LARGEST_SCORE = 1e305


@sharing_entries(choose_cut)
class Detector(Estimator):
    """The base of all methods: a scikit-learn outlier detector that also takes raw tables.

    A subclass lists its parameters as annotated attributes, and defines `_fit` and `_score`.

    Parameters
    ----------
    scale : {"auto", "robust"} or None, default="auto"
        "robust" centres each column on its median and divides it by a robust spread. "auto" does so
        in a scan, and for any table with text or dates.
    random_state : int, Generator or None, default=0
        The seed of anything that is drawn at random.
    n_jobs : int, optional
        The number of threads; by default, one for each core.

    Attributes
    ----------
    scores_ : ndarray of shape (n_rows,)
        Higher is stranger. A training row with nothing to score has NaN.
    flagged_ : ndarray of bool of shape (n_rows,)
        The training rows that score above `threshold_`.
    threshold_, offset_ : float
        The score at the cut, and minus that, as scikit-learn has it.
    cut_ : Cut
        The cut, with how it was chosen. `recut` moves it without a refit.
    notes_, blind_spots_ : list of str
        The conventions that were used, and why outliers may have gone unflagged in this data.
    n_features_in_, feature_names_in_
        The number of columns and, if they had any, their names.

    Examples
    --------
    >>> import oddrow
    >>> class FromMean(oddrow.Detector):
    ...     def _fit(self, X):
    ...         self.mean_ = X.mean(axis=0)
    ...         return self._score(X)
    ...     def _score(self, X):
    ...         return abs(X - self.mean_).sum(axis=1)
    >>> FromMean(top=1).fit_predict([1, 2, 3, 14]).tolist()
    [1, 1, 1, -1]
    """

    _: KW_ONLY
    contamination: float | None = None
    top: int | None = None
    threshold: float | str | None = None
    scale: Literal["auto", "robust", "none"] | None = "auto"
    random_state: Any = 0
    n_jobs: int | None = None

    schema_: Schema = fitted()
    is_scan_: bool = fitted()
    n_features_in_: int = fitted()
    feature_names_in_: NDArray[np.object_] = fitted(optional=True)
    gap_spellings_: tuple[str, ...] = fitted(default=())
    embedding_: Embedding | None = fitted()
    population_: int = fitted()
    scored_: Bools = fitted()
    scores_: Floats = fitted()
    flagged_: Bools = fitted()
    default_cut_: Cut = fitted()
    cut_: Cut = fitted()
    threshold_: float = fitted()
    offset_: float = fitted()
    overrides_: Overrides = fitted()
    profile_: Profile | None = fitted()
    batch_watch_: BatchWatch | None = fitted(default=None)
    notes_: list[str] = fitted()
    blind_spots_: list[str] = fitted()

    # A formula gets rows without gaps, in the space of `embedding_`, unless it asks for the cells.
    takes_cells: ClassVar[bool] = False
    reads_text: ClassVar[bool] = False
    # Parameters that are lengths: a number for one of them keeps numeric data in its own units.
    lengths: ClassVar[tuple[str, ...]] = ()
    # How the formula treats a row far outside the training data. "seen": its score grows without
    # bound. "may be missed": mostly so, but not in every column. "saturates": its score is bounded.
    far_rows: ClassVar[Literal["seen", "may be missed", "saturates"]] = "may be missed"
    fewest_rows: ClassVar[int] = 2

    @property
    def is_series(self) -> bool:
        """Whether a row's score depends on the rows before and after it."""
        wrapped = getattr(self, "detector", None)
        return isinstance(wrapped, Detector) and wrapped.is_series

    def _fit(self, X: Floats) -> Floats:
        """Learn from the rows, which may not be changed, and return their scores."""
        raise NotImplementedError

    def _score(self, X: Floats) -> Floats:
        """Score rows, each on its own. A row equal to a training row gets that row's score."""
        raise NotImplementedError

    def _fit_rows(self, rows: Rows) -> Floats:
        """As `_fit`, for a method that reads more than cells. It gets the unscored rows too."""
        return _spread(self._fit(self._encode(_select(rows.cells, self.scored_))), self.scored_)

    def _score_rows(self, rows: Rows, scored: Bools) -> Floats:
        return _spread(self._score(self._encode(_select(rows.cells, scored))), scored)

    def _can_score(self, rows: Rows) -> Bools:
        return _has_cells(rows.cells)

    def _default_cut(self, scores: Floats) -> Cut:
        """The method's published rule, if it has one."""
        return calibrated_cut(scores, self.population_)

    def _compare(self, X: Floats) -> Attribution | None:
        """What these rows were compared with. With None, blame is found by changing cells."""
        return None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on an array, a frame or a file. `y` is ignored."""
        # scikit-learn's tools, which always pass y, count on a flat array being refused.
        rows = learn_rows(X, allow_flat_array=y is None, keep_sparse=self._can_fit_sparse())
        self.fit_rows(rows, is_scan=isinstance(X, Table))
        if self.is_scan_ and not self.purposes.of:
            self.batch_watch_ = BatchWatch.of(rows)
        return self

    def fit_rows(self, rows: Rows, *, is_scan: bool = False, population: int | None = None) -> Self:
        """Fit on rows that have been read. A scan scales by default, and keeps a profile.

        If the rows are a sample, `population` is the number of rows that the cut must serve.
        """
        usable = self._start(rows, is_scan, population)
        scores = _finite(self._fit_rows(replace(rows, n_jobs=self.n_jobs)))[self.scored_]
        self.default_cut_ = self._default_cut(scores)
        self.overrides_ = Overrides.fit(
            self._envelope(usable), self.far_rows == "saturates", scores, self._bar()
        )
        are_inside = not self._doubts_training_rows()
        self.scores_ = self.overrides_.apply(_spread(scores, self.scored_), rows, are_inside)
        self.recut(top=self.top, contamination=self.contamination, threshold=self.threshold)
        self.profile_ = self.profile_of(rows, self.scores_) if is_scan else None
        return self

    def recut(
        self,
        *,
        top: int | None = None,
        contamination: float | None = None,
        threshold: float | str | None = None,
    ) -> Self:
        """Move the cut without fitting again. With no argument, return to the method's own."""
        self._check_fitted()
        self.top, self.contamination, self.threshold = top, contamination, threshold
        if top is None and contamination is None and threshold is None:
            return self.adopt_cut(self.default_cut_)
        cut = choose_cut(self.scores_, top=top, contamination=contamination, threshold=threshold)
        return self.adopt_cut(cut)

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """-1 for the flagged training rows, +1 for the rest."""
        return np.where(self.fit(X, y).flagged_, -1, 1)

    def score_samples(self, X: Any) -> Floats:
        """Scores with scikit-learn's sign: lower is stranger."""
        return -self.score_rows(self.rows(X))

    def decision_function(self, X: Any) -> Floats:
        """Below zero for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """-1 for an outlier, +1 otherwise."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def rows(self, X: Any) -> Rows:
        """Any data, read as `schema_` says."""
        self._check_fitted()
        rows = conform_rows(X, self.schema_, type(self).__name__, keep_sparse=self._is_fit_sparse())
        return replace(rows, n_jobs=self.n_jobs)

    def cells(self, X: Any) -> Floats:
        """Any data as a matrix of cells over the columns of `schema_`."""
        return self.rows(X).cells

    def score_rows(self, rows: Rows) -> Floats:
        """Scores of rows that have been read; higher is stranger."""
        scored = self._can_score(rows)
        if not scored.any():
            return np.full(len(rows), np.nan)
        scores = _finite(self._score_rows(rows, scored))[scored]
        return self.overrides_.apply(_spread(scores, scored), rows)

    def score_cells(self, cells: Floats) -> Floats:
        """Scores of a bare matrix of cells."""
        return self.score_rows(Rows(self.schema_, cells, n_jobs=self.n_jobs))

    @property
    def purposes(self) -> Purposes:
        """What each column was taken to be for, by a method that asks."""
        return Purposes()

    def evidence(self, rows: Rows, wanted: Ints) -> list[Evidence | Defence]:
        """The tests that some rows fail. A row without any is explained by `compare_cells`."""
        return []

    def issues_in(self, rows: Rows) -> list[Issue]:
        """Faults that many of the rows share, and how they differ as a batch from the fitted."""
        return [] if self.batch_watch_ is None else self.batch_watch_.issues(rows)

    def missed_in_parts(self) -> list[str]:
        """What is sought only when all the rows of a table are read at once."""
        return []

    def compare_cells(self, cells: Floats, rows: Ints) -> Attribution | None:
        """What some scored rows of a table were compared with. A series method needs the rest."""
        return self._compare(self._encode(cells[rows]))

    def profile_of(self, rows: Rows, scores: Floats) -> Profile:
        """A description of the rows that are not flagged, or of all if most are."""
        cells, is_ordinary = self._sound_cells(rows), scores <= self.threshold_
        return Profile.of(
            _select(cells, is_ordinary) if is_ordinary.mean() >= 0.5 else cells,
            self.schema_,
            self.n_jobs,
        )

    def _sound_cells(self, rows: Rows) -> Floats:
        """With gaps at the cells of any fault that many rows share."""
        return rows.cells

    def _start(self, rows: Rows, is_scan: bool = False, population: int | None = None) -> Floats:
        """Learn all that comes before the formula, and return the rows that can be scored."""
        self._check_shared_parameters()
        if not rows.schema.columns and not (self.reads_text and free_text(rows)):
            raise InputError(
                "No column holds numbers, dates or categories to judge; "
                "give one such a role with --role NAME=ROLE."
            )
        self.schema_, self.is_scan_ = rows.schema, is_scan
        self.n_features_in_ = len(self.schema_.inputs)
        self.__dict__.pop("feature_names_in_", None)
        if self.schema_.is_named:
            self.feature_names_in_ = np.array([each.name for each in self.schema_.inputs], object)
        self.notes_ = []
        self.batch_watch_ = None
        self.blind_spots_ = []
        self.scored_ = self._can_score(rows)
        usable = _select(rows.cells, self.scored_)
        if len(usable) < self.fewest_rows:
            raise InputError(
                f"{type(self).__name__} needs at least {self.fewest_rows} rows with values, "
                f"and got {len(usable)} sample(s); give more rows."
            )
        self.population_ = population or len(usable)
        self.embedding_ = None if self.takes_cells else self._embed(usable)
        return usable

    def adopt_cut(self, cut: Cut) -> Self:
        """Use a cut that was chosen elsewhere, such as over more rows than were fitted."""
        self.cut_, self.threshold_, self.offset_ = cut, cut.value, -cut.value
        self.flagged_ = self.scores_ > cut.value
        return self

    def _bar(self) -> float:
        """The score that a row must pass to be flagged, quotas aside."""
        given = self.threshold
        return float(given) if isinstance(given, Real) else self.default_cut_.value

    def _is_scaled(self) -> bool:
        has_length = any(isinstance(getattr(self, name), Real) for name in self.lengths)
        return self.scale == "robust" or (
            self.scale == "auto"
            and not self._needs_own_units()
            and (not self.schema_.is_all_numbers or (self.is_scan_ and not has_length))
        )

    def _embed(self, cells: Floats) -> Embedding:
        is_scaled = self._is_scaled()
        self.notes_.append(
            "Columns were centred on their medians and divided by a robust spread."
            if is_scaled
            else "Numbers were used in their own units."
        )
        if isinstance(cells, SparseRows):
            # A gap in a later, dense row is then taken for a zero.
            cells = np.zeros((2, cells.width))
        return Embedding.fit(cells, self.schema_, is_scaled)

    def _needs_own_units(self) -> bool:
        """True for a method that scales in its own way, or whose input scaling would spoil."""
        return False

    def _can_fit_sparse(self) -> bool:
        """True for a method that takes `SparseRows` in place of a matrix of cells."""
        return False

    def _is_fit_sparse(self) -> bool:
        return False

    def _doubts_training_rows(self) -> bool:
        """A scan also lifts wild training rows, where the formula's score is bounded."""
        return self.far_rows == "saturates" and self.is_scan_ and self.scale not in (None, "none")

    def _envelope(self, cells: Floats) -> Envelope | None:
        if self.far_rows == "seen" or not cells.size:
            return None
        if self._doubts_training_rows():
            return Envelope.around_bulk(cells, self.schema_)
        return Envelope.around(cells)

    def _encode(self, cells: Floats) -> Floats:
        if self.embedding_ is None or isinstance(cells, SparseRows):
            return cells
        return self.embedding_.apply(cells)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def _check_shared_parameters(self) -> None:
        check_request(self.top, self.contamination, self.threshold)
        one_of("scale", self.scale, ("auto", "robust", "none", None))
        if self.n_jobs is not None:
            whole_number("n_jobs", self.n_jobs, -1024)
        if not isinstance(self.random_state, np.random.RandomState | np.random.Generator | None):
            whole_number("random_state", self.random_state, 0)

    def _check_fitted(self) -> None:
        if not hasattr(self, "scores_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _validate_stored(self, width: int) -> None:
        require_shape((len(self.scores_),), self.scores_, self.scored_, self.flagged_)
        require(self.population_ > 0 and (self.embedding_ is None) == self.takes_cells)
        for part in (self.embedding_, self.profile_):
            if part is not None:
                part.require_columns_of(self.schema_)

    @property
    def _axes(self) -> int:
        """The width of the rows that the formula gets."""
        return len(self.embedding_.column_of_axis if self.embedding_ else self.schema_.columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class UpdatableDetector(Detector):
    """A detector that keeps summaries, and so can absorb more rows without the earlier ones."""

    def _update(self, X: Floats) -> Floats:
        """Absorb the rows and return their scores under the updated model."""
        raise NotImplementedError

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Absorb more rows. `scores_` and `flagged_` then describe these rows.

        The scaling stays as first fitted, and so does a cut set by `top`, `contamination` or
        `threshold`; the method's own cut follows the model.
        """
        if not hasattr(self, "scores_"):
            return self.fit(X, y)
        rows = conform_rows(X, self.schema_, type(self).__name__, grow=True)
        self.schema_, cells = rows.schema, rows.cells
        scored = _has_cells(cells)
        if not scored.any():
            raise InputError("The new rows hold no values; give rows with the model's columns.")
        usable, follows_model = _select(cells, scored), self.cut_ == self.default_cut_
        self.scored_ = scored
        self.batch_watch_ = self.batch_watch_ and self.batch_watch_.updated(rows)
        scores = _finite(self._update(self._encode(usable)))
        self.default_cut_ = self._default_cut(scores)
        self.overrides_ = self.overrides_.updated(usable, scores, self._bar())
        self.scores_ = self.overrides_.apply(_spread(scores, scored), rows)
        return self.adopt_cut(self.default_cut_ if follows_model else self.cut_)


def _has_cells(cells: Floats) -> Bools:
    if isinstance(cells, SparseRows):
        return np.ones(len(cells), bool)
    scored: Bools = ~np.isnan(cells[:, 0])
    if not scored.all():
        scored[~scored] = ~np.isnan(cells[~scored]).all(axis=1)
    return scored


def _select(cells: Floats, wanted: Bools) -> Floats:
    return cells if wanted.all() else cells.compress(wanted, axis=0)


def _spread(scores: Floats, scored: Bools) -> Floats:
    return scores if len(scores) == len(scored) else spread_over(scores, scored)


def _finite(scores: Floats) -> Floats:
    return np.asarray(scores, np.float64).clip(-LARGEST_SCORE, LARGEST_SCORE)
