"""Learning from labelled rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit

from oddrow.checks.evidence import Defence, Evidence
from oddrow.checks.rows import Rows
from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.detectors.inputs import learn_rows
from oddrow.detectors.labelled.boosting import boost
from oddrow.detectors.labelled.labels import read_labels
from oddrow.detectors.labelled.likeness import falls_in_log_odds, likeness_evidence
from oddrow.detectors.parameters import number, whole_number
from oddrow.detectors.registry import find_method
from oddrow.errors import InputError
from oddrow.kernels.forest import Trees, leaf_sums
from oddrow.space.embedding import Embedding
from oddrow.space.sampling import content_order, spread_evenly
from oddrow.support.arrays import Floats, Ints
from oddrow.support.stored import fitted, require, require_shape
from oddrow.table.load import load_table
from oddrow.table.model import Table
from oddrow.thresholds.cut import Cut

# The most outliers, normal rows and unlabelled rows that the trees learn from.
MOST_LABELLED, MOST_UNLABELLED = 10_000, 2000
# However few they are, the outliers get at least this share of the weight.
LEAST_OUTLIER_WEIGHT = 0.2
# A row marked normal counts for this many unlabelled ones, which may be outliers.
TRUST = 10.0
# The rows that the model keeps for its reasons.
KEPT_OUTLIERS, KEPT_ORDINARY = 200, 12
# The weight in the log odds of the first method's surprise, minus the log of its rank's share. It
# is neutral for a row at the edge of the top 5%.
PRIOR, NEUTRAL_SURPRISE = 0.25, 3.0


class Supervised(Detector):
    """Estimates the chance that a row is an outlier, from labels and unsupervised scores.

    A label is True, 1, "yes" or "outlier"; False, 0, "no" or "normal"; or missing for unknown. -1
    and +1 are refused, since `predict` gives -1 for an outlier and most label files mean the
    opposite. At least one row must be an outlier.

    Parameters
    ----------
    methods : list of str, default=("auto", "isolationforest", "pca", "ecod")
        Boosted trees see the columns and these methods' scores. The first one's ranking is added to
        the log odds, so that a kind of outlier that no label covers still rises.
    n_estimators, max_depth, learning_rate : default=100, 3 and 0.05
        As in scikit-learn's `GradientBoostingClassifier`, which trains the trees.

    Attributes
    ----------
    members_ : list of Detector
        The fitted `methods`.

    Notes
    -----
    Unlabelled rows are taken to be mostly normal, and count for a tenth of a row marked normal.
    However few the outliers, they get a fifth of the weight or more.

    The score is not calibrated. The default cut is half the mean score of the labelled outliers. A
    new row far outside the training data is always flagged, and may then score above 1. For its
    reasons, the model keeps up to 200 labelled outliers and 12 other rows.

    References
    ----------
    Zhao and Hryniewicki (2018), IJCNN.

    Examples
    --------
    The first 50 rows sit in a knot inside the bulk, and ten of them are labelled.

    >>> import numpy as np, oddrow
    >>> table = np.random.default_rng(0).normal(size=(1000, 4))
    >>> table[:50, :2] = [1, -1] + 0.05 * table[:50, :2]
    >>> model = oddrow.Supervised().fit(table, [True] * 10 + [None] * 990)
    >>> bool(np.mean(np.argsort(-model.scores_)[:50] < 50) > 0.7)
    True
    """

    methods: Sequence[str] = ("auto", "isolationforest", "pca", "ecod")
    n_estimators: int = 100
    max_depth: int = 3
    learning_rate: float = 0.05

    space_: Embedding = fitted()
    members_: list[Detector] = fitted()
    trees_: Trees = fitted()
    landmarks_: Floats = fitted()
    surprises_: Floats = fitted()
    outliers_: Floats = fitted()
    ordinary_: Floats = fitted()

    takes_cells = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` is True or 1 for an outlier, False or 0 for a normal row, and missing for unknown.

        It may also be the `Decisions` from a review of this table.
        """
        if y is None:
            raise _without_labels()
        if hasattr(y, "labels"):
            X = load_table(X)
            y = y.labels(X)
        rows = learn_rows(X)
        labels = read_labels(y, len(rows))
        return self.fit_labelled(rows, labels, is_scan=isinstance(X, Table))

    def fit_labelled(self, rows: Rows, labels: Floats, **options: Any) -> Self:
        """As `fit_rows`, with one of 1.0, 0.0 and NaN for each row."""
        self._labels = labels
        try:
            return self.fit_rows(rows, **options)
        finally:
            del self._labels

    def _fit(self, X: Floats) -> Floats:
        if not hasattr(self, "_labels"):
            raise _without_labels()
        options = {
            "n_estimators": whole_number("n_estimators", self.n_estimators),
            "max_depth": min(whole_number("max_depth", self.max_depth), 32),
            "learning_rate": number("learning_rate", self.learning_rate, 0, 1),
        }
        labels, rng = self._labels[self.scored_], self._rng()
        rows, weights = _training_rows(labels, content_order(X), rng)
        self.space_ = self._embed(X)
        names = self.methods.split(",") if isinstance(self.methods, str) else self.methods
        if not names:
            raise InputError("methods is empty; name at least one unsupervised method.")
        self.members_ = [
            find_method(name.strip())
            .load()(scale="robust", random_state=self.random_state, n_jobs=self.n_jobs)
            .fit_rows(Rows(self.schema_, X))
            for name in names
        ]
        member_scores = np.column_stack([member.scores_ for member in self.members_])
        shares = np.geomspace(1, 1 / len(X), 64)
        self.landmarks_ = np.quantile(member_scores[:, 0], 1 - shares)
        self.surprises_ = -np.log(shares)
        features = np.column_stack([self.space_.apply(X), member_scores])
        self.trees_ = boost(
            features[rows],
            (labels[rows] == 1).astype(float),
            weights,
            # Few columns, half the rows and large leaves stop ten labels being learnt by heart.
            max_features="sqrt",
            subsample=0.5,
            min_samples_leaf=min(10, 1 + len(rows) // 100),
            random_state=int(rng.integers(2**31)),
            **options,
        )
        outliers, others = rows[labels[rows] == 1], rows[labels[rows] != 1]
        self.outliers_ = X[outliers[spread_evenly(len(outliers), KEPT_OUTLIERS, rng)]]
        self.ordinary_ = features[others[spread_evenly(len(others), KEPT_ORDINARY, rng)]]
        self.notes_.append(
            f"Learnt from {np.sum(labels == 1):,} outliers, {np.sum(labels == 0):,} normal rows "
            f"and {np.isnan(labels).sum():,} unlabelled rows."
        )
        return self._chances(features)

    def _score(self, X: Floats) -> Floats:
        return self._chances(self._features(X))

    def _features(self, X: Floats) -> Floats:
        member_scores = [member.score_cells(X) for member in self.members_]
        return np.column_stack([self.space_.apply(X), *member_scores])

    def _compare(self, X: Floats) -> Attribution | None:
        return self.members_[0].compare_cells(X, np.arange(len(X)))

    def evidence(self, rows: Rows, wanted: Ints) -> list[Evidence | Defence]:
        X = rows.cells[wanted]
        groups = np.append(self.space_.column_of_axis, [X.shape[1]] * len(self.members_))
        features = self._features(X)
        falls = falls_in_log_odds(self.trees_, features, self.ordinary_, groups)
        # Trees can also use a score for being low, and an ordinary row has no oddity to describe.
        falls[self._surprise(features) < NEUTRAL_SURPRISE, -1] = 0
        alike = list(likeness_evidence(falls, rows, wanted, self.outliers_))
        others = np.setdiff1d(wanted, [each.row for each in alike]).astype(np.int64)
        bare = Rows(rows.schema, rows.cells)
        return [*alike, *(self.members_[0].evidence(bare, others) if len(others) else ())]

    def _surprise(self, features: Floats) -> Floats:
        first = features[:, -len(self.members_)]
        surprise: Floats = np.interp(first, self.landmarks_, self.surprises_)
        return surprise

    def _chances(self, features: Floats) -> Floats:
        surprise = self._surprise(features)
        chances: Floats = expit(
            leaf_sums(self.trees_, features, self.n_jobs) + PRIOR * (surprise - NEUTRAL_SURPRISE)
        )
        return chances

    def _default_cut(self, scores: Floats) -> Cut:
        # Unlabelled outliers hold every score down, so even odds are judged against the labelled.
        value = float(scores[self._labels[self.scored_] == 1].mean()) / 2
        return Cut(value, f"scores above {value:.3g}, half the mean of the labelled outliers")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        self.space_.require_columns_of(self.schema_)
        require(
            self.members_ and all(each.schema_.has_codes_of(self.schema_) for each in self.members_)
        )
        features = len(self.space_.column_of_axis) + len(self.members_)
        require_shape((features,), self.trees_.center)
        require_shape((None, features), self.ordinary_)
        require_shape((None, width), self.outliers_)
        require_shape((len(self.landmarks_),), self.landmarks_, self.surprises_)


def _without_labels() -> InputError:
    return InputError(
        "Supervised requires y to be passed, but the target y is None; call fit(X, y), "
        "or run `oddrow fit` with --label or --decisions."
    )


def _training_rows(labels: Floats, order: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Samples of the outliers, the normal rows and the unlabelled ones, with their weights."""
    kinds = [order[wanted[order]] for wanted in (labels == 1, labels == 0, np.isnan(labels))]
    outliers, normal, unlabelled = map(len, kinds)
    if not outliers:
        raise InputError("No row is labelled an outlier; label some, or use `fit --normal`.")
    if not normal + unlabelled:
        raise InputError("Every row is labelled an outlier; add normal or unlabelled rows.")
    ordinary = normal + unlabelled / TRUST
    share = max(outliers / len(labels), LEAST_OUTLIER_WEIGHT)
    totals = share / (1 - share) * ordinary, normal, unlabelled / TRUST
    limits = MOST_LABELLED, MOST_LABELLED, MOST_UNLABELLED
    samples = [
        rows[spread_evenly(len(rows), limit, rng)]
        for rows, limit in zip(kinds, limits, strict=True)
    ]
    sizes = np.array([len(sample) for sample in samples])
    return np.concatenate(samples), np.repeat(totals / np.maximum(sizes, 1), sizes)
