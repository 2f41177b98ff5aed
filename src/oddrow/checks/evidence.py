"""What checks hand to the verdicts. A check reports; it never accuses or suggests."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from oddrow.table.schema import Schema


class Witness(Enum):
    """Grounds for calling a value an error. Being rare or extreme is none."""

    DECLARED = "It breaks a rule that was declared."
    CODE = "It is cut off from the real values, as a code for 'missing' is."
    UNREADABLE = "It cannot be read as its column's other cells can."
    SPELLING = "It is a slip of the hand from a far commoner spelling."
    REPEAT = "It copies another row, key and all."
    RULE = "It breaks a rule that holds exactly in the other rows."
    ROW = "The row's other cells contradict it."
    HISTORY = "Its own history contradicts it."
    ABSURD = "It is absurd even for a heavy tail, and nothing else in the row supports it."


class Expected(NamedTuple):
    """The values that ordinary rows would have in a cell, in the units of cells."""

    low: float
    typical: float
    high: float


@dataclass(frozen=True)
class Peers:
    """The rows whose `column` holds `level`, or lies from `low` to `high` (dates as days)."""

    column: str
    level: str | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, schema: Schema, column: int, low: float, high: float) -> "Peers":
        """From a range of cells."""
        name = schema.columns[column].name
        if schema.columns[column].kind == "text":
            return cls(name, level=schema.show(column, low))
        return cls(name, low=float(low), high=float(high))


class Suspect(NamedTuple):
    """A cell that, if it alone were wrong, would explain a failed test.

    `expectation` completes the sentence "<column> is <value>; ...". `dictated` is the one value
    that an exact rule leaves for the cell, and never an estimate. `weight` is how much likelier
    than the other suspects the check holds it to be.
    """

    column: str
    expectation: str
    expected: Expected | None = None
    dictated: str | None = None
    weight: float = 1.0


class Evidence(NamedTuple):
    """One test that one row failed.

    `oddity` names the kind of fault in a few words, such as "a misspelling". `compared` are cells
    that the test took as given, and `peers` picks out the rows that it looked at. `twin` is a row
    that this one repeats, and `event` describes a stretch of time that it is part of. Evidence that
    `is_vague` is about the row as a whole, and is quoted only where no other would flag the row.
    `peer_count` rows show the suspects' expected ranges, against which a value can be absurd,
    unless it has the `company` of many other rows that fail the same test. Nor is it
    absurd as one of the `true_event_rows` of a leap or dip that looks real.
    """

    row: int
    check: str
    surprise: float
    oddity: str
    suspects: tuple[Suspect, ...]
    witness: Witness | None = None
    compared: tuple[str, ...] = ()
    peers: tuple[Peers, ...] = ()
    twin: int | None = None
    event: str | None = None
    is_vague: bool = False
    peer_count: int = 0
    company: int = 0
    true_event_rows: int = 0


class Defence(NamedTuple):
    """The cells `by` of a row agree with its cell in `column`."""

    row: int
    column: str
    by: tuple[str, ...]
