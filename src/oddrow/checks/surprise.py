"""The common scale, for checks that count rows instead of measuring them."""

import numpy as np

from oddrow.support.arrays import Floats

# What is surely odd scores this far above a one-of-a-kind row; the default cut lies 1 above.
CERTAIN = 3.0

FALSE_FLAGS = 0.1


def surprise_cut(rows: int, false_flags: float = FALSE_FLAGS) -> float:
    """The surprise that so many clean rows of a table exceed."""
    return float(np.log10(rows / false_flags))


def certain_surprise(rows: int) -> float:
    """The score of what is surely odd in a table of so many rows."""
    return float(np.log10(rows)) + CERTAIN


def jointly(first: Floats, second: Floats, rows: int) -> Floats:
    """The larger surprise. The other adds what it has beyond the cut, so that it flags no row."""
    if not second.any():
        return first
    lesser = np.minimum(first, second)
    return np.asarray(np.maximum(first, second) + np.maximum(lesser - surprise_cut(rows), 0))


def breach_surprise(rows: int, breaches: Floats | float, expected: Floats | float) -> Floats:
    """For a rule with so many `breaches`, where chance alone would give `expected` of them.

    Rarity alone can never pass the cut, since every table has rows that are one of a kind. What
    counts beyond it is the evidence that the rule is a real one.
    """
    breaches = np.maximum(breaches, 1)
    strength = np.log10(np.maximum(expected, 1e-9) / (30 * breaches))
    return np.asarray(np.where(strength > -0.5, np.log10(rows / breaches) + 1.5 * strength, 0))


def most_breaches(rows: int) -> float:
    """More rows than this that break a rule show that it is no rule."""
    return float(0.6 * np.sqrt(rows) + 1)
