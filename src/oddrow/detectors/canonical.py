"""An order of columns that follows from content alone, for methods that draw columns at random."""

import numpy as np

from oddrow.support.arrays import Floats, Ints


def column_order(standard: Floats) -> Ints:
    """The columns of standardised rows, which must be in `content_order` themselves."""
    weights = np.sin(np.arange(1, len(standard) + 1) ** 2.0)
    return np.argsort(weights @ np.arctan(standard), kind="stable")
