"""Medians and MADs of many short sequences at once."""

import numpy as np

from oddrow.detectors.per_column.fences import MAD_TO_SIGMA, MEAN_DEVIATION_TO_SIGMA
from oddrow.support.arrays import Floats


def medians_and_spreads(sequences: Floats, zero: float, least: float) -> tuple[Floats, Floats]:
    """For each row of `sequences`, which is sorted in place.

    A MAD under `zero` gives way to the mean deviation, or to `least` if that is more.
    """
    size = sequences.shape[1]
    middle = [(size - 1) // 2, size // 2]
    sequences.sort()
    medians = sequences[:, middle].mean(axis=1)
    deviations = np.abs(sequences - medians[:, None])
    deviations.sort()
    mads = MAD_TO_SIGMA * deviations[:, middle].mean(axis=1)
    fallback = np.maximum(MEAN_DEVIATION_TO_SIGMA * deviations.mean(axis=1), least)
    return medians, np.where(mads > zero, mads, fallback)
