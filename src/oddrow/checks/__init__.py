"""The default scan: one check a file, and the list of them."""

from oddrow.checks.bands.check import Bands
from oddrow.checks.base import Check
from oddrow.checks.copula import Copula
from oddrow.checks.density import ColumnDensity
from oddrow.checks.labels.dependency import Dependency, KeyDependency
from oddrow.checks.labels.pairing import RarePair
from oddrow.checks.labels.pattern import DatePattern, Pattern
from oddrow.checks.labels.placeholder import Placeholder
from oddrow.checks.labels.rarity import RareCategory
from oddrow.checks.labels.repeats import Repeats
from oddrow.checks.labels.spelling import Spelling, TextSpelling
from oddrow.checks.labels.unreadable import Unreadable
from oddrow.checks.numbers.codes import Codes
from oddrow.checks.numbers.column_range import ColumnRange
from oddrow.checks.numbers.far_crowds import FarCrowds, JunkValues
from oddrow.checks.numbers.formulas import Formulas
from oddrow.checks.numbers.groups import Groups
from oddrow.checks.numbers.key_groups import KeyGroups
from oddrow.checks.numbers.limits import Limits
from oddrow.checks.numbers.orders import Orders
from oddrow.checks.numbers.relations import Relations
from oddrow.checks.numbers.signs import Signs
from oddrow.checks.numbers.units import MixedUnits
from oddrow.checks.remoteness.check import Remoteness
from oddrow.checks.straight_lining import StraightLining
from oddrow.checks.time.batch import Batch
from oddrow.checks.time.drift import Drift
from oddrow.checks.time.far_moments import FarMoments
from oddrow.checks.time.history import OwnHistory
from oddrow.checks.time.timestamps import Timestamps

# Checks run in this order, and none sees the cells that an earlier one has set aside.
CHECKS: tuple[type[Check], ...] = (
    Repeats,
    Unreadable,
    Placeholder,
    TextSpelling,
    Spelling,
    Pattern,
    DatePattern,
    Codes,
    JunkValues,
    FarMoments,
    Batch,
    Drift,
    MixedUnits,
    FarCrowds,
    KeyDependency,
    Dependency,
    RareCategory,
    RarePair,
    Bands,
    StraightLining,
    Formulas,
    Signs,
    Limits,
    Orders,
    Timestamps,
    OwnHistory,
    ColumnRange,
    Groups,
    KeyGroups,
    Relations,
    ColumnDensity,
    Copula,
    Remoteness,
)
