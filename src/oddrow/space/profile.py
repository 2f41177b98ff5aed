"""What ordinary rows look like, column by column: the backdrop of every explanation."""

from dataclasses import dataclass

import numpy as np

from oddrow.space.gaps import Associations
from oddrow.space.precision import MOST_DECIMALS, decimals_of
from oddrow.space.sampling import skim
from oddrow.support.arrays import Floats, Ints
from oddrow.support.pool import run_each
from oddrow.support.stored import require_shape
from oddrow.table.schema import Schema

LEVELS = np.array([0, 0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999, 1])
_PLACES = {level: at for at, level in enumerate(LEVELS.tolist())}
# Columns of more rows than this are worth sharing among threads.
MANY_ROWS = 10_000


@dataclass(frozen=True)
class Profile:
    """`quantiles` is (columns, LEVELS); `level_counts` is empty for a column of numbers."""

    rows: int
    quantiles: Floats
    decimals: Ints
    level_counts: tuple[Ints, ...]
    associations: Associations

    @classmethod
    def of(cls, cells: Floats, schema: Schema, n_jobs: int | None = 1) -> "Profile":
        width = cells.shape[1]
        quantiles, decimals = np.full((width, len(LEVELS)), np.nan), np.zeros(width, np.int64)

        def describe(position: int) -> Ints:
            levels, present = schema.levels[position], cells[:, position].copy()
            is_code = np.isin(present, schema.columns[position].rare_codes)
            present = present[~np.isnan(present) & ~is_code]
            if len(present) and not levels:
                present.sort()
                quantiles[position] = present[np.rint(LEVELS * (len(present) - 1)).astype(int)]
                decimals[position] = decimals_of(skim(present, 200))
            codes = present.astype(np.int64) if levels else np.empty(0, np.int64)
            return np.bincount(codes, minlength=len(levels))

        level_counts = run_each(describe, range(width), n_jobs if len(cells) > MANY_ROWS else 1)
        associations = Associations.fit(skim(cells, 4096)[:, ~schema.is_category])
        return cls(len(cells), quantiles, decimals, tuple(level_counts), associations)

    def quantile(self, position: int, level: float) -> float:
        """One of the LEVELS of a column."""
        return self.quantiles.item(position, _PLACES[level])

    def span(self, position: int) -> tuple[float, float]:
        return self.quantiles.item(position, 0), self.quantiles.item(position, -1)

    def require_columns_of(self, schema: Schema) -> None:
        require_shape((len(schema.columns), len(LEVELS)), self.quantiles)
        require_shape((len(self.level_counts),), self.decimals, schema.is_category)
        require_shape((int((~schema.is_category).sum()),), self.associations.scaling.unit)
        for counts in self.level_counts:
            require_shape((None,), counts)

    def beyond(self, position: int, value: float) -> float:
        """How far a value lies outside the range of the ordinary rows, in widths of that range."""
        low, high = self.span(position)
        outside = max(low - float(value), float(value) - high, 0.0)
        return outside / (high - low) if high > low else (np.inf if outside else 0.0)

    def rounded(self, position: int, value: float) -> float:
        """A computed value, at the precision that its column is written with."""
        decimals = int(self.decimals[position])
        return round(float(value), decimals) if decimals < MOST_DECIMALS else float(f"{value:.12g}")

    def show(self, schema: Schema, position: int, value: float) -> str:
        return schema.show(position, self.rounded(position, value), 6)
