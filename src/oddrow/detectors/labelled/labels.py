"""Labels that say which rows are outliers."""

from typing import Any

import numpy as np
import polars as pl

from oddrow.errors import InputError
from oddrow.support.arrays import Floats

_MEANINGS = (
    dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "outlier", "anomaly"), 1.0)
    | dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "normal", "inlier"), 0.0)
    | dict.fromkeys(("", "nan", "none", "null", "na", "n/a", "<na>", "?", "unknown"), np.nan)
)
_REMEDY = "use true or 1 for an outlier, false or 0 for a normal row, and nothing for unknown."


def read_labels(y: Any, rows: int) -> Floats:
    """1.0 for an outlier, 0.0 for a normal row and NaN for unknown."""
    if np.ma.isMA(y):
        y = np.ma.filled(y.astype(float), np.nan)
    array = np.asarray(y)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"There are {array.size:,} labels for {rows:,} rows; give one for each.")
    array = array.ravel()
    words = pl.Series(array + 0.0 if array.dtype.kind in "biuf" else array.astype(str))
    words = words.cast(pl.String).str.strip_chars().str.to_lowercase()
    unknown = set(words.unique()) - set(_MEANINGS)
    if unknown & {"-1", "-1.0"}:
        raise InputError(
            f"Labels of -1 and +1 are ambiguous, as `predict` gives -1 for an outlier; {_REMEDY}"
        )
    if unknown:
        raise InputError(f"The label {min(unknown)!r} has no known meaning; {_REMEDY}")
    return words.replace_strict(_MEANINGS, return_dtype=pl.Float64).to_numpy(writable=True)
