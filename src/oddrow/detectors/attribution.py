"""What a detector compared some rows with. The `explain` layer puts it into words."""

from dataclasses import dataclass

from oddrow.support.arrays import Floats


@dataclass(frozen=True)
class Remark:
    """One row's own account, in place of "<basis> run from <low> to <high>"."""

    text: str
    oddity: str


@dataclass(frozen=True)
class Attribution:
    """Arrays are (rows, columns of the schema), in the units of cells; NaN stands for unknown.

    `blame` is each cell's share in the score, on any scale from zero. `basis` is a plural subject,
    such as "its 20 nearest rows" or "the fences".
    """

    blame: Floats
    typical: Floats
    low: Floats
    high: Floats
    basis: str
    remarks: list[Remark | None] | None = None

    @property
    def are_limits(self) -> bool:
        """Whether `low` and `high` were computed by the method, and are no rows' values."""
        return "rows" not in self.basis
