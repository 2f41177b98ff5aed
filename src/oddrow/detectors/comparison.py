"""What a detector compared some rows with. The `explain` layer puts it into words."""

from dataclasses import dataclass

from oddrow.support.arrays import Floats


@dataclass(frozen=True)
class Condition:
    """The rows whose cell in a column (a position in the schema) lies from `low` to `high`."""

    column: int
    low: float
    high: float


@dataclass(frozen=True)
class Remark:
    """One row's own account, in place of "<basis> run from <low> to <high>".

    `peers` picks out the rows that it was compared with, and `kind` names the sort of oddity.
    `support` lists columns whose own extreme values bear the odd one out.
    """

    text: str
    kind: str = ""
    peers: tuple[Condition, ...] = ()
    support: tuple[int, ...] = ()


@dataclass(frozen=True)
class Comparison:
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
