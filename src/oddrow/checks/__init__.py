"""The default scan: one check a file, and the list of them."""

from oddrow.checks.base import Check
from oddrow.checks.numbers.codes import Codes
from oddrow.checks.numbers.column_range import ColumnRange
from oddrow.checks.remoteness import Remoteness

# Checks run in this order, and none sees the cells that an earlier one has set aside.
CHECKS: tuple[type[Check], ...] = (
    Codes,
    ColumnRange,
    Remoteness,
)
