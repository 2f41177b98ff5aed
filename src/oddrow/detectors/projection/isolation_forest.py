"""The isolation forest."""

from numbers import Integral
from typing import Any, Literal

import numpy as np

from oddrow.detectors.base import Detector
from oddrow.detectors.canonical import column_order
from oddrow.detectors.parameters import number, one_of, whole_number
from oddrow.kernels.forest import DEEPEST, Nursery, Trees, grow_trees, leaf_sums
from oddrow.space.sampling import content_order, spread_evenly
from oddrow.space.scaling import Scaling
from oddrow.support.arrays import Floats, Ints, for_kernel
from oddrow.support.stored import fitted, require_shape
from oddrow.thresholds.cut import Cut
from oddrow.thresholds.rescaled import calibrated_through

USUAL_SAMPLE = 256
# The highest power of the odds at which the cut stayed quiet on simulated clean tables.
STRETCH = 1.3


class IsolationForest(Detector):
    """Scores a row by how few random cuts isolate it: 2 ** -(mean path length / usual length).

    Scores lie between 0 and 1, and ordinary rows score about 0.5 or less. scikit-learn cuts there,
    which flags a sizeable share of clean data; `threshold=0.5` does the same.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_samples : "auto", int or float, default="auto"
        Rows for each tree, which grows to a depth of their log2. "auto" is 256; a float is a share.
    max_features : int or float, default=1.0
        Columns for each tree; a float is a share.
    bootstrap : bool, default=False
        Draw the rows with replacement.

    Attributes
    ----------
    max_samples_ : int
        The rows that each tree got.

    Notes
    -----
    The trees do not depend on the order of rows or columns. Values are centred and scaled before
    they are compared as 32-bit floats, so a large offset costs no digits.

    To the trees, a far value is little worse than the most extreme ordinary one, so it may rank
    first and not be flagged. The score is bounded, so a new row that lies more than a column's
    whole range outside it is lifted above the cut. In a scan, so is a training row far outside the
    central 98% of a column.

    References
    ----------
    Liu, Ting and Zhou (2008), ICDM.

    Examples
    --------
    >>> import numpy as np, oddrow
    >>> table = np.vstack([np.random.default_rng(0).normal(size=(500, 3)), [8, 8, 8]])
    >>> int(oddrow.IsolationForest().fit(table).scores_.argmax())
    500
    """

    n_estimators: int = 100
    max_samples: Literal["auto"] | int | float = "auto"
    max_features: int | float = 1.0
    bootstrap: bool = False

    trees_: Trees = fitted()
    max_samples_: int = fitted()
    usual_length_: float = fitted()

    far_rows = "saturates"

    def _fit(self, X: Floats) -> Floats:
        count = whole_number("n_estimators", self.n_estimators)
        one_of("bootstrap", self.bootstrap, (False, True))
        asked = USUAL_SAMPLE if self.max_samples == "auto" else self.max_samples
        self.max_samples_ = size = _amount("max_samples", asked, len(X), 2)
        width = _amount("max_features", self.max_features, X.shape[1], 1)
        rng, order = self._rng(), content_order(X)
        sample = X[order[spread_evenly(len(X), USUAL_SAMPLE, rng)]]
        scaling = Scaling.fit(sample)
        columns = np.tile(column_order(scaling.apply(sample)), (count, 1))
        nursery = Nursery(
            order[self._draw_members(rng, len(X), count)],
            rng.permuted(columns, axis=1)[:, :width].copy(),
            rng.integers(2**63, size=count),
            usual_path_lengths(size),
            np.empty(size, np.float32),
            np.empty((DEEPEST, 4), np.int64),
        )
        self.trees_ = _grow(for_kernel(X), scaling, nursery)
        self.usual_length_ = float(nursery.remaining[size])
        self.notes_.append(f"{count:,} trees, each grown on {size:,} rows.")
        return self._score(X)

    def _draw_members(self, rng: np.random.Generator, rows: int, count: int) -> Ints:
        if self.bootstrap:
            return rng.integers(rows, size=(count, self.max_samples_))
        # Dealing from a shuffled pack serves many trees with one draw, and uses rows evenly.
        hands = min(count, rows // self.max_samples_)
        packs = [
            rng.choice(rows, (hands, self.max_samples_), replace=False)
            for _ in range(-(-count // hands))
        ]
        return np.concatenate(packs)[:count]

    def _score(self, X: Floats) -> Floats:
        usual_sum = self.usual_length_ * (len(self.trees_.starts) - 1)
        return np.exp2(leaf_sums(self.trees_, X, self.n_jobs) / -usual_sum)

    def _default_cut(self, scores: Floats) -> Cut:
        # Scores stop short of 1, and their odds have the open tail that calibration expects.
        stretched = (scores / (1 - scores)) ** STRETCH
        return calibrated_through(
            stretched, self.population_, lambda value: 1 - 1 / (1 + value ** (1 / STRETCH))
        )

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((self._axes,), self.trees_.center)


def usual_path_lengths(largest: int) -> Floats:
    """The paper's c(m), the mean depth of a failed search among m rows, for m up to `largest`."""
    sizes = np.arange(3, largest + 1)
    return np.append([0, 0, 1], 2 * (np.log(sizes - 1) + np.euler_gamma - (sizes - 1) / sizes))


def _amount(name: str, asked: Any, available: int, least: int) -> int:
    if isinstance(asked, Integral):
        return min(whole_number(name, asked, least), available)
    share = 1.0 if asked == 1.0 else number(name, asked, 0, 1)
    return max(least, int(share * available))


def _grow(rows: Floats, scaling: Scaling, nursery: Nursery) -> Trees:
    count, size = nursery.members.shape
    trees = Trees(
        scaling.center,
        scaling.unit,
        np.zeros(count + 1, np.int64),
        np.zeros(count * size, np.int64),
        np.zeros(count * size, np.float32),
        np.zeros((count * size, 2), np.int64),
        np.zeros((count * size, 2), np.float32),
    )
    grow_trees(trees, rows, nursery, (size - 1).bit_length())
    by_node = ("columns", "cuts", "steps", "values")
    used = trees.starts[-1]
    return trees._replace(**{name: getattr(trees, name)[:used].copy() for name in by_node})
