"""What ECOD and HBOS have in common: a score that adds up one cost for each column."""

from collections.abc import Callable

import numpy as np

from oddrow.detectors.attribution import Attribution
from oddrow.detectors.base import Detector
from oddrow.kernels.marginals import copy_columns
from oddrow.support.arrays import Floats, Ints, for_kernel
from oddrow.support.pool import run_blocks, thread_count
from oddrow.support.stored import fitted, require, require_shape

CELLS_AT_ONCE = 50_000
CENTRAL = (0.025, 0.5, 0.975)


class MarginalDetector(Detector):
    """Works on the cells themselves: units do not matter, and a rare category is an odd one."""

    central_: Floats = fitted()

    takes_cells = True
    far_rows = "saturates"

    def _cell_costs(self, X: Floats) -> Floats:
        """Each cell's part in its row's score."""
        raise NotImplementedError

    def _each_column_block(self, X: Floats, work: Callable[[slice, Floats], None]) -> None:
        """Call `work` on a span of columns and a (columns, rows) copy of them, in parallel."""
        X = for_kernel(X)

        def copy_and_work(start: int, stop: int) -> None:
            columns = np.empty((stop - start, len(X)))
            copy_columns(X, start, columns)
            work(slice(start, stop), columns)

        # Columns on one cache line cost one pass over the rows, but long ones crowd the cache.
        together = min(8, -(-X.shape[1] // thread_count(self.n_jobs)), 1 + 250_000 // len(X))
        block = max(together, CELLS_AT_ONCE // len(X))
        run_blocks(copy_and_work, X.shape[1], block, self.n_jobs)

    def _level_counts(self, X: Floats) -> dict[int, Ints]:
        """For each category column, the rows that hold each level; the last is the unseen one."""
        return {
            int(at): np.bincount(
                X[~np.isnan(X[:, at]), at].astype(np.int64),
                minlength=len(self.schema_.levels[at]) + 1,
            )
            for at in np.flatnonzero(self.schema_.is_category)
        }

    def _compare(self, X: Floats) -> Attribution:
        central = np.where(self.schema_.is_category[:, None], np.nan, self.central_)
        low, typical, high = (np.broadcast_to(each, X.shape) for each in central.T)
        # Costs are bounded, so among cells at the bound the one farthest out is to blame.
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            beyond = np.fmax(np.fmax(low - X, X - high) / (high - low), 0)
        costs = self._cell_costs(X)
        beyond = np.where(self.schema_.is_category, 1 - np.exp(-costs), beyond)
        blame = costs**2 * (1 + np.minimum(beyond, 1e6))
        return Attribution(blame, typical, low, high, "95% of the rows")

    def _keep_central(self, span: slice, ordered: Floats, present: Ints) -> None:
        positions = np.rint(np.outer(np.maximum(present - 1, 0), CENTRAL)).astype(np.int64)
        self.central_[span] = np.take_along_axis(ordered, positions, axis=1)

    def _begin(self, width: int) -> None:
        self.central_ = np.empty((width, len(CENTRAL)))

    def _require_one_for_each_level(self, by_column: list[Floats], extra: int) -> None:
        categories = np.flatnonzero(self.schema_.is_category)
        for at, by_level in zip(categories, by_column, strict=True):
            require_shape((len(self.schema_.levels[at]) + extra,), by_level)
            require(np.isfinite(by_level))

    def _validate_stored(self, width: int) -> None:
        super()._validate_stored(width)
        require_shape((width, len(CENTRAL)), self.central_)


def look_up(by_level: Floats, codes: Floats, gap: float) -> Floats:
    """The entry of each category code; codes past the end take the last."""
    positions = np.minimum(np.nan_to_num(codes), len(by_level) - 1).astype(np.int64)
    return np.where(np.isnan(codes), gap, by_level[positions])


def exactly_summable(costs: Floats) -> Floats:
    """Round so that sums are exact, and rows stay tied in any order of columns."""
    return np.rint(costs * 2.0**36) / 2.0**36
