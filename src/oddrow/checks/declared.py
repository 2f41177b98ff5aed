"""What the user declared of every row. It holds whatever the method, so it is not in the list."""

from collections.abc import Iterator

import numpy as np

from oddrow.checks.evidence import Evidence, Expected, Suspect, Witness
from oddrow.checks.rows import Rows
from oddrow.support.arrays import Ints

# Above any surprise that matters, so that a breach is always named.
CERTAINTY = 1e6


def declared_evidence(rows: Rows, wanted: Ints) -> Iterator[Evidence]:
    for position, column in enumerate(rows.schema.columns):
        if column.valid is None:
            continue
        low, high = column.valid
        first, last = (
            rows.show(position, end) if np.isfinite(end) else "any" for end in (low, high)
        )
        text = f"valid values run from {first} to {last}"
        suspects = (Suspect(column.name, text, Expected(low, low / 2 + high / 2, high)),)
        for row in wanted[column.is_invalid(rows.cells[wanted, position])].tolist():
            yield Evidence(
                row, "valid", CERTAINTY, "outside its valid range", suspects, Witness.DECLARED
            )
