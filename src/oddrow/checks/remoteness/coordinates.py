"""From cells to the coordinates in which remoteness is a distance."""

from dataclasses import dataclass

import numpy as np

from oddrow.checks.rows import Rows
from oddrow.kernels.crowds import rotate
from oddrow.space.embedding import Embedding
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats, Ints, Singles, for_kernel
from oddrow.support.stored import require, require_indices, require_shape
from oddrow.table.model import Column
from oddrow.table.schema import Schema

# Standardised values beyond the first grow like their logarithm, and stop at the second.
LINEAR_RANGE, LIMIT = 3.0, 1e4
# A covariance needs so many rows for each axis, and its cost grows with the square of the axes.
ROWS_PER_AXIS, MOST_WHITENED_AXES, COVARIANCE_ROWS = 3, 300, 20_000
# The share of rows farthest from the medians is left out of it, or a crowd there would hide itself.
TRIMMED_SHARE = 0.1
# A column that is nearly all one value has next to no variance, but being rare is not being far.
LEAST_VARIANCE = 0.15
LEAST_RIDGE = 0.003


@dataclass(frozen=True)
class Coordinates:
    """Robust z-scores with long tails compressed, then whitened, which gives Mahalanobis distances.

    `levels` lists the values of each of the `columns` that holds labels. Any other value there is
    one more level, or a gap if these are `of_a_sample`: that a sample lacks it says nothing.
    """

    columns: Ints
    levels: dict[int, Floats]
    embedding: Embedding
    whitening: Singles | None
    of_a_sample: bool = False

    @classmethod
    def fit(
        cls, sample: Rows, columns: Ints, reference: Floats, of_a_sample: bool
    ) -> "Coordinates":
        """The levels are those of the `reference`, which has only these columns."""
        labels = sample.columns_for("category", "code")
        levels = {
            at: np.unique(values[~np.isnan(values)])
            for at, values in enumerate(reference.T)
            if columns[at] in labels
        }
        cells = _numbered(sample.cells[:, columns], levels, of_a_sample)
        embedding = Embedding.fit(cells, _schema_of(len(columns), levels), is_scaled=True)
        standard = _compress(embedding.apply(skim(cells, COVARIANCE_ROWS)))
        return cls(columns, levels, embedding, _whitening(standard.astype(float)), of_a_sample)

    def standardise(self, cells: Floats) -> Singles:
        """From cells of `columns` alone."""
        return _compress(self.embedding.apply(_numbered(cells, self.levels, self.of_a_sample)))

    def whiten(self, standard: Singles) -> Singles:
        if self.whitening is None:
            return standard
        out = np.zeros_like(standard)
        rotate(standard, for_kernel(self.whitening, np.float32), out)
        return out

    def numbers_at(self, standard: Floats) -> Floats:
        """The cells at these standardised coordinates. Only those of numbers mean anything."""
        return self.embedding.undo(LINEAR_RANGE * np.sinh(standard / LINEAR_RANGE))

    def _validate_stored(self, width: int) -> None:
        require_shape((None,), self.columns, *self.levels.values())
        require_indices(self.columns, width)
        require_indices(list(self.levels), len(self.columns))
        embedded = np.append(self.embedding.numbers, self.embedding.categories)
        require(np.array_equal(np.sort(embedded), np.arange(len(self.columns))))
        if self.whitening is not None:
            require_shape((len(self.embedding.column_of_axis),) * 2, self.whitening)


def _numbered(cells: Floats, levels: dict[int, Floats], drops_others: bool) -> Floats:
    """With each label replaced by its position among the levels."""
    numbered = cells.copy() if levels else cells
    for at, known in levels.items():
        values, padded = cells[:, at], np.append(known, np.nan)
        places = np.searchsorted(known, values)
        other = np.where(np.isnan(values) | drops_others, np.nan, len(known))
        numbered[:, at] = np.where(padded[places] == values, places, other)
    return numbered


def _schema_of(width: int, levels: dict[int, Floats]) -> Schema:
    """Two levels have no order to get wrong, so they share one axis as a number does."""
    counts = [len(levels.get(at, ())) for at in range(width)]
    number, label = Column("", "numeric"), Column("", "category", "text")
    columns = tuple(label if count > 2 else number for count in counts)
    return Schema(columns, columns, tuple(("",) * count for count in counts))


def _compress(standard: Floats) -> Singles:
    scaled = np.ascontiguousarray(np.clip(standard, -LIMIT, LIMIT), np.float32) / LINEAR_RANGE
    return np.asarray(LINEAR_RANGE * np.arcsinh(scaled))


def _whitening(standard: Floats) -> Singles | None:
    rows, width = standard.shape
    if not 1 < width <= min(MOST_WHITENED_AXES, rows / ROWS_PER_AXIS):
        return None
    lengths = np.square(standard).sum(axis=1)
    covariance = np.cov(standard[lengths <= np.quantile(lengths, 1 - TRIMMED_SHARE)].T)
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), LEAST_VARIANCE))
    variances, axes = np.linalg.eigh(covariance)
    # The fewer the rows for each axis, the less its smallest variances can be trusted.
    ridge = (LEAST_RIDGE + width / rows) * variances.mean()
    return np.ascontiguousarray((axes / np.sqrt(variances + ridge)) @ axes.T, np.float32)
