"""Rows that are mostly zeros, held as their other values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddrow.support.arrays import Floats, Ints, runs
from oddrow.support.stored import require, require_indices, require_shape

# A sparse matrix is quicker made dense if it has at most this many cells, or is at least this full.
DENSE_CELLS, DENSE_SHARE = 1_000_000, 0.1


def is_sparse(data: Any) -> bool:
    return hasattr(data, "tocsr")


def is_worth_keeping_sparse(data: Any) -> bool:
    return is_sparse(data) and np.prod(data.shape) > max(DENSE_CELLS, data.nnz / DENSE_SHARE)


@dataclass(frozen=True)
class SparseRows:
    """Row `i` has the `values` from `starts[i]` to `starts[i + 1]`, none zero, in rising `columns`.

    It stands in for a matrix of cells, as far as length, shape and picking rows go.
    """

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    ndim = 2

    @classmethod
    def of(cls, matrix: Any) -> "SparseRows":
        """From any matrix that SciPy takes, dense or sparse. It is not changed."""
        if isinstance(matrix, cls):
            return matrix
        from scipy.sparse import csr_array

        rows = csr_array(matrix, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        starts, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        return cls(starts, columns, rows.data, rows.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: Any) -> "SparseRows":
        starts = self.starts[:-1][rows]
        sizes = self.starts[1:][rows] - starts
        entries, ends = runs(starts, sizes), np.append(0, np.cumsum(sizes))
        return SparseRows(ends, self.columns[entries], self.values[entries], self.width)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @cached_property
    def rows(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def sums(self, by_value: Floats) -> Floats:
        """For each row, added up in column order."""
        return np.bincount(self.rows, by_value, len(self)).astype(np.float64)

    def transposed(self) -> "SparseRows":
        from scipy.sparse import csr_array

        return SparseRows.of(csr_array((self.values, self.columns, self.starts), self.shape).T)

    def fingerprints(self) -> Floats:
        """128 bits for each row, which only its copies share."""
        sums = []
        for mixer in np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9], np.uint64):
            words = np.zeros(len(self.values), np.uint64)
            for part in (self.columns, self.values, self.columns):
                words = (words ^ part.view(np.uint64)) * mixer + mixer
                words ^= words >> np.uint64(29)
            sums.append(np.diff(np.pad(np.cumsum(words), (1, 0))[self.starts]))
        return np.column_stack(sums).view(np.float64)

    def _validate_stored(self, width: int) -> None:
        require_shape((None,), self.starts)
        require(len(self.starts) and self.starts[0] == 0 and (np.diff(self.starts) >= 0).all())
        require_indices(self.starts, len(self.values) + 1)
        require_shape((self.starts[-1],), self.columns, self.values)
        require_indices(self.columns, self.width)
