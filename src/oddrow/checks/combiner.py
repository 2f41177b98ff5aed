"""From the surprises of all checks to one score a row."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oddrow.support.arrays import Floats


@dataclass(frozen=True)
class Combiner:
    """A row scores its largest surprise. Real columns have quirks, so a narrow check loses
    `discount` for each unit by which it falls short of `bar`.
    """

    bar: float
    discount: float = 2.0

    def combine(self, surprises: Mapping[str, Floats]) -> Floats:
        far = surprises.get("remoteness", 0.0)
        narrow = np.max(list(surprises.values()), axis=0)
        narrow -= self.discount * np.maximum(self.bar - narrow, 0)
        # Rows that fail the same test equally are told apart by how remote they are.
        return np.asarray(np.maximum(narrow + 0.01 * np.log1p(far), far))
