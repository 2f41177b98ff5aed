"""Choose a cut from a user's `top`, `contamination` or `threshold`."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np

from oddrow.errors import InputError
from oddrow.support.arrays import Floats
from oddrow.thresholds.calibrated import calibrated_cut
from oddrow.thresholds.cut import Cut, fixed_cut, share_cut, top_cut
from oddrow.thresholds.exponential import exponential_cut
from oddrow.thresholds.gap import gap_cut
from oddrow.thresholds.knee import knee_cut

RULES: dict[str, Callable[[Floats], Cut]] = {
    "calibrated": calibrated_cut,
    "gap": gap_cut,
    "exponential": exponential_cut,
    "knee": knee_cut,
}


def check_request(top: object, contamination: object, threshold: object) -> None:
    """Refuse a bad request before any work is done."""
    if top is not None and contamination is not None:
        raise InputError("Both top and contamination are given; choose one.")
    if top is not None and not (isinstance(top, Integral) and int(top) >= 0):
        raise InputError(f"top is {top!r}; give a whole number of rows, 0 or more.")
    if contamination is not None and not (
        isinstance(contamination, Real) and 0 <= float(contamination) <= 0.5
    ):
        raise InputError(f"contamination is {contamination!r}; give a share from 0 to 0.5.")
    is_number = isinstance(threshold, Real) and np.isfinite(float(threshold))
    if not (threshold is None or is_number or (isinstance(threshold, str) and threshold in RULES)):
        raise InputError(f"threshold is {threshold!r}; give a number or one of {', '.join(RULES)}.")


def choose_cut(
    scores: Floats,
    *,
    top: int | None = None,
    contamination: float | None = None,
    threshold: float | str | None = None,
) -> Cut:
    """Choose the cut for any scores, as the detectors do for theirs.

    Parameters
    ----------
    scores : array of shape (n_rows,)
        Higher is stranger. NaN is skipped.
    top : int, optional
        Flag this many rows; a tie at the cut may exceed it. It overrides `threshold`.
    contamination : float, optional
        Flag this share of the rows, from 0 to 0.5. It overrides `threshold`.
    threshold : float or {"calibrated", "gap", "exponential", "knee"}, optional
        Flag scores above this number, or above the cut of this rule. By default, a method's
        published rule if there is one, and else "calibrated".

    Returns
    -------
    Cut

    Examples
    --------
    >>> import oddrow
    >>> scores = [1.0, 1.1, 1.15, 1.2, 1.3, 1.35, 1.4, 1.5, 1.7, 1.8, 9.0, 9.5]
    >>> oddrow.choose_cut(scores, threshold="knee").value
    5.4
    """
    check_request(top, contamination, threshold)
    scores = np.asarray(scores, np.float64)
    scores = scores[~np.isnan(scores)]
    if not len(scores):
        raise InputError("There are no scores to cut; give at least one that is not NaN.")
    if top is not None:
        return top_cut(scores, int(top))
    if contamination is not None:
        return share_cut(scores, float(contamination))
    if threshold is None or isinstance(threshold, str):
        return RULES[threshold or "calibrated"](scores)
    return fixed_cut(threshold)
