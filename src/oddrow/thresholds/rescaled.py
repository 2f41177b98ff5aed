"""The calibrated cut for scores whose tail is better read on another scale."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oddrow.support.arrays import Floats
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut


def calibrated_through(values: Floats, population: int, to_score: Callable[[float], float]) -> Cut:
    """Calibrate on `values`, and state the cut as the score that a rising function gives it."""
    cut = calibrated_cut(values, population)
    score = float(min(to_score(cut.value), 1e299))
    description = cut.description.replace(f"above {cut.value:.4g},", f"above {score:.4g},")
    return replace(cut, value=score, description=description)


def calibrated_squares(scores: Floats, population: int) -> Cut:
    """For squared distances, whose tail is heavier than the calibration allows for."""
    return calibrated_through(np.sqrt(scores), population, lambda distance: distance * distance)
