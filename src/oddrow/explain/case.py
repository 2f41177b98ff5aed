"""One odd row with its comparison: what reasons and verdicts are made from."""

from dataclasses import dataclass

import numpy as np

from oddrow.detectors.comparison import Remark
from oddrow.space.profile import Profile
from oddrow.support.arrays import Floats
from oddrow.table.schema import Schema


@dataclass(frozen=True)
class Case:
    """The arrays run over the schema's columns, and `written` over `blamed`."""

    schema: Schema
    profile: Profile
    cells: Floats
    blamed: list[int]
    written: list[str]
    typical: Floats
    low: Floats
    high: Floats
    basis: str
    remark: Remark | None

    @property
    def kind(self) -> str:
        return self.remark.kind if self.remark else ""

    def name(self, column: int) -> str:
        return self.schema.columns[column].name

    def is_category(self, column: int) -> bool:
        return self.schema.columns[column].kind == "text"

    def show(self, column: int, value: float) -> str:
        """A computed value, at the precision that its column is written with."""
        if self.schema.columns[column].kind == "number":
            return self.schema.show(column, self.rounded(column, value), 6)
        return self.schema.show(column, self.rounded(column, value))

    def rounded(self, column: int, value: float) -> float:
        rounded = round(float(value), int(self.profile.decimals[column]))
        return rounded if rounded or self.profile.decimals[column] < 6 else value

    def level_count(self, column: int) -> int:
        counts, code = self.profile.level_counts[column], int(self.cells[column])
        return int(counts[code]) if code < len(counts) else 0

    def has_own_range(self, column: int) -> bool:
        """The rows nearest to a wild value are merely the column's extremes, and say nothing."""
        if not np.isfinite([self.low[column], self.high[column]]).all():
            return False
        if self.remark or "rows" not in self.basis:
            return True
        codes = self.schema.columns[column].rare_codes
        holds_code = np.isclose([[self.low[column]], [self.high[column]]], codes).any()
        return not (holds_code or self.beyond(column) > 0.5)

    def expected(self, column: int) -> tuple[float, float, float]:
        """The lowest, usual and highest value expected of a number or a date."""
        if not self.has_own_range(column):
            low, high = self.profile.span(column)
            return low, self.profile.quantile(column, 0.5), high
        low, typical, high = (float(each[column]) for each in (self.low, self.typical, self.high))
        return low, typical if np.isfinite(typical) else low / 2 + high / 2, high

    def departs(self, column: int) -> bool:
        """Whether a cell differs from what was expected of it."""
        if self.is_category(column):
            return bool(self.cells[column] != self.typical[column])
        return not self.low[column] <= self.cells[column] <= self.high[column]

    def is_absurd(self, column: int) -> bool:
        """Far outside the ordinary range, even by the standard of a heavy tail."""
        if self.is_category(column) or not 2 < self.beyond(column) < np.inf:
            return False
        value, median = float(self.cells[column]), self.profile.quantile(column, 0.5)
        most = self.profile.quantile(column, 1)
        return not 0 < median <= most < value or value / most > (most / median) ** 0.8

    def beyond(self, column: int) -> float:
        """How far a cell lies outside the range of the ordinary rows, in widths of that range."""
        low, high = self.profile.span(column)
        outside = max(low - float(self.cells[column]), float(self.cells[column]) - high, 0.0)
        return outside / (high - low) if high > low else (np.inf if outside else 0.0)

    def invalid_columns(self) -> list[int]:
        columns = enumerate(self.schema.columns)
        return [at for at, column in columns if column.valid and column.is_invalid(self.cells[at])]

    def coded_columns(self) -> list[int]:
        columns = enumerate(self.schema.columns)
        return [at for at, column in columns if self.cells[at] in column.rare_codes]
