"""The ranges of one number within which a label stays the same, by minimum description length."""

from typing import NamedTuple

import numpy as np

from oddrow.kernels.segments import cheapest_states
from oddrow.support.arrays import Bools, Floats, Ints

MIXED = -1
FEW_STRAYS = 8
# A label follows the order of a number if it changes at most this share as often as by chance.
ORDERED = 0.25
# Even a sharp edge is in doubt for so many rows, and the doubt reaches this many times as far as
# the rows that are known to overlap there.
EDGE_ROWS, EDGE_REACH = 4, 3
# A stray is near an edge if it lies no deeper than this share of its range.
SHALLOW_SHARE = 0.15


class Segments(NamedTuple):
    """From `lows` to `highs`, `sizes` rows have the label in `labels` or else are `MIXED`.

    `cost` is the length of the labels' description, in nats.
    """

    lows: Floats
    highs: Floats
    labels: Ints
    sizes: Ints
    cost: float


def segment(values: Floats, labels: Ints) -> Segments:
    """Labels count from 0. Where they do not follow the values' order, as when a value stands for
    a subject, nothing is known between two values, and each is a range of its own.
    """
    distinct, steps = np.unique(values, return_inverse=True)
    width = int(labels.max()) + 1
    counts = np.bincount(steps * width + labels, minlength=len(distinct) * width).reshape(-1, width)
    states, cost = _cheapest(counts)
    is_first = np.append(True, states[1:] != states[:-1])
    shares = np.bincount(states - MIXED) / len(states)
    is_kept = np.ones(len(states), bool)
    if np.count_nonzero(is_first) - np.count_nonzero(shares) <= ORDERED * (
        1 - shares @ shares
    ) * len(states):
        is_kept = _off_the_edges(counts, states, is_first)
    else:
        is_first[:] = True
    ranges, states, distinct = np.cumsum(is_first)[is_kept], states[is_kept], distinct[is_kept]
    _, firsts, lengths = np.unique(ranges, return_index=True, return_counts=True)
    sizes = np.add.reduceat(counts.sum(axis=1)[is_kept], firsts)
    return Segments(distinct[firsts], distinct[firsts + lengths - 1], states[firsts], sizes, cost)


def entropy(labels: Ints) -> float:
    """The length of the labels' description without any number, in nats."""
    counts = np.bincount(labels)
    return float(counts @ np.log(len(labels) / counts.clip(1)))


def _cheapest(counts: Ints) -> tuple[Ints, float]:
    """A hidden Markov chain over the values, with a state for each label and one for a mixture."""
    (steps, width), rows = counts.shape, counts.sum()
    changing = (np.count_nonzero(np.diff(counts.argmax(axis=1))) + 0.5) / (steps + 1)
    changing = min(changing, 1 - 1 / width)
    sizes = counts.sum(axis=1, keepdims=True)
    strays, own = sizes - counts, (counts * np.log(sizes / counts.clip(1))).sum(axis=1)
    # A mixture is like the whole column's, unless a value has enough strays to show its own.
    mixed = counts @ np.log(rows / counts.sum(axis=0).clip(1))
    mixed = np.where(
        strays.min(axis=1) > FEW_STRAYS, np.fmin(mixed, own + FEW_STRAYS * np.log(rows)), mixed
    )
    costs = np.column_stack([mixed, strays * np.log(rows)])
    entries = np.full(width + 1, np.log((width - 1) * (1 - changing) / changing))
    entries[0] += np.log(steps)
    states = np.empty(steps, np.int64)
    cost = cheapest_states(costs, entries, states) - steps * np.log1p(-changing)
    return states + MIXED, float(cost)


def _off_the_edges(counts: Ints, states: Ints, is_first: Bools) -> Bools:
    """The values that lie deeper in their range than two labels are seen to overlap."""
    sizes, ranges = counts.sum(axis=1), np.cumsum(is_first) - 1
    ends = np.cumsum(sizes)
    edges = np.concatenate([[-np.inf], (ends - sizes)[is_first][1:], [np.inf]])
    depths = np.minimum(ends - edges[ranges], edges[ranges + 1] - (ends - sizes))
    is_mixed = states == MIXED
    has_strays = ~is_mixed & (counts[np.arange(len(counts)), states] < sizes)
    shallow = depths[has_strays & (depths < SHALLOW_SHARE * np.bincount(ranges, sizes)[ranges])]
    overlap = np.count_nonzero(is_mixed)
    # One stray near an edge may be an error, but several are a tail.
    if overlap + len(shallow) > 1:
        overlap += shallow.max(initial=0)
    return np.asarray(is_mixed | (depths > EDGE_ROWS + EDGE_REACH * overlap))
